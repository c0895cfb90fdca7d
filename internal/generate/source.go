package generate

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/wiring"
)

// Source is where a config comes from.
type Source struct {
	Harness *harness.File

	Paths    []string
	Profiles []string
}

// Load reads the config as a run would, so it refuses what a run would refuse.
func (s Source) Load() (Options, error) {
	file, err := s.harnessFile()
	if err != nil {
		return Options{}, err
	}
	config, err := wiring.Config(file, harness.Gateway, wiring.Change{Profiles: s.Profiles})
	if len(s.Paths) > 0 && s.Harness != nil && (err != nil || !s.isPartOf(file, config)) {
		file.Gateway.Config = s.Paths
		config, err = wiring.Config(file, harness.Gateway, wiring.Change{Profiles: s.Profiles})
	}
	if err != nil {
		return Options{}, err
	}
	if config == nil {
		return Options{}, fmt.Errorf("%s names no config files; add gateway.config, or give the files to this command", file.Path)
	}
	for _, flaw := range config.Flaws {
		if flaw.Kind == springconfig.Rejected {
			return Options{}, fmt.Errorf("%s: the gateway would not start: %s; breakertest lint shows the fix", flaw.Origin.Place(), flaw.Message)
		}
	}
	return Options{Config: config, Profiles: s.Profiles, Header: file.Headers, MockOf: func(route springconfig.Route) (string, error) { return mockOf(file, route) }}, nil
}

// harnessFile returns a copy that may be changed.
func (s Source) harnessFile() (*harness.File, error) {
	if s.Harness != nil {
		return new(*s.Harness), nil
	}
	if len(s.Paths) == 0 {
		return nil, fmt.Errorf("there is no %s here; run breakertest init, or name the gateway's config files", harness.DefaultPath)
	}
	config, err := springconfig.Load(springconfig.Options{Paths: s.Paths, Profiles: s.Profiles})
	if err != nil {
		return nil, err
	}
	file := wiring.DefaultMocks(config)
	file.Path, file.Gateway.Config = harness.DefaultPath, s.Paths
	return file, nil
}

// isPartOf reports whether the harness file already has the paths, which their sibling files may override.
func (s Source) isPartOf(file *harness.File, config *springconfig.Config) bool {
	known := slices.Concat(file.Gateway.Config, file.Gateway.ExternalConfig)
	if config != nil {
		for _, read := range config.Files {
			known = append(known, read.Name)
		}
	}
	return !slices.ContainsFunc(s.Paths, func(path string) bool {
		return !slices.ContainsFunc(known, func(other string) bool { return sameFile(path, other) })
	})
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func mockOf(file *harness.File, route springconfig.Route) (string, error) {
	name, found := file.StandsFor(route.URI.Value)
	if _, isMock := file.Mocks[name]; isMock {
		return name, nil
	}
	if found {
		return "", fmt.Errorf("it ends at %q, which is not a mock and cannot be made to fail", name)
	}
	return "", errors.New("no mock stands in for its uri")
}
