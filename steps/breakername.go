package steps

import (
	"context"
	"errors"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// breakerName is a breaker as a step names it, on all the replicas that the step speaks of.
type breakerName struct {
	name string
	replicated
}

func (w *words) breaker() breakerName { return breakerName{w.next(), w.replicated(w.app())} }

func (w *words) countedBreaker() breakerName { return breakerName{w.next(), w.counted(w.app())} }

// breaker is one replica's, as it was read.
type breaker struct {
	runner.Breaker
	// on is the name of the app or the replica.
	name, on string
}

// breakerClaim judges one replica's breaker.
type breakerClaim func(context.Context, *runner.Session, breaker) (judge.Finding, error)

// byReading is a claim that needs nothing but the reading.
func byReading(assertion func(breaker) judge.Finding) breakerClaim {
	return func(_ context.Context, _ *runner.Session, b breaker) (judge.Finding, error) { return assertion(b), nil }
}

// assert is the action of a step that judges one reading of the breaker.
func (w *words) assert(n breakerName, claim breakerClaim) runner.Action {
	return w.instant(func(ctx context.Context, s *runner.Session) (judge.Finding, error) { return n.judgeNow(ctx, s, claim) })
}

func (n breakerName) judgeNow(ctx context.Context, s *runner.Session, claim breakerClaim) (judge.Finding, error) {
	if err := s.Follow(ctx, n.name); err != nil {
		return judge.Finding{}, err
	}
	return n.judgeFollowed(ctx, s, claim)
}

func (n breakerName) judgeFollowed(ctx context.Context, s *runner.Session, claim breakerClaim) (judge.Finding, error) {
	if n.isSummed(s) {
		return n.judgeTotal(ctx, s, claim)
	}
	return n.judge(s, func(one *system.App) (judge.Finding, error) {
		b, err := s.Followed(ctx, one.Name(), n.name)
		if err != nil {
			return judge.Finding{}, err
		}
		return claim(ctx, s, breaker{b, n.name, one.Name()})
	})
}

// judgeTotal counts nothing for a replica that has yet to make the breaker, as long as some replica has it.
func (n breakerName) judgeTotal(ctx context.Context, s *runner.Session, claim breakerClaim) (judge.Finding, error) {
	total := breaker{name: n.name}
	var parts []judge.Part
	var missing error
	for _, one := range s.Among(n.app, n.replicas) {
		b, err := s.Followed(ctx, one.Name(), n.name)
		if _, is := errors.AsType[runner.Refusal](err); is {
			missing, parts = err, append(parts, judge.Part{Name: one.Name(), Finding: judge.Did("it has no such breaker")})
			continue
		} else if err != nil {
			return judge.Finding{}, err
		}
		if total.on == "" || b.Failed > 0 {
			total.on = one.Name() // A cause is looked for there.
		}
		total.Calls, total.Failed, total.Slow, total.Rejected = total.Calls+b.Calls, total.Failed+b.Failed, total.Slow+b.Slow, total.Rejected+b.Rejected
		own, err := claim(ctx, s, breaker{b, n.name, one.Name()})
		if err != nil {
			return judge.Finding{}, err
		}
		parts = append(parts, judge.Part{Name: one.Name(), Finding: own})
	}
	if total.on == "" {
		return judge.Finding{}, missing
	}
	finding, err := claim(ctx, s, total)
	return n.summed(finding, parts), err
}

// await reads the breaker until a claim has a verdict that more time cannot change, or the time is up.
func (n breakerName) await(ctx context.Context, s *runner.Session, limit time.Duration, final record.Verdict, claim breakerClaim) (last judge.Finding, err error) {
	_, err = poll.Holds(ctx, limit, func() (bool, error) {
		last, err = n.judgeNow(ctx, s, claim)
		return last.Verdict == final, err
	})
	return last, err
}
