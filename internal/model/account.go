package model

import (
	"fmt"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// accountSlacks are how far an event's time may be from the act that it tells of, tried in turn: most are
// exact, and a wide slack makes many orders to try.
var accountSlacks = []time.Duration{time.Millisecond, clockError, stampError}

var eventOutcomes = map[string]Outcome{"SUCCESS": Success, "ERROR": Failure, "IGNORED_ERROR": Ignored}

// replayAccount replays the breaker's own events. It takes the breaker's word on how each call ended, and
// checks every admission, rejection, transition and count that follows.
func (h History) replayAccount(settings Settings) (result Result) {
	var told []record.BreakerEvent
	timedOut := false
	for batch, err := range h.Events {
		if err != nil {
			return h.undecided("nothing was replayed", fmt.Sprintf("The record cannot be read: %v.", err))
		}
		for _, e := range batch.Items {
			if _, ends := eventOutcomes[e.Type]; batch.App == h.App && e.Breaker == h.Breaker && (ends || e.Type == "NOT_PERMITTED") {
				told, h.ReadFrom = append(told, e), max(h.ReadFrom, e.At)
				timedOut = timedOut || strings.Contains(e.Error, "TimeoutException")
			}
		}
		if len(told) > maxCalls {
			return h.undecided("nothing was replayed", errTooLong.Error())
		}
	}
	for _, slack := range accountSlacks {
		arrivals := make([]*event, len(told))
		for i, e := range told {
			arrivals[i] = h.account(i, e, slack, settings.SlowAfter)
		}
		if result = h.search(settings, arrivals); result.Verdict == record.Passed {
			result.Observed += ", going by its own events"
			return result
		}
	}
	// A cancelled call holds a permit for a while and leaves no event. Permits matter only when half open.
	if result.Verdict == record.Failed && h.wasHalfOpen() && (h.HungUp || h.Reactive && timedOut) {
		return h.undecided(result.Observed, "A call may have been cancelled while the breaker was half open, and such a call leaves no event.")
	}
	return result
}

func (h History) account(index int, e record.BreakerEvent, slack, slowAfter time.Duration) *event {
	around := func(at time.Duration) span {
		return span{min(max(at-slack, 0), h.ReadFrom), min(at+slack, h.ReadFrom)}
	}
	c := &call{seq: int64(index), fate: "it was rejected"}
	outcome, admitted := eventOutcomes[e.Type]
	if !admitted {
		return &event{span: around(e.At), class: class{kind: rejection}, call: c}
	}
	c.fate = fmt.Sprintf("it ended in %s after %s", e.Type, rounded(e.Took))
	// An event may give the duration in whole milliseconds.
	possible := endingsOf(outcome, span{e.Took, e.Took + time.Millisecond}, slowAfter)
	first := &event{span: around(e.At - e.Took), class: class{kind: admission}, call: c}
	return first.followedBy(&event{span: around(e.At), class: class{kind: completion, endings: possible}, call: c})
}

func (h History) wasHalfOpen() bool {
	for _, transition := range h.Transitions {
		if transition.To == string(HalfOpen) {
			return true
		}
	}
	return false
}
