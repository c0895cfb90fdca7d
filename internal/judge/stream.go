package judge

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/breakertest/breakertest/reports/record"
)

// upToFirstByte is a request as it stood when the first byte of its body came.
func upToFirstByte(r record.Request) record.Request {
	if r.Latency -= r.Streaming; r.BodySize > 0 {
		r.Break = record.Unbroken
	}
	return r
}

// mockEvent is what a mock puts in each event. An app may pass it on spaced out, or inside a string.
var mockEvent = regexp.MustCompile(`event\\?": ?\d+, ?\\?"of\\?": ?(\d+)`)

// events counts those of a mock's stream. Of any other body, it gives 0 of 0.
func events(r record.Request) (got int, of string) {
	found := mockEvent.FindAllStringSubmatch(r.Body, -1)
	if found == nil {
		return 0, "0"
	}
	return len(found), found[0][1]
}

func isStream(r record.Request) bool {
	kind := strings.ToLower(HeaderValue(r.Header, "Content-Type"))
	return strings.Contains(kind, "event-stream") || strings.Contains(kind, "ndjson") || strings.Contains(kind, "stream+json")
}

func endsInMidEvent(r record.Request) bool {
	end := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(r.Body[max(len(r.Body)-4, 0):])
	return !cut(r) && strings.Contains(strings.ToLower(HeaderValue(r.Header, "Content-Type")), "event-stream") && !strings.HasSuffix(end, "\n\n")
}

// Completed claims a stream that did not fail, and that has all its events if a mock sent them.
func Completed() Predicate {
	return Predicate{
		ofItsEnd: true,
		test: func(r record.Request) truth {
			switch got, of := events(r); {
			case failed(r) == yes, got == 0 && !isStream(r):
				return no
			case got > 0 && fmt.Sprint(got) == of:
				return yes
			case cut(r) && got > 0, compressed(r):
				return unknown
			case got > 0, r.BodySize == 0, endsInMidEvent(r):
				return no
			case failed(r) == unknown:
				return unknown
			}
			return yes
		},
		show: func(r record.Request) string {
			switch got, of := events(r); {
			case got > 0:
				return fmt.Sprintf("%s after %d of %s events", Outcome(r), got, of)
			case whole(r) && endsInMidEvent(r):
				return Outcome(r) + " with no whole event at its end"
			case whole(r) && !isStream(r):
				return Outcome(r) + ", which is no stream"
			}
			return Outcome(r)
		},
		doubt: "Nothing shows who wrote some streams, or their ends could not be read. " + unreadBodyDoubt,
	}
}
