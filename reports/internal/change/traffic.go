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

// A mix is compared request by request, since a small share that got slow would hide in the whole.
func (p *pair) compareTraffic(load int) {
	before, after := p.old.Loads()[load], p.new.Loads()[load]
	step, whole := fmt.Sprintf("step %d", after.Step+1), after.Names == nil
	for _, now := range after.ByRequest {
		i := slices.IndexFunc(before.ByRequest, func(was *story.Part) bool { return withoutDigests(was.Name) == withoutDigests(now.Name) })
		if whole = whole || i < 0; i >= 0 && after.Names != nil {
			p.comparePart(load, now.Name+" in "+step, before.ByRequest[i], now)
		}
	}
	if whole {
		p.comparePart(load, step, &story.Part{Latency: before.Latency, Outcomes: before.Outcomes}, &story.Part{Latency: after.Latency, Outcomes: after.Outcomes})
	}
}

// Latency is compared within an outcome, since more fast rejections would hide slower answers.
func (p *pair) comparePart(load int, step string, before, after *story.Part) {
	if before.Latency.Count == 0 || after.Latency.Count == 0 {
		return
	}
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
	if !p.compareServed(load, step, before, after) && !shareAnAnswer(before, after) {
		change := Change{Direction: Changed, What: "answers in " + step, Old: commonest(before).Answer(), New: commonest(after).Answer()}
		if change.Unjudged = unserved(after) > 0; change.Unjudged {
			change.Doubt = "neither is a success"
		}
		p.add(change)
	}
}

func shareAnAnswer(before, after *story.Part) bool {
	return slices.ContainsFunc(before.Outcomes, func(was *story.Outcome) bool {
		return slices.ContainsFunc(after.Outcomes, func(now *story.Outcome) bool { return was.Status == now.Status && was.Break == now.Break })
	})
}

func commonest(part *story.Part) *story.Outcome {
	return slices.MaxFunc(part.Outcomes, func(a, b *story.Outcome) int { return int(a.Count - b.Count) })
}

// compareServed reports whether the share moved past the tolerance.
func (p *pair) compareServed(load int, step string, before, after *story.Part) bool {
	const slack = 0.2
	traffic := p.new.Loads()[load]
	rate := traffic.TopRate() * float64(after.Latency.Count) / float64(traffic.Latency.Count)
	count, was, is := float64(min(before.Latency.Count, after.Latency.Count)), unserved(before), unserved(after)
	m := measured{
		what: "requests not served in " + step, old: was, new: is, text: func(share float64) string { return words.Number(100*share) + "%" },
		slack: slack + rate*p.openWait().Seconds()/count, perStall: 1, stalled: stalledUnder(load, slack),
	}
	// Four standard errors cover faults that strike at random, and a breaker that flaps under a rate.
	mean, moved := (was+is)/2, math.Abs(is-was)
	chance := 4 * math.Sqrt(2*mean*(1-mean)/count)
	switch {
	case moved == 1:
		m.slack, m.perStall = 0, 0
	case moved <= m.slack+chance && (rate > 0 || slices.ContainsFunc(p.new.Faults, isRandom) || moved*count < 1.5):
		m.doubt = "too few requests"
	}
	return p.weigh(m)
}

func unserved(part *story.Part) float64 {
	count := part.Latency.Count
	for _, outcome := range part.Outcomes {
		if succeeded(outcome.Kind) {
			count -= outcome.Count
		}
	}
	return float64(count) / float64(part.Latency.Count)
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
			stalled: stalledUnder(load, beyond/float64(p.new.Loads()[load].Latency.Count)),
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
