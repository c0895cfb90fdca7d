package capacity_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/breakertest/breakertest/internal/capacity"
	"github.com/breakertest/breakertest/reports/record"
)

func search(t *testing.T, most float64, verdictAt func(rate float64) record.Verdict) capacity.Bracket {
	var levels []record.Level
	for rate := capacity.Next(nil, most); rate > 0; rate = capacity.Next(levels, most) {
		if levels = append(levels, record.Level{Rate: rate, Verdict: verdictAt(rate)}); len(levels) > 30 || rate > most {
			t.Fatalf("the search goes on: %v", levels)
		}
	}
	return capacity.BracketOf(levels)
}

func upTo(limit float64, above record.Verdict) func(float64) record.Verdict {
	return func(rate float64) record.Verdict {
		if rate > limit {
			return above
		}
		return record.Passed
	}
}

func TestTheSearchEndsWithinThreePercentBelowTheLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		limit := 3 * math.Pow(10, 5*random.Float64())
		b := search(t, 1e6, upTo(limit, record.Failed))
		if b.Held.Rate > limit || limit > max(1.03*b.Held.Rate, b.Held.Rate+1) || !b.Decided() {
			t.Fatalf("a limit of %g gave %+v", limit, b.Held)
		}
		if b := search(t, 1e6, upTo(limit, record.Inconclusive)); b.Decided() || b.Held.Rate > limit {
			t.Fatalf("a harness that ends at %g decided on %+v", limit, b.Held)
		}
	}
}

func TestTheSearchKeepsToItsEnds(t *testing.T) {
	if b := search(t, 300, upTo(1000, record.Failed)); b.Held.Rate != 300 || b.Above != nil || !b.Decided() {
		t.Errorf("up to 300: %+v", b)
	}
	if b := search(t, 300, upTo(0, record.Failed)); b.Held != nil || b.Broken.Rate != 3 {
		t.Errorf("with no rate that holds: %+v", b)
	}
}

func TestOneHiccupOfTheHarnessDoesNotEndTheSearch(t *testing.T) {
	tries := 0
	b := search(t, 1e6, func(rate float64) record.Verdict {
		if tries++; tries == 2 {
			return record.Inconclusive
		}
		return upTo(1000, record.Failed)(rate)
	})
	if b.Held.Rate < 970 || !b.Decided() {
		t.Errorf("got %+v", b.Held)
	}
}
