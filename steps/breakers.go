package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

func breakerSteps(v *vocabulary) {
	v.Step(`^breaker "([^"]+)"(?: on "([^"]+)")? is (\S+)$`, breakerIs, doc{
		example: `breaker "aiCB" is OPEN`,
		meaning: `The state now. A Then step sends no traffic, so a breaker left alone stays OPEN. In these steps, breaker "name" on "app" picks another app's breaker.`,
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
		example: `breaker "aiCB" has 2 failures among 5 calls in its window`, meaning: "The breaker's own counts.",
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

type breakerName struct {
	name, app string
}

func (w *words) breaker() breakerName { return breakerName{w.next(), w.app()} }

// assert is the action of a step that judges one reading of the breaker.
func (w *words) assert(n breakerName, assertion func(runner.Breaker) judge.Finding) runner.Action {
	return w.assertAndExplain(n, func(_ context.Context, _ *runner.Session, b runner.Breaker) judge.Finding { return assertion(b) })
}

func (w *words) assertAndExplain(n breakerName, assertion func(context.Context, *runner.Session, runner.Breaker) judge.Finding) runner.Action {
	return w.instant(func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		b, err := s.Breaker(ctx, n.app, n.name)
		if err != nil {
			return judge.Finding{}, err
		}
		return assertion(ctx, s, b), nil
	})
}

func window(b runner.Breaker) string {
	return fmt.Sprintf("%s among %s", judge.Plural(b.Failed, "failure"), judge.Plural(b.Calls, "call"))
}

func describe(b runner.Breaker) string { return b.State + ", with " + window(b) + " in its window" }

func breakerIs(w *words) runner.Action {
	name, state := w.breaker(), w.state(w.next())
	return w.assertAndExplain(name, func(ctx context.Context, s *runner.Session, b runner.Breaker) judge.Finding {
		return name.explainState(ctx, s, b, judge.That(b.State == state, state, describe(b)), state)
	})
}

// follow reads the breaker until the test holds or the time is up. It returns the last reading.
func (n breakerName) follow(ctx context.Context, s *runner.Session, limit time.Duration, test func(runner.Breaker) bool) (b runner.Breaker, err error) {
	_, err = poll.Holds(ctx, limit, func() (bool, error) {
		b, err = s.Breaker(ctx, n.app, n.name)
		return err == nil && test(b), err
	})
	return b, err
}

func breakerBecomes(w *words) runner.Action {
	name, state, limit := w.breaker(), w.state(w.next()), w.span()
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		began := s.Now()
		becomes := func(b runner.Breaker) judge.Finding { return b.Becomes(state, began, limit) }
		b, err := name.follow(ctx, s, limit, func(b runner.Breaker) bool { return becomes(b).Verdict == record.Passed })
		if err != nil {
			return judge.Finding{}, err
		}
		return name.explainState(ctx, s, b, becomes(b), state).UnlessStarved(s.Stalls(), began, limit), nil
	}
}

func breakerStays(w *words) runner.Action {
	name, state, length := w.breaker(), w.state(w.next()), w.span()
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		began := s.Now()
		stays := func(b runner.Breaker) judge.Finding { return b.Stays(state, began, length) }
		b, err := name.follow(ctx, s, length, func(b runner.Breaker) bool { return stays(b).Verdict == record.Failed })
		if err != nil {
			return judge.Finding{}, err
		}
		return name.explainState(ctx, s, b, stays(b), state), nil
	}
}

func breakerWent(w *words) runner.Action {
	name, want := w.breaker(), w.list()
	for i := range want {
		want[i] = w.state(want[i])
	}
	return w.assertAndExplain(name, func(ctx context.Context, s *runner.Session, b runner.Breaker) judge.Finding {
		return name.explainState(ctx, s, b, b.Went(want), want...)
	})
}

func breakerHasFailures(w *words) runner.Action {
	name := w.breaker()
	var want runner.Breaker
	want.Failed, want.Calls = w.count(), w.count()
	return w.assertAndExplain(name, func(ctx context.Context, s *runner.Session, b runner.Breaker) judge.Finding {
		f := judge.That(b.Failed == want.Failed && b.Calls == want.Calls, window(want), window(b))
		switch {
		case b.Failed > want.Failed:
			return f.Because(name.lastFailure(ctx, s))
		case b.Failed < want.Failed && b.Calls == want.Calls:
			return f.Because(name.whyUncounted(ctx, s))
		}
		return f
	})
}

func breakerHasRate(w *words) runner.Action {
	name, written := w.breaker(), w.next()
	rate := w.parsePercent(written)
	_, decimals, _ := strings.Cut(written, ".")
	tolerance := 0.5 * math.Pow(10, -float64(min(len(decimals), 4)))
	return w.assert(name, func(b runner.Breaker) judge.Finding {
		if b.FailureRate < 0 {
			return judge.That(false, written+"%", "no rate, with "+window(b))
		}
		// 0% and 100% are not rounded to: they say that no call, or every call, failed.
		holds := b.FailureRate == rate || rate > 0 && rate < 100 && math.Abs(b.FailureRate-rate) <= tolerance
		return judge.That(holds, written+"%", fmt.Sprintf("%.6g%% (%s)", b.FailureRate, window(b)))
	})
}

func breakerHasSlowCalls(w *words) runner.Action {
	name, bound := w.breaker(), w.bound()
	return w.assert(name, func(b runner.Breaker) judge.Finding {
		return judge.That(bound.Holds(float64(b.Slow)), "slow calls: "+bound.String(), fmt.Sprintf("%d of %s", b.Slow, judge.Plural(b.Calls, "call")))
	})
}

func breakerHasRejected(w *words) runner.Action {
	name, bound := w.breaker(), w.bound()
	return w.assert(name, func(b runner.Breaker) judge.Finding {
		return judge.That(bound.Holds(float64(b.Rejected)), "rejected calls: "+bound.String(), fmt.Sprintf("%d, and it is %s", b.Rejected, b.State))
	})
}

func breakerLastFailedWith(w *words) runner.Action {
	name, text, limit := w.breaker(), w.sought(), w.duration()
	expected := fmt.Sprintf("an exception containing %q", text)
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		began := s.Now()
		var last string
		var lastErr error
		b, err := name.follow(ctx, s, limit, func(runner.Breaker) bool {
			last, lastErr = s.LastError(ctx, name.app, name.name)
			return lastErr != nil || strings.Contains(last, text)
		})
		if err != nil || lastErr != nil {
			return judge.Finding{}, errors.Join(err, lastErr)
		}
		f := judge.That(strings.Contains(last, text), expected, cmp.Or(last, "it has recorded no failure"))
		if last == "" && b.Failed > 0 {
			return f.Undecided("Its failures have left its event buffer; assert this before so many further calls."), nil
		}
		if last == "" {
			f = f.Because(name.whyUncounted(ctx, s))
		} else if cause := name.lastFailure(ctx, s); f.Verdict == record.Failed && !strings.HasSuffix(cause, `".`) {
			// The exception is shown already, so only what lies behind it is a cause.
			f = f.Because(cause)
		}
		return f.UnlessStarved(s.Stalls(), began, limit), nil
	}
}

func breakerReportsHealth(w *words) runner.Action {
	name, want := w.breaker(), w.next()
	return w.instant(func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		if _, err := s.Breaker(ctx, name.app, name.name); err != nil {
			return judge.Finding{}, err
		}
		health, err := s.System().Apps[name.app].Actuator.Health(ctx)
		if status, shown := health.Breakers[name.name]; shown {
			s.Read(record.Reading{App: name.app, Source: "actuator", Name: "health of " + name.name, Text: status})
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
		return s.Replay(ctx, name.app, name.name)
	}
}
