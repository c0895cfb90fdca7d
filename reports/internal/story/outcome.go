package story

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/breakertest/breakertest/internal/latency"
	"github.com/breakertest/breakertest/reports/record"
)

// Percentiles describe the latency of every request in a group, with no thinning.
type Percentiles struct {
	Count                              int64
	Min, P50, P90, P95, P99, P999, Max time.Duration
}

func percentiles(s *latency.Sample) Percentiles {
	return Percentiles{s.Count(), s.Min(), s.Percentile(50), s.Percentile(90), s.Percentile(95), s.Percentile(99), s.Percentile(99.9), s.Max()}
}

// Kind is how a request ended.
type Kind struct {
	EndedBy  record.Ender
	Break    record.Break
	Fallback bool
	Status   int
}

func kindOf(r *record.Request) Kind {
	return Kind{EndedBy: r.EndedBy, Break: r.Break, Fallback: r.Source == record.FromFallback, Status: r.Status}
}

// Served reports whether the client got a whole answer that was no server error and no fallback.
func (k Kind) Served() bool {
	return (k.EndedBy == record.ByUpstream || k.EndedBy == record.ByUnknown) &&
		k.Break == record.Unbroken && !k.Fallback && k.Status > 0 && k.Status < 500
}

// Answer is what the client saw, such as "503 fallback".
func (k Kind) Answer() string {
	switch {
	case k.Break == record.BreakConnect:
		return "no connection"
	case k.Break == record.BreakHangUp:
		return "hung up"
	case k.Break == record.BreakGaveUp:
		return "harness gave up"
	case k.Break == record.BreakResources:
		return "harness out of resources"
	case k.Status == 0:
		return "no response"
	case k.Break != record.Unbroken:
		return strconv.Itoa(k.Status) + " broken body"
	case k.Fallback:
		return strconv.Itoa(k.Status) + " fallback"
	}
	return strconv.Itoa(k.Status)
}

// Label is such as "open breaker → 503 fallback".
func (k Kind) Label() string {
	if k.EndedBy == record.ByUnknown {
		return "unattributed → " + k.Answer()
	}
	return k.EndedBy.String() + " → " + k.Answer()
}

// Outcome is the requests that ended in one way.
type Outcome struct {
	Kind
	Percentiles
	// Histogram counts requests by floor(BinsPerDecade × log10(latency in microseconds)).
	// Only a scenario's outcomes have one.
	Histogram map[int]int64

	sample *latency.Sample
}

// BinsPerDecade is the grain of Outcome.Histogram.
const BinsPerDecade = 10

func histogramBin(d time.Duration) int {
	return int(BinsPerDecade * math.Log10(float64(max(d.Microseconds(), 1))))
}

// group gathers latencies, in all and by outcome.
type group struct {
	all      latency.Sample
	outcomes map[Kind]*Outcome
}

func newGroup() *group { return &group{outcomes: map[Kind]*Outcome{}} }

func (g *group) add(kind Kind, d time.Duration) *Outcome {
	outcome := g.outcomes[kind]
	if outcome == nil {
		outcome = &Outcome{Kind: kind, Histogram: map[int]int64{}, sample: &latency.Sample{}}
		g.outcomes[kind] = outcome
	}
	outcome.sample.Add(d)
	g.all.Add(d)
	return outcome
}

func (g *group) finish() (Percentiles, []*Outcome) {
	for _, outcome := range g.outcomes {
		outcome.Percentiles, outcome.sample = percentiles(outcome.sample), nil
	}
	return percentiles(&g.all), slices.SortedFunc(maps.Values(g.outcomes), func(a, b *Outcome) int { return a.compare(b.Kind) })
}

func (k Kind) compare(other Kind) int {
	// Subtracting one wraps ByUnknown round to the end.
	return cmp.Or(cmp.Compare(k.EndedBy-1, other.EndedBy-1), cmp.Compare(k.Status, other.Status), cmp.Compare(k.Answer(), other.Answer()))
}
