package attribution

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
)

// The rules in this file are for a route whose filters are known, and which passes a request on to one upstream.

// byHits sets who ended a request and who wrote its response, where the hits and the breakers'
// states are enough. It returns false when the call needs their events.
func (c call) byHits() bool {
	r := c.Request
	hit := r.Attempts > 0 && c.Route.Mocked
	switch {
	case r.Break == record.BreakHangUp || judge.Abandoned(*r):
		r.EndedBy = record.ByClient
	case r.Status == 0:
		r.EndedBy = record.ByConnectionFault
	case c.Route.Opaque:
		return false
	case c.Route.Direct:
		// Nothing shows what the app did with the request.
	case c.Writer != "" && !c.tripped() && (c.Writer == c.Route.Upstream || !c.Route.Known):
		r.EndedBy, r.Source = record.ByUpstream, record.FromUpstream
		if r.Break != record.Unbroken {
			r.EndedBy = record.ByConnectionFault
		}
	case c.Writer != "" && c.Writer == c.Route.Upstream && r.Attempts == 1:
		// Only a trip is left, and the mock's name on the page shows that its answer came in time.
		r.EndedBy, r.Source = record.ByUpstream, record.FromGateway
	case c.Dropped:
		c.conclude(record.ByConnectionFault)
	case r.Attempts == 0 && c.Route.Mocked && r.Status == http.StatusTooManyRequests && !c.Open:
		r.EndedBy, r.Source = record.ByRateLimiter, record.FromGateway
	case r.Attempts == 0 && c.Open && r.Status >= 500:
		c.conclude(record.ByOpenBreaker)
	case hit && c.LastHit.Delay == 0 && c.answered() && c.quick() && !c.Route.RetriesBreaker:
		c.conclude(c.mockVerdict())
	default:
		return false
	}
	return true
}

// quick reports whether the call ended too soon after its last attempt for a timeout or a
// retry's backoff to have come between.
func (c call) quick() bool { return ended(*c.Request)-c.LastHit.At < 50*time.Millisecond }

// answered reports whether the mock had replied to the last attempt before the request ended.
func (c call) answered() bool { return c.LastHit.answeredBy(ended(*c.Request)) }

func (c call) mockVerdict() record.Ender { return c.LastHit.ender() }

// settleProxied settles the calls that byHits left, given each breaker's events in order
// of time. What the evidence cannot tell stays unknown.
func settleProxied(calls []call, events Events) {
	// Calls that reached a mock are the better known, so they choose first. Of the others, those with an error status do:
	// while one replica rejects calls, another may be answering them.
	unseenSuccess := func(c call) int {
		if c.Request.Attempts == 0 && c.Request.Status < http.StatusBadRequest {
			return 1
		}
		return 0
	}
	slices.SortFunc(calls, func(a, b call) int {
		return cmp.Or(cmp.Compare(min(b.Request.Attempts, 1), min(a.Request.Attempts, 1)),
			cmp.Compare(unseenSuccess(a), unseenSuccess(b)),
			cmp.Compare(ended(*a.Request), ended(*b.Request)))
	})
	for _, c := range calls {
		if c.Request.Attempts > 0 && c.Route.Mocked {
			c.settleReached(events)
		} else {
			c.settleUnseen(events)
		}
	}
}

func (c call) claim(events Events, from time.Duration, suits func(*Event) bool) *Event {
	for _, breaker := range c.Route.Breakers {
		if event := claim(events[breaker], from, ended(*c.Request), suits); event != nil {
			return event
		}
	}
	return nil
}

func endedBy(enders ...record.Ender) func(*Event) bool {
	return func(e *Event) bool { return slices.Contains(enders, e.Ender) }
}

func (c call) settleReached(events Events) {
	suits := endedBy(record.ByTimeLimiter, record.ByResponseTimeout)
	if c.answered() {
		// A Retry filter outside the breaker can meet it open after an attempt that got through.
		if c.Route.RetriesBreaker && c.claim(events, c.LastHit.At, endedBy(record.ByOpenBreaker)) != nil {
			c.conclude(record.ByOpenBreaker)
			return
		}
		if c.claim(events, c.LastHit.At+c.LastHit.Delay, endedBy(c.mockVerdict())) != nil {
			c.conclude(c.mockVerdict())
			return
		}
	}
	if event := c.claim(events, c.LastHit.At, suits); event != nil {
		c.conclude(event.Ender)
		return
	}
	if c.answered() && c.byLadder() == record.ByUnknown {
		c.conclude(c.mockVerdict())
		return
	}
	c.conclude(c.byLadder())
}

// settleUnseen is for a call that no mock received, or whose upstream is not a mock.
func (c call) settleUnseen(events Events) {
	r := c.Request
	var event *Event
	if c.Route.Mocked && !c.Refusing {
		// Calls that reached the mock leave events unclaimed, and those must not pass for this one's.
		event = c.claim(events, sent(*r), endedBy(record.ByOpenBreaker, record.ByBulkhead))
	}
	if event == nil {
		event = c.claim(events, sent(*r), func(e *Event) bool {
			ender := e.Ender
			return ender != record.ByUnknown && (ender != record.ByUpstream || !c.Route.Mocked)
		})
	}
	switch {
	case event != nil:
		c.conclude(event.Ender)
	case c.Open && r.Status < 300:
		c.conclude(record.ByOpenBreaker)
	case c.Route.Mocked && r.Status/100 == 4:
		r.EndedBy, r.Source = record.ByGateway, record.FromGateway
		if r.Status == http.StatusTooManyRequests {
			r.EndedBy = record.ByRateLimiter
		}
	case c.byLadder() != record.ByUnknown && (c.Route.Mocked || r.Status >= 500):
		c.conclude(c.byLadder())
	case c.Refusing:
		c.conclude(record.ByConnectionFault)
	case !c.Route.Mocked && c.Route.Known && r.Status < 400 && c.succeeded(events):
		r.EndedBy, r.Source = record.ByUpstream, record.FromUpstream
	case c.errorPage():
		r.Source = record.FromGateway
	}
}

func (c call) succeeded(events Events) bool {
	return len(c.Route.Breakers) == 0 || c.claim(events, sent(*c.Request), func(e *Event) bool { return e.Type == "SUCCESS" }) != nil
}

// byLadder names the timeout that fired when no breaker recorded it as an error.
func (c call) byLadder() record.Ender {
	r := c.Request
	if c.Route.Known && len(c.Route.Breakers) == 0 && r.Status == http.StatusGatewayTimeout && c.Route.Mocked {
		return record.ByResponseTimeout
	}
	whole := ended(*r) - sent(*r)
	attempt := whole
	if r.Attempts > 1 {
		attempt = ended(*r) - c.LastHit.At
	}
	// The response timeout starts a little before the mock sees the attempt.
	near := func(elapsed, limit time.Duration) bool {
		return limit > 0 && elapsed >= limit-limit/10 && elapsed <= limit+max(limit/2, 500*time.Millisecond)
	}
	limiter, response := near(whole, c.Route.TimeLimit) && whole >= c.Route.TimeLimit, near(attempt, c.Route.ResponseTimeout)
	switch {
	case limiter && !response:
		return record.ByTimeLimiter
	case response && (!limiter || whole < c.Route.TimeLimit):
		return record.ByResponseTimeout
	}
	return record.ByUnknown
}

// conclude is for a response that does not carry the name of the route's mock.
func (c call) conclude(ender record.Ender) {
	r := c.Request
	r.EndedBy = ender
	switch {
	case c.errorPage():
		r.Source = record.FromGateway
	case ender == record.ByUpstream && r.Status == c.LastHit.Status && (r.Status < 400 || c.Route.Passes != nil && c.Route.Passes(r.Status)):
		r.Source = record.FromUpstream // A filter removed the mock's name.
	case !c.Route.Known:
	case c.Route.Fallback:
		r.Source = c.afterFallingBack()
	default:
		r.Source = record.FromGateway
	}
}

// tripped reports a status that a breaker with no fallback turned into Spring's error page, which
// keeps the upstream's headers.
func (c call) tripped() bool {
	return c.Threw || len(c.Route.Breakers) > 0 && !c.Route.Fallback && c.Request.Status == http.StatusInternalServerError && c.errorPage()
}
