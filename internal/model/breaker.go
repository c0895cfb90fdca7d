// Package model is Resilience4j's circuit breaker as pure Go on a virtual clock.
//
// A Breaker predicts what a gateway will do, and Replay checks what one did. Neither ever
// stands in for the gateway.
package model

import "time"

// State is a breaker's state, spelled as the actuator spells it.
type State string

// The states that calls and timers lead to. The others are set only by hand.
const (
	Closed   State = "CLOSED"
	Open     State = "OPEN"
	HalfOpen State = "HALF_OPEN"
)

// Outcome is how a breaker books a call that it admitted.
type Outcome uint8

const (
	// Success includes an exception that is on neither the record list nor the ignore list.
	Success Outcome = iota
	// Failure is a recorded exception.
	Failure
	// Ignored is an ignored exception or a cancelled call. It only gives back a probe's permit.
	Ignored
)

// Reading is what the actuator shows of a breaker. The counts describe its current window.
type Reading struct {
	State                         State
	Calls, Failed, Slow, Rejected int64
	// The rates are percentages, or -1 while the window holds fewer calls than the minimum.
	FailureRate, SlowCallRate float32
}

// Breaker is one circuit breaker. It starts CLOSED at time zero, which is a whole second.
type Breaker struct {
	machine
	now, entered time.Duration
}

// New returns a closed breaker with an empty window.
func New(settings Settings) *Breaker { return &Breaker{machine: newMachine(&settings)} }

// Clone returns a breaker that goes its own way from here, for trying out what a call would do.
func (b *Breaker) Clone() *Breaker {
	clone := *b
	clone.window = b.window.clone()
	return &clone
}

// Advance lets time pass, and with it the timers that fall due.
func (b *Breaker) Advance(by time.Duration) {
	until := b.now + by
	for b.hasTimer() && b.entered+b.wait() <= until {
		b.now = b.entered + b.wait()
		b.change(b.expire)
	}
	b.now = until
}

// Admit reports whether a call that arrives now is let through. End it with Complete or TimeOut.
func (b *Breaker) Admit() bool {
	if b.state == Open && b.now > b.entered+b.wait() {
		b.change(b.expire)
	}
	return b.acquire()
}

// Complete ends an admitted call now. It is booked in the present state, whichever admitted it.
func (b *Breaker) Complete(outcome Outcome, took time.Duration) {
	b.change(func() { b.book(b.second(), outcome, took > b.settings.SlowAfter) })
}

// TimeOut ends an admitted call at the gateway's time limit. The gateway cancels the call before
// it books the timeout, so a probe that times out makes room for one more.
func (b *Breaker) TimeOut(outcome Outcome, limit time.Duration) {
	b.Complete(Ignored, limit)
	b.Complete(outcome, limit)
}

// Read returns what the actuator would show now.
func (b *Breaker) Read() Reading { return b.read(b.second()) }

func (b *Breaker) second() int64 { return int64(b.now / time.Second) }

func (b *Breaker) change(step func()) {
	before := b.state
	if step(); b.state != before {
		b.entered = b.now
	}
}

// State is the state now.
func (b *Breaker) State() State { return b.state }

// RejectsUntil reports whether the breaker has no permit to give, and when its wait ends if it has one.
// A half-open breaker may also be freed by the end of a call.
func (b *Breaker) RejectsUntil() (until time.Duration, timed, rejecting bool) {
	return b.entered + b.wait(), b.state == Open || b.hasTimer(), b.state != Closed && b.permits == 0
}

// Trip opens the breaker now, whatever its window holds.
func (b *Breaker) Trip() { b.change(func() { b.enter(Open) }) }
