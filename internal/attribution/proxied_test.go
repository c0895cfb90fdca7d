package attribution

import (
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

const (
	limiterError  = "java.util.concurrent.TimeoutException: Did not observe any item or terminal signal within 1000ms"
	responseError = `org.springframework.web.server.ResponseStatusException: 504 GATEWAY_TIMEOUT "Response took longer than timeout: PT1S"`
	refusedError  = "io.netty.channel.AbstractChannel$AnnotatedConnectException: Connection refused"
)

const ms = time.Millisecond

var signs = Signs{
	{[]string{"Response took longer"}, record.ByResponseTimeout}, {[]string{"TimeoutException"}, record.ByTimeLimiter},
	{[]string{"BulkheadFull"}, record.ByBulkhead}, {[]string{"FeignException"}, record.ByUpstream},
	{[]string{"io.netty."}, record.ByConnectionFault}, {[]string{"java.io."}, record.ByConnectionFault},
}

func failed(at time.Duration, text string) *Event {
	return signs.Read(record.BreakerEvent{At: at, Breaker: "cb", Type: "ERROR", Error: text})
}

func rejected(at time.Duration) *Event {
	return signs.Read(record.BreakerEvent{At: at, Breaker: "cb", Type: "NOT_PERMITTED"})
}

func attribute(calls []call, events ...*Event) {
	var unsettled []call
	for _, c := range calls {
		if !c.byHits() {
			unsettled = append(unsettled, c)
		}
	}
	settleProxied(unsettled, Events{"cb": events})
}

func TestProxiedRequests(t *testing.T) {
	guarded := Way{Known: true, Upstream: "ai", Mocked: true, Breakers: []string{"cb"}, Fallback: true}
	limited := func(limiter, response time.Duration) Way {
		route := guarded
		route.TimeLimit, route.ResponseTimeout = limiter, response
		return route
	}
	hung := record.Request{Status: 503, Latency: 1010 * ms, Attempts: 1}
	hang := attempt{At: 2 * ms, Reply: record.ReplyHang}
	unseen := record.Request{Status: 503, Latency: 5 * ms}
	failure := func(at time.Duration, text string) []*Event { return []*Event{failed(at, text)} }

	for name, c := range map[string]struct {
		request record.Request
		route   Way
		call    call
		events  []*Event
		ender   record.Ender
		source  record.Source
	}{
		"an upstream 503 is no fallback":      {record.Request{Status: 503, Attempts: 1}, guarded, call{Writer: "ai"}, nil, record.ByUpstream, record.FromUpstream},
		"a listed status behind a fallback":   {record.Request{Status: 503, Latency: 5 * ms, Attempts: 1}, guarded, call{LastHit: attempt{At: ms, Status: 500}}, nil, record.ByUpstream, record.FromFallback},
		"a reset":                             {record.Request{Status: 503, Latency: 5 * ms, Attempts: 1}, guarded, call{LastHit: attempt{At: ms, Reply: record.ReplyReset}}, nil, record.ByConnectionFault, record.FromFallback},
		"the event beats the config":          {hung, limited(time.Second, 0), call{LastHit: hang}, failure(1005*ms, responseError), record.ByResponseTimeout, record.FromFallback},
		"the time limiter":                    {hung, guarded, call{LastHit: hang}, failure(1005*ms, limiterError), record.ByTimeLimiter, record.FromFallback},
		"an unrecorded timeout":               {hung, limited(10*time.Second, time.Second), call{LastHit: hang}, nil, record.ByResponseTimeout, record.FromFallback},
		"equal limits and no event":           {hung, limited(time.Second, time.Second), call{LastHit: hang}, nil, record.ByUnknown, record.FromFallback},
		"another call's event":                {hung, guarded, call{LastHit: hang}, failure(2*time.Second, limiterError), record.ByUnknown, record.FromFallback},
		"a hanging call whose mock goes down": {hung, guarded, call{LastHit: hang, Dropped: true}, failure(1005*ms, limiterError), record.ByConnectionFault, record.FromFallback},
		"open":                                {unseen, guarded, call{Open: true, Refusing: true}, nil, record.ByOpenBreaker, record.FromFallback},
		"a refused probe":                     {unseen, guarded, call{Refusing: true}, failure(3*ms, refusedError), record.ByConnectionFault, record.FromFallback},
		"rejected while half open":            {unseen, guarded, call{Refusing: true}, []*Event{rejected(ms)}, record.ByOpenBreaker, record.FromFallback},
		"a bulkhead":                          {unseen, guarded, call{}, failure(ms, "io.github.resilience4j.bulkhead.BulkheadFullException: full"), record.ByBulkhead, record.FromFallback},
		"a rate limiter":                      {record.Request{Status: 429}, guarded, call{}, nil, record.ByRateLimiter, record.FromGateway},
		"a 401 before an open breaker":        {record.Request{Status: 401}, guarded, call{Open: true}, nil, record.ByGateway, record.FromGateway},
		"a fallback that refuses POST": {
			record.Request{Status: 405, Latency: 5 * ms, Body: `{"timestamp":1,"path":"/","status":405,"requestId":"1"}`}, guarded, call{Open: true},
			[]*Event{rejected(ms)}, record.ByOpenBreaker, record.FromGateway,
		},
		"a listed status with no fallback": {
			record.Request{Status: 500, Latency: 5 * ms, Attempts: 1, Body: `{"timestamp":1,"path":"/","status":500,"requestId":"1"}`},
			Way{Known: true, Upstream: "ai", Mocked: true, Breakers: []string{"cb"}},
			call{Writer: "ai", LastHit: attempt{At: ms, Status: 503}}, nil, record.ByUpstream, record.FromGateway,
		},
		"rejected beside another call's reset": {
			unseen, guarded, call{}, append(failure(ms, "java.io.IOException: reset"), rejected(2*ms)),
			record.ByOpenBreaker, record.FromFallback,
		},
		"an unrecorded status just short of the limit": {
			record.Request{Status: 503, Latency: 950 * ms, Attempts: 1}, limited(time.Second, 0), call{LastHit: attempt{At: ms, Delay: 900 * ms, Status: 500}},
			nil, record.ByUpstream, record.FromFallback,
		},
		"an error page of any shape": {
			record.Request{Status: 503, Latency: 5 * ms, Body: "sorry"}, guarded, call{Open: true, Watched: true, Threw: true}, nil, record.ByOpenBreaker, record.FromGateway,
		},
		"a fallback's own 500":        {record.Request{Status: 500, Body: "sorry"}, guarded, call{Open: true, Watched: true}, nil, record.ByOpenBreaker, record.FromFallback},
		"a 500 with no probe to tell": {record.Request{Status: 500, Body: "sorry"}, guarded, call{Open: true}, nil, record.ByOpenBreaker, record.FromUnknown},
		"an HTML page with no probe":  {record.Request{Status: 500, Body: "<h1>Whitelabel Error Page"}, guarded, call{Open: true}, nil, record.ByOpenBreaker, record.FromGateway},
		"a 503 that no breaker saw":   {unseen, guarded, call{Watched: true}, nil, record.ByUnknown, record.FromUnknown},
		"a service with no probe":     {record.Request{Status: 200}, Way{Known: true, Direct: true}, call{}, nil, record.ByUnknown, record.FromUnknown},
		"a client that hangs up":      {record.Request{Break: record.BreakHangUp, Attempts: 1}, guarded, call{LastHit: hang}, nil, record.ByClient, record.FromUnknown},
	} {
		c.call.Request, c.call.Route = &c.request, &c.route
		attribute([]call{c.call}, c.events...)
		if c.request.EndedBy != c.ender || c.request.Source != c.source {
			t.Errorf("%s: ended by %s from source %d, want %s from %d", name, c.request.EndedBy, c.request.Source, c.ender, c.source)
		}
	}
}

func TestAnEventExplainsOneRequest(t *testing.T) {
	route := &Way{Known: true, Upstream: "ai", Mocked: true, Breakers: []string{"cb"}}
	long, short, spare := record.Request{Status: 503, Latency: 90 * ms}, record.Request{Status: 503, Latency: 20 * ms}, record.Request{Status: 503, Latency: 95 * ms}
	attribute([]call{{Request: &long, Route: route}, {Request: &short, Route: route}, {Request: &spare, Route: route}},
		rejected(10*ms), failed(80*ms, refusedError))
	if short.EndedBy != record.ByOpenBreaker || long.EndedBy != record.ByConnectionFault || spare.EndedBy != record.ByUnknown {
		t.Errorf("ended by %s, %s and %s", short.EndedBy, long.EndedBy, spare.EndedBy)
	}
}

func TestOneReplicasRejectionIsNotPutDownToAnothersAnswer(t *testing.T) {
	route := &Way{Known: true, Upstream: "real", Breakers: []string{"cb"}}
	served, turnedAway := record.Request{Status: 200, Latency: 11 * ms}, record.Request{Status: 503, Due: 9 * ms, Latency: 3 * ms}
	attribute([]call{{Request: &served, Route: route}, {Request: &turnedAway, Route: route}},
		rejected(10*ms), signs.Read(record.BreakerEvent{At: 11 * ms, Breaker: "cb", Type: "SUCCESS"}))
	if served.EndedBy != record.ByUpstream || turnedAway.EndedBy != record.ByOpenBreaker {
		t.Errorf("ended by %s and %s", served.EndedBy, turnedAway.EndedBy)
	}
}

func TestAnEventMayBeAsFarOffAsItsClockIsUncertain(t *testing.T) {
	route := &Way{Known: true, Upstream: "ai", Mocked: true, Breakers: []string{"cb"}}
	for uncertainty, want := range map[time.Duration]record.Ender{0: record.ByUnknown, 5 * ms: record.ByOpenBreaker} {
		request, event := record.Request{Status: 503, Due: 20 * ms, Latency: ms}, rejected(15*ms)
		event.Uncertainty = uncertainty
		if attribute([]call{{Request: &request, Route: route}}, event); request.EndedBy != want {
			t.Errorf("give or take %s: ended by %s", uncertainty, request.EndedBy)
		}
	}
}
