package actuator

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
)

// Event is something that a breaker did. A breaker keeps only its latest events, of all types
// together: 100 unless event-consumer-buffer-size says otherwise.
//
// Deprecated: only breakertest itself needs this. It keeps working.
type Event struct {
	// Type is Resilience4j's name, such as ERROR, NOT_PERMITTED or STATE_TRANSITION.
	Type string
	At   time.Time
	// Error is the exception's class and message, for ERROR and IGNORED_ERROR.
	Error string
	// From and To are the states of a STATE_TRANSITION.
	From, To string
	// Took is how long a call lasted, in whole milliseconds.
	Took time.Duration
}

// Events returns a breaker's buffered events of one type, or of all types for "", oldest first.
func (c *Client) Events(ctx context.Context, breaker, eventType string) ([]Event, error) {
	path := "/circuitbreakerevents/" + url.PathEscape(breaker)
	if eventType != "" {
		path += "/" + url.PathEscape(eventType)
	}
	reply, err := c.readEvents(ctx, path)
	if err != nil {
		return nil, err
	}
	events := make([]Event, len(reply.fields.CircuitBreakerEvents))
	for i, listed := range reply.fields.CircuitBreakerEvents {
		raw := listed.fields
		at, err := parseJavaTime(raw.CreationTime)
		if err != nil {
			return nil, fmt.Errorf("the actuator's reply from %s has an unreadable time: %w", path, err)
		}
		events[i] = Event{Type: raw.Type, At: at, Error: raw.ErrorMessage, Took: time.Duration(raw.DurationInMs) * time.Millisecond}
		events[i].From, events[i].To = parseTransition(raw.StateTransition)
	}
	return events, nil
}

type eventsReply = anyNaming[struct {
	CircuitBreakerEvents []anyNaming[struct {
		Type, CreationTime, ErrorMessage, StateTransition string
		DurationInMs                                      int64
	}]
}]

// readEvents asks again after a 500. Resilience4j walks the live buffer, and throws
// ConcurrentModificationException whenever the breaker adds an event meanwhile.
func (c *Client) readEvents(ctx context.Context, path string) (eventsReply, error) {
	deadline := time.Now().Add(c.http.Timeout)
	for {
		reply, err := getJSON[eventsReply](ctx, c, path, 0)
		if !errors.Is(err, errInternal) {
			return reply, err
		}
		if time.Now().After(deadline) {
			return reply, fmt.Errorf("%w, every time for %v; Resilience4j cannot list events while calls end very close together, so try a lower rate", err, c.http.Timeout)
		}
		time.Sleep(time.Millisecond)
	}
}

// parseJavaTime reads ZonedDateTime.toString, which adds a zone name and omits zero seconds.
func parseJavaTime(text string) (time.Time, error) {
	text, _, _ = strings.Cut(text, "[")
	if at, err := time.Parse("2006-01-02T15:04Z07:00", text); err == nil {
		return at, nil
	}
	return time.Parse(time.RFC3339Nano, text)
}

// parseTransition reads both CLOSED_TO_OPEN and, as Jackson 3 writes the same enum,
// "State transition from CLOSED to OPEN".
func parseTransition(text string) (from, to string) {
	if sentence, ok := strings.CutPrefix(text, "State transition from "); ok {
		from, to, _ = strings.Cut(sentence, " to ")
		return from, to
	}
	from, to, _ = strings.Cut(text, "_TO_")
	return from, to
}
