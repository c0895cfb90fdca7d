package main

import (
	"context"
	"errors"

	"github.com/breakertest/breakertest/features"
	"github.com/breakertest/breakertest/internal/kube"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps"
)

type runtimeFlag struct {
	Runtime string `default:"auto" enum:"auto,container,process" env:"BREAKERTEST_RUNTIME" help:"Where the system runs: auto, container or process."`
}

type bootFlag struct {
	Boot string `placeholder:"3|4" help:"The reference system's Spring Boot line (default 3)."`
}

// harnessFlags name the system to start.
type harnessFlags struct {
	Config    string   `placeholder:"FILE" help:"The harness file (default breakertest.yaml)."`
	Reference bool     `help:"Test the bundled reference system instead."`
	Overlay   []string `sep:"none" placeholder:"FILE" help:"Spring YAML to lay over the gateway's config."`
}

type systemFlags struct {
	runtimeFlag
	bootFlag
	Out string `default:"out" placeholder:"DIR" help:"Folder for the record and the reports (default out)."`
}

type runCommand struct {
	Paths []string `arg:"" optional:"" name:"path" help:"Folders, files or FILE:LINE. The default is the harness file's features, or ./features."`

	harnessFlags
	systemFlags
	Tags        string `placeholder:"EXPR" help:"Run the scenarios that match, such as 'not @slow'."`
	DryRun      bool   `help:"Check every step, and start nothing."`
	Parallel    int    `default:"1" placeholder:"N" help:"Run up to N systems at once."`
	Shard       string `placeholder:"I/N" help:"Run the Ith of N parts of the suite."`
	Shuffle     bool   `help:"Run in random order."`
	Seed        int64  `placeholder:"N" help:"Seed for the order and for random faults."`
	FailOnTraps bool   `help:"Fail the scenarios that are tagged @trap."`
	FailFast    bool   `help:"Stop at the first scenario that does not pass."`
	Strict      bool   `help:"Make a pass with a warning inconclusive."`
	Watch       bool   `help:"Run again whatever is saved, on a system that is kept running."`
	Senders     *int   `placeholder:"N" help:"Send the load from N pods of a Kubernetes Job, to an app given by url."`
}

func (c *runCommand) Run(ctx context.Context) error {
	run := steps.Reuse
	switch {
	case c.Watch && c.Senders != nil:
		return errors.New("--watch would load the cluster at every save; leave out --watch or --senders")
	case c.Watch:
		run = steps.Watch
	case c.Senders != nil:
		run = func(ctx context.Context, options steps.Options) (record.Verdict, error) {
			return steps.RunOnSenders(ctx, options, *c.Senders, kube.Connect)
		}
	}
	return exitAfter(run(ctx, steps.Options{
		Paths: c.Paths, Config: c.Config, Reference: c.Reference, Runtime: c.Runtime, Boot: c.Boot, Out: c.Out,
		Overlays: c.Overlay, Tags: c.Tags, DryRun: c.DryRun, Parallel: c.Parallel, Shard: c.Shard,
		Shuffle: c.Shuffle, Seed: c.Seed, FailOnTraps: c.FailOnTraps, FailFast: c.FailFast, Strict: c.Strict,
	}))
}

type demoCommand struct {
	Paths []string `arg:"" optional:"" name:"path" help:"Bundled features, as FILE or FILE:LINE. The default is the headline ones."`
	systemFlags
}

func (c *demoCommand) Run(ctx context.Context) error {
	options := steps.Options{FS: features.Files, Paths: c.Paths, Reference: true, Runtime: c.Runtime, Boot: c.Boot, Out: c.Out}
	if len(c.Paths) == 0 {
		options.Paths, options.Tags, options.Parallel = []string{"."}, "@headline", 2
	}
	return exitAfter(steps.Run(ctx, options))
}

func exitAfter(verdict record.Verdict, err error) error {
	if err != nil {
		return err
	}
	return exitFor(verdict)
}

func exitFor(verdict record.Verdict) error {
	switch verdict {
	case record.Passed:
		return nil
	case record.Failed:
		return exitCode(1)
	}
	return exitCode(3)
}
