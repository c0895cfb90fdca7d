package judge

import (
	"sort"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Event is a breaker's own account of how one call ended.
type Event struct {
	At time.Duration
	// Type is Resilience4j's name, and Error the exception's class and message.
	Type, Error string
	// Claimed is set once the event has explained a request, so that it explains no other.
	Claimed bool
}

// clockSlack allows for reading two clocks on one machine.
const clockSlack = 2 * time.Millisecond

// The first sign found in an exception's text names its cause.
var errorSigns = []struct {
	text  string
	ender record.Ender
}{
	{"CircuitBreakerStatusCodeException", record.ByUpstream},
	{"Response took longer than timeout", record.ByResponseTimeout},
	{"java.util.concurrent.TimeoutException", record.ByTimeLimiter},
	{"CallNotPermittedException", record.ByOpenBreaker},
	{"BulkheadFullException", record.ByBulkhead},
	{"gateway.support.NotFoundException", record.ByLoadBalancer},
	{"PrematureCloseException", record.ByConnectionFault},
	{"AbortedException", record.ByConnectionFault},
	{"java.net.", record.ByConnectionFault},
	{"java.io.", record.ByConnectionFault},
	{"io.netty.", record.ByConnectionFault},
}

func (e *Event) ender() record.Ender {
	switch e.Type {
	case "NOT_PERMITTED":
		return record.ByOpenBreaker
	case "ERROR", "IGNORED_ERROR":
		for _, sign := range errorSigns {
			if strings.Contains(e.Error, sign.text) {
				return sign.ender
			}
		}
		return record.ByGateway
	}
	return record.ByUnknown
}

// claim takes the earliest free event in a request's lifetime that suits. With requests taken
// in the order in which they ended, this explains as many of them as can be explained.
func claim(events []*Event, from, to time.Duration, suits func(*Event) bool) *Event {
	first := sort.Search(len(events), func(i int) bool { return events[i].At >= from-clockSlack })
	for _, event := range events[first:] {
		if event.At > to+clockSlack {
			break
		}
		if !event.Claimed && suits(event) {
			event.Claimed = true
			return event
		}
	}
	return nil
}
