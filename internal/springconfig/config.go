// Package springconfig works out what a Spring application's properties mean: its gateway routes, its
// Resilience4j settings and their flaws. It needs no JVM and no network.
package springconfig

import "github.com/breakertest/breakertest/internal/properties"

// Config is what an application would run with. It is never changed after Load, so goroutines may share it.
type Config struct {
	properties.Set

	Release Release
	// Prefix is where this release's gateway reads its keys. Lookup and Under also find the keys of
	// an older prefix there, if the release migrates them.
	Prefix string
	// MVC is set for the WebMVC gateway.
	MVC bool
	// Routes are in the order in which the gateway tries them.
	Routes []Route
	// Defaults is a route with only the default filters, as one from code or from discovery would start.
	Defaults Route
	// ResponseTimeout and ConnectTimeout are those of the gateway's HTTP client. Zero means none is set.
	ResponseTimeout, ConnectTimeout Duration
	// Flaws are keys that Spring rejects, ignores or is likely to read otherwise than was meant.
	Flaws []Flaw
	// Java is what the application's sources do to breakers and routes.
	Java Java

	modules    map[Module]*module
	routeIndex map[string]int
	// filtered are the breakers that a filter names.
	filtered map[string]bool
	noted    map[Flaw]bool
	// running is set by InForce.
	running *running
}

// Load reads a config. It fails on files that can't be parsed, on cycles and past a limit.
// A value that Spring would reject is a Flaw instead, and its setting is unknown.
func Load(options Options) (*Config, error) {
	c := &Config{routeIndex: map[string]int{}, filtered: map[string]bool{}, noted: map[Flaw]bool{}}
	files := properties.Disk{FS: options.FS}
	project, err := findProject(files, options.Paths)
	if err != nil {
		return nil, err
	}
	if c.Release, err = chooseRelease(options.SpringCloud, project); err != nil {
		return nil, err
	}
	c.Java = project.scanSources(files)

	layers, err := properties.Read(properties.Sources{
		Paths: options.Paths, Disk: files, Profiles: options.Profiles, Overlays: options.Overlays,
		Properties: options.Properties, Env: options.Env, Tokens: project.tokens, DashedKeys: dashedKeys(),
	})
	if err != nil {
		return nil, err
	}
	project.mvc = project.mvc || options.MVC
	c.choosePrefix(layers.Documents, project)
	if c.Set, err = layers.Merge(c.migrate); err != nil {
		return nil, err
	}
	if err := c.bindModules(); err != nil {
		return nil, err
	}
	if err := c.bindRoutes(); err != nil {
		return nil, err
	}
	c.checkOtherModules(project)
	c.checkFeignTimeouts()
	c.findIgnoredKeys(layers.Documents)
	c.findUnreadKeys(layers.Documents, project)
	c.noteUnknowns()
	return c, nil
}

// Route finds a route by its id.
func (c *Config) Route(id string) (Route, bool) {
	i, ok := c.routeIndex[id]
	if !ok {
		return Route{}, false
	}
	return c.Routes[i], true
}

// RawRoutes gives the keys of each route in the order written, relative to the route and with
// placeholders left as they are, so that the list can be handed back to Spring whole.
// Route.Index is a position in this list.
func (c *Config) RawRoutes() [][]Property {
	var routes [][]Property
	for _, route := range c.routeNodes() {
		routes = append(routes, route.Written())
	}
	return routes
}
