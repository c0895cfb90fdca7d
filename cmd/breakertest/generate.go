package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/fixtures/spring"
	"github.com/breakertest/breakertest/internal/generate"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/steps"
)

type generateCommand struct {
	Paths     []string `arg:"" optional:"" name:"file" help:"The app's config files. The default is those that the harness file names."`
	Out       string   `placeholder:"DIR" help:"Folder for the features (default: the one that run reads)."`
	Profile   []string `placeholder:"NAME" help:"Spring profiles for the scenarios to switch on, besides the harness file's."`
	Config    string   `xor:"system" placeholder:"FILE" help:"The harness file, which names the mocks (default breakertest.yaml, if there is one)."`
	Reference bool     `xor:"system" help:"Use the bundled reference system instead."`
	Boot      string   `placeholder:"3|4" help:"The reference system's Spring Boot line (default 3)."`
	Check     bool     `help:"Write nothing, and exit 1 if the features are out of date."`
	FromFiles bool     `help:"Start nothing, and write only what the config files make certain."`
	runtimeFlag
}

func (c *generateCommand) Run() error {
	file, err := c.harnessFile()
	if err != nil {
		return err
	}
	source, folder := generate.Source{Harness: file, Paths: c.Paths, Profiles: c.Profile, Builds: c.Reference}, cmp.Or(c.Out, file.FeatureFolder())
	if !c.FromFiles {
		source.Survey = func(profiles []string) (*survey.Survey, error) {
			options := steps.Options{Reference: c.Reference, Boot: c.Boot, Runtime: c.Runtime, Output: os.Stderr}
			return surveyApp(options, survey.Plan{File: file, Profiles: profiles, Faults: true})
		}
	}
	if c.Check {
		return checkGenerated(source, folder)
	}
	result, changes, err := planGenerated(source, folder)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if err := change.Apply(); err != nil {
			return err
		}
	}
	fmt.Print(withShortPaths(result.Summary(changes)))
	if file == nil {
		fmt.Printf("There is no %s here, so the mocks have the names that breakertest init gives them.\n", harness.DefaultPath)
	}
	return nil
}

// withShortPaths names the files below the current folder from there.
func withShortPaths(text string) string {
	here, err := os.Getwd()
	if err != nil || here == filepath.Dir(here) {
		return text
	}
	here += string(filepath.Separator)
	return strings.NewReplacer(" "+here, " ", "("+here, "(").Replace(text)
}

// harnessFile is nil if none was named and there is none here.
func (c *generateCommand) harnessFile() (*harness.File, error) {
	switch _, err := os.Stat(harness.DefaultPath); {
	case c.Reference:
		path, err := spring.Unpack(spring.Options{Boot: c.Boot})
		if err != nil {
			return nil, err
		}
		return harness.Load(path)
	case c.Boot != "":
		return nil, errors.New("--boot is for the reference system; add --reference, or leave it out")
	case c.Config == "" && errors.Is(err, fs.ErrNotExist):
		return nil, nil
	}
	return harness.Load(cmp.Or(c.Config, harness.DefaultPath))
}

func planGenerated(source generate.Source, folder string) (generate.Result, []generate.Change, error) {
	options, whyFiles, err := source.Load()
	if whyFiles != "" {
		fmt.Printf("Working from the files alone, since %s.\n", springconfig.Printable(whyFiles))
	}
	if err != nil {
		return generate.Result{}, nil, err
	}
	result := generate.Features(options)
	if result.WhyNone != "" {
		fmt.Print(withShortPaths(result.Summary(nil)))
		return result, nil, errors.New("no feature was generated: " + result.WhyNone)
	}
	changes, err := result.Plan(folder)
	return result, changes, err
}

// checkGenerated with no profile also checks the features of every profile, since run takes them all.
func checkGenerated(source generate.Source, folder string) error {
	sets := [][]string{source.Profiles}
	if len(source.Profiles) == 0 {
		sets = append(sets, generate.ProfilesIn(folder)...)
	}
	outdated := false
	for i, profiles := range sets {
		source.Profiles = profiles
		_, changes, err := planGenerated(source, folder)
		if err != nil {
			return err
		}
		changes = slices.DeleteFunc(changes, func(change generate.Change) bool { return change.Action == generate.Keep })
		for _, change := range changes {
			fmt.Printf("%s would be %s\n", change.Path, change.Action)
		}
		if len(changes) > 0 {
			remedy := "without --check"
			if i > 0 {
				remedy = "with --profile " + springconfig.Printable(strings.Join(profiles, ",")) + " in place of --check"
			}
			fmt.Printf("The generated features are out of date; run this command %s.\n", remedy)
			outdated = true
		}
	}
	if outdated {
		return exitCode(1)
	}
	fmt.Println("The generated features are up to date.")
	return nil
}
