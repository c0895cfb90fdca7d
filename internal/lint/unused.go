package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/properties"
	"github.com/breakertest/breakertest/internal/springconfig"
)

const feignSwitch = "spring.cloud.openfeign.circuitbreaker.enabled"

var unusedInstance = Rule{
	ID: "unused-instance", Severity: Warning,
	Summary: "Nothing uses an instance, `configs.default` or `resilience4j.retry`.",
	Doc: "Instance names are matched exactly, and a breaker with no instance gets the defaults without a word. The rule warns " +
		"of a near miss, of `instances.default` (the default is `configs.default`), of a Feign client's name (Feign names a " +
		"breaker after each method), and of a `resilience4j.retry` instance named after a route's breaker. Any other " +
		"instance that no route names is a note, since an annotation may use it. A name that occurs in a nearby source " +
		"file that uses Resilience4j counts as used.",
	check: checkUnusedInstance,
}

func checkUnusedInstance(config *springconfig.Config) []Finding {
	named := map[string]bool{}
	allKnown := true
	for _, route := range routes(config) {
		for _, guard := range route.Breakers {
			named[guard.Name], allKnown = true, allKnown && guard.Known
		}
	}
	isUsed := func(name string) bool { return named[name] || config.Java.Mentions(name) }
	feign := readFeign(config)

	var findings []Finding
	for _, module := range springconfig.Modules() {
		orphans := findOrphans(config, module)
		for _, block := range config.Blocks(module) {
			if block.Section != "instances" || slices.ContainsFunc(block.Aliases, isUsed) {
				continue
			}
			key := instanceKey(module, block.Name)
			f := findingAt("", "", block.Origin)
			f.Breaker = block.Name
			if meant, near := orphans.nearest(block.Name); block.Name == "default" {
				f.Message = key + " is one instance called \"default\", and no other breaker inherits from it"
				f.Fix = fmt.Sprintf("# move it to resilience4j.%s.configs.default", module)
			} else if near {
				f.Message = fmt.Sprintf("no filter names %s, so %s doesn't get these settings: names must match exactly", key, meant)
				f.Fix = "# rename it to " + instanceKey(module, meant)
			} else if feign.misses(module, block.Name) {
				f.Message = fmt.Sprintf("Feign names a breaker after each method, not after the client, so %s applies to no Feign call", key)
				f.Fix = fmt.Sprintf("# declare a CircuitBreakerNameResolver bean that returns the client's name, or use resilience4j.%s.configs.default", module)
				if !feign.clients[block.Name] {
					f.doubt = "an annotation may name it"
				}
			} else if len(config.Routes) > 0 && allKnown && !feign.enabled {
				f.Severity, f.Message = Note, "no filter names "+key+", so it applies only if code does"
				f.Fix = "# name it in a route's CircuitBreaker filter, or remove it"
			} else {
				continue
			}
			findings = append(findings, f)
		}
	}
	findings = append(findings, unusedDefaults(config, feign)...)
	retried := false
	for _, name := range config.Names("resilience4j.retry.instances") {
		key := springconfig.Child("resilience4j.retry.instances", name)
		if named[name] && !config.Java.Mentions(name) {
			f := findingAt("the CircuitBreaker filter never applies resilience4j.retry, so "+key+" retries nothing on the route",
				"# remove it, and use the gateway's Retry filter", config.Place(key))
			f.Breaker, findings, retried = name, append(findings, f), true
		}
	}
	if place := config.Place("resilience4j.retry"); !place.IsDefault() && !retried && !config.Java.Retries {
		findings = append(findings, unlessInCode(config, findingAt("nothing uses resilience4j.retry, so nothing is retried by it: only @Retry or code applies it, and no filter or Feign client does",
			"# remove it; on a gateway, use the Retry filter", place))...)
	}
	return findings
}

// unusedDefaults finds settings for breakers in an app that has none.
func unusedDefaults(config *springconfig.Config, feign feign) []Finding {
	defaults := config.Lineage(springconfig.CircuitBreakers, "")
	if len(defaults) == 0 || len(config.BreakerNames())+len(config.Defaults.Breakers) > 0 || feign.enabled || config.Java.Breakers ||
		len(config.Under(config.Prefix+".discovery.locator.filters")) > 0 {
		return nil
	}
	return unlessInCode(config, findingAt("no filter, annotation or Feign client makes a breaker, so configs.default guards nothing",
		"# add a CircuitBreaker filter to the routes, or @CircuitBreaker to the calls", defaults[0].Origin))
}

// unlessInCode keeps a finding that code could void. Where no sources were searched it is a note, and only for a gateway.
func unlessInCode(config *springconfig.Config, f Finding) []Finding {
	_, remote := config.Remote()
	switch {
	case !config.Java.Searched && len(config.Routes) == 0:
		return nil
	case !config.Java.Searched:
		f.doubt = "code may use it"
	case remote:
		f.doubt = "routes may come from the config server"
	case len(config.Routes) == 0:
		f.doubt = "code in another module may use it"
	}
	return []Finding{f}
}

// orphans are the breakers of routes that have no settings of their own in a module.
type orphans struct {
	byStem map[string]string
	// some are few enough to compare with every unused instance.
	some []string
}

func findOrphans(config *springconfig.Config, module springconfig.Module) orphans {
	const mostCompared = 100
	o := orphans{byStem: map[string]string{}}
	for u := range uses(config) {
		if lineage := config.Lineage(module, u.Name); u.Name == "" || len(lineage) > 0 && lineage[0].Name == u.Name {
			continue
		}
		o.byStem[stem(u.Name)] = u.Name
		if len(o.some) < mostCompared {
			o.some = append(o.some, u.Name)
		}
	}
	return o
}

var decoration = regexp.MustCompile(`[^a-z0-9]|(circuit[-_]?breaker|breaker|cb|time[-_]?limiter|bulkhead)$`)

// stem is equal for userService, user-service and userServiceCB.
func stem(name string) string { return decoration.ReplaceAllString(strings.ToLower(name), "") }

func (o orphans) nearest(name string) (string, bool) {
	if meant, ok := o.byStem[stem(name)]; ok {
		return meant, true
	}
	meant, ok := springconfig.Nearest(name, o.some)
	// A shared suffix makes short names look alike: userCB is no misspelling of orderCB.
	_, stemsAlike := springconfig.Nearest(stem(name), []string{stem(meant)})
	return meant, ok && stemsAlike
}

type feign struct {
	enabled, grouped, ownNames bool
	clients                    map[string]bool
}

func readFeign(config *springconfig.Config) feign {
	isOn := func(key string) bool {
		setting, _ := config.Lookup(key)
		return properties.IsTrue(setting.Value)
	}
	f := feign{
		enabled:  isOn(feignSwitch) || isOn("feign.circuitbreaker.enabled"),
		grouped:  isOn("spring.cloud.openfeign.circuitbreaker.group.enabled"),
		ownNames: config.Java.NameResolver,
		clients:  map[string]bool{},
	}
	for _, name := range slices.Concat(config.Java.FeignClients, config.Names("spring.cloud.openfeign.client.config"), config.Names("feign.client.config")) {
		f.clients[name] = true
	}
	return f
}

// misses reports an instance that is named like a client. Feign's own names never have a dash.
func (f feign) misses(module springconfig.Module, name string) bool {
	if !f.enabled || f.ownNames || f.grouped && module != springconfig.CircuitBreakers {
		return false
	}
	return f.clients[name] || strings.Contains(name, "-")
}
