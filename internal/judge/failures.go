package judge

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Failed claims that a request got no whole response with a status under 400 from the upstream, or from the app's own endpoint.
func Failed() Predicate {
	return Predicate{
		test: failed, quietlyFalse: true,
		show: func(r record.Request) string {
			if r.Source == record.FromFallback || whole(r) && r.Status < http.StatusBadRequest {
				return Outcome(r) + " from " + sourceNames[r.Source]
			}
			return Outcome(r)
		},
		doubt: "The harness gave up on some requests, or cannot tell whether the upstream or a fallback answered them; assert on their status or body instead.",
	}
}

func failed(r record.Request) truth {
	switch {
	case !whole(r), r.Status >= http.StatusBadRequest, r.Source == record.FromFallback:
		return yes
	case r.Source == record.FromUpstream, r.Source == record.FromGateway && r.EndedBy == record.ByGateway:
		return no
	case r.Source == record.FromUnknown && (r.EndedBy == record.ByUnknown || r.EndedBy == record.ByUpstream):
		return unknown
	}
	return yes
}

// OnlyItsSourceIsOpen reports a response that is a success unless a fallback wrote it.
func OnlyItsSourceIsOpen(r record.Request) bool { return failed(r) == unknown }

// Throughput is a claim that at least so many requests a second did not fail.
type Throughput struct {
	Least float64
	// Span is how long the load was meant to last. An app that fell behind adds the time that it needed to catch up.
	Span time.Duration
}

// Tally starts to judge the claim.
func (t Throughput) Tally(stalls Stalls, expected string) Tally {
	return &throughputTally{Throughput: t, stalls: stalls, expected: expected, fastest: map[int64]time.Duration{}, test: Failed()}
}

type throughputTally struct {
	Throughput
	stalls   Stalls
	expected string
	test     Predicate
	counts   [unknown + 1]int64
	// fastest has the least latency of what may be a success, in each slice of the span.
	fastest map[int64]time.Duration
}

const slicesPerSpan = 20

func (t *throughputTally) slice() time.Duration { return max(t.Span/slicesPerSpan, 1) }

// behind is how far the app had fallen behind by the end, and when that was. A queue makes even the fastest answers slower, as no spread of latency does.
func (t *throughputTally) behind() (by, at time.Duration) {
	if len(t.fastest) == 0 {
		return 0, 0
	}
	last := slices.Max(slices.Collect(maps.Keys(t.fastest)))
	atEnd := min(t.fastest[last], cmp.Or(t.fastest[last-1], Forever))
	return atEnd - slices.Min(slices.Collect(maps.Values(t.fastest))), time.Duration(last+1) * t.slice()
}

func (t *throughputTally) Add(r record.Request) {
	answer := t.test.of(r)
	if t.counts[answer]++; answer != yes && !Abandoned(r) {
		slice := int64(r.Due / t.slice())
		t.fastest[slice] = min(r.Latency, cmp.Or(t.fastest[slice], Forever))
	}
}

func (t *throughputTally) Finding() Finding {
	total := t.counts[yes] + t.counts[no] + t.counts[unknown]
	if total == 0 || t.Span <= 0 {
		return nothingToJudge(t.expected, "no such request was sent, or has ended yet")
	}
	behind, end := t.behind()
	span, shortest := t.Span+behind, t.Span+max(behind-t.stalls.Within(end-t.Span, end+behind), 0)
	rate := float64(t.counts[no]) / span.Seconds()
	f := Finding{
		Verdict:  NewBound("at least", t.Least).decide(rate, float64(t.counts[no]+t.counts[unknown])/shortest.Seconds()),
		Expected: t.expected,
		Observed: fmt.Sprintf("%.1f per second: %d of %s succeeded in %s", rate, t.counts[no], Plural(total, "request"), Brief(span)),
	}
	if f.Verdict == record.Passed && float64(t.counts[no]) < t.Least {
		return f.Undecided("That is less than one second's worth of requests, which shows no rate; send for longer.")
	}
	if f.Verdict == record.Inconclusive {
		f.Cause = "The machine was starved of CPU by enough to decide this; free it, or widen the margin."
		if t.counts[unknown] > 0 {
			f.Cause = t.test.doubt
		}
	}
	return f
}
