// Package springconfig reads a Spring application's config files as Spring Boot does, and works out
// the gateway routes and Resilience4j settings in force. It needs no JVM and no network.
package springconfig

import (
	"io/fs"
	"slices"
)

// Options names the sources of a config. From weakest to strongest: Paths, Env, Properties, Overlays.
type Options struct {
	// Paths are files, of which later ones win, or folders that hold application.yml or a Spring project.
	Paths []string
	// FS holds Paths. Nil means the operating system's files.
	FS fs.FS
	// Profiles replace spring.profiles.active.
	Profiles []string
	// Overlays are YAML texts, of which later ones win.
	Overlays []string
	// Env is the application's environment. The environment of this process is never read.
	Properties, Env map[string]string
	// SpringCloud is a release such as "2025.0". Empty means that of a build file nearby, or else an assumed one.
	SpringCloud string
}

// Config is what an application would run with. It is never changed after Load, so goroutines may share it.
type Config struct {
	Release Release
	// Prefix is where this release's gateway reads its keys. Lookup and Under also find the keys of
	// an older prefix there, if the release migrates them.
	Prefix string
	// MVC is set for the WebMVC gateway.
	MVC      bool
	Profiles []string
	// InactiveProfiles have documents or files that were left out.
	InactiveProfiles []string
	// Files were read in this order.
	Files []File
	// Routes are in the order in which the gateway tries them.
	Routes []Route
	// Defaults is a route with only the default filters, as one from code or from discovery would start.
	Defaults Route
	// ResponseTimeout and ConnectTimeout are those of the gateway's HTTP client. Zero means none is set.
	ResponseTimeout, ConnectTimeout Duration
	// Unknowns are what the files can't tell.
	Unknowns []Unknown
	// Flaws are keys that Spring rejects, ignores or is likely to read otherwise than was meant.
	Flaws []Flaw
	// Java is what the application's sources do to breakers and routes.
	Java Java

	root       *node
	modules    map[Module]*module
	routeIndex map[string]int
	// remote is the config server or import that may hold further keys.
	remote *Unknown
	noted  map[Flaw]bool
	// running is set by InForce.
	running *running
}

// File is a config file that was read.
type File struct{ Name, Text string }

// Unknown is something that may change the settings in force and can't be read from the files.
type Unknown struct {
	What   string
	Origin Origin
}

// Property is a flat key, such as "filters[0].args.name", and its value.
type Property struct {
	Key string
	Setting[string]
}

// Load reads a config. It fails on files that can't be parsed, on cycles and past a limit.
// A value that Spring would reject is a Flaw instead, and its setting is unknown.
func Load(options Options) (*Config, error) {
	c := &Config{root: &node{}, routeIndex: map[string]int{}, noted: map[Flaw]bool{}}
	files := disk{options.FS}
	project, err := findProject(files, options.Paths)
	if err != nil {
		return nil, err
	}
	if c.Release, err = chooseRelease(options.SpringCloud, project); err != nil {
		return nil, err
	}
	c.Java = project.scanSources(files)

	reader := &sourceReader{disk: files, config: c, options: options, tokens: project.tokens}
	documents, err := reader.read()
	if err != nil {
		return nil, err
	}
	if err := c.refuseSlips(options.Profiles); err != nil {
		return nil, err
	}
	c.choosePrefix(documents, project)
	for _, document := range documents {
		c.root.merge(document)
		c.migrate(document)
	}
	if err := newResolver([]*node{c.root}, options.Env, project.tokens).resolveAll(c.root); err != nil {
		return nil, err
	}
	c.findRemoteConfig(reader.remote)
	if err := c.bindModules(); err != nil {
		return nil, err
	}
	if err := c.bindRoutes(); err != nil {
		return nil, err
	}
	c.findIgnoredKeys(documents)
	c.noteUnknowns()
	return c, nil
}

// Lookup finds one value under any spelling of its key, with placeholders resolved.
func (c *Config) Lookup(key string) (Setting[string], bool) {
	n := c.root.at(key)
	if n == nil || n.value == nil {
		return Setting[string]{}, false
	}
	return n.value.Setting, true
}

// Under lists the values below a prefix in the order written. Their keys are relative to it and keep
// their spelling. The empty prefix lists everything.
func (c *Config) Under(prefix string) []Property {
	return c.root.at(prefix).properties(func(v *value) Setting[string] { return v.Setting })
}

// Written is Under with placeholders left as they are.
func (c *Config) Written(prefix string) []Property { return c.root.at(prefix).properties(asWritten) }

// Names lists the keys directly below a prefix as Spring names the entries of a map.
func (c *Config) Names(prefix string) []string {
	var names []string
	for _, child := range c.root.at(prefix).all() {
		names = append(names, child.names...)
	}
	return names
}

// List reads a list that is written with indexes or with commas.
func (c *Config) List(key string) []string { return c.root.at(key).strings() }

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
		routes = append(routes, route.properties(asWritten))
	}
	return routes
}

// Flatten turns YAML into flat keys in the order written, with placeholders left as they are.
// The name stands for the text in errors.
func Flatten(name, text string) ([]Property, error) {
	documents, err := parseYAML(name, text)
	if err != nil {
		return nil, err
	}
	root := &node{}
	for _, document := range documents {
		root.merge(document)
	}
	return root.properties(asWritten), nil
}

func asWritten(v *value) Setting[string] {
	return Setting[string]{Value: v.written, Known: v.Known, Origin: v.Origin}
}

// SameKey reports whether Spring takes two spellings for one key.
func SameKey(a, b string) bool {
	return slices.EqualFunc(parseKey(a), parseKey(b), func(x, y element) bool { return x.id == y.id })
}

// Remote returns the config server or unreadable import that may override the files, if there is one.
func (c *Config) Remote() (Unknown, bool) {
	if c.remote == nil {
		return Unknown{}, false
	}
	return *c.remote, true
}

// Place gives the line on which a key, or a block of keys, starts.
func (c *Config) Place(key string) Origin {
	if n := c.root.at(key); n != nil {
		return n.origin
	}
	return Origin{}
}
