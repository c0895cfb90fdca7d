package springconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/properties"
)

func hasKey(keys []string, n *properties.Node) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return properties.Relaxed(key) == n.ID })
}

// ignoreStrays notes the children of n that are none of the keys. It asks for a fix when one is no misspelling.
func (c *Config) ignoreStrays(n *properties.Node, keys []string, fix func(stray *properties.Node) string) {
	for _, child := range n.All() {
		if !hasKey(keys, child) && !c.ignoreMisspelt(child, keys) {
			c.ignore(child, "Spring ignores "+child.Label()+" here", fix(child))
		}
	}
}

// ignoreMisspelt notes n if it is close to one of the keys without being one.
func (c *Config) ignoreMisspelt(n *properties.Node, keys []string) bool {
	nearest, ok := Nearest(n.Spelling, keys)
	if !ok || hasKey(keys, n) {
		return false
	}
	c.flaw(Flaw{
		Kind: Ignored, Origin: n.Origin, Fix: "# rename it to " + nearest,
		Message: fmt.Sprintf("Spring ignores %s, which looks like a misspelling of %s", n.Label(), nearest),
		// GET alone is what the Retry filter retries anyway.
		Harmless: nearest == "methods" && n.Text() == "GET",
	})
	return true
}

var renamedSettings = map[string]string{
	"ringbuffersizeinclosedstate":   "sliding-window-size",
	"ringbuffersizeinhalfopenstate": "permitted-number-of-calls-in-half-open-state",
	"timeout":                       "timeout-duration",
	"waitduration":                  "wait-duration-in-open-state",
}

// ignoreSetting notes a key in a block that the block's module doesn't have.
func (c *Config) ignoreSetting(m Module, n *properties.Node) {
	message := fmt.Sprintf("Resilience4j's %s has no setting %s, so it is ignored", m, n.Label())
	if f, ok := findField(m, n.ID); ok {
		c.ignore(n, fmt.Sprintf("Spring Cloud %s comes with a Resilience4j that doesn't have %s yet, so it is ignored", c.Release, f.key), "# remove it, or upgrade")
		return
	}
	id := n.ID
	if renamed, ok := renamedSettings[id]; ok {
		if id = properties.Relaxed(renamed); fieldsByID[m][id].key != "" {
			// Resilience4j 1 still reads the ring buffer sizes.
			if c.Release.train >= train2022_0 || !strings.HasPrefix(n.ID, "ring") {
				c.ignore(n, message, "# rename it to "+renamed)
			}
			return
		}
	}
	if id == "registerhealthindicator" {
		c.flaw(Flaw{Kind: Ignored, Origin: n.Origin, Message: message, Fix: "# remove it", Harmless: true})
		return
	}
	for _, other := range Modules() {
		if f, ok := findField(other, id); ok {
			c.ignore(n, message, fmt.Sprintf("# move it to %s.%s", Child("resilience4j."+string(other)+"."+n.Parent.Parent.Spelling, n.Parent.Name()), f.key))
			return
		}
	}
	var keys []string
	for _, f := range moduleFields[m] {
		keys = append(keys, f.key)
	}
	if c.ignoreMisspelt(n, keys) {
		return
	}
	fix := "# remove it"
	if len(n.Children) > 0 {
		fix = "# check its indentation; a name with dots goes in brackets, as in \"[a.b]\""
	}
	c.ignore(n, message, fix)
}

// misplaced are keys that nothing binds, and where they belong. "GATEWAY" stands for the prefix in force.
var misplaced = []struct{ key, home string }{
	{"spring.cloud.routes", "GATEWAY.routes"},
	{"spring.cloud.default-filters", "GATEWAY.default-filters"},
	{"spring.cloud.httpclient", "GATEWAY.httpclient"},
	{"spring.gateway.routes", "GATEWAY.routes"},
	{"spring.routes", "GATEWAY.routes"},
	{"cloud.gateway", "spring.cloud.gateway"},
	{"server.cloud.gateway", "spring.cloud.gateway"},
	{"spring.application.cloud", "spring.cloud"},
	{"spring.cloud.gateway.server.routes", "GATEWAY.routes"},
	{"spring.cloud.gateway.webflux", "GATEWAY"},
	{"GATEWAY.response-timeout", "GATEWAY.httpclient.response-timeout"},
	{"GATEWAY.connect-timeout", "GATEWAY.httpclient.connect-timeout"},
	{"GATEWAY.filters", "GATEWAY.default-filters"},
	{"GATEWAY.httpclient.routes", "GATEWAY.routes"},
	{"GATEWAY.httpclient.pool.response-timeout", "GATEWAY.httpclient.response-timeout"},
	{"GATEWAY.httpclient.pool.connect-timeout", "GATEWAY.httpclient.connect-timeout"},
	{"GATEWAY.discovery.routes", "GATEWAY.routes"},
	{"GATEWAY.discovery.locator.routes", "GATEWAY.routes"},
	{"GATEWAY.globalcors.routes", "GATEWAY.routes"},
	{"GATEWAY.resilience4j", "resilience4j"},
	{"spring.resilience4j", "resilience4j"},
	{"spring.cloud.resilience4j", "resilience4j"},
	{"spring.cloud.circuitbreaker.resilience4j.instances", "resilience4j.circuitbreaker.instances"},
	{"spring.cloud.circuitbreaker.resilience4j.configs", "resilience4j.circuitbreaker.configs"},
	{"resilience4j.instances", "resilience4j.circuitbreaker.instances"},
	{"resilience4j.configs", "resilience4j.circuitbreaker.configs"},
	{"resilience4j.circuitbreaker.timelimiter", "resilience4j.timelimiter"},
	{"resilience4j.circuitbreaker.bulkhead", "resilience4j.bulkhead"},
}

func (c *Config) findIgnoredKeys(documents []*properties.Node) {
	for _, m := range misplaced {
		if n := c.Root.At(strings.Replace(m.key, "GATEWAY", c.Prefix, 1)); n != nil {
			c.ignore(n, "nothing reads "+n.Key()+", so all of it is ignored", "# move it to "+strings.Replace(m.home, "GATEWAY", c.Prefix, 1))
		}
	}
	spellings := map[string][]string{
		"":                       {"resilience4j"},
		"spring.cloud":           {"gateway"},
		"resilience4j":           {"circuitbreaker", "timelimiter", "bulkhead", "ratelimiter", "retry", "thread-pool-bulkhead"},
		c.Prefix:                 {"routes", "routes-map", "default-filters", "httpclient", "httpserver"},
		c.Prefix + ".httpclient": {"response-timeout", "connect-timeout"},
	}
	for _, prefix := range slices.Sorted(maps.Keys(spellings)) {
		for _, n := range c.Root.At(prefix).All() {
			// Keys at the top are the application's own, unless they hold what only Resilience4j would.
			if prefix != "" || n.Child("circuitbreaker") != nil || n.Child("timelimiter") != nil {
				c.ignoreMisspelt(n, spellings[prefix])
			}
		}
	}
	for _, m := range Modules() {
		c.findIgnoredSections(m)
	}
	for _, document := range documents {
		c.findDeadPrefix(document)
	}
	c.findDeadKeys()
}

func (c *Config) findIgnoredSections(m Module) {
	for _, n := range c.Root.At("resilience4j." + string(m)).All() {
		if c.ignoreMisspelt(n, []string{"instances", "configs", "backends"}) {
			continue
		}
		if _, ok := findField(m, n.ID); ok {
			c.ignore(n, "nothing reads "+n.Key(), fmt.Sprintf("# move it under resilience4j.%s.configs.default", m))
		} else if slices.ContainsFunc(n.Children, func(child *properties.Node) bool { return child.Value != nil && fieldsByID[m][child.ID].key != "" }) &&
			!hasKey([]string{"instances", "configs", "backends"}, n) {
			section := "instances"
			if n.ID == "default" {
				section = "configs"
			}
			c.ignore(n, "nothing reads "+n.Key()+", so all of it is ignored", fmt.Sprintf("# move it under resilience4j.%s.%s", m, section))
		}
	}
}

func (c *Config) findDeadPrefix(document *properties.Node) {
	old, current := c.prefixes()
	if c.Release.train < train2025_0 {
		if n := document.At(current); n != nil {
			c.ignore(n, fmt.Sprintf("%s came with Spring Cloud 2025.0, so %s ignores all of it", current, c.Release), "# move its keys to "+old)
		}
		return
	}
	for _, n := range c.oldKeys(document) {
		if !c.migrates(n) && hasKey(gatewayKeys, n) {
			c.ignore(n, fmt.Sprintf("Spring Cloud %s ignores %s without a word: the prefix is now %s", c.Release, n.Key(), current),
				"# move it to "+n.After(current))
		}
	}
}

// gatewayKeys are the gateway's own, as against those that other libraries keep under its old prefix.
var gatewayKeys = []string{
	"routes", "routes-map", "default-filters", "httpclient", "httpserver", "discovery", "globalcors", "filter", "predicate",
	"global-filter", "loadbalancer", "metrics", "redis-rate-limiter", "x-forwarded", "forwarded", "trusted-proxies",
}

func (c *Config) findDeadKeys() {
	const feignSwitch = "spring.cloud.openfeign.circuitbreaker.enabled"
	if c.Release.train >= train2022_0 {
		for _, key := range []string{"feign.circuitbreaker.enabled", "feign.hystrix.enabled"} {
			if n := c.Root.At(key); properties.IsTrue(n.Text()) {
				flaw := Flaw{Kind: Ignored, Origin: n.Origin, Fix: feignSwitch + ": true",
					Message: key + " is ignored since Spring Cloud 2022.0, so Feign calls have no breaker and their fallbacks never run"}
				if properties.IsTrue(c.Root.At(feignSwitch).Text()) {
					flaw.Message, flaw.Fix, flaw.Harmless = key+" is ignored since Spring Cloud 2022.0", "# remove it", true
				}
				c.flaw(flaw)
			}
		}
		if n := c.Root.At("feign.client.config"); n != nil {
			c.ignore(n, "feign.client.config is ignored since Spring Cloud 2022.0, timeouts included", "# move it to spring.cloud.openfeign.client.config")
		}
	}
	if n := c.Root.At("hystrix.command"); n != nil && c.Release.train > 0 {
		c.ignore(n, "Hystrix was removed in Spring Cloud 2020.0, so hystrix.command sets no timeout and no threshold",
			"# set resilience4j.timelimiter and resilience4j.circuitbreaker instead")
	}
	if n := c.Root.At(c.Prefix + ".default-filters"); n != nil && c.MVC {
		c.ignore(n, "the WebMVC gateway has no default-filters, so none of these runs", "# add them to each route's filters")
	}
}
