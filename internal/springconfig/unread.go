package springconfig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/properties"
)

// These checks find keys that are spelt and placed as they should be, and are read by nothing all the same.

func (c *Config) findUnreadKeys(documents []*properties.Node, p project) {
	c.findReplacedRoutes(documents)
	if n := c.Root.Child("routes"); slices.ContainsFunc(n.Items(), func(route *properties.Node) bool { return route.Child("predicates") != nil }) {
		c.ignore(n, "nothing reads routes at the top level, so all of it is ignored", "# move it to "+c.Prefix+".routes")
	}
	switch n := c.Root.Child("resilience4j"); {
	case n == nil:
	case p.hystrix && !p.resilience4j:
		c.ignore(n, "the build has Hystrix and no Resilience4j, so nothing reads resilience4j",
			"# replace Hystrix with spring-cloud-starter-circuitbreaker-reactor-resilience4j")
	case c.Release.breakerTrain == 0 && !p.resilience4jStarter:
		c.ignore(n, fmt.Sprintf("the breakers of Spring Cloud %s take their settings from code, so nothing reads resilience4j", c.Release),
			"# upgrade to Spring Cloud 2020.0.2 or later, or set them in a Customizer bean")
	default:
		c.findUnshownHealth()
	}
}

func (c *Config) findUnshownHealth() {
	const key = "management.health.circuitbreakers.enabled"
	if _, remote := c.Remote(); remote || c.Root.At(key) != nil {
		return
	}
	for _, block := range c.Blocks(CircuitBreakers) {
		if setting := block.values["register-health-indicator"]; setting.Value.flag {
			c.flaw(Flaw{
				Kind: Ignored, Harmless: true, Origin: setting.Origin, Fix: setting.Origin.Assign(key, "true"),
				Message: "register-health-indicator does nothing without " + key + ", so the health endpoint shows no breaker",
			})
			return
		}
	}
}

// findReplacedRoutes looks within one file, since a profile's own file is most often meant to replace the list.
func (c *Config) findReplacedRoutes(documents []*properties.Node) {
	var earlier *properties.Node
	for _, document := range documents {
		list := document.At(c.Prefix + ".routes")
		if old, _ := c.prefixes(); list == nil && c.Release.train == train2025_0 {
			list = document.At(old + ".routes")
		}
		if list == nil {
			continue
		}
		if earlier != nil && earlier.Origin.File == list.Origin.File {
			kept := map[string]bool{}
			for _, route := range list.Items() {
				kept[route.Child("id").Text()] = true
			}
			var lost []string
			for _, route := range earlier.Items() {
				if id := route.Child("id").Text(); !kept[id] && id != "" {
					lost = append(lost, id)
				}
			}
			if len(lost) > 0 {
				c.flaw(Flaw{
					Kind: Ignored, Origin: earlier.Origin, Harmless: document.At("spring.config.activate") != nil,
					Message: fmt.Sprintf("the routes at line %d replace this list whole, so the gateway has no route %.200s", list.Origin.Line, strings.Join(lost, ", ")),
					Fix:     "# put all the routes into one list",
				})
			}
		}
		earlier = list
	}
}

// HasRelevantKeys reports whether anything that was read is about a gateway or a breaker.
func (c *Config) HasRelevantKeys() bool {
	return len(c.Flaws) > 0 || slices.ContainsFunc(
		[]string{"spring.cloud.gateway", "resilience4j", "spring.cloud.circuitbreaker", "spring.cloud.openfeign", "feign", "hystrix"},
		func(key string) bool { return c.Root.At(key) != nil })
}
