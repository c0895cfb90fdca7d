package judge

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/reports/record"
)

// Route is what is known of the way that a request takes through the gateway.
type Route struct {
	// Known is false when the request could not be matched to one route.
	Known bool
	ID    string
	// Direct is set for a request that goes straight to a Spring service.
	Direct bool
	// Upstream is the route's service. Mocked says that its hits are recorded.
	Upstream string
	Mocked   bool
	Breakers []string
	Fallback bool
	// RetriesBreaker is set when a Retry filter stands outside a breaker.
	RetriesBreaker bool
	// The limits are 0 where there is none or it is not known.
	TimeLimit, ResponseTimeout time.Duration
}

// Call is a request joined to what the mocks saw of it.
type Call struct {
	Request *record.Request
	Route   *Route
	// LastHit is the last of the request's attempts, if it made any.
	LastHit Attempt
	// Writer is the mock whose name the response carries, if any.
	Writer string
	// Open says that a breaker of the route was open from the request's start to its end.
	Open bool
	// Refusing says that the route's mock took no connections at some time in between.
	Refusing bool
	// Dropped says that the mock went down while it held the last attempt.
	Dropped bool
}

// Attempt is how a mock answered one hit.
type Attempt struct {
	At, Delay time.Duration
	Reply     record.Reply
	Status    int
}

// Writer returns the value of the header in which a mock signs its answers.
func Writer(r *record.Request, header string) string {
	for name := range headerValues(r.Header, header) {
		return name
	}
	return ""
}

// Attribute sets who ended a request and who wrote its response, where the hits and the breakers'
// states are enough. It returns false when the call needs AttributeByEvents.
func Attribute(c Call) bool {
	r := c.Request
	hit := r.Attempts > 0 && c.Route.Mocked
	switch {
	case r.Break == record.BreakHangUp || Abandoned(*r):
		r.EndedBy = record.ByClient
	case r.Status == 0:
		r.EndedBy = record.ByConnectionFault
	case c.Route.Direct || c.Writer != "" && !c.tripped() && (c.Writer == c.Route.Upstream || !c.Route.Known):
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
func (c Call) quick() bool { return ended(*c.Request)-c.LastHit.At < 50*time.Millisecond }

// answered reports whether the mock had replied to the last attempt before the request ended.
func (c Call) answered() bool {
	return c.LastHit.Reply != record.ReplyHang && c.LastHit.At+c.LastHit.Delay <= ended(*c.Request)+clockSlack
}

func (c Call) mockVerdict() record.Ender {
	if c.LastHit.Reply == record.ReplyStatus || c.LastHit.Reply == record.ReplyTrickle {
		return record.ByUpstream
	}
	return record.ByConnectionFault
}

// AttributeByEvents settles the calls that Attribute left, given each breaker's events in order
// of time. What the evidence cannot tell stays unknown.
func AttributeByEvents(calls []Call, events map[string][]*Event) {
	// Calls that reached a mock are the better known, so they choose first.
	slices.SortFunc(calls, func(a, b Call) int {
		return cmp.Or(cmp.Compare(min(b.Request.Attempts, 1), min(a.Request.Attempts, 1)),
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

func (c Call) claim(events map[string][]*Event, from time.Duration, suits func(*Event) bool) *Event {
	for _, breaker := range c.Route.Breakers {
		if event := claim(events[breaker], from, ended(*c.Request), suits); event != nil {
			return event
		}
	}
	return nil
}

func endedBy(enders ...record.Ender) func(*Event) bool {
	return func(e *Event) bool { return slices.Contains(enders, e.ender()) }
}

func (c Call) settleReached(events map[string][]*Event) {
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
		c.conclude(event.ender())
		return
	}
	if c.answered() && c.byLadder() == record.ByUnknown {
		c.conclude(c.mockVerdict())
		return
	}
	c.conclude(c.byLadder())
}

// settleUnseen is for a call that no mock received, or whose upstream is not a mock.
func (c Call) settleUnseen(events map[string][]*Event) {
	r := c.Request
	var event *Event
	if c.Route.Mocked && !c.Refusing {
		// Calls that reached the mock leave events unclaimed, and those must not pass for this one's.
		event = c.claim(events, sent(*r), endedBy(record.ByOpenBreaker, record.ByBulkhead))
	}
	if event == nil {
		event = c.claim(events, sent(*r), func(e *Event) bool {
			ender := e.ender()
			return ender != record.ByUnknown && (ender != record.ByUpstream || !c.Route.Mocked)
		})
	}
	switch {
	case event != nil:
		c.conclude(event.ender())
	case c.Open && r.Status < 400:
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
	case c.Route.Mocked && r.Status >= 500:
		c.conclude(record.ByUnknown)
	}
}

func (c Call) succeeded(events map[string][]*Event) bool {
	return len(c.Route.Breakers) == 0 || c.claim(events, sent(*c.Request), func(e *Event) bool { return e.Type == "SUCCESS" }) != nil
}

// byLadder names the timeout that fired when no breaker recorded it as an error.
func (c Call) byLadder() record.Ender {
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

// Unprovoked reports whether a timeout ended the call although its mock was up and meant to
// answer well within the time that the call took.
func (c Call) Unprovoked() bool {
	r := c.Request
	timedOut := r.EndedBy == record.ByTimeLimiter || r.EndedBy == record.ByResponseTimeout
	return timedOut && c.Route.Mocked && !c.Refusing && r.Attempts <= 1 && c.LastHit.Reply != record.ReplyHang && c.LastHit.Delay < r.Latency*9/10
}

// conclude is for a response that does not carry the name of the route's mock.
func (c Call) conclude(ender record.Ender) {
	r := c.Request
	r.EndedBy = ender
	switch {
	case ender == record.ByUpstream && r.Status < 400 && r.Status == c.LastHit.Status:
		r.Source = record.FromUpstream // A filter removed the mock's name.
	case isErrorPage(r.Body):
		r.Source = record.FromGateway
	case !c.Route.Known:
	case c.Route.Fallback:
		r.Source = record.FromFallback
	default:
		r.Source = record.FromGateway
	}
}

// tripped reports a status that a breaker with no fallback turned into Spring's error page, which
// keeps the upstream's headers.
func (c Call) tripped() bool {
	return len(c.Route.Breakers) > 0 && !c.Route.Fallback && c.Request.Status == http.StatusInternalServerError && isErrorPage(c.Request.Body)
}

// isErrorPage recognises the JSON that Spring writes for an error that nothing handled.
func isErrorPage(body string) bool {
	return gjson.Get(body, "requestId").Exists() && gjson.Get(body, "path").Exists() && gjson.Get(body, "status").Exists() && gjson.Get(body, "timestamp").Exists()
}
