package change

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// pair is one scenario in both runs.
type pair struct {
	result    *Result
	tolerance Tolerance
	old, new  *story.Scenario
}

func (p *pair) compare() {
	if p.old.Verdict != p.new.Verdict {
		direction := Changed
		switch p.new.Verdict {
		case record.Failed:
			direction = Worse
		case record.Passed:
			direction = Better
		}
		p.add(Change{Direction: direction, What: "verdict", Old: story.Name(p.old.Verdict), New: story.Name(p.new.Verdict)})
	}
	if nameAndSteps(p.old) != nameAndSteps(p.new) {
		p.add(Change{Direction: Changed, What: "steps", Old: words.Plural(len(p.old.Steps), "step"), New: words.Plural(len(p.new.Steps), "step") + ", edited"})
	}
	for i := range min(len(p.old.Traffic), len(p.new.Traffic)) {
		p.compareTraffic(i)
	}
	p.compareFigures()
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
	stalled func(*story.Scenario) time.Duration
	doubt   string
}

func stalledAtAll(s *story.Scenario) time.Duration { return story.Stalled(s.Stalls) }

// stalledUnder counts the stalls during one load, if they could have reached the slowest share
// of its requests. A stall's backlog is taken to last four times as long again.
func stalledUnder(load int, share float64) func(*story.Scenario) time.Duration {
	return func(s *story.Scenario) time.Duration {
		from, to := s.Traffic[load].At, s.End
		if end := s.Traffic[load].End; end != nil {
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

func (p *pair) weigh(m measured) {
	p.result.Figures++
	direction, low, high, slower := Worse, m.old, m.new, p.new
	if m.new < m.old {
		direction, low, high, slower = Better, m.new, m.old, p.old
	}
	excess := high - (low*(1+m.share) + m.slack)
	if excess <= 0 {
		return
	}
	switch stalled := m.stalled(slower); {
	case p.old.Verdict != record.Passed && p.old.Verdict != p.new.Verdict, p.new.Verdict == record.Inconclusive:
		m.doubt = "one run stopped early"
	case excess <= m.perStall*stalled.Seconds():
		m.doubt = "the machine stalled for " + words.Duration(stalled)
	}
	if m.doubt != "" {
		direction = Changed
	}
	p.add(Change{Direction: direction, What: m.what, Old: m.text(m.old), New: m.text(m.new), Doubt: m.doubt})
}

func timeText(millis float64) string {
	return words.Duration(time.Duration(millis * float64(time.Millisecond)))
}

// Latency is compared within an outcome, since more fast rejections would hide slower answers.
func (p *pair) compareTraffic(load int) {
	before, after := p.old.Traffic[load], p.new.Traffic[load]
	step := fmt.Sprintf("step %d", after.Step+1)
	for _, now := range after.Outcomes {
		i := slices.IndexFunc(before.Outcomes, func(o *story.Outcome) bool { return o.Kind == now.Kind })
		if i >= 0 {
			p.compareLatency(load, fmt.Sprintf("%s (%s)", step, now.Label()), before.Outcomes[i].Percentiles, now.Percentiles)
		}
	}
	if count := min(before.Latency.Count, after.Latency.Count); count > 0 {
		// Beyond the fixed slack, four standard errors cover faults that strike at random.
		const slack = 0.2
		was, is := unserved(before), unserved(after)
		mean := (was + is) / 2
		luck := after.Rate * p.openWait().Seconds() / float64(count)
		p.weigh(measured{
			what: "requests not served in " + step, old: was, new: is,
			text:  func(share float64) string { return words.Number(100*share) + "%" },
			slack: slack + 4*math.Sqrt(2*mean*(1-mean)/float64(count)) + luck, perStall: 1, stalled: stalledUnder(load, slack),
		})
	}
}

func unserved(traffic *story.Traffic) float64 {
	count := traffic.Latency.Count
	for _, outcome := range traffic.Outcomes {
		if outcome.Served() {
			count -= outcome.Count
		}
	}
	return float64(count) / float64(traffic.Latency.Count)
}

// A percentile is judged only with at least 15 requests beyond it, or a few stragglers would decide.
const (
	fewestToJudge = 3
	fewestForP50  = 30
	fewestForP90  = 150
	fewestForP99  = 1500
)

func (p *pair) compareLatency(load int, of string, before, after story.Percentiles) {
	count := min(before.Count, after.Count)
	// One pause of the gateway's JVM fills a tail, so tails get more slack.
	for _, percentile := range []struct {
		rank            float64
		old, new, slack time.Duration
		judged          bool
	}{
		{50, before.P50, after.P50, p.tolerance.Slack, true},
		{90, before.P90, after.P90, 2 * p.tolerance.Slack, count >= fewestForP90},
		{99, before.P99, after.P99, 3 * p.tolerance.Slack, count >= fewestForP99},
	} {
		if !percentile.judged {
			continue
		}
		m := measured{
			what: fmt.Sprintf("p%v of %s", percentile.rank, of), old: words.Millis(percentile.old), new: words.Millis(percentile.new), text: timeText,
			share: p.tolerance.Share, slack: words.Millis(percentile.slack), perStall: 1000,
			// An outcome that is a small part of its load can fall wholly within one stall.
			stalled: stalledUnder(load, (1-percentile.rank/100)*float64(count)/float64(p.new.Traffic[load].Latency.Count)),
		}
		// A small sample has moved only if all of it has, and may be the JVM's first time down its path.
		if count < fewestForP50 {
			m.slack *= 2
		}
		if apart := after.Min > before.Max || after.Max < before.Min; count < fewestToJudge || count < fewestForP50 && !apart {
			m.doubt = "too few requests"
		}
		p.weigh(m)
	}
}
