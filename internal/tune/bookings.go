package tune

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/tune/odds"
)

// bookings are the odds with which a guard books healthy traffic, leaving its bulkhead aside.
type bookings struct {
	odds.Calls
	// timedOut is the share of calls that a timeout ends.
	timedOut float64
}

func (g *guard) bookings(t Traffic) bookings {
	limit := g.timeLimit
	if limit == 0 {
		limit = forever
	}
	all := g.endedBy(t, limit-1)
	fast := all
	if g.SlowAfter < limit {
		fast = g.endedBy(t, g.SlowAfter)
	}
	var slow [endings]float64
	slow[errored], slow[responseTimedOut] = all[errored]-fast[errored], all[responseTimedOut]-fast[responseTimedOut]
	if g.responseTimeout == g.SlowAfter {
		slow[responseTimedOut] = all[responseTimedOut]
	}
	// Taken from the calls still running, as the difference of two numbers near 1 would lose a rare tail.
	slow[answered] = fast[timeLimited] - all[timeLimited] - slow[errored] - (all[responseTimedOut] - fast[responseTimedOut])
	if g.SlowAfter <= limit {
		slow[timeLimited] = all[timeLimited]
	}

	b := bookings{timedOut: all[responseTimedOut] + all[timeLimited]}
	var booked, repeated float64
	for end, share := range all {
		if g.outside.on[end] {
			repeated += share
		}
		if g.books[end] == model.Ignored {
			continue
		}
		booked, b.Slow = booked+share, b.Slow+max(slow[end], 0)
		if g.books[end] == model.Failure {
			b.Failed, b.FailedAndSlow = b.Failed+share, b.FailedAndSlow+max(slow[end], 0)
		}
	}
	if booked == 0 {
		return bookings{Calls: odds.Calls{Rate: t.Rate}, timedOut: b.timedOut}
	}
	b.Failed, b.Slow, b.FailedAndSlow = min(b.Failed/booked, 1), min(b.Slow/booked, 1), min(b.FailedAndSlow/booked, 1)
	if t.bursty() && g.books[errored] == model.Failure && t.Failures > 0 {
		b.Burst = t.Burst
	}
	for attempt := range g.outside.retries + 1 {
		b.Rate += t.Rate * booked * math.Pow(repeated, float64(attempt))
	}
	return b
}

// endedBy gives the shares of calls that have ended by a time, with those still running under timeLimited.
// A burst outlasts a call, so in one all its attempts fail, and outside one none does.
func (g *guard) endedBy(t Traffic, horizon time.Duration) (shares [endings]float64) {
	if !t.bursty() {
		return g.convolve(t.Latency, t.Failures, horizon)
	}
	well, failing := g.convolve(t.Latency, 0, horizon), g.convolve(t.Latency, 1, horizon)
	for end := range shares {
		shares[end] = (1-t.Failures)*well[end] + t.Failures*failing[end]
	}
	return shares
}

// convolve follows the times at which attempts start, rounded to a grid. The first attempt, and so a call
// with no retries, is exact.
func (g *guard) convolve(latency Latency, failures float64, horizon time.Duration) (shares [endings]float64) {
	const cells = 1000
	cell := max(horizon/cells, 1)
	cut := g.responseTimeout
	if cut == 0 {
		cut = forever + 1
	}
	starts := map[time.Duration]float64{0: 1}
	var beyond [cells + 1]float64
	if g.inside.retries > 0 {
		for i := range beyond {
			beyond[i] = latency.above(min(time.Duration(i)*cell+cell/2, cut))
		}
	}
	for attempt := 0; len(starts) > 0; attempt++ {
		next, pause := map[time.Duration]float64{}, g.inside.backoff(attempt)
		var onGrid [cells + 1]float64
		for _, start := range slices.Sorted(maps.Keys(starts)) {
			share, left := starts[start], horizon-start
			if left < 0 {
				shares[timeLimited] += share
				continue
			}
			end := func(how ending, at time.Duration, part float64) {
				if !g.inside.repeats(attempt, how, at) {
					shares[how] += part
				} else if part > 0 {
					next[at+pause] += part
				}
			}
			late := latency.above(min(left, cut))
			if cut <= left {
				end(responseTimedOut, start+cut, share*late)
			} else {
				shares[timeLimited] += share * late
			}
			shares[answered] += share * (1 - late) * (1 - failures)
			if !g.inside.repeats(attempt, errored, start) || latency.sigma() == 0 {
				end(errored, start+latency.Median, share*(1-late)*failures)
				continue
			}
			for i, rest, from := 0, 1.0, min(int((start+cell/2)/cell), cells); rest > late; i++ {
				after := late
				if from+i < cells {
					after = max(beyond[i], late)
				}
				onGrid[from+i] += share * failures * (rest - after)
				rest = after
			}
		}
		for i, part := range onGrid {
			if at := time.Duration(i) * cell; !g.inside.repeats(attempt, errored, at) {
				shares[errored] += part
			} else if part > 0 {
				next[(at+pause+cell/2)/cell*cell] += part
			}
		}
		starts = next
	}
	return shares
}
