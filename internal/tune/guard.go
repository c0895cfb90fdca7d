package tune

import (
	"math"
	"time"

	"github.com/breakertest/breakertest/internal/model"
)

// ending is how an attempt or a call ends.
type ending int

const (
	answered ending = iota
	errored
	responseTimedOut
	timeLimited
	bulkheadFull
	endings
)

// guard is a breaker with all that decides how it books a call. A zero limit is none.
type guard struct {
	model.Settings
	timeLimit, responseTimeout time.Duration
	bulkhead                   int
	books                      [endings]model.Outcome
	// inside and outside are the Retry filter, by its place. At most one has retries.
	inside, outside retry
}

type retry struct {
	retries                  int
	on                       [endings]bool
	firstBackoff, maxBackoff time.Duration
	factor                   int
	timeout                  time.Duration
}

// repeats reports whether an attempt, counted from 0, is followed by another.
func (r retry) repeats(attempt int, end ending, elapsed time.Duration) bool {
	return attempt < r.retries && r.on[end] && (r.timeout == 0 || elapsed < r.timeout)
}

func (r retry) backoff(attempt int) time.Duration {
	if r.firstBackoff == 0 {
		return 0
	}
	ceiling := longestCall
	if r.maxBackoff > 0 {
		ceiling = min(r.maxBackoff, ceiling)
	}
	return time.Duration(min(float64(r.firstBackoff)*math.Pow(float64(r.factor), float64(attempt)), float64(ceiling)))
}

// forever is the latency of a hang. It leaves room to add to it.
const forever = time.Duration(math.MaxInt64 / 4)

// call is what a breaker sees of a request.
type call struct {
	end      ending
	took     time.Duration
	attempts int
}

// service gives the latency of an attempt, and whether it fails.
type service func() (latency time.Duration, fails bool)

func hanging() (time.Duration, bool) { return forever, false }

// play makes a call's attempts.
func (g *guard) play(attempt service) (c call) {
	for {
		latency, fails := attempt()
		c.end, c.attempts = answered, c.attempts+1
		if g.responseTimeout > 0 && latency > g.responseTimeout {
			c.end, latency = responseTimedOut, g.responseTimeout
		} else if fails {
			c.end = errored
		}
		c.took = min(c.took+latency, forever)
		again := g.inside.repeats(c.attempts-1, c.end, c.took)
		if again {
			c.took += g.inside.backoff(c.attempts - 1)
		}
		if g.timeLimit > 0 && c.took >= g.timeLimit {
			return call{timeLimited, g.timeLimit, c.attempts}
		}
		if !again {
			return c
		}
	}
}

// slow allows for a timeout being booked a moment after its time.
func (g *guard) slow(c call) bool {
	return c.took > g.SlowAfter || c.took == g.SlowAfter && (c.end == timeLimited || c.end == responseTimedOut)
}

// counts reports whether a call brings the breaker nearer to opening.
func (g *guard) counts(c call) bool {
	return c.took < forever && g.books[c.end] != model.Ignored && (g.books[c.end] == model.Failure || g.slow(c))
}
