package properties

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
	paths := slices.Clone(r.sources.Paths)
	// A shell lists application-prod.yml before application.yml, though it is the stronger one.
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(profileRank(a), profileRank(b)) })
	var groups [][]string
	for _, path := range paths {
		if !r.IsDir(path) {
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
				found = found || slices.ContainsFunc(group, func(file string) bool { return r.Exists(file) || len(r.profilesOf(file)) > 0 })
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
	for _, entry := range r.List(dir) {
		if module := filepath.Join(dir, entry.Name()); r.IsDir(filepath.Join(module, configFolders[0])) {
			modules = append(modules, module)
		}
	}
	if len(modules) == 0 {
		return ""
	}
	return ": " + strings.Join(modules, ", ")
}

// IsProfileFile reports whether a path is named like application-prod.yml.
func IsProfileFile(path string) bool { return strings.HasPrefix(filepath.Base(path), "application-") }

func profileRank(path string) int {
	if IsProfileFile(path) {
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
	for _, entry := range r.List(filepath.Dir(file)) {
		if rest, ok := strings.CutPrefix(entry.Name(), stem+"-"); ok && slices.Contains(extensions, filepath.Ext(rest)) {
			profiles = append(profiles, strings.TrimSuffix(rest, filepath.Ext(rest)))
		}
	}
	return profiles
}
