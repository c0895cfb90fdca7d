package model

import (
	"fmt"
	"time"
)

// span bounds a moment that was not observed exactly.
type span struct{ from, to time.Duration }

type eventKind uint8

const (
	admission eventKind = iota
	rejection
	completion
	// changeOfState follows the completion that decided on it, when other calls come between the two.
	changeOfState
	// finalReading is the actuator's answer after the last call.
	finalReading
	// gap is the start of a call that the model cannot follow, because the record does not show
	// its effect or because it ended as the config rules out.
	gap
)

// ending is one way of booking a call.
type ending struct {
	outcome Outcome
	slow    bool
}

var allEndings = [...]ending{{Success, false}, {Failure, false}, {Success, true}, {Failure, true}, {Ignored, false}}

// endings is the subset of allEndings that the evidence allows for a call.
type endings uint8

const releaseOnly endings = 1 << (len(allEndings) - 1)

// endingsOf gives the ways to book a call that took somewhere within a span.
func endingsOf(outcome Outcome, took span, slowAfter time.Duration) endings {
	var set endings
	for i, e := range allEndings {
		fits := e.slow && took.to > slowAfter || !e.slow && took.from <= slowAfter
		if e.outcome == outcome && (fits || outcome == Ignored) {
			set |= 1 << i
		}
	}
	return set
}

// event is one thing that a call did to the breaker, at some moment within its span.
type event struct {
	span
	class
	call *call
	// then is the call's next event.
	then *event
	id   uint64
}

// class groups events that are interchangeable but for their spans.
type class struct {
	kind    eventKind
	endings endings
	// leadsTo tells apart events whose next one may follow at once.
	leadsTo endings
}

// call is one client request as far as it concerns a breaker.
type call struct {
	step int
	seq  int64
	// target is empty for a call that is known only from its event. Its seq then counts the breaker's calls.
	target string
	// fate says what became of it, or for a gap what is missing.
	fate string
	// due is what should have become of it instead, if the config rules that fate out.
	due string
	// refused is set for a connection fault that no mock saw.
	refused bool
}

func (c *call) String() string {
	if c.target == "" {
		return fmt.Sprintf("call %d", c.seq+1)
	}
	return fmt.Sprintf("request %d of step %d (%s)", c.seq+1, c.step+1, c.target)
}

// followedBy links an event to the next of its call, and returns the first.
func (e *event) followedBy(next *event) *event {
	next.from, next.to = max(next.from, e.from), max(next.to, e.to)
	if e.then = next; next.from <= e.to {
		e.leadsTo = next.endings | next.leadsTo
	}
	return e
}
