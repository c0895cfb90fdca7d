package springconfig

import (
	"slices"
	"strings"
)

const (
	configServer        = "a config server"
	routesInCode        = "routes are defined in code too"
	routesFromDiscovery = "the discovery locator adds a route for each registered service"
)

// findRemoteConfig notes the imports that couldn't be read, and the config servers of the bootstrap era.
func (c *Config) findRemoteConfig(imports []Unknown) {
	for _, key := range []string{"spring.cloud.config.uri", "spring.cloud.config.discovery.enabled", "spring.cloud.nacos.config.server-addr"} {
		if n := c.root.at(key); n.text() != "" && n.text() != "false" && strings.Contains(n.origin.File, "bootstrap") {
			imports = append(imports, Unknown{configServer, n.origin})
		}
	}
	for _, source := range imports {
		if source.What == configServer && c.root.at("spring.cloud.config.enabled").text() == "false" {
			continue
		}
		if c.remote == nil {
			c.remote = &source
		}
		c.Unknowns = append(c.Unknowns, Unknown{source.What + " may add keys and override these", source.Origin})
	}
}

// remoteDoubt says why a key that the files leave out may be set all the same, or is empty.
func (c *Config) remoteDoubt() string {
	if c.remote == nil {
		return ""
	}
	return mayBeSet + "by " + c.remote.What + " (" + c.remote.Origin.Place() + ")"
}

func (c *Config) noteUnknowns() {
	note := func(what string, origin Origin) {
		c.Unknowns = append(c.Unknowns, Unknown{what, Origin{File: origin.File, Line: origin.Line}})
	}
	for _, customizer := range c.Java.customizers {
		note("breakers are configured in code too", customizer.origin)
	}
	c.Unknowns = slices.Compact(c.Unknowns)
	if !c.Java.Routes.IsDefault() {
		note(routesInCode, c.Java.Routes)
	}
	if locator := c.root.at(c.Prefix + ".discovery.locator.enabled"); locator.text() == "true" {
		note(routesFromDiscovery, locator.origin)
	}
	for _, prefix := range []string{c.Prefix, "resilience4j"} {
		c.root.at(prefix).walk("", func(_ string, n *node) {
			if n.value != nil && !n.value.Known {
				note(n.value.Origin.Doubt, n.origin)
			}
		})
	}
}
