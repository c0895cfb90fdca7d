package harness

import (
	"os"
	"path/filepath"
	"slices"
)

const defaultFeatures = "features"

// FeaturePaths are what a run takes by default: those that the file names, or else a folder called
// features, here or beside the file. A nil File has the one here.
func (f *File) FeaturePaths() []string {
	switch {
	case f == nil:
	case len(f.Features) > 0:
		return nearby(f.Features...)
	case !isFolder(defaultFeatures):
		if beside := filepath.Join(filepath.Dir(f.Path), defaultFeatures); isFolder(beside) {
			return nearby(beside)
		}
	}
	return []string{defaultFeatures}
}

// FeatureFolder is where a new feature must go for a run to take it.
func (f *File) FeatureFolder() string {
	folders := slices.DeleteFunc(f.FeaturePaths(), func(path string) bool { return filepath.Ext(path) == ".feature" })
	if len(folders) == 0 || slices.Contains(folders, defaultFeatures) {
		return defaultFeatures
	}
	return folders[0]
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// nearby shortens paths inside the working folder, so that reports read the same on any machine.
func nearby(paths ...string) []string {
	here, _ := os.Getwd()
	short := slices.Clone(paths)
	for i, path := range paths {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			short[i] = relative
		}
	}
	return short
}
