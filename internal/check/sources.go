package check

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/internal/properties"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
)

// sources finds the line for something that only the running app showed.
type sources struct {
	config *springconfig.Config
	// code has its comments blanked.
	code []springconfig.File
}

func readSources(config *springconfig.Config) sources {
	s := sources{config: config}
	for _, name := range config.Java.Sources {
		if text, err := (properties.Disk{}).Text(name); err == nil {
			s.code = append(s.code, springconfig.File{Name: name, Text: springconfig.WithoutComments(text)})
		}
	}
	return s
}

func placeIn(file springconfig.File, offset int) findings.Place {
	return findings.Place{File: file.Name, Line: 1 + strings.Count(file.Text[:offset], "\n")}
}

// literal is the first line of code that has one of the texts in quotes. Failing that, it is the app's first config file.
func (s sources) literal(texts ...string) findings.Place {
	for _, text := range texts {
		for _, file := range s.code {
			if at := strings.Index(file.Text, `"`+text+`"`); at >= 0 && text != "" {
				return placeIn(file, at)
			}
		}
	}
	if len(s.config.Files) > 0 {
		return findings.Place{File: s.config.Files[0].Name}
	}
	return findings.Place{File: springconfig.RunningApp}
}

// handler finds a method such as OrderController#find.
func (s sources) handler(name string) (findings.Place, bool) {
	class, method, _ := strings.Cut(name, "#")
	declaration := regexp.MustCompile(`(?s)\bclass\s+` + regexp.QuoteMeta(class) + `\b.*?[\w>\]]\s+(` + regexp.QuoteMeta(method) + `)\s*\(`)
	for _, file := range s.code {
		if match := declaration.FindStringSubmatchIndex(file.Text); match != nil && method != "" {
			return placeIn(file, match[2]), true
		}
	}
	return findings.Place{}, false
}

// origin is where a setting is written, or else where code has one of the texts.
func (s sources) origin(origin springconfig.Origin, texts ...string) findings.Place {
	switch {
	case origin.Code != "":
		origin = origin.CodePlace()
	case origin.IsDefault() || origin.File == springconfig.RunningApp:
		return s.literal(texts...)
	}
	return findings.Place{File: origin.File, Line: origin.Line}
}

func (p *Plan) placeOf(entry survey.Entry) findings.Place {
	if entry.Endpoint {
		method, pattern, _ := strings.Cut(entry.Name, " ")
		for _, e := range p.seen.App.Endpoints {
			if e.Pattern == pattern && (len(e.Methods) == 0 || strings.Contains(strings.Join(e.Methods, " "), method)) {
				if place, found := p.sources.handler(e.Handler); found {
					return place
				}
			}
		}
		return p.sources.literal(pattern)
	}
	route, _ := p.config.Route(entry.Name)
	texts := []string{route.ID}
	for _, predicate := range route.Predicates {
		if values := predicate.Values(); predicate.Name == "Path" && len(values) > 0 {
			texts = append(texts, values[0])
		}
	}
	return p.sources.origin(route.Origin, texts...)
}

// fromHere names a file below the current folder from there, as editors and code scanning expect.
func fromHere(file string) string {
	here, _ := os.Getwd()
	if short, err := filepath.Rel(here, file); err == nil && filepath.IsLocal(short) {
		return short
	}
	return file
}

// withoutFolders shortens the places that a message names besides the finding's own.
func (s sources) withoutFolders(text string) string {
	for _, file := range append(s.code[:len(s.code):len(s.code)], s.config.Files...) {
		text = strings.ReplaceAll(text, file.Name, filepath.Base(file.Name))
	}
	return text
}
