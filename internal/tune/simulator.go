package tune

import (
	"container/heap"
	"math"
	"math/rand/v2"
	"time"

	"github.com/breakertest/breakertest/internal/model"
)

// simulator plays evenly spaced requests through the breaker model, with calls in flight, on a virtual clock.
type simulator struct {
	*guard
	traffic Traffic
	random  *rand.Rand
	breaker *model.Breaker
	service service

	now time.Duration
	// Request number next is the first still to come, and number 0 is due at origin.
	origin time.Duration
	next   int64

	pending  events
	inFlight int
	// inBurst is set while the healthy service is failing.
	inBurst bool
	// steps measures the work done, and the others count calls and attempts.
	steps, booked, rejected, overflowed, attempts int64
}

// event is the end of a call, or with none, the start of a retry outside the breaker.
type event struct {
	at, began time.Duration
	call      call
	attempt   int
}

type events []event

func (e events) Len() int           { return len(e) }
func (e events) Less(i, j int) bool { return e[i].at < e[j].at }
func (e events) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *events) Push(next any)     { *e = append(*e, next.(event)) }
func (e *events) Pop() any          { *e = (*e)[:len(*e)-1]; return nil }

// add and take keep events out of interfaces, which would allocate.
func (e *events) add(next event) {
	*e = append(*e, next)
	heap.Fix(e, len(*e)-1)
}

func (e *events) take() event {
	first := (*e)[0]
	heap.Pop(e)
	return first
}

func newSimulator(g *guard, t Traffic, random *rand.Rand) *simulator {
	s := &simulator{guard: g, traffic: t, random: random, breaker: model.New(g.Settings)}
	// Requests keep no step with the breaker's whole seconds.
	s.origin = time.Duration(random.Float64() * (1 + 1/t.Rate) * 1e9)
	s.service, s.inBurst = s.healthy, random.Float64() < t.Failures
	return s
}

func (s *simulator) healthy() (time.Duration, bool) {
	fails := s.inBurst
	if !s.traffic.bursty() {
		fails = s.random.Float64() < s.traffic.Failures
	}
	return s.traffic.Latency.draw(s.random), fails
}

// pass lets requests go by, and with them bursts.
func (s *simulator) pass(requests int64) {
	s.next += requests
	if t := s.traffic; t.bursty() {
		memory, chance := math.Pow(1-1/(t.Burst*(1-t.Failures)), float64(requests)), t.Failures
		if chance *= 1 - memory; s.inBurst {
			chance += memory
		}
		s.inBurst = s.random.Float64() < chance
	}
}

func (s *simulator) due() time.Duration {
	return s.origin + time.Duration(math.Round(float64(s.next)*1e9/s.traffic.Rate))
}

func (s *simulator) advanceTo(at time.Duration) {
	s.breaker.Advance(at - s.now)
	s.now = at
}

func (s *simulator) step() {
	s.steps++
	if due := s.due(); len(s.pending) == 0 || due <= s.pending[0].at {
		s.advanceTo(due)
		s.pass(1)
		s.begin(event{began: due})
		return
	}
	e := s.pending.take()
	if s.advanceTo(e.at); e.call.attempts == 0 {
		s.begin(e)
		return
	}
	s.inFlight--
	s.end(e)
}

func (s *simulator) begin(e event) {
	switch {
	case !s.breaker.Admit():
		s.rejected++
	case s.bulkhead > 0 && s.inFlight >= s.bulkhead:
		s.overflowed++
		e.call = call{end: bulkheadFull}
		s.end(e)
	default:
		e.call = s.play(s.service)
		s.inFlight, s.attempts = s.inFlight+1, s.attempts+int64(e.call.attempts)
		if e.at = s.now + e.call.took; e.call.took < forever {
			s.pending.add(e)
		}
	}
}

func (s *simulator) end(e event) {
	outcome, took := s.books[e.call.end], e.call.took
	if s.slow(e.call) {
		took++
	}
	if e.call.end == timeLimited {
		s.breaker.TimeOut(outcome, took)
	} else {
		s.breaker.Complete(outcome, took)
	}
	if outcome != model.Ignored {
		s.booked++
	}
	if s.outside.repeats(e.attempt, e.call.end, s.now-e.began) {
		s.pending.add(event{at: s.now + s.outside.backoff(e.attempt), began: e.began, attempt: e.attempt + 1})
	}
}

// untilOpen reports whether the breaker opens by a time, and within a number of steps.
func (s *simulator) untilOpen(deadline time.Duration, steps int64) bool {
	for last := s.steps + steps; s.breaker.State() != model.Open; s.step() {
		if s.now > deadline || s.steps > last {
			return false
		}
	}
	return true
}

// untilClosed skips the requests that an open breaker rejects. It gives up on one that keeps reopening.
func (s *simulator) untilClosed() bool {
	const mostSteps, longest = 20_000, 10 * 365 * 24 * time.Hour
	last, deadline := s.steps+mostSteps+4*int64(len(s.pending)+s.Probes), s.now+longest
	for s.breaker.State() != model.Closed {
		if s.steps > last || s.now > deadline {
			return false
		}
		if until, waiting := s.rejectsUntil(); waiting {
			if skipped := int64((until-s.due()).Seconds()*s.traffic.Rate) - 1; skipped > 0 {
				s.rejected += skipped
				s.pass(skipped)
			}
		}
		s.step()
	}
	return true
}

// rejectsUntil is a time up to which the breaker is sure to reject every request.
func (s *simulator) rejectsUntil() (time.Duration, bool) {
	until, timed, rejecting := s.breaker.RejectsUntil()
	if len(s.pending) > 0 && s.breaker.State() == model.HalfOpen && (!timed || s.pending[0].at < until) {
		until, timed = s.pending[0].at, true
	}
	return until, timed && rejecting
}
