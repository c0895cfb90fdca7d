package properties

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// sourceReader finds the documents that are in force.
type sourceReader struct {
	Disk
	set     *Set
	sources Sources

	parsed map[string]parsedFile
	// variables are those that the named manifests set.
	variables []variable
	// overrides are the sources that beat every file.
	overrides []*Node
	// profilesKnown is false during the first pass, which only reads what chooses the profiles.
	profilesKnown bool
	documents     []*Node
	taken         map[string]bool
	imports       int
	remote        []Unknown
	inactive      map[string]bool
}

// read returns the documents from weakest to strongest.
func (r *sourceReader) read() ([]*Node, error) {
	r.parsed = map[string]parsedFile{}
	files, err := r.baseFiles()
	if err != nil {
		return nil, err
	}
	// A manifest's variables take part in choosing the profiles, so the named files are parsed first.
	for _, path := range r.sources.Paths {
		if !r.IsDir(path) {
			if _, err := r.parse(path); err != nil {
				return nil, err
			}
		}
	}
	if err := r.readOverrides(); err != nil {
		return nil, err
	}
	if err := r.collect(files); err != nil {
		return nil, err
	}
	if err := r.chooseProfiles(); err != nil {
		return nil, err
	}
	r.profilesKnown = true
	if err := r.collect(files); err != nil {
		return nil, err
	}
	r.set.InactiveProfiles = slices.DeleteFunc(slices.Sorted(maps.Keys(r.inactive)), r.isActive)
	return r.documents, nil
}

func (r *sourceReader) collect(groups [][]string) error {
	r.documents, r.remote, r.taken, r.inactive = nil, nil, map[string]bool{}, map[string]bool{}
	r.set.Files, r.imports = nil, 0
	for _, group := range groups {
		if err := r.takeGroup(group); err != nil {
			return err
		}
	}
	for _, document := range r.overrides {
		if err := r.takeDocument(document, "."); err != nil {
			return err
		}
	}
	return nil
}

func (r *sourceReader) takeGroup(group []string) error {
	for _, file := range group {
		// A file on its own was asked for by name, and must exist.
		if len(group) == 1 || r.Exists(file) {
			if err := r.takeFile(file); err != nil {
				return err
			}
		}
		for _, profile := range r.profilesOf(file) {
			r.inactive[profile] = true
		}
	}
	for _, profile := range r.activeProfiles() {
		for _, file := range group {
			stem := strings.TrimSuffix(file, filepath.Ext(file))
			for _, extension := range extensions {
				if variant := stem + "-" + profile + extension; r.Exists(variant) {
					if err := r.takeFile(variant); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func (r *sourceReader) takeFile(file string) error {
	identity := r.Identity(file)
	if r.taken[identity] {
		return nil
	}
	if r.taken[identity] = true; len(r.taken) > maxFiles {
		return fmt.Errorf("%s: past the limit of %d config files", file, maxFiles)
	}
	parsed, err := r.parse(file)
	if err != nil {
		return err
	}
	r.set.Files = append(r.set.Files, File{Name: file, Text: parsed.text})
	for _, document := range parsed.documents {
		if err := r.takeDocument(document, filepath.Dir(file)); err != nil {
			return err
		}
	}
	return nil
}

type parsedFile struct {
	text      string
	documents []*Node
}

func parserOf(file string) func(file, text string) ([]*Node, error) {
	if strings.EqualFold(filepath.Ext(file), ".properties") {
		return parseProperties
	}
	return parseYAML
}

func (r *sourceReader) parse(file string) (parsed parsedFile, err error) {
	if parsed, done := r.parsed[r.Identity(file)]; done {
		return parsed, nil
	}
	if parsed.text, err = r.Text(file); err != nil {
		return parsed, err
	}
	documents, err := parserOf(file)(file, parsed.text)
	if err != nil {
		return parsed, err
	}
	for _, document := range documents {
		unwrapped, err := r.unwrap(document)
		if err != nil {
			return parsed, err
		}
		if parsed.documents = append(parsed.documents, unwrapped...); len(parsed.documents) > maxDocuments {
			return parsed, fmt.Errorf("%s: past the limit of %d documents in a file", file, maxDocuments)
		}
	}
	r.parsed[r.Identity(file)] = parsed
	return parsed, nil
}

func (r *sourceReader) takeDocument(document *Node, dir string) error {
	if active, err := r.activates(document); err != nil || !active {
		return err
	}
	r.documents = append(r.documents, document)
	imports, err := r.resolvedList(document.At("spring.config.import"))
	if err != nil {
		return err
	}
	for _, location := range imports {
		if r.imports++; r.imports > maxFiles {
			return fmt.Errorf("%s: past the limit of %d imports", location.Origin.Place(), maxFiles)
		}
		if err := r.takeImport(location, dir); err != nil {
			return err
		}
	}
	return nil
}

// takeImport reads an imported file, which beats the document that names it.
func (r *sourceReader) takeImport(location Setting[string], dir string) error {
	target, optional := strings.CutPrefix(location.Value, "optional:")
	scheme, file, hasScheme := strings.Cut(target, ":")
	if !hasScheme {
		file = target
	} else if filepath.IsAbs(target) { // What looks like a scheme is a drive.
		scheme, file = "file", target
	} else if onDrive := strings.TrimLeft(file, "/"); scheme == "file" && filepath.IsAbs(onDrive) { // As in file:///C:/config.yml.
		file = onDrive
	}
	origin := Origin{File: location.Origin.File, Line: location.Origin.Line}
	switch {
	case scheme == "configserver":
		r.remote = append(r.remote, Unknown{configServer, origin})
		return nil
	case !location.Known:
		r.remote = append(r.remote, Unknown{"an import with an unset placeholder", origin})
		return nil
	case scheme == "vault" || scheme == "configtree" || scheme == "aws-secretsmanager":
		// These hold secrets, and what they hold shows up as unset placeholders.
		return nil
	case hasScheme && scheme != "file" && scheme != "classpath":
		r.remote = append(r.remote, Unknown{"config imported from " + scheme, origin})
		return nil
	}
	candidates := []string{filepath.Join(dir, file)}
	if scheme == "file" && filepath.IsAbs(file) {
		candidates = []string{file}
	} else if module, ok := strings.CutSuffix(filepath.ToSlash(dir), "src/main/resources"); ok && scheme == "file" {
		candidates = append(candidates, filepath.Join(module, file))
	}
	for _, candidate := range candidates {
		if info, err := r.Stat(candidate); err == nil && info.Mode().IsRegular() && slices.Contains(extensions, filepath.Ext(candidate)) {
			return r.takeGroup([]string{candidate})
		}
	}
	if !optional {
		r.remote = append(r.remote, Unknown{"an imported file that isn't here", origin})
	}
	return nil
}

// resolvedList reads a list with the placeholders that the documents taken so far can fill in.
func (r *sourceReader) resolvedList(list *Node) ([]Setting[string], error) {
	if list == nil {
		return nil, nil
	}
	// A scratch resolver keeps no results, since later documents may still change them.
	resolver := newResolver(slices.Concat(r.documents, r.overrides), r.sources.Env, r.sources.Tokens)
	resolver.scratch = map[*Value]*Value{}
	entries := append([]*Node{list}, list.Children...)
	var items []Setting[string]
	for _, entry := range entries {
		if entry.Value == nil {
			continue
		}
		resolved, err := resolver.resolve(entry)
		if err != nil {
			return nil, err
		}
		for _, item := range SplitCommas(resolved.Value) {
			items = append(items, WithValue(resolved, item))
		}
	}
	return items, nil
}

func (r *sourceReader) readOverrides() error {
	properties := &Node{}
	for _, key := range slices.Sorted(maps.Keys(r.sources.Properties)) {
		if err := properties.set(key, r.sources.Properties[key], Origin{File: "properties"}); err != nil {
			return err
		}
	}
	environment, err := r.readEnvironment()
	if err != nil {
		return err
	}
	r.overrides = append(environment, properties)
	for i, text := range r.sources.Overlays {
		name := "overlay"
		if len(r.sources.Overlays) > 1 {
			name = fmt.Sprintf("overlay %d", i+1)
		}
		documents, err := parseYAML(name, text)
		if err != nil {
			return err
		}
		r.overrides = append(r.overrides, documents...)
	}
	return nil
}
