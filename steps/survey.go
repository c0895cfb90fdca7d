package steps

import (
	"context"
	"fmt"

	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// Survey starts the app with further profiles, and reports what is in force and what each entry point
// touches. It serves the generate and explain commands, and its result is no part of the API.
func Survey(ctx context.Context, options Options, profiles []string) (*survey.Survey, error) {
	resolved, err := options.resolve()
	if err != nil {
		return nil, err
	}
	return runner.Survey(ctx, resolved, profiles, func(text string) { _, _ = fmt.Fprintln(resolved.Output, text) })
}
