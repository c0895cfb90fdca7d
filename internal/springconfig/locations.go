package springconfig

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Where Spring looks for config in a folder, and in which files, from weakest to strongest.
var (
	configFolders = []string{"src/main/resources", "src/main/resources/config", ".", "config"}
	configNames   = []string{"bootstrap", "application"}
	extensions    = []string{".yaml", ".yml", ".properties"}
)

// baseFiles gives a group of files for each path. A group's profile files beat all of its other files.
func (r *sourceReader) baseFiles() ([][]string, error) {
	paths := slices.Clone(r.options.Paths)
	// A shell lists application-prod.yml before application.yml, though it is the stronger one.
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(profileRank(a), profileRank(b)) })
	var groups [][]string
	for _, path := range paths {
		if !r.isDir(path) {
			groups = append(groups, []string{path})
			continue
		}
		found := false
		for folders := range slices.Chunk(configFolders, 2) {
			for _, name := range configNames {
				var group []string
				for _, folder := range folders {
					for _, extension := range extensions {
						group = append(group, filepath.Join(path, folder, name+extension))
					}
				}
				found = found || slices.ContainsFunc(group, func(file string) bool { return r.exists(file) || len(r.profilesOf(file)) > 0 })
				groups = append(groups, group)
			}
		}
		if !found {
			return nil, fmt.Errorf("%s: no application.yml, .yaml or .properties here, in config or in src/main/resources; name the files, or one application's folder%s", path, r.suggestModules(path))
		}
	}
	return groups, nil
}

func (r *sourceReader) suggestModules(dir string) string {
	var modules []string
	for _, entry := range r.list(dir) {
		if module := filepath.Join(dir, entry.Name()); r.isDir(filepath.Join(module, configFolders[0])) {
			modules = append(modules, module)
		}
	}
	if len(modules) == 0 {
		return ""
	}
	return ": " + strings.Join(modules, ", ")
}

// CheckOneApplication refuses paths that belong to different applications. Read together, the routes
// of the last one would hide those of the others.
func CheckOneApplication(options Options) error {
	paths := options.Paths
	if len(paths) < 2 {
		return nil
	}
	var first Setting[string]
	for _, path := range paths {
		options.Paths = []string{path}
		config, err := Load(options)
		if err != nil || profileRank(path) > 0 {
			// A file need not make sense on its own, and a profile may rename its application.
			continue
		}
		name, _ := config.Lookup("spring.application.name")
		if first.Value == "" {
			first = name
		} else if name.Value != "" && name.Value != first.Value {
			return fmt.Errorf("%s and %s name different applications; give the files of one at a time", first.Origin.Place(), name.Origin.Place())
		}
	}
	return nil
}

func profileRank(path string) int {
	if strings.HasPrefix(filepath.Base(path), "application-") {
		return 1
	}
	return 0
}

// profilesOf lists the profiles that have a file beside a base file.
func (r *sourceReader) profilesOf(file string) []string {
	var profiles []string
	extension := filepath.Ext(file)
	stem := strings.TrimSuffix(filepath.Base(file), extension)
	if !slices.Contains(configNames, stem) {
		return nil
	}
	for _, entry := range r.list(filepath.Dir(file)) {
		if rest, ok := strings.CutPrefix(entry.Name(), stem+"-"); ok && slices.Contains(extensions, filepath.Ext(rest)) {
			profiles = append(profiles, strings.TrimSuffix(rest, filepath.Ext(rest)))
		}
	}
	return profiles
}
