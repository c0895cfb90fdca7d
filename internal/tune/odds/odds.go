// Package odds works out how many calls a closed breaker books before chance alone opens it.
//
// A trip once a year is out of a simulation's reach, so small windows get an exact Markov chain, and
// the others start from the exact chance of a window that is just over the threshold.
package odds

import (
	"fmt"
	"math"

	"github.com/breakertest/breakertest/internal/model"
)

// Calls is how a breaker books healthy traffic. Failed and Slow both include FailedAndSlow.
type Calls struct {
	Failed, Slow, FailedAndSlow float64
	// Burst is the mean length of a run of failed calls, or 0 if each fails by itself.
	// With bursts, slowness is independent of failure.
	Burst float64
	// Rate is in calls a second, evenly spaced. Only a time window needs it.
	Rate float64
}

// Estimate is the mean number of calls from an empty window to a trip.
type Estimate struct {
	// Calls is infinite if no trip can happen, and otherwise at most MostCalls.
	Calls float64
	// Error is relative: three standard errors, and a bound on what the method leaves out.
	Error  float64
	Method string
	// Early is the chance of a trip before the window has first filled.
	Early float64
}

// The methods of an Estimate.
const (
	Exact      = "exact"
	Chain      = "exact Markov chain"
	Formula    = "scan-statistic formula"
	Sampling   = "rare-event sampling"
	Simulation = "simulation"
)

const (
	// MostCalls keeps an estimate, and any time made from it, finite.
	MostCalls = 1e290
	// MostInWindow is the limit on the calls in a window.
	MostInWindow = 1_000_000
)

// Effort is how many calls a sampling method may draw.
type Effort int

// Quick is for comparing many settings, and Full for a figure that is shown.
const (
	Quick Effort = 300_000
	Full  Effort = 70_000_000
)

// CheckSize refuses a window that holds too many calls to work with.
func CheckSize(s model.Settings, rate float64) error {
	if calls := mostCalls(s, rate); calls > MostInWindow {
		return fmt.Errorf("the window would hold %.0f calls, and the limit is %d; give the rate of one instance, or shorten the window", calls, MostInWindow)
	}
	return nil
}

func mostCalls(s model.Settings, rate float64) float64 {
	if s.TimeBased {
		return math.Ceil(float64(s.WindowSize) * rate)
	}
	return float64(s.WindowSize)
}

// ToTrip gives the same estimate for the same arguments. The window must pass CheckSize.
func ToTrip(s model.Settings, calls Calls, effort Effort) Estimate {
	p := newProblem(s, calls, effort)
	if len(p.rules) == 0 {
		return Estimate{Calls: math.Inf(1), Method: Exact}
	}
	e, solved := p.byChain()
	if !solved {
		e = p.bySampling()
	}
	e.Calls = min(e.Calls, MostCalls)
	return e
}

// Rough is ToTrip's order of magnitude in microseconds, for sifting settings. It takes a time window at its emptiest.
func Rough(s model.Settings, calls Calls) float64 {
	size := s.WindowSize
	if s.TimeBased {
		if mostCalls(s, calls.Rate) < float64(s.MinimumCalls) {
			return math.Inf(1)
		}
		size = max(int(float64(size-1)*calls.Rate)+1, s.MinimumCalls)
	}
	var hazard float64
	for _, r := range rulesOf(s, calls) {
		need := r.need(size)
		excess := float64(need)/float64(size) - r.chance
		if excess*math.Sqrt(float64(size)) < math.Sqrt(r.chance*(1-r.chance)) || r.chance == 1 {
			return float64(size)
		}
		hazard += excess * math.Exp(r.logChance(size, need))
	}
	return 1 / hazard
}

// AtMinimum is a lower bound on an Estimate's Early, and as quick as Rough.
func AtMinimum(s model.Settings, calls Calls) (chance float64) {
	if float64(s.MinimumCalls) >= mostCalls(s, calls.Rate) {
		return 0
	}
	for _, r := range rulesOf(s, calls) {
		chance = max(chance, math.Exp(r.logChance(s.MinimumCalls, r.need(s.MinimumCalls))))
	}
	return chance
}
