package steps

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// lateRecording is how long after a response an app may take to count or log it.
const lateRecording = 2 * time.Second

func metricSteps(v *vocabulary) {
	v.Step(`^metric '([^']+)'(?: on "([^"]+)")? rose by (?:(at least|at most|exactly) )?([\d.]+)$`, metric(true), doc{
		example: `metric 'resilience4j_circuitbreaker_not_permitted_calls_total{name="aiCB"}' rose by 2`,
		meaning: `Since the scenario began, summed over the series with these labels. Also with at least or at most, and with on "app" after the selector.`,
	})
	v.Step(`^metric '([^']+)'(?: on "([^"]+)")? is (?:(at least|at most|exactly) )?(-?[\d.]+)$`, metric(false), doc{
		example: `metric 'resilience4j_circuitbreaker_state{name="aiCB",state="open"}' is 1`, meaning: "The value now.",
	})
}

func metric(rise bool) binding {
	return func(w *words) runner.Action {
		written := w.next()
		selector, err := judge.ParseSelector(written)
		w.check(err)
		app, bound := w.app(), judge.NewBound(w.next(), w.number())
		if rise && !slices.Contains(w.Metered, app) {
			w.Metered = append(w.Metered, app)
		}
		assertion := func(s *runner.Session, now model.Vector) judge.Finding {
			values := map[string]float64{}
			values["now"], _ = selector.Sum(now)
			if rise {
				values["at the start"], _ = selector.Sum(s.MetricsAtStart(app))
			}
			s.Read(record.Reading{App: app, Source: "actuator", Name: written, Values: values})
			if rise {
				return selector.Rose(s.MetricsAtStart(app), now, bound)
			}
			return selector.Is(now, bound)
		}
		return w.instant(func(ctx context.Context, s *runner.Session) (finding judge.Finding, err error) {
			client, err := s.Actuator(app)
			if err != nil {
				return finding, err
			}
			s.JudgesApp()
			// A value counts once it has been read twice, so that one on its way up is not taken for the last.
			_, err = poll.Holds(ctx, lateRecording, func() (bool, error) {
				now, err := client.Metrics(ctx)
				previous := finding
				finding = assertion(s, now)
				return s.Loading() || finding == previous && finding.Verdict == record.Passed, err
			})
			return finding, err
		})
	}
}
