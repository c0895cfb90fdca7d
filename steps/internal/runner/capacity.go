package runner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/capacity"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/load"
)

// Goal is the limits that a rate must keep, and how to try rates.
type Goal struct {
	judge.Limits
	// Most is the highest rate to try. Each is held for Hold, or if that is 0, for long enough to judge.
	Most float64
	Hold time.Duration
}

const (
	shortestHold, longestHold = 3 * time.Second, 10 * time.Second
	// rest lets the app work off a rate that was too high, and a rate limiter fill up again.
	rest = time.Second
	// busyShare is the part of a level for which tasks may queue for a CPU before the machine counts as full.
	busyShare = 0.5
)

// hold aims at two requests past the limit's percentile, and at a whole round of any mix.
func (g Goal) hold(rate float64, round int) time.Duration {
	tail := max(min(100-g.Percentile, g.Failed), 0.01) / 100
	seconds := func(requests float64) time.Duration { return time.Duration(math.Ceil(requests/rate)) * time.Second }
	return cmp.Or(g.Hold, max(shortestHold, min(seconds(2/tail), longestHold), seconds(float64(round))))
}

// RaiseRate finds the highest rate that keeps a goal, whose requests become the latest traffic.
func (s *Session) RaiseRate(ctx context.Context, app string, plan load.Plan, goal Goal) (judge.Finding, error) {
	found := record.Capacity{Scenario: s.scenario.id, Step: s.step, Percentile: goal.Percentile, Limit: goal.Latency}
	verdicts := map[int]judge.Finding{}
	for plan.Rate = capacity.Next(nil, goal.Most); plan.Rate > 0; plan.Rate = capacity.Next(found.Levels, goal.Most) {
		plan.Duration = min(goal.hold(plan.Rate, len(plan.Order)), time.Duration(load.MaxCount/plan.Rate)*time.Second)
		level, finding, err := s.tryRate(ctx, app, plan, goal)
		if err != nil {
			return finding, err
		}
		found.Levels, verdicts[level.Traffic] = append(found.Levels, level), finding
		if level.Verdict != record.Passed {
			if err := s.recover(ctx); err != nil {
				return finding, err
			}
		}
	}
	finding := s.conclude(&found, verdicts)
	s.capacity = &found
	s.run.write(found)
	return finding, nil
}

func (s *Session) tryRate(ctx context.Context, app string, plan load.Plan, goal Goal) (level record.Level, finding judge.Finding, err error) {
	f, err := s.start(ctx, app, plan)
	if err != nil {
		return level, finding, err
	}
	sent, err := s.await(ctx, f)
	// An app that is overrun may stop taking connections, and that is its limit.
	if overrun := f.summary.Unreached != "" && len(s.flows) > 1 && s.flows[len(s.flows)-2].Step == f.Step; err != nil && (!overrun || err.Error() != f.unreached().Error()) {
		return level, finding, err
	}
	if sent.Verdict == record.Failed {
		return level, finding, Refusal(sent)
	}
	// Tasks that queue for a CPU are what a full app looks like, so only the harness's own stalls excuse a latency.
	tally := goal.Tally(s.Stalls().Own())
	finding, err = s.JudgeRequests(ctx, s.Vouching(func(requests judge.Requests) judge.Finding { return judge.Over(requests, tally) }))
	// A harness that cannot keep up reads its answers late too, so then only failures can be the app's.
	if level = tally.Level(); sent.Verdict == record.Inconclusive && (level.Failed == 0 || level.Failed < goal.Failed) {
		finding = finding.Undecided(sent.Cause)
	}
	level.Traffic, level.Rate, level.Verdict = f.ID, plan.Rate, finding.Verdict
	return level, finding, err
}

// recover keeps a rate that was too high from deciding the next.
func (s *Session) recover(ctx context.Context) error {
	if err := poll.Sleep(ctx, rest); err != nil {
		return err
	}
	if err := s.Sync(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, breakers := range s.stage.sources {
		if err := breakers.Reset(ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (s *Session) conclude(found *record.Capacity, verdicts map[int]judge.Finding) judge.Finding {
	b := capacity.BracketOf(found.Levels)
	flowOf := func(level *record.Level) *flow {
		return s.flows[slices.IndexFunc(s.flows, func(f *flow) bool { return f.ID == level.Traffic })]
	}
	finding := judge.Did("no rate held")
	if b.Held != nil {
		held := flowOf(b.Held)
		s.mu.Lock()
		s.flows = append(slices.DeleteFunc(s.flows, func(f *flow) bool { return f == held }), held)
		s.mu.Unlock()
		found.Reached, finding.Observed, finding.Warning = b.Held.Rate, judge.Number(b.Held.Rate)+" per second held", verdicts[held.ID].Warning
		if round := len(held.plan.Order); held.end.Sent < int64(round) {
			found.Doubt = fmt.Sprintf("That rate sent %s, and the mix has its shares only in %d; hold each rate for longer.", judge.Plural(held.end.Sent, "request"), round)
			return finding.Undecided(found.Doubt)
		}
	}
	switch {
	case !b.Decided():
		found.Doubt = fmt.Sprintf("At %s per second the harness gave way first, so the app may take more. %s", judge.Number(b.Above.Rate), verdicts[b.Above.Traffic].Cause)
		return finding.Undecided(found.Doubt)
	case b.Broken == nil:
		found.Doubt = "No higher rate was tried."
		finding.Observed += ", which is the highest that the step allows"
		return finding
	}
	found.GaveWay = fmt.Sprintf("at %s per second, %s", judge.Number(b.Broken.Rate), verdicts[b.Broken.Traffic].Observed)
	finding.Observed += "; " + found.GaveWay
	if broken := flowOf(b.Broken); s.stage.Owned && s.Stalls().Within(broken.At, broken.end.At).Seconds() > busyShare*(broken.end.At-broken.At).Seconds() {
		found.Doubt = "The machine had no CPU to spare, and the app shares it with the harness and the mocks, so it may take more on its own."
	}
	if b.Held == nil {
		return judge.That(false, "a rate that keeps the limits", finding.Observed)
	}
	return finding
}

// RateReached judges the latest capacity search.
func (s *Session) RateReached(bound judge.Bound) judge.Finding {
	found := s.capacity
	observed := judge.Number(found.Reached) + " per second held"
	if found.GaveWay != "" {
		observed += "; " + found.GaveWay
	}
	finding := judge.That(bound.Holds(found.Reached), bound.String()+" per second", observed)
	// With a doubt, the rate is only a floor.
	if found.Doubt != "" && found.Reached <= bound.Max && (found.Reached < bound.Min || bound.Max < load.MaxRate) {
		return finding.Undecided(found.Doubt)
	}
	return finding
}
