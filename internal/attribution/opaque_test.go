package attribution

import (
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

const (
	feignError = "feign.FeignException$ServiceUnavailable: [503]"
	errorPage  = `{"timestamp":1,"status":500,"error":"Internal Server Error","path":"/"}`
)

func never(string, time.Duration, time.Duration) bool { return false }

func TestRequestsOnAWayWrittenInCode(t *testing.T) {
	type hits map[string][]record.Hit
	ok := func(at time.Duration) record.Hit { return record.Hit{At: at, Status: 200} }
	bad := func(at time.Duration) record.Hit { return record.Hit{At: at, Status: 503} }
	of := func(breaker string, event *Event) *Event {
		event.Breaker = breaker
		return event
	}
	success := func(breaker string, at time.Duration) *Event {
		return signs.Read(record.BreakerEvent{At: at, Breaker: breaker, Type: "SUCCESS"})
	}

	for name, c := range map[string]struct {
		status   int
		body     string
		crowded  bool
		down     string
		hits     hits
		events   []*Event
		ender    record.Ender
		source   record.Source
		attempts int
	}{
		"two healthy calls": {
			status: 200, hits: hits{"users": {ok(10 * ms)}, "orders": {ok(20 * ms)}}, events: []*Event{success("cb", 11*ms), success("other", 21*ms)},
			ender: record.ByUpstream, source: record.FromUpstream, attempts: 1,
		},
		"a fallback that answers 200": {
			status: 200, hits: hits{"users": {bad(10 * ms)}, "orders": {ok(20 * ms)}}, events: []*Event{failed(11*ms, feignError), success("other", 21*ms)},
			ender: record.ByUpstream, source: record.FromFallback, attempts: 1,
		},
		"no fallback": {
			status: 500, body: errorPage, hits: hits{"users": {bad(10 * ms)}}, events: []*Event{failed(11*ms, feignError)},
			ender: record.ByUpstream, source: record.FromGateway, attempts: 1,
		},
		"the second breaker is open": {
			status: 200, hits: hits{"users": {ok(10 * ms)}}, events: []*Event{success("cb", 11*ms), of("other", rejected(12*ms))},
			ender: record.ByOpenBreaker, source: record.FromFallback, attempts: 1,
		},
		"a retry that succeeds": {
			status: 200, hits: hits{"users": {bad(10 * ms), ok(30 * ms)}}, events: []*Event{failed(11*ms, feignError), success("cb", 31*ms)},
			ender: record.ByUpstream, source: record.FromUpstream, attempts: 2,
		},
		"a failure that the breaker books as a success": {
			status: 200, hits: hits{"users": {bad(10 * ms)}}, events: []*Event{success("cb", 11*ms)},
			ender: record.ByUpstream, source: record.FromFallback, attempts: 1,
		},
		"an exception of the app's own": {
			status: 200, hits: hits{"users": {ok(10 * ms)}}, events: []*Event{failed(11*ms, "java.lang.IllegalStateException")},
			ender: record.ByGateway, source: record.FromFallback, attempts: 1,
		},
		"an error status may be a fallback's or a handler's": {
			status: 503, body: "sorry", events: []*Event{rejected(ms)}, ender: record.ByOpenBreaker, source: record.FromUnknown,
		},
		"a mock that is down, and no breaker": {status: 500, body: errorPage, down: "users", ender: record.ByConnectionFault, source: record.FromGateway},
		"an answer that needed no call":       {status: 200, ender: record.ByGateway, source: record.FromGateway},
		"events that disagree among other requests": {
			status: 200, crowded: true, hits: hits{"users": {bad(10 * ms), ok(12 * ms)}}, events: []*Event{failed(11*ms, feignError), success("cb", 13*ms)},
			ender: record.ByUnknown, source: record.FromUnknown,
		},
		"events that agree among other requests": {
			status: 200, crowded: true, events: []*Event{rejected(ms), rejected(2 * ms)}, ender: record.ByOpenBreaker, source: record.FromFallback,
		},
	} {
		traffic := Traffic{ID: 1, Alone: !c.crowded, Routes: []*Way{
			{Known: true, Opaque: true, Mocked: true, Upstreams: []string{"users", "orders"}, Breakers: []string{"cb", "other"}},
		}}
		for mock, received := range c.hits {
			traffic.AddHits(mock, 1, received)
		}
		events, outages := Events{}, Outages{}
		for _, event := range c.events {
			events[event.Breaker] = append(events[event.Breaker], event)
		}
		outages.Begin(c.down, 1, 0)
		request := record.Request{Status: c.status, Latency: 50 * ms, Body: c.body, BodySize: int64(len(c.body))}
		got := append(traffic.AddEnded([]record.Request{request}, outages, never), traffic.Settle(events)...)[0]
		if got.EndedBy != c.ender || got.Source != c.source || got.Attempts != c.attempts {
			t.Errorf("%s: ended by %s from source %d after %d attempts, want %s from %d after %d", name, got.EndedBy, got.Source, got.Attempts, c.ender, c.source, c.attempts)
		}
	}
}

func TestAnAppsOwnAnswerIsNeitherAnUpstreamsNorAFallbacks(t *testing.T) {
	for name, c := range map[string]struct {
		route    Way
		rejected bool
		want     record.Source
	}{
		"another app, which made no call":  {route: Way{Direct: true, Mocked: true}, want: record.FromGateway},
		"one that may call a real service": {route: Way{Direct: true}, want: record.FromUnknown},
		"an exception handler's 200":       {route: Way{Mocked: true}, rejected: true, want: record.FromGateway},
	} {
		c.route.Known, c.route.Opaque = true, true
		traffic := Traffic{ID: 1, Routes: []*Way{&c.route}, Watched: true}
		if c.rejected {
			traffic.AddEvent(rejected(ms))
			traffic.AddErrorPage(0)
		}
		traffic.AddEnded([]record.Request{{Status: 200, Latency: 5 * ms, BodySize: 2}}, nil, never)
		if got := traffic.Settle(nil)[0]; got.Source != c.want {
			t.Errorf("%s: from source %d, want %d", name, got.Source, c.want)
		}
	}
}

func TestARequestKeepsTheRouteThatItWasSentOn(t *testing.T) {
	traffic := Traffic{Routes: []*Way{{ID: "a"}, {ID: "b"}}}
	traffic.Reroute(3, []*Way{{ID: "c"}, {ID: "d"}})
	traffic.Reroute(3, []*Way{{ID: "e"}, {ID: "f"}})
	for seq, want := range "abafe" {
		if got := traffic.Route(int64(seq)).ID; got != string(want) {
			t.Errorf("request %d took %s, want %c", seq, got, want)
		}
	}
}

func TestAnEventThatNamesItsRequestExplainsNoOther(t *testing.T) {
	traffic := Traffic{ID: 1, Routes: []*Way{{Known: true, Opaque: true, Mocked: true, Upstreams: []string{"users"}, Breakers: []string{"cb"}}}}
	traffic.AddEvent(signs.Read(record.BreakerEvent{At: ms, Breaker: "cb", Type: "SUCCESS", Traffic: 1, Seq: 0}))
	traffic.AddEvent(signs.Read(record.BreakerEvent{At: ms, Breaker: "cb", Type: "NOT_PERMITTED", Traffic: 1, Seq: 1}))
	traffic.AddEnded([]record.Request{{Seq: 0, Status: 200, Latency: 5 * ms}, {Seq: 1, Status: 200, Latency: 5 * ms}}, nil, never)
	if got := traffic.Settle(nil); got[0].Source != record.FromUpstream || got[1].EndedBy != record.ByOpenBreaker {
		t.Errorf("attributed %+v", got)
	}
}
