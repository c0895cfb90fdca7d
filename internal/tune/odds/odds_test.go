package odds

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
)

var oracleCalls = flag.Int("oracle-calls", 600_000, "how many calls to simulate through the model for each case")

func count(size, minimum int, failureRate, slowRate float32) model.Settings {
	return model.Settings{WindowSize: size, MinimumCalls: minimum, FailureRate: failureRate, SlowCallRate: slowRate, SlowAfter: time.Second}
}

func timed(seconds, minimum int, failureRate, slowRate float32) model.Settings {
	s := count(seconds, minimum, failureRate, slowRate)
	s.TimeBased = true
	return s
}

func within(t *testing.T, got Estimate, want, slack float64) {
	t.Helper()
	if !(math.Abs(got.Calls/want-1) <= got.Error+slack) {
		t.Errorf("got %+v, want %.6g calls", got, want)
	}
}

func TestKnownValues(t *testing.T) {
	inARow := func(p float64, n int) float64 { return (math.Pow(p, -float64(n)) - 1) / (1 - p) }
	for name, c := range map[string]struct {
		settings model.Settings
		calls    Calls
		want     float64
	}{
		"2 of 5":                  {count(5, 5, 40, 100), Calls{Failed: 0.02}, 694.07},
		"any failure":             {count(2, 1, 50, 100), Calls{Failed: 0.001}, 1000},
		"10 in a row":             {count(10, 10, 100, 100), Calls{Failed: 0.001}, inARow(0.001, 10)},
		"100 in a row":            {count(100, 500, 100, 100), Calls{Failed: 0.1}, inARow(0.1, 100)},
		"1,000 in a row":          {count(1000, 1000, 100, 100), Calls{Failed: 0.99}, inARow(0.99, 1000)},
		"40 slow calls in a row":  {count(40, 40, 50, 100), Calls{Slow: 0.5}, inARow(0.5, 40)},
		"all fail":                {count(100, 20, 50, 100), Calls{Failed: 1}, 20},
		"all fail, time window":   {timed(10, 70, 50, 100), Calls{Failed: 1, Rate: 50}, 70},
		"1 call in each window":   {timed(5, 1, 50, 100), Calls{Failed: 1e-7, Rate: 0.1}, 1e7},
		"a whole second of calls": {timed(1, 20, 100, 100), Calls{Failed: 0.1, Rate: 20}, 20e20},
		"a burst of 50":           {count(50, 50, 100, 100), Calls{Failed: 0.01, Burst: 3}, 300 / math.Pow(2.0/3, 49)},
	} {
		t.Run(name, func(t *testing.T) { within(t, ToTrip(c.settings, c.calls, Full/10), c.want, 1e-5) })
	}
}

func TestNoTrip(t *testing.T) {
	for _, e := range []Estimate{ToTrip(count(5, 5, 40, 100), Calls{}, Quick), ToTrip(timed(10, 100, 50, 100), Calls{Failed: 1, Rate: 5}, Quick)} {
		if !math.IsInf(e.Calls, 1) {
			t.Errorf("got %+v, want no trip", e)
		}
	}
	if e := ToTrip(count(5000, 5000, 50, 100), Calls{Failed: 0.001}, Quick); e.Calls != MostCalls {
		t.Errorf("got %+v, want the most that is stated", e)
	}
}

// The two methods share only their input, and the chain is exact at any rarity.
func TestSamplingAgreesWithTheChain(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		s := count(2+random.IntN(10), 1+random.IntN(14), float32(10+random.IntN(91)), float32(10+random.IntN(91)))
		calls := Calls{Failed: 0.6 * math.Pow(10, -3*random.Float64()), Burst: float64(random.IntN(2) * (2 + random.IntN(20)))}
		if s.WindowSize < 7 {
			calls.Slow = 0.3 * random.Float64() * random.Float64()
			calls.FailedAndSlow = min(calls.Failed, calls.Slow) * random.Float64()
		}
		exact, _ := newProblem(s, calls, Full).byChain()
		got := newProblem(s, calls, Quick).bySampling()
		if !(math.Abs(got.Calls/exact.Calls-1) <= 1.3*got.Error) || got.Error > 0.15 {
			t.Errorf("%+v with %+v: sampled %+v, exact %+v", s, calls, got, exact)
		}
	}
}

func TestFormulasAgreeWithTheChain(t *testing.T) {
	for _, threshold := range []float32{5, 10, 25, 50, 75, 100} {
		for _, share := range []float64{0.001, 0.1, 0.3, 0.5, 0.7} {
			p := newProblem(count(12, 12, threshold, 100), Calls{Failed: share * float64(threshold) / 100}, Full)
			exact, _ := p.byChain()
			p.effort = Full / 40
			within(t, p.bySampling(), exact.Calls, 0)
		}
	}
}

// throughTheModel is the mean and its relative standard error, by plain simulation of the breaker.
func throughTheModel(s model.Settings, c Calls, budget int) (mean, spread float64) {
	random := rand.New(rand.NewPCG(3, 4))
	var trips, sum, squares float64
	for sum < float64(budget) {
		b, calls, failed := model.New(s), 0, random.Float64() < c.Failed
		for now := time.Duration(0); b.Read().State == model.Closed; calls++ {
			at := time.Duration(math.Round(float64(calls) / c.Rate * 1e9))
			b.Advance(at - now)
			now = at
			switch {
			case c.Burst == 0:
				failed = random.Float64() < c.Failed
			case failed:
				failed = random.Float64() > 1/c.Burst
			default:
				failed = random.Float64() < c.Failed/(1-c.Failed)/c.Burst
			}
			outcome, slow, took := model.Success, (c.Slow-c.FailedAndSlow)/(1-c.Failed), time.Duration(0)
			if failed {
				outcome, slow = model.Failure, c.FailedAndSlow/c.Failed
			}
			if random.Float64() < slow {
				took = time.Minute
			}
			b.Complete(outcome, took)
		}
		trips, sum, squares = trips+1, sum+float64(calls), squares+float64(calls*calls)
	}
	return sum / trips, math.Sqrt((squares*trips/sum/sum - 1) / trips)
}

var large = map[string]struct {
	settings model.Settings
	calls    Calls
}{
	"count":                   {count(50, 50, 30, 100), Calls{Failed: 0.17, Rate: 1}},
	"count, early minimum":    {count(100, 4, 30, 100), Calls{Failed: 0.2, Rate: 1}},
	"count, both rules":       {count(30, 10, 40, 50), Calls{Failed: 0.2, Slow: 0.28, FailedAndSlow: 0.12, Rate: 1}},
	"count, bursts":           {count(60, 60, 50, 100), Calls{Failed: 0.1, Burst: 8, Rate: 1}},
	"count, at the threshold": {count(1000, 1000, 50, 100), Calls{Failed: 0.48, Rate: 1}},
	"time":                    {timed(5, 20, 25, 100), Calls{Failed: 0.13, Rate: 10}},
	"time, uneven rate":       {timed(4, 9, 50, 100), Calls{Failed: 0.17, Rate: 2.5}},
	"time, one second":        {timed(1, 8, 50, 60), Calls{Failed: 0.15, Slow: 0.2, FailedAndSlow: 0.1, Rate: 20}},
	"time, bursts":            {timed(3, 10, 50, 100), Calls{Failed: 0.05, Burst: 6, Rate: 15}},
}

func TestAgreesWithTheModel(t *testing.T) {
	for name, c := range large {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, spread := throughTheModel(c.settings, c.calls, *oracleCalls)
			got := ToTrip(c.settings, c.calls, Effort(min(*oracleCalls*3, int(Full))))
			t.Logf("%+v; the model gives %.5g ± %.2f%%", got, want, 100*spread)
			within(t, got, want, 3*spread)
		})
	}
}

// Stopping a history early, the formula and the full walk are three ways to one figure.
func TestShortcutsChangeNothing(t *testing.T) {
	for _, s := range []model.Settings{count(200, 200, 20, 100), timed(5, 161, 20, 100)} {
		p := newProblem(s, Calls{Failed: 0.07, Rate: 40}, Full/10)
		whole, spread := p.firstTrips(2*p.longest, p.longest, false)
		within(t, p.rareTrips(), float64(p.period)*math.Exp(-whole), 3*spread)
	}
}

func BenchmarkToTrip(b *testing.B) {
	large["rare, 3,000 calls in a time window"] = struct {
		settings model.Settings
		calls    Calls
	}{timed(60, 100, 10, 100), Calls{Failed: 0.07, Rate: 50}}
	for name, c := range large {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(100*ToTrip(c.settings, c.calls, Full).Error, "%error")
			}
		})
	}
}

func TestChanceRate(t *testing.T) {
	for _, s := range []model.Settings{count(5, 5, 40, 100), count(10, 5, 50, 100), count(100, 100, 50, 100)} {
		var b springconfig.Breaker
		b.WindowType.Value, b.WindowSize.Value, b.MinimumCalls.Value, b.FailureRate.Value = springconfig.CountBased, s.WindowSize, s.MinimumCalls, float64(s.FailureRate)
		within(t, ToTrip(s, Calls{Failed: ChanceRate(b)}, Full/20), 10_000, 0.15)
	}
}
