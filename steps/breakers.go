package steps

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/steps/internal/system"
)

func breakerSteps(v *vocabulary) {
	v.Step(`^breaker "([^"]+)"(?: on "([^"]+)")? is (\S+)$`, breakerIs, doc{
		example: `breaker "aiCB" is OPEN`,
		meaning: `The state now. A Then step sends no traffic, so a breaker left alone stays OPEN. In these steps, breaker "name" on "app" picks another app's breaker. With several replicas, a claim must hold on every replica, unless it ends in on any replica or on replica 2.`,
	})
	v.Step(`^breaker "([^"]+)"(?: on "([^"]+)")? becomes (\S+) within (\S+)$`, breakerBecomes, doc{
		example: `breaker "aiCB" becomes OPEN within 3s`, meaning: "Holds if it is in that state now, or enters it in time, however briefly.",
	})
	v.Step(`^breaker "([^"]+)"(?: on "([^"]+)")? stays (\S+) for (\S+)$`, breakerStays, doc{
		example: `breaker "aiCB" stays CLOSED for 2s`, meaning: "Fails on any transition in that time.",
	})
	v.Step(`^breaker "([^"]+)"(?: on "([^"]+)")? went (.+)$`, breakerWent, doc{
		example: `breaker "aiCB" went CLOSED, OPEN, HALF_OPEN, CLOSED`, meaning: "The whole history since the scenario began.",
	})
	v.Step(`^breaker "([^"]+)"(?: on "([^"]+)")? has (\d+) failures? among (\d+) calls? in its window$`, breakerHasFailures, doc{
		example: `breaker "aiCB" has 2 failures among 5 calls in its window`, meaning: "The breaker's own counts. With several replicas, a count says whose it is: summed over the replicas, on every replica, on any replica or on replica 2.",
	})
	v.Step(`^breaker "([^"]+)"(?: on "([^"]+)")? has a failure rate of ([\d.]+)%$`, breakerHasRate, doc{
		example: `breaker "aiCB" has a failure rate of 40%`, meaning: "To as many decimals as are written. There is no rate before the minimum number of calls.",
	})
	v.Step(`^breaker "([^"]+)"(?: on "([^"]+)")? has (?:(at least|at most) )?(\d+) slow calls? in its window$`, breakerHasSlowCalls, doc{
		example: `breaker "aiCB" has 4 slow calls in its window`, meaning: "Also with at least or at most.",
	})
	v.Step(`^breaker "([^"]+)"(?: on "([^"]+)")? has rejected (?:(at least|at most) )?(\d+) calls?$`, breakerHasRejected, doc{
		example: `breaker "aiCB" has rejected 3 calls`, meaning: "Since it last changed state. Also with at least or at most.",
	})
	v.Step(`^breaker "([^"]+)"(?: on "([^"]+)")? last failed with (".*")(?: within (\S+))?$`, breakerLastFailedWith, doc{
		example: `breaker "aiCB" last failed with "within 1000ms"`,
		meaning: "Looks in the class and message of the last exception that it recorded. A closing within 10s waits for it.",
	})
	v.Step(`^breaker "([^"]+)"(?: on "([^"]+)")? reports health (\S+)$`, breakerReportsHealth, doc{
		example: `breaker "aiCB" reports health CIRCUIT_OPEN`, meaning: "Its status in the health endpoint.",
	})
	v.Step(`^breaker "([^"]+)"(?: on "([^"]+)")? behaved as configured$`, breakerBehaved, doc{
		example: `breaker "aiCB" behaved as configured`,
		meaning: "Replays the scenario so far through a model of its settings in force, and names the first call where the two part.",
	})
}

var states = []string{"CLOSED", "OPEN", "HALF_OPEN", "FORCED_OPEN", "DISABLED", "METRICS_ONLY"}

func (w *words) state(text string) string { return w.oneOf("state", strings.ToUpper(text), states) }

func window(b breaker) string {
	return fmt.Sprintf("%s among %s", judge.Plural(b.Failed, "failure"), judge.Plural(b.Calls, "call"))
}

func describe(b breaker) string { return b.State + ", with " + window(b) + " in its window" }

// ofStates is a claim that the breaker is or was in some states, with the cause if it fails.
func ofStates(assertion func(breaker) judge.Finding, claimed ...string) breakerClaim {
	return func(ctx context.Context, s *runner.Session, b breaker) (judge.Finding, error) {
		return b.explainState(ctx, s, assertion(b), claimed...), nil
	}
}

func breakerIs(w *words) runner.Action {
	name, state := w.breaker(), w.state(w.next())
	return w.assert(name, ofStates(func(b breaker) judge.Finding { return judge.That(b.State == state, state, describe(b)) }, state))
}

func breakerBecomes(w *words) runner.Action {
	name, state, limit := w.breaker(), w.state(w.next()), w.span()
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		began := s.Now()
		becomes := func(b breaker) judge.Finding { return b.Becomes(state, began, limit) }
		if _, err := name.await(ctx, s, limit, record.Passed, byReading(becomes)); err != nil {
			return judge.Finding{}, err
		}
		finding, err := name.judgeFollowed(ctx, s, ofStates(becomes, state))
		return finding.UnlessStarved(s.Stalls(), began, limit), err
	}
}

func breakerStays(w *words) runner.Action {
	name, state, length := w.breaker(), w.state(w.next()), w.span()
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		began := s.Now()
		stays := func(b breaker) judge.Finding { return b.Stays(state, began, length) }
		finding, err := name.await(ctx, s, length, record.Failed, byReading(stays))
		if err != nil || finding.Verdict != record.Failed {
			return finding, err
		}
		// A replica may since have made the breaker that it lacked, but the time has not been waited out.
		if explained, err := name.judgeFollowed(ctx, s, ofStates(stays, state)); err != nil || explained.Verdict == record.Failed {
			return explained, err
		}
		return finding, nil
	}
}

func breakerWent(w *words) runner.Action {
	name, want := w.breaker(), w.list()
	for i := range want {
		want[i] = w.state(want[i])
	}
	return w.assert(name, ofStates(func(b breaker) judge.Finding { return b.Went(want) }, want...))
}

func breakerHasFailures(w *words) runner.Action {
	name := w.countedBreaker()
	var want breaker
	want.Failed, want.Calls = w.count(), w.count()
	return w.assert(name, func(ctx context.Context, s *runner.Session, b breaker) (judge.Finding, error) {
		f := judge.That(b.Failed == want.Failed && b.Calls == want.Calls, window(want), window(b))
		switch {
		case b.Failed > want.Failed:
			f = f.Because(b.lastFailure(ctx, s))
		case b.Failed < want.Failed && b.Calls == want.Calls:
			f = f.Because(b.whyUncounted(ctx, s))
		}
		return f, nil
	})
}

func breakerHasRate(w *words) runner.Action {
	name, written := w.breaker(), w.next()
	rate := w.parsePercent(written)
	_, decimals, _ := strings.Cut(written, ".")
	tolerance := 0.5 * math.Pow(10, -float64(min(len(decimals), 4)))
	return w.assert(name, byReading(func(b breaker) judge.Finding {
		if b.FailureRate < 0 {
			return judge.That(false, written+"%", "no rate, with "+window(b))
		}
		// 0% and 100% are not rounded to: they say that no call, or every call, failed.
		holds := b.FailureRate == rate || rate > 0 && rate < 100 && math.Abs(b.FailureRate-rate) <= tolerance
		return judge.That(holds, written+"%", fmt.Sprintf("%.6g%% (%s)", b.FailureRate, window(b)))
	}))
}

func breakerHasSlowCalls(w *words) runner.Action {
	name, bound := w.countedBreaker(), w.bound()
	return w.assert(name, byReading(func(b breaker) judge.Finding {
		return judge.That(bound.Holds(float64(b.Slow)), "slow calls: "+bound.String(), fmt.Sprintf("%d of %s", b.Slow, judge.Plural(b.Calls, "call")))
	}))
}

func breakerHasRejected(w *words) runner.Action {
	name, bound := w.countedBreaker(), w.bound()
	return w.assert(name, byReading(func(b breaker) judge.Finding {
		f := judge.That(bound.Holds(float64(b.Rejected)), "rejected calls: "+bound.String(), fmt.Sprint(b.Rejected))
		if b.State != "" { // A sum has none.
			f.Observed += ", and it is " + b.State
		}
		return f
	}))
}

func breakerLastFailedWith(w *words) runner.Action {
	name, text, limit := w.breaker(), w.sought(), w.duration()
	failedWith := func(ctx context.Context, s *runner.Session, b breaker) (string, judge.Finding, error) {
		last, err := s.LastError(ctx, b.on, b.name)
		return last, judge.That(strings.Contains(last, text), fmt.Sprintf("an exception containing %q", text), cmp.Or(last, "it has recorded no failure")), err
	}
	explained := func(ctx context.Context, s *runner.Session, b breaker) (judge.Finding, error) {
		last, f, err := failedWith(ctx, s, b)
		switch {
		case err != nil || f.Verdict == record.Passed:
		case last == "" && b.Failed > 0:
			f = f.Undecided("Its failures have left its event buffer; assert this before so many further calls.")
		case last == "":
			f = f.Because(b.whyUncounted(ctx, s))
		default:
			// The exception is shown already, so only what lies behind it is a cause.
			if cause := b.lastFailure(ctx, s); !strings.HasSuffix(cause, `".`) {
				f = f.Because(cause)
			}
		}
		return f, err
	}
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		began := s.Now()
		finding, err := name.await(ctx, s, limit, record.Passed, func(ctx context.Context, s *runner.Session, b breaker) (judge.Finding, error) {
			_, f, err := failedWith(ctx, s, b)
			return f, err
		})
		if err != nil || finding.Verdict == record.Passed {
			return finding, err
		}
		finding, err = name.judgeFollowed(ctx, s, explained)
		return finding.UnlessStarved(s.Stalls(), began, limit), err
	}
}

func breakerReportsHealth(w *words) runner.Action {
	name, want := w.breaker(), w.next()
	return w.assert(name, func(ctx context.Context, s *runner.Session, b breaker) (judge.Finding, error) {
		health, err := s.System().App(b.on).Actuator.Health(ctx)
		if status, shown := health.Breakers[b.name]; shown {
			s.Read(record.Reading{App: b.on, Source: "actuator", Name: "health of " + b.name, Text: status})
			return judge.That(status == want, want, status), err
		}
		return judge.That(false, want, "the health endpoint does not list it").
			Because("It needs register-health-indicator: true on the breaker, and management.health.circuitbreakers.enabled: true."), err
	})
}

func breakerBehaved(w *words) runner.Action {
	name := w.breaker()
	w.needsSettings(name.app)
	w.needsTraffic()
	if w.Intent.Background != nil {
		w.refuse(`the replay needs every call to have ended; put "the load stops" before this step`)
	}
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		return name.judge(s, func(one *system.App) (judge.Finding, error) { return s.Replay(ctx, one.Name(), name.name) })
	}
}
