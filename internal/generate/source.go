package generate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/internal/wiring"
)

// Source is where a config comes from.
type Source struct {
	// Harness may be nil if there are Paths, which are config files.
	Harness  *harness.File
	Paths    []string
	Profiles []string
	// Builds says that Survey builds a missing jar itself.
	Builds bool
	// Survey runs the app of the harness file. It is nil to work from files alone.
	Survey func(profiles []string) (*survey.Survey, error)
}

// Load asks the app if it can be run, and reads the files otherwise. It refuses what a run would refuse.
// whyFiles is set if it was to ask the app and could not.
func (s Source) Load() (options Options, whyFiles string, err error) {
	file, err := s.harnessFile()
	if err != nil {
		return Options{}, "", printable(err)
	}
	options = optionsFor(file, s.Profiles)
	config, err := wiring.Config(file, harness.Gateway, wiring.Change{Profiles: s.Profiles})
	whyFiles = s.whyNotRun(file)
	if len(s.Paths) > 0 && s.Harness != nil && (err != nil || !s.isPartOf(file, config)) {
		file.Gateway.Config, whyFiles = s.Paths, "the files that you named are not the app's own"
		config, err = wiring.Config(file, harness.Gateway, wiring.Change{Profiles: s.Profiles})
	}
	if err = cmp.Or(err, checkStarts(config, file.Key())); err != nil {
		return Options{}, "", printable(err)
	}
	if s.Survey == nil {
		whyFiles = ""
	} else if whyFiles == "" {
		seen, err := s.Survey(s.Profiles)
		if err == nil {
			return Surveyed(file, s.Profiles, seen, Everything), "", nil
		}
		if !errors.Is(err, survey.ErrNoProbe) {
			return Options{}, "", fmt.Errorf("%w\n  To generate without starting the app, add --from-files", err)
		}
		whyFiles = err.Error()
	}
	if options.Config = config; config == nil {
		return Options{}, whyFiles, fmt.Errorf("%s names no config files; add %s.config, or give the files to this command", file.Path, file.Key())
	}
	return options, whyFiles, nil
}

func optionsFor(file *harness.File, profiles []string) Options {
	return Options{
		IsService: file.IsService, Profiles: profiles, Header: file.Headers,
		MockOf: func(route springconfig.Route) (string, error) { return mockOf(file, route) },
	}
}

// Surveyed gives the options for an app that has been asked.
func Surveyed(file *harness.File, profiles []string, seen *survey.Survey, scope Scope) Options {
	options := optionsFor(file, profiles)
	options.Survey, options.Config, options.Scope = seen, seen.Config, scope
	return options
}

func printable(err error) error { return errors.New(springconfig.Printable(err.Error())) }

// whyNotRun is empty if there is an app to start.
func (s Source) whyNotRun(file *harness.File) string {
	switch _, err := os.Stat(file.Gateway.Jar); {
	case s.Harness == nil:
		return "there is no " + harness.DefaultPath + " to name the app"
	case file.Gateway.URL != "":
		return "an app that is given by url has no probe"
	case file.Gateway.Jar != "" && err != nil && !s.Builds:
		return "the jar is not built; build it, and generate again for the settings in force"
	}
	return ""
}

func checkStarts(config *springconfig.Config, subject string) error {
	if config == nil {
		return nil
	}
	for _, flaw := range config.Flaws {
		if flaw.Kind == springconfig.Rejected && !flaw.Starts {
			return fmt.Errorf("%s: the %s would not start: %s; breakertest lint shows the fix", flaw.Origin.Place(), subject, flaw.Message)
		}
	}
	return nil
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

var errNotAMock = errors.New("is not a mock and cannot be made to fail")

func mockOf(file *harness.File, route springconfig.Route) (string, error) {
	name, found := file.StandsFor(route.URI.Value)
	if _, isMock := file.Mocks[name]; isMock {
		return name, nil
	}
	if found {
		return "", fmt.Errorf("it ends at %q, which %w", name, errNotAMock)
	}
	return "", errors.New("no mock stands in for its uri")
}
