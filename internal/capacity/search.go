// Package capacity chooses the rates with which to find the highest that an app can take.
package capacity

import (
	"math"

	"github.com/breakertest/breakertest/reports/record"
)

const (
	firstRate, lowestRate = 50, 3
	// precision is the ratio of a rate that broke to one that held, at which the search ends.
	precision = 1.03
	// near is how close above the rate that held one must have broken, for an undecided rate between them not to matter.
	near = 1.1
)

// Bracket is the highest level that held, and the lowest that did not and that surely broke. Any may be nil.
type Bracket struct{ Held, Above, Broken *record.Level }

// BracketOf goes by the last try of each rate.
func BracketOf(levels []record.Level) (b Bracket) {
	for i := range levels {
		switch level := &levels[i]; {
		case i+1 < len(levels) && levels[i+1].Rate == level.Rate:
		case level.Verdict == record.Passed:
			b.Held = level
		case level.Verdict == record.Failed:
			b.Above, b.Broken = level, level
		default:
			b.Above = level
		}
	}
	return b
}

// Decided reports whether the app, and not the harness, ended the search.
func (b Bracket) Decided() bool {
	return b.Above == b.Broken || b.Broken != nil && b.Held != nil && b.Broken.Rate <= near*b.Held.Rate
}

// Next doubles the rate until one does not hold, and then halves the gap. A rate that the harness left
// undecided gets one more try. It returns 0 when the search is over.
func Next(levels []record.Level, most float64) float64 {
	if len(levels) == 0 {
		return min(firstRate, most)
	}
	last := levels[len(levels)-1]
	if last.Verdict == record.Inconclusive && (len(levels) == 1 || levels[len(levels)-2].Rate != last.Rate) {
		return last.Rate
	}
	switch b := BracketOf(levels); {
	case b.Above == nil && b.Held.Rate < most:
		return min(2*b.Held.Rate, most)
	case b.Held == nil && b.Above.Rate/2 >= lowestRate:
		return math.Floor(b.Above.Rate / 2)
	case b.Held != nil && b.Above != nil && b.Above.Rate > max(precision*b.Held.Rate, b.Held.Rate+1):
		return math.Round(math.Sqrt(b.Held.Rate * b.Above.Rate))
	}
	return 0
}
