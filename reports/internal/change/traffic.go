package change

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// Latency is compared within an outcome, since more fast rejections would hide slower answers.
func (p *pair) compareTraffic(load int) {
	before, after := p.old.Traffic[load], p.new.Traffic[load]
	if before.Latency.Count == 0 || after.Latency.Count == 0 {
		return
	}
	step := fmt.Sprintf("step %d", after.Step+1)
	novel := false
	for _, now := range after.Outcomes {
		if i := slices.IndexFunc(before.Outcomes, func(o *story.Outcome) bool { return o.Kind == now.Kind }); i >= 0 {
			p.compareLatency(load, fmt.Sprintf("%s (%s)", step, now.Label()), before.Outcomes[i].Percentiles, now.Percentiles)
		} else {
			novel = true
		}
	}
	// Outcomes that are new have nothing of their own to be held against.
	if novel && (after.Latency.P50 > before.Latency.P50 || after.Latency.P99 > before.Latency.P99) {
		p.compareLatency(load, step, before.Latency, after.Latency)
	}
	if !p.compareServed(load, step) && !shareAnAnswer(before, after) {
		change := Change{Direction: Changed, What: "answers in " + step, Old: commonest(before).Answer(), New: commonest(after).Answer()}
		if change.Unjudged = unserved(after) > 0; change.Unjudged {
			change.Doubt = "neither is a success"
		}
		p.add(change)
	}
}

func shareAnAnswer(before, after *story.Traffic) bool {
	return slices.ContainsFunc(before.Outcomes, func(was *story.Outcome) bool {
		return slices.ContainsFunc(after.Outcomes, func(now *story.Outcome) bool { return was.Status == now.Status && was.Break == now.Break })
	})
}

func commonest(traffic *story.Traffic) *story.Outcome {
	return slices.MaxFunc(traffic.Outcomes, func(a, b *story.Outcome) int { return int(a.Count - b.Count) })
}

// compareServed reports whether the share moved past the tolerance.
func (p *pair) compareServed(load int, step string) bool {
	const slack = 0.2
	before, after := p.old.Traffic[load], p.new.Traffic[load]
	count, was, is := float64(min(before.Latency.Count, after.Latency.Count)), unserved(before), unserved(after)
	m := measured{
		what: "requests not served in " + step, old: was, new: is, text: func(share float64) string { return words.Number(100*share) + "%" },
		slack: slack + after.Rate*p.openWait().Seconds()/count, perStall: 1, stalled: stalledUnder(load, slack),
	}
	// Four standard errors cover faults that strike at random, and a breaker that flaps under a rate.
	mean, moved := (was+is)/2, math.Abs(is-was)
	chance := 4 * math.Sqrt(2*mean*(1-mean)/count)
	switch {
	case moved == 1:
		m.slack, m.perStall = 0, 0
	case moved <= m.slack+chance && (after.Rate > 0 || slices.ContainsFunc(p.new.Faults, isRandom) || moved*count < 1.5):
		m.doubt = "too few requests"
	}
	return p.weigh(m)
}

func unserved(traffic *story.Traffic) float64 {
	count := traffic.Latency.Count
	for _, outcome := range traffic.Outcomes {
		if succeeded(outcome.Kind) {
			count -= outcome.Count
		}
	}
	return float64(count) / float64(traffic.Latency.Count)
}

// succeeded takes the app's own answer too, but for a redirect, which is most often to a login page.
func succeeded(k story.Kind) bool {
	if k.EndedBy == record.ByGateway {
		return k.Break == record.Unbroken && !k.Fallback && k.Status < http.StatusMultipleChoices
	}
	return k.Served() && k.Status < http.StatusBadRequest
}

const (
	fewestToJudge = 3
	fewestForP50  = 30
)

func (p *pair) compareLatency(load int, of string, before, after story.Percentiles) {
	count := min(before.Count, after.Count)
	// One pause of the gateway's JVM fills a tail, so tails get more slack.
	for _, percentile := range []struct {
		rank            float64
		old, new, slack time.Duration
	}{
		{50, before.P50, after.P50, p.tolerance.Slack}, {90, before.P90, after.P90, 2 * p.tolerance.Slack}, {99, before.P99, after.P99, 3 * p.tolerance.Slack},
	} {
		// A few stragglers must not decide a tail: it is looked at with 2 requests beyond it, and judged with 15.
		tail, beyond := percentile.rank > 50, float64(count)*(100-percentile.rank)/100
		if tail && beyond < 2 {
			continue
		}
		m := measured{
			what: fmt.Sprintf("p%v of %s", percentile.rank, of), old: words.Millis(percentile.old), new: words.Millis(percentile.new), text: timeText,
			share: p.tolerance.Share, slack: words.Millis(percentile.slack), perStall: 1000,
			// An outcome that is a small part of its load can fall wholly within one stall.
			stalled: stalledUnder(load, beyond/float64(p.new.Traffic[load].Latency.Count)),
		}
		// A small sample has moved only if all of it has, and may be the JVM's first time down its path.
		if count < fewestForP50 {
			m.slack *= 2
		}
		if apart := after.Min > before.Max || after.Max < before.Min; count < fewestToJudge || count < fewestForP50 && !apart || tail && beyond < 15 {
			m.doubt = "too few requests"
		}
		// A tail that cannot be judged adds nothing to a median that has moved.
		if p.weigh(m) && !tail && count < 150 {
			return
		}
	}
}
