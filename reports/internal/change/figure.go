package change

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
)

func (p *pair) compareFigures() {
	unpaired := slices.Clone(p.old.Figures)
	for _, now := range p.new.Figures {
		i := slices.IndexFunc(unpaired, func(f story.Figure) bool { return figureName(f) == figureName(now) })
		if i >= 0 {
			p.compareFigure(unpaired[i], now)
			unpaired = slices.Delete(unpaired, i, i+1)
		} else if now.IsTime() && p.old.Verdict == p.new.Verdict {
			p.add(Change{Direction: Changed, What: figureName(now), Old: "absent", New: now.Text()})
		}
	}
	for _, was := range unpaired {
		if was.IsTime() && p.old.Verdict == p.new.Verdict {
			p.add(Change{Direction: Changed, What: figureName(was), Old: was.Text(), New: "absent"})
		}
	}
}

func figureName(f story.Figure) string {
	return withoutDigests(fmt.Sprintf("%s (%s)", f.Measure, f.Of))
}

func (p *pair) compareFigure(was, now story.Figure) {
	// These figures span several requests and polls, each with its own jitter.
	slack := 5 * p.tolerance.Slack
	m := measured{what: figureName(now), old: was.Value, new: now.Value, share: p.tolerance.Share, stalled: stalledAtAll}
	m.text = func(value float64) string {
		if value == now.Value {
			return now.Text()
		}
		return was.Text()
	}
	if p.old.Run.Seed != p.new.Run.Seed && slices.ContainsFunc(p.new.Faults, isRandom) {
		m.doubt = "random faults with another seed"
	}
	switch now.Measure {
	case story.RetryAmplification:
		m.share /= 2
	case story.CallsToFailing:
		const stragglers = 5
		for _, traffic := range p.new.Traffic {
			m.perStall = max(m.perStall, traffic.TopRate())
		}
		m.slack = stragglers + m.perStall*slack.Seconds()
	default:
		m.slack, m.perStall = words.Millis(slack), 1000
		if now.Measure == story.TimeToRecover {
			m.slack += words.Millis(p.openWait())
		}
		// The time of a recovery that never came is only a lower bound.
		if was.Never && was.Value < now.Value || now.Never && now.Value < was.Value {
			m.doubt = "the scenario ended first"
		}
	}
	p.weigh(m)
}

func isRandom(f *story.Fault) bool {
	return strings.Contains(f.Text, "% of") || strings.Contains(f.Text, "at random") || strings.Contains(f.Text, "a chance of")
}

// openWait is how far chance can move a recovery. A probe that leaves just before the service heals
// costs a whole further wait, and only a breaker that was probed during a fault can be so delayed.
func (p *pair) openWait() time.Duration {
	oldWait, oldReopened := longestWait(p.old)
	newWait, newReopened := longestWait(p.new)
	if !oldReopened && !newReopened {
		return 0
	}
	return min(oldWait, newWait)
}

func longestWait(s *story.PlayedScenario) (wait time.Duration, reopened bool) {
	for _, band := range s.Bands() {
		for i, span := range band.Spans {
			if span.State == "OPEN" {
				wait = max(wait, span.End-span.Start)
				reopened = reopened || i > 0 && band.Spans[i-1].State == "HALF_OPEN"
			}
		}
	}
	return wait, reopened
}
