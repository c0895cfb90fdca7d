package steps

import (
	"context"

	"github.com/breakertest/breakertest/internal/check"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/reports"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// Check starts the app, proves its findings and writes the reports. It serves the check command, and is no part of the API.
func Check(ctx context.Context, options Options, asked check.Options) (reports.Summary, error) {
	options.file = asked.File
	resolved, err := options.resolve()
	if err != nil {
		return reports.Summary{}, err
	}
	if options.Config == "" {
		// With no harness file on disk, no command runs one scenario alone.
		resolved.Rerun = func(plan.ParsedScenario) string { return "" }
	}
	return runner.Check(ctx, resolved, asked)
}
