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
}

// Judge counts the requests on each side of the limit, so the verdict is exact for a sample of any size.
func (l Latency) Judge(requests Requests, stalls Stalls, expected string) Finding {
	percentile, below := l.Percentile, l.Below
	p, among := Took(l.Limit+1, Forever, stalls), HasStatus(cmp.Or(l.Status, "xxx"))
	if below {
		p = Took(0, l.Limit-1, stalls)
	}
	var gaps gaps
	var measured, least latency.Sample
	var counts [unknown + 1]int64
	for r := range requests {
		// A request with no status might have had this one.
		if r.Status == 0 || among.of(r) != no {
			gaps.add(r, false)
		}
		if among.of(r) == no {
			continue
		}
		counts[p.of(r)]++
		if !Abandoned(r) {
			measured.Add(r.Latency)
			least.Add(stalls.least(r))
		}
	}
	total := counts[yes] + counts[no] + counts[unknown]
	if total == 0 {
		return nothingToJudge(expected, "no such response")
	}

	// The epsilon keeps 99.9% of 1000 at 999.
	rank := max(1, math.Ceil(percentile*float64(total)/100-1e-9))
	bound := NewBound("at least", float64(total)-rank+1)
	if below {
		bound = NewBound("at least", rank)
	}
	f := Finding{
		Verdict:  bound.decide(float64(counts[yes]), float64(counts[yes]+counts[unknown])),
		Expected: expected,
		Measured: measured.Percentile(percentile),
		Observed: fmt.Sprintf("%s over %s (median %s, max %s)", Brief(measured.Percentile(percentile)),
			Plural(total, "request"), Brief(measured.Percentile(50)), Brief(measured.Max())),
	}
	if f.Verdict == record.Inconclusive {
		f.Cause = fmt.Sprintf("Without the harness's own delays it could be %s. %s", Brief(least.Percentile(percentile)), p.doubt)
	}
	return gaps.limit(f)
}
