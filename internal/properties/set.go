// Package properties loads a Spring application's properties as Spring Boot does: from files, profiles,
// imports and the environment, with placeholders resolved. It knows nothing of what the keys mean.
package properties

// Sources names where properties come from. From weakest to strongest: Paths, Env, Properties, Overlays.
type Sources struct {
	// Paths are files, of which later ones win, or folders that hold application.yml or a Spring project.
	Paths []string
	// Disk holds Paths.
	Disk Disk
	// Profiles replace spring.profiles.active.
	Profiles []string
	// Overlays are YAML texts, of which later ones win.
	Overlays []string
	// Env is the application's environment. The environment of this process is never read.
	Properties, Env map[string]string
	// Tokens are what the build puts in place of @tokens@.
	Tokens map[string]string
	// DashedKeys, such as max-size, are those in whose variables an underscore may stand for a dash.
	DashedKeys map[string]bool
}

// Set is an application's properties, and what they were read from.
type Set struct {
	// Root holds every key, with placeholders resolved.
	Root *Node
	// Profiles are the active ones.
	Profiles []string
	// InactiveProfiles have documents or files that were left out.
	InactiveProfiles []string
	// Files were read in this order.
	Files []File
	// Unknowns are what the files can't tell.
	Unknowns []Unknown

	// remote is the config server or import that may hold further keys.
	remote *Unknown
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

// Layers are the documents in force, before they are merged.
type Layers struct {
	// Documents are in order from weakest to strongest.
	Documents []*Node

	reader *sourceReader
}

// Read finds and parses the documents in force. It fails on files that can't be parsed, and past a limit.
func Read(sources Sources) (Layers, error) {
	reader := &sourceReader{Disk: sources.Disk, set: &Set{Root: &Node{}}, sources: sources}
	documents, err := reader.read()
	if err != nil {
		return Layers{}, err
	}
	return Layers{documents, reader}, reader.set.refuseSlips(sources.Profiles)
}

// Merge lays the documents over each other and resolves placeholders in them, so it is called once.
// After each document, migrate may copy keys of it to other places under root.
func (l Layers) Merge(migrate func(root, document *Node)) (Set, error) {
	s, sources := *l.reader.set, l.reader.sources
	for _, document := range l.Documents {
		s.Root.merge(document)
		migrate(s.Root, document)
	}
	if err := newResolver([]*Node{s.Root}, sources.Env, sources.Tokens).resolveAll(s.Root); err != nil {
		return Set{}, err
	}
	s.findRemoteConfig(l.reader.remote)
	return s, nil
}

// Lookup finds one value under any spelling of its key, with placeholders resolved.
func (s *Set) Lookup(key string) (Setting[string], bool) {
	n := s.Root.At(key)
	if n == nil || n.Value == nil {
		return Setting[string]{}, false
	}
	return n.Value.Setting, true
}

// Under lists the values below a prefix in the order written. Their keys are relative to it and keep
// their spelling. The empty prefix lists everything.
func (s *Set) Under(prefix string) []Property {
	return s.Root.At(prefix).Resolved()
}

// Written is Under with placeholders left as they are.
func (s *Set) Written(prefix string) []Property { return s.Root.At(prefix).Written() }

// Names lists the keys directly below a prefix as Spring names the entries of a map.
func (s *Set) Names(prefix string) []string {
	var names []string
	for _, child := range s.Root.At(prefix).All() {
		names = append(names, child.Names...)
	}
	return names
}

// List reads a list that is written with indexes or with commas.
func (s *Set) List(key string) []string { return s.Root.At(key).strings() }

// Place gives the line on which a key, or a block of keys, starts.
func (s *Set) Place(key string) Origin {
	if n := s.Root.At(key); n != nil {
		return n.Origin
	}
	return Origin{}
}

// Flatten turns YAML into flat keys in the order written, with placeholders left as they are.
// The name stands for the text in errors.
func Flatten(name, text string) ([]Property, error) {
	documents, err := parseYAML(name, text)
	if err != nil {
		return nil, err
	}
	root := &Node{}
	for _, document := range documents {
		root.merge(document)
	}
	return root.Written(), nil
}
