// Package source follows an app's breakers, through its probe or else its actuator, and gives what they
// did on the run's clock.
package source

import (
	"context"
	"fmt"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/actuator"
)

// Tick is how often a source is polled while a scenario runs.
const Tick = 100 * time.Millisecond

const closed = "CLOSED"

// Breakers are those of one app, with their history since the last Reset. Calls must not overlap.
type Breakers interface {
	// Name is "probe" or "actuator".
	Name() string
	// Reset closes and empties every breaker, and forgets its history.
	Reset(ctx context.Context) error
	// Slate says what else that did, and what can be seen since.
	Slate() probe.Slate
	// Clock is as of the last Reset.
	Clock() Clock
	ForceOpen(ctx context.Context) error
	// Poll gives what is new. It is complete up to the moment of the call, but for what Events gives.
	Poll(ctx context.Context, interest Interest) (News, error)
	// Events gives those of a breaker's events that are new and that Poll leaves out for their cost.
	Events(ctx context.Context, name string) ([]record.BreakerEvent, error)
	// Known are the breakers as of the last Poll.
	Known() map[string]*Breaker
	// LastError is the exception of a breaker's latest failed call, if it is still known.
	LastError(ctx context.Context, name string) (string, error)
	// Busy reports whether a servlet app is still serving a request, as it does after its client has left.
	Busy(ctx context.Context) (bool, error)
}

// Clock says how far an app's wall clock is ahead of the run's. All times that a source gives are already corrected.
type Clock struct {
	Measured            bool
	Offset, Uncertainty time.Duration
}

// Interest tells a source that pays for each reading which ones matter.
type Interest struct {
	Named []string
	// Calls is how many calls may have ended since the last Poll.
	Calls int
	// Urgent leaves no transition for later.
	Urgent bool
}

// News has no scenario filled in.
type News struct {
	Transitions []record.Transition
	Events      []record.BreakerEvent
	Refusals    []record.Refusal
	// ErrorPages are the requests that the app's error handling answered.
	ErrorPages []Request
	// Lost is set when some events were.
	Lost bool
}

// Request names one of the harness's. Traffic is 0 for any other.
type Request struct {
	Traffic int
	Seq     int64
}

// Breaker is a breaker's latest reading and its history.
type Breaker struct {
	actuator.Breaker
	judge.History
}

// move adds a transition. One that is inferred shows that events were lost, which was found at now.
func (b *Breaker) move(at time.Duration, to string, inferred bool, now time.Duration) {
	last := b.Transitions[len(b.Transitions)-1]
	b.Transitions = append(b.Transitions, record.Transition{At: max(at, last.At), App: last.App, Breaker: last.Breaker, From: last.To, To: to, Inferred: inferred})
	if inferred {
		b.Gaps = append(b.Gaps, now)
	}
}

// Pristine reports whether a breaker is as Reset leaves it.
func Pristine(reading actuator.Breaker) bool { return reading.State == closed && reading.Calls == 0 }

func checkPristine(name string, reading actuator.Breaker) error {
	if Pristine(reading) {
		return nil
	}
	return fmt.Errorf("breaker %q is %s with %s in its window just after a reset, so something other than the harness is calling it",
		name, reading.State, judge.Plural(reading.Calls, "call"))
}
