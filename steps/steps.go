// Package steps runs Gherkin scenarios against a Spring Cloud Gateway, and holds their vocabulary.
//
// Test runs them under go test, and Run from any other program. Options.Steps adds steps of your own.
package steps

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// Run runs the scenarios, writes the reports and returns the run's verdict. An error is bad input,
// a missing prerequisite or a system that would not start. Cancelling ctx leaves a partial report.
func Run(ctx context.Context, options Options) (record.Verdict, error) {
	resolved, scenarios, err := options.plan()
	if err != nil {
		return record.Inconclusive, err
	}
	if options.DryRun {
		return record.Passed, describePlan(resolved, scenarios)
	}
	return execute(ctx, resolved, scenarios, func(*runner.Scenario, runner.Outcome) {})
}

func (o Options) plan() (runner.Options, []*runner.Scenario, error) {
	resolved, err := o.resolve()
	if err != nil {
		return resolved, nil, err
	}
	scenarios, err := runner.Plan(resolved)
	return resolved, scenarios, err
}

func describePlan(options runner.Options, scenarios []*runner.Scenario) error {
	steps := 0
	for _, scenario := range scenarios {
		steps += len(scenario.Steps)
	}
	_, err := fmt.Fprintf(options.Output, "%s with %s checked, on %s; nothing was started\n",
		judge.Plural(len(scenarios), "scenario"), judge.Plural(steps, "step"), judge.Plural(runner.Setups(scenarios), "set-up"))
	return err
}

func execute(ctx context.Context, options runner.Options, scenarios []*runner.Scenario, ended func(*runner.Scenario, runner.Outcome)) (record.Verdict, error) {
	var played atomic.Bool
	summary, err := runner.Run(ctx, options, scenarios, func(scenario *runner.Scenario, outcome runner.Outcome) {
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
