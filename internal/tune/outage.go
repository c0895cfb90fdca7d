package tune

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/model"
)

// Outage is what follows when every call starts to fail in one way, while the window is full of successes.
type Outage struct {
	// Opens is false if the breaker stays closed, and then the figures are nil.
	Opens         bool    `json:"opens"`
	SecondsToOpen *Spread `json:"secondsToOpen"`
	// CallsToService counts the attempts that reach the failing service, retries too.
	CallsToService *Spread `json:"callsToService"`
	// SecondsToRecover runs from the opening to the closing, if the service is well again by the first probe.
	// It is nil if the breaker keeps reopening.
	SecondsToRecover *Spread `json:"secondsToRecover"`
	Runs             int     `json:"runs"`
}

// Spread is a simulated figure: its mean, and the range that holds 99% of the runs.
type Spread struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

func spreadOf(values []float64) *Spread {
	slices.Sort(values)
	var sum float64
	for _, value := range values {
		sum += value
	}
	outside := len(values) / 200
	return &Spread{sum / float64(len(values)), values[outside], values[len(values)-1-outside]}
}

// fault is a service that has gone wrong in one way.
type fault func(*rand.Rand) (latency time.Duration, fails bool)

func erroring(t Traffic) fault {
	return func(random *rand.Rand) (time.Duration, bool) { return t.Latency.draw(random), true }
}

func taking(latency time.Duration) fault {
	return func(*rand.Rand) (time.Duration, bool) { return latency, false }
}

// mostInFlight bounds a simulation's memory and time.
const mostInFlight = 3_000_000

// outage repeats its simulation until it has taken so many steps.
func (g *guard) outage(t Traffic, f fault, steps int64) (o Outage) {
	const mostRuns = 1000
	random := rand.New(rand.NewPCG(1, 1))
	var toOpen, reached, toRecover []float64
	for ; steps > 0 && o.Runs < mostRuns; o.Runs++ {
		s := newSimulator(g, t, random)
		began := s.warmUp()
		s.service, s.attempts = func() (time.Duration, bool) { return f(random) }, 0
		if !s.untilOpen(began+s.patience(), 4*mostInFlight) {
			return Outage{Runs: o.Runs + 1}
		}
		opened := s.now
		toOpen, reached = append(toOpen, (opened-began).Seconds()), append(reached, float64(s.attempts))
		if s.service = s.healthy; len(toRecover) == o.Runs && s.untilClosed() {
			toRecover = append(toRecover, (s.now - opened).Seconds())
		}
		steps -= s.steps
	}
	o.Opens, o.SecondsToOpen, o.CallsToService = true, spreadOf(toOpen), spreadOf(reached)
	if len(toRecover) == o.Runs {
		o.SecondsToRecover = spreadOf(toRecover)
	}
	return o
}

// windowTime is how long the window takes to fill.
func (g *guard) windowTime(rate float64) time.Duration {
	if g.TimeBased {
		return time.Duration(g.WindowSize) * time.Second
	}
	return time.Duration(float64(g.WindowSize) / rate * 1e9)
}

// warmUp fills the window with successes, leaves some in flight, and returns the moment at which the outage begins.
func (s *simulator) warmUp() time.Duration {
	longest := s.traffic.Latency.P99
	for _, limit := range []time.Duration{s.timeLimit, s.responseTimeout} {
		if limit > 0 {
			longest = min(longest, limit)
		}
	}
	began := s.origin + s.windowTime(s.traffic.Rate) + longest + time.Duration(s.random.Float64()/s.traffic.Rate*1e9)
	for ; s.due() < began; s.next, s.steps = s.next+1, s.steps+1 {
		s.advanceTo(s.due())
		if s.now+longest > began && (s.bulkhead == 0 || s.inFlight < s.bulkhead-1) {
			if end := s.now + min(s.traffic.Latency.draw(s.random), longest); end > began {
				s.inFlight++
				s.pending.add(event{at: end, call: call{attempts: 1}})
				continue
			}
		}
		s.breaker.Complete(model.Success, 0)
	}
	return began
}

// patience is a time after which a breaker that is still closed will stay so.
func (s *simulator) patience() time.Duration {
	wait := s.play(s.service).took
	if wait >= forever {
		wait = 0
	}
	if s.bulkhead > 0 && s.books[bulkheadFull] == model.Failure && (wait == 0 || wait.Seconds()*s.traffic.Rate > float64(s.bulkhead)) {
		wait += time.Duration(math.Min(float64(s.bulkhead), mostInFlight) / s.traffic.Rate * 1e9)
	}
	return 2*(wait+s.traffic.Latency.P99+s.windowTime(s.traffic.Rate)) + time.Duration((1+10/s.traffic.Rate)*1e9)
}
