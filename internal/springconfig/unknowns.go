package springconfig

import (
	"slices"

	"github.com/breakertest/breakertest/internal/properties"
)

const (
	routesInCode        = "routes are defined in code too"
	routesFromDiscovery = "the discovery locator adds a route for each registered service"
)

// remoteDoubt says why a key that the files leave out may be set all the same, or is empty.
func (c *Config) remoteDoubt() string {
	remote, ok := c.Remote()
	if !ok {
		return ""
	}
	return properties.MayBeSet + "by " + remote.What + " (" + remote.Origin.Place() + ")"
}

func (c *Config) noteUnknowns() {
	note := func(what string, origin Origin) {
		c.Unknowns = append(c.Unknowns, Unknown{What: what, Origin: Origin{File: origin.File, Line: origin.Line}})
	}
	for _, customizer := range c.Java.customizers {
		note("breakers are configured in code too", customizer.origin)
	}
	c.Unknowns = slices.Compact(c.Unknowns)
	if !c.Java.Routes.IsDefault() {
		note(routesInCode, c.Java.Routes)
	}
	if locator := c.Root.At(c.Prefix + ".discovery.locator.enabled"); properties.IsTrue(locator.Text()) {
		note(routesFromDiscovery, locator.Origin)
	}
	for _, prefix := range []string{c.Prefix, "resilience4j"} {
		c.Root.At(prefix).Walk("", func(_ string, n *properties.Node) {
			if n.Value != nil && !n.Value.Known {
				note(n.Value.Origin.Doubt, n.Origin)
			}
		})
	}
}
