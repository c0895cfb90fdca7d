package springconfig

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/properties"
)

// Java is what a search of the application's Java and Kotlin sources found.
type Java struct {
	// Searched is false when there are no sources near the config.
	Searched bool
	// Routes is where code defines routes, if it does.
	Routes Origin
	// NameResolver is set when code chooses the names of Feign's breakers.
	NameResolver bool
	// FeignClients are the names of the Feign clients.
	FeignClients []string

	// Breakers and Retries are set when code uses either, in any way.
	Breakers, Retries bool
	// Sources are the files that were searched.
	Sources []string

	customizers []customizer
	// literals are the strings in sources that use Resilience4j.
	literals map[string]bool
}

// Mentions reports whether a source that uses Resilience4j has the name as a string.
func (j Java) Mentions(name string) bool { return j.literals[name] }

// customizer is code that sets what a module's keys set too.
type customizer struct {
	module Module
	origin Origin
	// names are the only breakers that it touches. Nil means any.
	names []string
	// yieldsToFiles is set for the factory's settings, which an instance or a config of the same name discards.
	yieldsToFiles bool
}

// doubt says why code may override a module's settings for a name, or is empty.
func (j Java) doubt(module Module, name string, declared bool) string {
	for _, c := range j.customizers {
		if c.module == module && (!c.yieldsToFiles || !declared) && (c.names == nil || slices.Contains(c.names, name)) {
			return properties.MayBeSet + "in code at " + c.origin.Place()
		}
	}
	return ""
}

const maxSourceFiles = 20_000

func (p project) scanSources(d properties.Disk) Java {
	j := Java{literals: map[string]bool{}}
	if p.dir == "" {
		return j
	}
	folders := []string{filepath.Join(p.dir, "src/main/java"), filepath.Join(p.dir, "src/main/kotlin")}
	for seen := 0; len(folders) > 0 && seen < maxSourceFiles; folders = folders[1:] {
		for _, entry := range d.List(folders[0]) {
			seen++
			file := filepath.Join(folders[0], entry.Name())
			if entry.IsDir() {
				folders = append(folders, file)
			} else if extension := filepath.Ext(file); entry.Type().IsRegular() && (extension == ".java" || extension == ".kt") {
				if text, err := d.Text(file); err == nil {
					j.Searched, j.Sources = true, append(j.Sources, file)
					j.scan(file, text)
				}
			}
		}
	}
	return j
}

var (
	// Strings are matched too, so that the "/*" in a path such as "/api/**" opens no comment.
	commentOrString = regexp.MustCompile(`(?s:""".*?""")|"(?:[^"\\\n]|\\.)*"|'\\?"'|//.*|(?s:/\*.*?\*/)`)
	stringLiteral   = regexp.MustCompile(`"((?:[^"\\\n]|\\.)*)"`)
	routeCode       = regexp.MustCompile(`\.routes\s*(\(\)|\{)|GatewayRouterFunctions\.route\(|implements\s+RouteDefinition(Locator|Repository)`)
	feignClient     = regexp.MustCompile(`@FeignClient\s*\(\s*(?:[^)]*?\b(?:name|value)\s*=\s*)?"([^"]+)"`)
	factoryCall     = regexp.MustCompile(`\.configure(Default)?\s*[({]`)
	moduleCode      = regexp.MustCompile(`\b(CircuitBreaker|TimeLimiter|Bulkhead)(?:ConfigCustomizer\s*(?:\.of\s*\(\s*(?:"([^"]+)")?|[({])|Registry\s*\.\s*(?:of|custom)\w*\s*\()`)
)

// WithoutComments blanks the comments of a Java or Kotlin source, and keeps its line numbers.
func WithoutComments(text string) string {
	return commentOrString.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] != '/' {
			return match
		}
		return strings.Repeat("\n", strings.Count(match, "\n"))
	})
}

func (j *Java) scan(file, text string) {
	if !slices.ContainsFunc([]string{"resilience4j", "CircuitBreaker", "Route", "FeignClient"}, func(word string) bool {
		return strings.Contains(text, word)
	}) {
		return
	}
	text = WithoutComments(text)
	if at := routeCode.FindStringIndex(text); at != nil && strings.Contains(text, "cloud.gateway") && j.Routes.IsDefault() {
		j.Routes = originAt(file, text, at[0])
	}
	j.NameResolver = j.NameResolver || strings.Contains(text, "CircuitBreakerNameResolver")
	for _, match := range feignClient.FindAllStringSubmatch(text, -1) {
		j.FeignClients = append(j.FeignClients, match[1])
	}
	if !strings.Contains(text, "resilience4j") && !strings.Contains(strings.ToLower(text), "circuitbreaker") {
		return
	}
	j.Breakers, j.Retries = true, j.Retries || strings.Contains(text, "resilience4j.retry")
	for _, match := range stringLiteral.FindAllStringSubmatch(text, -1) {
		j.literals[match[1]] = true
	}
	j.scanCustomizers(file, text)
}

func (j *Java) scanCustomizers(file, text string) {
	for _, match := range moduleCode.FindAllStringSubmatchIndex(text, properties.MaxDepth) {
		c := customizer{module: Module(strings.ToLower(text[match[2]:match[3]])), origin: originAt(file, text, match[0])}
		// A customizer of "default" reaches every name that inherits it.
		if match[4] >= 0 && text[match[4]:match[5]] != "default" {
			c.names = []string{text[match[4]:match[5]]}
		}
		j.customizers = append(j.customizers, c)
	}
	at := factoryCall.FindStringIndex(text)
	if at == nil {
		return
	}
	var modules []Module
	if strings.Contains(text, "Resilience4JCircuitBreakerFactory") {
		modules = append(modules, CircuitBreakers, TimeLimiters)
	}
	if strings.Contains(text, "Resilience4jBulkheadProvider") {
		modules = append(modules, Bulkheads)
	}
	for _, module := range modules {
		j.customizers = append(j.customizers, customizer{module: module, origin: originAt(file, text, at[0]), yieldsToFiles: true})
	}
}
