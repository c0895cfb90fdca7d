package steps

import (
	"context"
	"regexp"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/targets/load"
)

var goalWords = regexp.MustCompile(`^(?:(p[\d.]+|max)(?: latency)? is above ([^\s,]+)|(?:([\d.]+)% of (?:the )?requests fail|(a|any) request fails)|` +
	`up to ([\d.]+)(?: requests)? per second|holding each rate for ([^\s,]+))(?:,? or |,? and |,? |$)`)

// The limits of a search whose step does not give them.
const usualPercentile, usualFailed = 99, 1

func raisesRate(w *words) runner.Action {
	plan := load.Plan{Rate: 1}
	app := w.aim(&plan)
	goal := w.goal(w.next())
	if w.Intent.Background != nil {
		w.refuse(`background load would add to each rate unseen; put "the load stops" first, or make it part of a mix`)
	}
	w.Heavy, w.Intent.Raised = true, true
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		return s.RaiseRate(ctx, app, plan, goal)
	}
}

func (w *words) goal(rest string) runner.Goal {
	goal := runner.Goal{Limits: judge.Limits{Percentile: usualPercentile, Failed: usualFailed}, Most: load.MaxRate}
	var given [4]bool
	for rest != "" && w.err == nil {
		parts, kind := goalWords.FindStringSubmatch(rest), 0
		switch {
		case parts == nil:
			w.refuse(`%q is not a limit; write p99 is above 100ms, or 1%% of requests fail, or both joined by or`, rest)
			return goal
		case parts[1] != "":
			goal.Percentile, goal.Latency = w.percentile(parts[1]), w.aboveZero(w.parseDuration(parts[2]))
		case parts[3] != "":
			kind, goal.Failed = 1, w.parsePercent(parts[3])
		case parts[4] != "":
			kind, goal.Failed = 1, 0
		case parts[5] != "":
			kind, goal.Most = 2, w.parseNumber(parts[5])
			if goal.Most < 1 || goal.Most > load.MaxRate {
				w.refuse("the highest rate must be from 1 to %d per second", load.MaxRate)
			}
		default:
			kind, goal.Hold = 3, w.aboveZero(w.parseDuration(parts[6]))
		}
		if given[kind] {
			w.refuse("%q would replace the limit of its kind before it; keep one of them", parts[0])
		}
		given[kind], rest = true, rest[len(parts[0]):]
	}
	return goal
}

func rateReached(w *words) runner.Action {
	relation, rate := w.next(), w.number()
	switch {
	case !w.Intent.Raised:
		w.refuse(`no step has raised the rate; put one before this, such as: I raise the rate to "GET /path" until p99 is above 100ms`)
	case relation == "at least" && rate == 0:
		w.refuse(`"at least 0" is always true, so this step could never fail; ask for more`)
	}
	return func(_ context.Context, s *runner.Session) (judge.Finding, error) {
		return s.RateReached(judge.NewBound(relation, rate)), nil
	}
}
