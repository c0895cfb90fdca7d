package tune

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/tune/odds"
)

// Assessment is how one choice of settings behaves. docs/tune.md describes its fields.
type Assessment struct {
	Settings Settings `json:"settings"`
	FalseTrips
	// HealthyCallsLost is the share of requests that the breaker rejects after false trips.
	HealthyCallsLost float64 `json:"healthyCallsLost"`
	// HealthyCallsTimedOut and HealthyCallsOverBulkhead are shares of the calls that it admits.
	HealthyCallsTimedOut     float64 `json:"healthyCallsTimedOut"`
	HealthyCallsOverBulkhead float64 `json:"healthyCallsOverBulkhead"`
	Errors                   Outage  `json:"errors"`
	Hang                     Outage  `json:"hang"`
	Slowdown                 Outage  `json:"slowdown"`

	guard guard
}

// FalseTrips has means from an empty window to a trip. They are nil if none can happen.
type FalseTrips struct {
	Seconds *float64 `json:"secondsToFalseTrip"`
	Calls   *float64 `json:"callsToFalseTrip"`
	// AtLeast is set if the true means are past what is stated.
	AtLeast       bool    `json:"atLeast,omitempty"`
	RelativeError float64 `json:"relativeError"`
	Method        string  `json:"method"`
	// Early is the chance of a trip before the window has first filled.
	Early float64 `json:"earlyTripChance"`
}

func (f FalseTrips) seconds() float64 {
	if f.Seconds == nil {
		return math.Inf(1)
	}
	return *f.Seconds
}

func falseTripsOf(e odds.Estimate, rate float64) FalseTrips {
	f := FalseTrips{AtLeast: e.Calls == odds.MostCalls, RelativeError: e.Error, Method: e.Method, Early: e.Early}
	if !math.IsInf(e.Calls, 1) {
		f.Seconds, f.Calls = new(e.Calls/rate), new(e.Calls)
	}
	return f
}

// The work that goes into a simulated figure, in steps.
const (
	quickSteps = 20_000
	fullSteps  = 500_000
)

func (g guard) assess(t Traffic, slowdown time.Duration) Assessment {
	b := g.bookings(t)
	a := Assessment{guard: g, Settings: g.settings(), HealthyCallsTimedOut: b.timedOut, HealthyCallsOverBulkhead: g.overflow(t)}
	inParallel(
		func() {
			a.FalseTrips = g.falseTrips(t, b, a.HealthyCallsOverBulkhead)
			a.HealthyCallsLost = g.lost(t, a.seconds())
		},
		func() { a.Errors = g.outage(t, erroring(t), fullSteps) },
		func() { a.Hang = g.outage(t, taking(forever), fullSteps) },
		func() { a.Slowdown = g.outage(t, taking(slowdown), fullSteps) },
	)
	return a
}

// The methods for a bulkhead that healthy traffic fills.
const (
	withBulkhead    = "simulation with the bulkhead"
	roughlyBulkhead = "a rough guess, as the bulkhead's rejections come in runs"
)

func (g *guard) falseTrips(t Traffic, b bookings, overflow float64) FalseTrips {
	if g.books[bulkheadFull] != model.Failure || overflow <= b.Failed/500 {
		return falseTripsOf(odds.ToTrip(g.Settings, b.Calls, odds.Full), b.Rate)
	}
	if simulated, enough := g.simulateTrips(t); enough {
		return simulated
	}
	b.Failed += overflow * (1 - b.Failed)
	f := falseTripsOf(odds.ToTrip(g.Settings, b.Calls, odds.Full/10), b.Rate)
	if f.Seconds != nil {
		f.Method, f.RelativeError = roughlyBulkhead, 1
	}
	return f
}

// simulateTrips is for calls that depend on each other, through the bulkhead. The calls in flight carry
// over from one trip to the next empty window.
func (g *guard) simulateTrips(t Traffic) (f FalseTrips, enough bool) {
	const steps, fewestTrips = 5 * fullSteps, 30
	s := newSimulator(g, t, rand.New(rand.NewPCG(1, 1)))
	var trips, seconds, squares, calls float64
	for began := s.origin; s.steps < steps && s.untilOpen(forever, steps-s.steps); began = s.now {
		took := (s.now - began).Seconds()
		trips, seconds, squares, calls = trips+1, seconds+took, squares+took*took, float64(s.booked)
		s.breaker = model.New(g.Settings)
		s.breaker.Advance(s.now)
	}
	if trips < fewestTrips {
		return f, false
	}
	spread := math.Sqrt(max(squares*trips/seconds/seconds-1, 0) / trips)
	return FalseTrips{Seconds: new(seconds / trips), Calls: new(calls / trips), RelativeError: 3 * spread, Method: withBulkhead}, true
}

// mostConcurrent is a number of calls in flight that healthy traffic all but never reaches.
func (g *guard) mostConcurrent(t Traffic) float64 {
	const calls = 2000
	s := newSimulator(g, t, rand.New(rand.NewPCG(1, 1)))
	var seconds float64
	for range calls {
		s.pass(1)
		seconds += g.play(s.healthy).took.Seconds()
	}
	mean := seconds / calls * t.Rate
	return mean + 6*math.Sqrt(mean) + 1
}

// overflow is the share of healthy calls that find the bulkhead full.
func (g guard) overflow(t Traffic) float64 {
	if g.bulkhead == 0 || g.mostConcurrent(t) < float64(g.bulkhead) {
		return 0
	}
	g.books = [endings]model.Outcome{model.Ignored, model.Ignored, model.Ignored, model.Ignored, model.Ignored}
	s := newSimulator(&g, t, rand.New(rand.NewPCG(1, 1)))
	for s.next < 50_000+10*int64(min(g.bulkhead, 20_000)) {
		s.step()
	}
	return float64(s.overflowed) / float64(s.next)
}

// lost is the share of requests that are rejected, over cycles of staying closed for so many seconds and recovering.
func (g *guard) lost(t Traffic, closedFor float64) float64 {
	if math.IsInf(closedFor, 1) {
		return 0
	}
	const mostRuns = 20_000
	random := rand.New(rand.NewPCG(1, 1))
	var runs, rejected, requests float64
	for steps := int64(0); steps < fullSteps && runs < mostRuns; runs++ {
		s := newSimulator(g, t, random)
		s.advanceTo(s.origin)
		s.breaker.Trip()
		s.inBurst = true
		// One that does not close counts for as long as it was followed.
		s.untilClosed()
		steps, rejected, requests = steps+s.steps, rejected+float64(s.rejected), requests+float64(s.next)
	}
	return min(rejected/(requests+runs*closedFor*t.Rate), 1)
}

func inParallel(jobs ...func()) {
	var group sync.WaitGroup
	for _, job := range jobs {
		group.Go(job)
	}
	group.Wait()
}
