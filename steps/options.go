package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/cucumber/godog"

	"github.com/breakertest/breakertest/fixtures/spring"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// Options describe a run. The zero value runs the features of ./breakertest.yaml.
type Options struct {
	// Config is the harness file. Reference uses the bundled system instead, on the Spring Boot
	// line that Boot names: "3" (the default) or "4".
	Config    string
	Reference bool
	Boot      string
	// Overlays are Spring YAML files to lay over the gateway's config in every scenario.
	Overlays []string

	// Paths are folders, files and FILE:LINE. The default is the harness file's features, or ./features.
	Paths []string
	// FS, if set, holds Paths.
	FS fs.FS
	// Tags is a tag expression, such as "not @slow".
	Tags string
	// Shard is "I/N", for the Ith of N parts of the suite.
	Shard string
	// Shuffle runs the scenarios in an order that Seed decides. Seed also decides random faults.
	// The default is 1, or with Shuffle a random one.
	Shuffle bool
	Seed    int64

	// Runtime is "auto" (the default), "container" or "process".
	Runtime string
	// Parallel is how many systems may run at once. The default is 1.
	Parallel int
	// DryRun checks every step and starts nothing.
	DryRun bool
	// FailOnTraps fails the scenarios that are tagged @trap.
	FailOnTraps bool
	// FailFast ends the run at the first scenario that does not pass.
	FailFast bool
	// Strict makes a pass with a warning inconclusive.
	Strict bool

	// Out is the folder for the record and the reports. The default is ./out.
	Out string
	// Output gets the progress and the closing summary. The default is standard output.
	Output io.Writer

	// Steps, if set, adds steps of your own.
	Steps func(*Vocabulary)
	// ScenarioInitializer, if set, adds the steps and hooks of a godog suite, which ScenarioFrom lets act on the scenario.
	// It is called for each scenario, and once before them all to learn its patterns, when no step or hook is run.
	ScenarioInitializer func(*godog.ScenarioContext)

	// file is a harness file that is not on disk.
	file *harness.File
}

const (
	defaultOut       = "out"
	mostParallel     = 64
	mostOverlayBytes = 1 << 20
)

func (o Options) check() error {
	switch {
	case o.Reference && o.Config != "":
		return errors.New("--reference and --config each name the system to test; give one of them")
	case o.Boot != "" && !o.Reference:
		return errors.New("--boot picks a line of the reference system; add --reference, or leave it out")
	case o.Parallel < 0 || o.Parallel > mostParallel:
		return fmt.Errorf("--parallel must be from 1 to %d", mostParallel)
	case !slices.Contains([]string{"", "auto", "container", "process"}, o.Runtime):
		return fmt.Errorf("%q is not a runtime; the choices are auto, container and process", o.Runtime)
	}
	return nil
}

func (o Options) output() io.Writer { return cmp.Or[io.Writer](o.Output, os.Stdout) }

func (o Options) resolve() (runner.Options, error) {
	if o.Seed == 0 && o.Shuffle {
		o.Seed = 1 + rand.Int64N(1_000_000)
	}
	resolved := runner.Options{
		FS: o.FS, Paths: o.Paths, Tags: o.Tags, Shuffle: o.Shuffle, Seed: cmp.Or(o.Seed, 1), Runtime: o.Runtime, Parallel: o.Parallel,
		FailOnTraps: o.FailOnTraps, FailFast: o.FailFast, Strict: o.Strict, OverlayFiles: o.Overlays, Out: cmp.Or(o.Out, defaultOut), Output: o.output(), Rerun: o.rerun,
	}
	err := o.check()
	if err != nil {
		return resolved, err
	}
	if resolved.Shard, err = plan.ParseShard(o.Shard); err != nil {
		return resolved, err
	}
	if err := o.addVocabulary(&resolved); err != nil {
		return resolved, err
	}
	if resolved.Overlays, err = readOverlays(o.Overlays); err != nil {
		return resolved, err
	}
	if err := o.chooseSystem(&resolved); err != nil {
		return resolved, err
	}
	if len(resolved.Paths) == 0 {
		resolved.Paths = resolved.File.FeaturePaths()
	}
	if resolved.File.Gateway.URL != "" && o.Parallel > 1 {
		return resolved, errors.New("a gateway given by url serves one scenario at a time; leave out --parallel")
	}
	return resolved, nil
}

func (o Options) chooseSystem(resolved *runner.Options) (err error) {
	config := cmp.Or(o.Config, harness.DefaultPath)
	if o.Reference {
		if config, err = spring.Unpack(spring.Options{Boot: o.Boot}); err != nil {
			return err
		}
		resolved.Without = "@boot4"
		if o.Boot == "4" {
			resolved.Without = "@boot3"
		}
		resolved.Provide = func(ctx context.Context, app string, notify func(string)) error {
			return spring.Build(ctx, spring.Options{Boot: o.Boot, Notify: notify}, app)
		}
	}
	if resolved.File = o.file; o.file == nil {
		resolved.File, err = harness.Load(config)
	}
	return err
}

func readOverlays(names []string) ([]string, error) {
	var texts []string
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && info.Size() > mostOverlayBytes {
			return nil, fmt.Errorf("%s: an overlay holds at most 1 MB; list a file this large under config in the harness file", name)
		}
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("the overlay cannot be read: %w", err)
		}
		if _, err := springconfig.Flatten(name, string(text)); err != nil {
			return nil, err
		}
		texts = append(texts, string(text))
	}
	return texts, nil
}
