package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Limits are what a rate must keep to count as held.
type Limits struct {
	// Latency bounds a Percentile, unless it is 0.
	Percentile float64
	Latency    time.Duration
	// Failed is the percentage of failed requests that breaks the limit. At 0, any failure does.
	Failed float64
}

// LimitsTally is a Tally whose failure says what gave way.
type LimitsTally struct {
	latency  *latencyTally
	failures *countTally
	// enders has the failed requests by what ended them.
	enders map[string]*firstAndCount
}

type firstAndCount struct {
	first time.Duration
	count int64
}

// Tally starts to judge one rate.
func (l Limits) Tally(stalls Stalls) *LimitsTally {
	few := Quantifier{Bound: NewBound("less than", l.Failed), Percent: true}
	if l.Failed == 0 {
		few = None
	}
	return &LimitsTally{
		latency:  Latency{Percentile: l.Percentile, Below: true, Limit: cmp.Or(l.Latency, Forever)}.tally(stalls, ""),
		failures: Failed().tally(few, ""), enders: map[string]*firstAndCount{},
	}
}

// Add counts a request.
func (t *LimitsTally) Add(r record.Request) {
	t.latency.Add(r)
	if t.failures.Add(r); t.failures.p.of(r) != yes {
		return
	}
	ender := "ended by the " + r.EndedBy.String()
	if r.EndedBy == record.ByUnknown {
		ender = "with " + Outcome(r)
	}
	if t.enders[ender] == nil {
		t.enders[ender] = &firstAndCount{first: Forever}
	}
	seen := t.enders[ender]
	seen.first, seen.count = min(seen.first, ended(r)), seen.count+1
}

// Level has the figures that were measured.
func (t *LimitsTally) Level() record.Level {
	measured := &t.latency.measured
	return record.Level{
		Median: measured.Percentile(50), Latency: measured.Percentile(t.latency.Percentile),
		Failed: 100 * float64(t.failures.counts[yes]) / float64(max(t.failures.gaps.total, 1)),
	}
}

// Finding names the failures in the order in which they began, since the first kind often brings on the next.
func (t *LimitsTally) Finding() Finding {
	failures, latency, level := t.failures.Finding(), t.latency.Finding(), t.Level()
	var broke []string
	if failures.Verdict == record.Failed {
		var kinds []string
		for _, ender := range slices.SortedFunc(maps.Keys(t.enders), func(a, b string) int { return cmp.Compare(t.enders[a].first, t.enders[b].first) }) {
			kinds = append(kinds, fmt.Sprintf("%d %s", t.enders[ender].count, ender))
		}
		broke = append(broke, fmt.Sprintf("%.3g%% of requests failed: %s", level.Failed, strings.Join(kinds[:min(len(kinds), shownKinds)], ", then ")))
	}
	if latency.Verdict == record.Failed {
		broke = append(broke, fmt.Sprintf("latency gave way: p%s was %s", Number(t.latency.Percentile), Brief(level.Latency)))
	}
	switch {
	case broke != nil:
		return That(false, "", strings.Join(broke, "; and "))
	case latency.Verdict == record.Inconclusive && t.latency.Limit != Forever:
		return latency
	}
	return failures
}
