package judge

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/breakertest/breakertest/internal/latency"
	"github.com/breakertest/breakertest/reports/record"
)

// Latency is a claim that a nearest-rank percentile is below a limit, or else above it.
type Latency struct {
	Percentile float64
	Below      bool
	Limit      time.Duration
	// Status, if set, leaves out the responses with another.
	Status string
	// FirstByte takes the time to the first byte of each body.
	FirstByte bool
	// OfSuccesses warns of a pass that rests mostly on failures, which are often fast.
	OfSuccesses bool
}

// Judge counts the requests on each side of the limit, so the verdict is exact for a sample of any size.
func (l Latency) Judge(requests Requests, stalls Stalls, expected string) Finding {
	return Over(requests, l.Tally(stalls, expected))
}

// Tally starts to judge the claim.
func (l Latency) Tally(stalls Stalls, expected string) Tally { return l.tally(stalls, expected) }

func (l Latency) tally(stalls Stalls, expected string) *latencyTally {
	t := &latencyTally{Latency: l, stalls: stalls, expected: expected, within: Took(l.Limit+1, Forever, stalls), among: HasStatus(cmp.Or(l.Status, "xxx"))}
	if l.Below {
		t.within = Took(0, l.Limit-1, stalls)
	}
	return t
}

type latencyTally struct {
	Latency
	stalls          Stalls
	expected        string
	within, among   Predicate
	gaps            gaps
	measured, least latency.Sample
	counts          [unknown + 1]int64
	failures        int64
}

func (t *latencyTally) Add(r record.Request) {
	if t.FirstByte {
		r = upToFirstByte(r)
	}
	if t.OfSuccesses && r.Status != 0 && failed(r) == yes && r.EndedBy != record.ByClient {
		t.failures++
	}
	among := t.among.of(r) != no
	// A request with no status might have had this one.
	if r.Status == 0 || among {
		t.gaps.add(r, false)
	}
	if !among {
		return
	}
	t.counts[t.within.of(r)]++
	if !Abandoned(r) {
		t.measured.Add(r.Latency)
		t.least.Add(t.stalls.least(r))
	}
}

func (t *latencyTally) Finding() Finding {
	total := t.counts[yes] + t.counts[no] + t.counts[unknown]
	if total == 0 {
		return nothingToJudge(t.expected, "no such response")
	}

	// The epsilon keeps 99.9% of 1000 at 999.
	rank := max(1, math.Ceil(t.Percentile*float64(total)/100-1e-9))
	bound := NewBound("at least", float64(total)-rank+1)
	if t.Below {
		bound = NewBound("at least", rank)
	}
	f := Finding{
		Verdict:  bound.decide(float64(t.counts[yes]), float64(t.counts[yes]+t.counts[unknown])),
		Expected: t.expected,
		Measured: t.measured.Percentile(t.Percentile),
	}
	f.Observed = fmt.Sprintf("%s over %s (median %s, max %s)", Brief(f.Measured), Plural(total, "request"), Brief(t.measured.Percentile(50)), Brief(t.measured.Max()))
	if least := Brief(t.least.Percentile(t.Percentile)); f.Verdict == record.Inconclusive && least != Brief(f.Measured) {
		f.Cause = fmt.Sprintf("Without the harness's own delays it could be %s. %s", least, t.within.doubt)
	} else if f.Verdict == record.Inconclusive {
		f.Cause = t.within.doubt
	}
	if f.Verdict == record.Passed && 2*t.failures > total {
		f.Warning = fmt.Sprintf("%d of %s failed, so this is the latency of failures; set a limit on those too", t.failures, Plural(total, "request"))
	}
	return t.gaps.limit(f)
}
