package latency_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/latency"
)

func TestSmallSamplesGiveTheNearestRank(t *testing.T) {
	var s latency.Sample
	if got := s.Percentile(99); got != 0 {
		t.Errorf("p99 of nothing is %v", got)
	}
	for d := time.Duration(1000); d > 0; d-- {
		s.Add(d)
	}
	for p, want := range map[float64]time.Duration{0: 1, 0.15: 2, 7: 70, 50: 500, 99: 990, 99.9: 999, 99.95: 1000, 100: 1000} {
		if got := s.Percentile(p); got != want {
			t.Errorf("p%v is %v, want %v", p, got, want)
		}
	}
	s.Add(0)
	if got := s.Percentile(0.15); got != 1 {
		t.Errorf("after one more Add, p0.15 is %v, want 1ns", got)
	}
}

func TestLargeSamplesStayWithinTheStatedError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var s latency.Sample
	all := make([]time.Duration, 50_000)
	for i := range all {
		all[i] = time.Duration(math.Exp(random.Float64() * 43))
		s.Add(all[i])
	}
	slices.Sort(all)
	for tenths := 1; tenths <= 1000; tenths++ {
		got, want := s.Percentile(float64(tenths)/10), all[tenths*50-1]
		if (got - want).Abs() > want/500 {
			t.Errorf("p%v is %v, want %v within 0.2%%", float64(tenths)/10, got, want)
		}
	}
	if s.Count() != 50_000 || s.Min() != all[0] || s.Max() != all[len(all)-1] {
		t.Errorf("count %d, min %v, max %v", s.Count(), s.Min(), s.Max())
	}
}
