package change

import (
	"fmt"
	"time"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// pair is one scenario in both runs.
type pair struct {
	result    *Result
	tolerance Tolerance
	old, new  *story.PlayedScenario
}

func (p *pair) compare() {
	if p.old.Verdict != p.new.Verdict {
		change := Change{Direction: Changed, What: "verdict", Old: story.Name(p.old.Verdict), New: story.Name(p.new.Verdict)}
		switch {
		case p.new.Verdict == record.Failed:
			change.Direction = Worse
		case p.old.Verdict == record.Skipped:
			change.Doubt, change.Unjudged = "the old run has no figures for it", true
		case p.new.Verdict == record.Passed:
			change.Direction = Better
		}
		p.add(change)
	}
	if nameAndSteps(p.old) != nameAndSteps(p.new) {
		p.add(Change{Direction: Changed, What: "steps", Old: words.Plural(len(p.old.Steps), "step"), New: words.Plural(len(p.new.Steps), "step") + ", edited"})
	}
	for i := range min(len(p.old.Loads()), len(p.new.Loads())) {
		p.compareTraffic(i)
	}
	for i := range min(len(p.old.Capacities), len(p.new.Capacities)) {
		p.compareCapacity(p.old.Capacities[i], p.new.Capacities[i])
	}
	// These follow from the rates that a search happened to try.
	if len(p.new.Capacities) == 0 {
		p.compareFigures()
	}
}

// compareCapacity weighs the time that the app has for each request, of which less is better.
func (p *pair) compareCapacity(before, after record.Capacity) {
	if before.Reached > 0 && after.Reached > 0 {
		p.weigh(measured{
			what: fmt.Sprintf("rate reached in step %d", after.Step+1), old: 1 / before.Reached, new: 1 / after.Reached, share: p.tolerance.Share,
			text: func(each float64) string { return words.Number(1/each) + "/s" }, stalled: stalledAtAll,
		})
	}
}

func (p *pair) add(change Change) {
	change.Scenario = p.new
	p.result.Changes = append(p.result.Changes, change)
}

// measured is a figure, of which less is better, in both runs.
type measured struct {
	what     string
	old, new float64
	text     func(float64) string
	// share and slack are the tolerance, with slack in the figure's unit.
	share, slack float64
	// perStall is how much the figure can grow for each second in which the machine stood still.
	perStall float64
	// stalled gives the time for which a run's machine stood still in a way that could move the figure.
	stalled func(*story.PlayedScenario) time.Duration
	doubt   string
}

func stalledAtAll(s *story.PlayedScenario) time.Duration { return story.Stalled(s.Stalls) }

// stalledUnder counts the stalls during one load, if they could have reached the slowest share
// of its requests. A stall's backlog is taken to last four times as long again.
func stalledUnder(load int, share float64) func(*story.PlayedScenario) time.Duration {
	return func(s *story.PlayedScenario) time.Duration {
		from, to := s.Loads()[load].At, s.End
		if end := s.Loads()[load].End; end != nil {
			to = end.At
		}
		var stalled time.Duration
		for _, stall := range s.Stalls {
			stalled += max(min(to, stall.At+stall.Length)-max(from, stall.At), 0)
		}
		if 5*stalled.Seconds() < share*(to-from).Seconds() {
			return 0
		}
		return stalled
	}
}

// weigh reports whether the figure moved past the tolerance.
func (p *pair) weigh(m measured) bool {
	p.result.Figures++
	direction, low, high, slower := Worse, m.old, m.new, p.new
	if m.new < m.old {
		direction, low, high, slower = Better, m.new, m.old, p.old
	}
	excess := high - (low*(1+m.share) + m.slack)
	if excess <= 0 {
		return false
	}
	switch stalled := m.stalled(slower); {
	case p.old.Verdict != record.Passed && p.old.Verdict != p.new.Verdict, p.new.Verdict == record.Inconclusive:
		m.doubt = "one run stopped early"
	case excess <= m.perStall*stalled.Seconds():
		m.doubt = "the machine stalled for " + words.Duration(stalled)
	}
	change := Change{Direction: direction, What: m.what, Old: m.text(m.old), New: m.text(m.new), Doubt: m.doubt}
	if m.doubt != "" {
		change.Direction, change.Unjudged = Changed, direction == Worse
	}
	p.add(change)
	return true
}

func timeText(millis float64) string {
	return words.Duration(time.Duration(millis * float64(time.Millisecond)))
}
