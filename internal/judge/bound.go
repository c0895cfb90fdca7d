package judge

import (
	"math"

	"github.com/breakertest/breakertest/reports/record"
)

// Bound is an inclusive range that a number must lie in.
type Bound struct{ Min, Max float64 }

// NewBound reads "at least", "at most", "more than", "less than" or "fewer than" before a number. Any other relation means exactly.
func NewBound(relation string, n float64) Bound {
	switch relation {
	case "at least":
		return Bound{n, math.Inf(1)}
	case "at most":
		return Bound{math.Inf(-1), n}
	case "more than":
		return Bound{math.Nextafter(n, math.Inf(1)), math.Inf(1)}
	case "less than", "fewer than":
		return Bound{math.Inf(-1), math.Nextafter(n, math.Inf(-1))}
	}
	return Bound{n, n}
}

// Holds reports whether n lies in the range.
func (b Bound) Holds(n float64) bool { return b.Min <= n && n <= b.Max }

func (b Bound) String() string {
	switch {
	case math.IsInf(b.Max, 1):
		return "at least " + Number(b.Min)
	case math.IsInf(b.Min, -1):
		return "at most " + Number(b.Max)
	}
	return Number(b.Min)
}

// decide judges a number known only to lie between low and high.
func (b Bound) decide(low, high float64) record.Verdict {
	switch {
	case b.Holds(low) && b.Holds(high):
		return record.Passed
	case high < b.Min || low > b.Max:
		return record.Failed
	}
	return record.Inconclusive
}
