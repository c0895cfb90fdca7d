package judge

import (
	"testing"

	"github.com/breakertest/breakertest/reports/record"
)

func TestAnUndecidedPartDecidesNothing(t *testing.T) {
	const yes, no, open = record.Passed, record.Failed, record.Inconclusive
	for _, c := range []struct{ a, b, every, some record.Verdict }{
		{yes, yes, yes, yes}, {yes, no, no, yes}, {yes, open, open, yes}, {no, no, no, no}, {no, open, no, open}, {open, open, open, open},
	} {
		a, b := Part{"a", Finding{Verdict: c.a}}, Part{"b", Finding{Verdict: c.b}}
		for _, parts := range [][]Part{{a, b}, {b, a}} {
			if every, some := OfEvery(parts).Verdict, OfAny(parts).Verdict; every != c.every || some != c.some {
				t.Errorf("%s and %s: every is %s, and any is %s", c.a, c.b, every, some)
			}
		}
	}
}
