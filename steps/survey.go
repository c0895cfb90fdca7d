package steps

import (
	"context"
	"fmt"

	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// Survey starts the app, and reports what is in force and what each entry point
// touches. It serves the generate and explain commands, and its result is no part of the API.
func Survey(ctx context.Context, options Options, plan survey.Plan) (*survey.Survey, error) {
	options.file = plan.File
	resolved, err := options.resolve()
	if err != nil {
		return nil, err
	}
	return runner.Survey(ctx, resolved, plan, func(text string) { _, _ = fmt.Fprintln(resolved.Output, text) })
}
