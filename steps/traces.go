package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

func traceSteps(v *vocabulary) {
	v.Step(`^the slowest request spent (at least|at most) (\S+) in "([^"]+)"$`, spentIn, doc{
		later: true, example: `the slowest request spent at least 1s in "ai-service"`,
		meaning: "Or at most. A mock's time is that of all its attempts, each until it was answered or cut off. An app's includes the calls that it made.",
	})
	v.Step(`^every trace has a span of "([^"]+)"$`, hasSpanOf, doc{
		later: true, example: `every trace has a span of "ai-service"`,
		meaning: "A mock's span is an attempt that it received. An app's must come from its own tracing, and is waited for. Every request counts, kept or not.",
	})
}

func spentIn(w *words) runner.Action {
	bound, name := judge.NewBound(w.next(), float64(w.span())), w.tracedService()
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		return s.JudgeTimeIn(ctx, name, bound, w.step.Text)
	}
}

func hasSpanOf(w *words) runner.Action {
	name := w.tracedService()
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		return s.JudgeSpansOf(ctx, name, w.step.Text)
	}
}

// tracedService reads the name of a mock, a service or a running app, which may be its spring.application.name.
func (w *words) tracedService() string {
	name, file := w.next(), w.File
	if w.needsTraffic() == w.Intent.Background {
		w.refuse(`traces are not whole while background load runs; put "the load stops" first`)
	}
	w.Traced = true
	_, runs := w.Setup.Apps[name]
	if _, isMock := file.Mocks[name]; isMock && !runs {
		return name
	}
	if file.Traces == harness.NoTraces {
		w.refuse("%s has traces: off, so only a mock can be named here", file.Path)
	}
	names := slices.Concat([]string{file.Key()}, file.AppNames()[1:], file.MockNames(), file.ServiceNames())
	for _, app := range file.AppNames() {
		if config, err := w.Config(app); err == nil {
			if own, _ := config.Lookup("spring.application.name"); strings.EqualFold(own.Value, name) {
				return name
			}
		}
	}
	switch _, isApp := file.Apps[name]; {
	case isApp:
		w.runningApp(name)
	// Behind an app that was already running, or a real service, there may be any name.
	case file.Gateway.URL == "" && !file.HasRealServices():
		w.oneOf("app, mock or service", name, slices.Compact(slices.Sorted(slices.Values(names))))
	}
	return name
}
