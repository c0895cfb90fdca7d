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
	"github.com/breakertest/breakertest/steps/internal/system"
)

// lateRecording is how long after a response an app may take to count or log it.
const lateRecording = 2 * time.Second

func metricSteps(v *vocabulary) {
	v.Step(`^metric '([^']+)'(?: on "([^"]+)")? rose by (?:(at least|at most|exactly) )?([\d.]+)$`, metric(true), doc{
		example: `metric 'resilience4j_circuitbreaker_not_permitted_calls_total{name="aiCB"}' rose by 2`,
		meaning: `Since the scenario began, summed over the series with these labels. Also with at least or at most, and with on "app" after the selector. With several replicas, add summed over the replicas, on every replica, on any replica or on replica 2.`,
	})
	v.Step(`^metric '([^']+)'(?: on "([^"]+)")? is (?:(at least|at most|exactly) )?(-?[\d.]+)$`, metric(false), doc{
		example: `metric 'resilience4j_circuitbreaker_state{name="aiCB",state="open"}' is 1`, meaning: "The value now.",
	})
}

// metricClaim is a step on a metric's value, or on its rise.
type metricClaim struct {
	replicated
	written  string
	selector judge.Selector
	bound    judge.Bound
	rise     bool
}

func metric(rise bool) binding {
	return func(w *words) runner.Action {
		written := w.next()
		selector, err := judge.ParseSelector(written)
		w.check(err)
		claim := metricClaim{w.counted(w.app()), written, selector, judge.NewBound(w.next(), w.number()), rise}
		for _, name := range w.replicaNames(claim.app) {
			if rise && !slices.Contains(w.Metered, name) {
				w.Metered = append(w.Metered, name)
			}
		}
		return w.instant(func(ctx context.Context, s *runner.Session) (finding judge.Finding, err error) {
			s.JudgesApp()
			// A value counts once it has been read twice, so that one on its way up is not taken for the last.
			_, err = poll.Holds(ctx, lateRecording, func() (bool, error) {
				previous := finding
				finding, err = claim.judgeNow(ctx, s)
				return s.Loading() || finding == previous && finding.Verdict == record.Passed, err
			})
			return finding, err
		})
	}
}

func (c metricClaim) judgeNow(ctx context.Context, s *runner.Session) (judge.Finding, error) {
	var allBefore, allNow model.Vector
	var parts []judge.Part
	finding, err := c.judge(s, func(one *system.App) (judge.Finding, error) {
		now, err := c.read(ctx, s, one.Name())
		before := s.MetricsAtStart(one.Name())
		own := c.holds(before, now)
		allBefore, allNow, parts = append(allBefore, before...), append(allNow, now...), append(parts, judge.Part{Name: one.Name(), Finding: own})
		return own, err
	})
	if err != nil || !c.isSummed(s) {
		return finding, err
	}
	return c.summed(c.holds(allBefore, allNow), parts), nil
}

func (c metricClaim) read(ctx context.Context, s *runner.Session, app string) (model.Vector, error) {
	client, err := s.Actuator(app)
	if err != nil {
		return nil, err
	}
	now, err := client.Metrics(ctx)
	values := map[string]float64{}
	values["now"], _ = c.selector.Sum(now)
	if c.rise {
		values["at the start"], _ = c.selector.Sum(s.MetricsAtStart(app))
	}
	s.Read(record.Reading{App: app, Source: "actuator", Name: c.written, Values: values})
	return now, err
}

func (c metricClaim) holds(before, now model.Vector) judge.Finding {
	if c.rise {
		return c.selector.Rose(before, now, c.bound)
	}
	return c.selector.Is(now, c.bound)
}
