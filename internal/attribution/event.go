package attribution

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Event is a breaker's own account of how one call ended.
type Event struct {
	record.BreakerEvent
	// Ender is who ended a call that did not succeed.
	Ender record.Ender
	// Uncertainty is how far At may be off, for an app whose clock is not ours. All events of an app have the same.
	Uncertainty time.Duration
	// Claimed is set once the event has explained a request, so that it explains no other.
	Claimed bool
}

// Events are those that name no request, by breaker and in order of time.
type Events map[string][]*Event

// Forget drops the events before a moment, which no request still to be settled can have caused.
func (e Events) Forget(before time.Duration) {
	for name, events := range e {
		e[name] = since(events, before)
	}
}

// Sign is a set of texts, all found in an exception, that names its cause.
type Sign struct {
	Texts []string
	Ender record.Ender
}

// Signs are tried in order.
type Signs []Sign

// Read gives an event its Ender.
func (s Signs) Read(raw record.BreakerEvent) *Event {
	event := &Event{BreakerEvent: raw}
	switch raw.Type {
	case "NOT_PERMITTED":
		event.Ender = record.ByOpenBreaker
	case "ERROR", "IGNORED_ERROR":
		event.Ender = record.ByGateway
		for _, sign := range s {
			if !slices.ContainsFunc(sign.Texts, func(text string) bool { return !strings.Contains(raw.Error, text) }) {
				event.Ender = sign.Ender
				break
			}
		}
	}
	return event
}

// EndsCall tells an event about a call from one about the breaker's state.
func EndsCall(eventType string) bool {
	return eventType == "SUCCESS" || eventType == "ERROR" || eventType == "IGNORED_ERROR" || eventType == "NOT_PERMITTED"
}

// clockSlack allows for reading two clocks on one machine.
const clockSlack = 2 * time.Millisecond

func since(events []*Event, from time.Duration) []*Event {
	return events[sort.Search(len(events), func(i int) bool { return events[i].At >= from-clockSlack }):]
}

func between(events []*Event, from, to time.Duration) []*Event {
	events = since(events, from)
	return events[:sort.Search(len(events), func(i int) bool { return events[i].At > to+clockSlack })]
}

// claim takes the earliest free event in a request's lifetime that suits, or else one that an uncertain clock may have put
// outside it. With requests taken in the order in which they ended, this explains as many of them as can be explained.
func claim(events []*Event, from, to time.Duration, suits func(*Event) bool) *Event {
	if len(events) == 0 {
		return nil
	}
	for _, margin := range slices.Compact([]time.Duration{0, events[0].Uncertainty}) {
		for _, event := range between(events, from-margin, to+margin) {
			if !event.Claimed && suits(event) {
				event.Claimed = true
				return event
			}
		}
	}
	return nil
}
