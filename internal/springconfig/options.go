package springconfig

import (
	"fmt"
	"io/fs"

	"github.com/breakertest/breakertest/internal/properties"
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
	// MVC says that the app is known to be a WebMVC gateway, as from its jar. Otherwise the files decide.
	MVC bool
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
		if err != nil || properties.IsProfileFile(path) {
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
