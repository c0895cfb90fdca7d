// Package steps runs Gherkin scenarios against a Spring Cloud Gateway, and holds their vocabulary.
//
// Test runs them under go test, and Run from any other program. Options.Steps adds steps of your own, and
// Options.ScenarioInitializer the steps and hooks of a godog suite.
package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/printable"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// Run runs the scenarios, writes the reports and returns the run's verdict. An error is bad input,
// a missing prerequisite or a system that would not start. Cancelling ctx leaves a partial report.
func Run(ctx context.Context, options Options) (record.Verdict, error) {
	resolved, scenarios, err := options.plan(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		_, _ = fmt.Fprintln(cmp.Or[io.Writer](options.Output, os.Stdout), "Interrupted before anything was started.")
		return record.Inconclusive, nil
	case err != nil:
		return record.Inconclusive, err
	case options.DryRun:
		return describePlan(resolved, scenarios)
	}
	return execute(ctx, resolved, scenarios, func(*runner.BoundScenario, runner.Outcome) {})
}

// plan returns as soon as ctx ends, though a file may be slow to read.
func (o Options) plan(ctx context.Context) (runner.Options, []*runner.BoundScenario, error) {
	type planned struct {
		options   runner.Options
		scenarios []*runner.BoundScenario
		err       error
	}
	done := make(chan planned, 1)
	go func() {
		var p planned
		if p.options, p.err = o.resolve(); p.err == nil {
			p.scenarios, p.err = runner.Plan(ctx, p.options)
		}
		done <- p
	}()
	var p planned
	select {
	case p = <-done:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		p.err = errors.New("it was interrupted before anything was started")
	}
	if p.err == nil {
		return p.options, p.scenarios, nil
	}
	if text := printable.Text(p.err.Error()); text != p.err.Error() {
		p.err = errors.New(text)
	}
	if !o.DryRun {
		p.err = errors.Join(p.err, runner.Refuse(cmp.Or(o.Out, defaultOut), o.Shard, p.err))
	}
	return p.options, nil, p.err
}

func describePlan(options runner.Options, scenarios []*runner.BoundScenario) (record.Verdict, error) {
	var text strings.Builder
	steps, verdict, said := 0, record.Passed, map[string]bool{}
	for _, scenario := range scenarios {
		steps += len(scenario.Steps)
		for _, warning := range scenario.Warnings() {
			if !said[warning] {
				said[warning] = true
				fmt.Fprintf(&text, "Warning: %s\n", printable.Text(secretname.Hide(warning)))
			}
		}
	}
	if options.Strict && len(said) > 0 {
		verdict = record.Inconclusive
	}
	_, err := fmt.Fprintf(options.Output, "%s%s with %s checked, on %s; nothing was started\n",
		&text, judge.Plural(len(scenarios), "scenario"), judge.Plural(steps, "step"), judge.Plural(runner.Setups(scenarios), "set-up"))
	return verdict, err
}

func execute(ctx context.Context, options runner.Options, scenarios []*runner.BoundScenario, ended func(*runner.BoundScenario, runner.Outcome)) (record.Verdict, error) {
	var played atomic.Bool
	summary, err := runner.Run(ctx, options, scenarios, func(scenario *runner.BoundScenario, outcome runner.Outcome) {
		played.Store(true)
		ended(scenario, outcome)
	})
	if summary.Page == "" {
		return record.Inconclusive, err
	}
	// A closed pipe does not change the verdict, and the reports are on disk.
	if err != nil && !played.Load() {
		// The error is all that there is to say, and the caller says it.
		_, _ = fmt.Fprintf(options.Output, "No scenario ran.\nReport: %s\n", summary.Page)
	} else {
		_ = summary.WriteText(options.Output)
	}
	return summary.Verdict, err
}
