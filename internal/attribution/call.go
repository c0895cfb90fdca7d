// Package attribution tells who ended each request and who wrote its response. It is a pure function of
// what the client, the mocks and the breakers saw: it reads no clock and no socket, and what the evidence
// cannot tell stays unknown.
package attribution

import (
	"net/http"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Way is what is known of the way that a request takes through an app.
type Way struct {
	// Known is false when the request could not be matched to one entry point.
	Known bool
	ID    string
	// CatchAll is set for an endpoint that takes every path, and passes on those that it has nothing for.
	CatchAll bool
	// Opaque is set when the way is written in code, so that only the breakers' events and the hits show it.
	Opaque bool
	// Direct is set for a request that goes straight to an app other than the main one, or to a service with no probe.
	Direct bool
	// Upstream is the one service that the route passes requests on to. Mocked says that its hits are recorded.
	Upstream string
	Mocked   bool
	// Upstreams are those that an Opaque route may call.
	Upstreams []string
	Breakers  []string
	Fallback  bool
	// FallbackPaths are those that the breakers forward to, outermost first, where they are known.
	FallbackPaths []string
	// Passes tells the statuses that no breaker of the route turns into an error. It is nil if that is not known.
	Passes func(status int) bool
	// RetriesBreaker is set when a Retry filter stands outside a breaker.
	RetriesBreaker bool
	// The limits are 0 where there is none or it is not known.
	TimeLimit, ResponseTimeout time.Duration
}

// attempt is how a mock answered one hit.
type attempt struct {
	Mock      string
	Instance  int
	At, Delay time.Duration
	Reply     record.Reply
	Status    int
}

func (a attempt) answeredBy(end time.Duration) bool {
	return a.Reply != record.ReplyHang && a.At+a.Delay <= end+clockSlack
}

func (a attempt) ender() record.Ender {
	switch a.Reply {
	case record.ReplyStatus, record.ReplyTrickle, record.ReplyStream:
		return record.ByUpstream
	case record.ReplyReset, record.ReplyEmpty, record.ReplyGarbage, record.ReplyCutBody, record.ReplyHang:
	}
	return record.ByConnectionFault
}

func (a attempt) healthyBy(end time.Duration) bool {
	return a.answeredBy(end) && a.ender() == record.ByUpstream && a.Status < http.StatusBadRequest
}

// call is a request joined to what the mocks saw of it.
type call struct {
	Request *record.Request
	Route   *Way
	// LastHit is the last of the request's attempts, if it made any.
	LastHit attempt
	// Writer is the mock whose name the response carries, if any.
	Writer string
	// Open says that a breaker of the route was open from the request's start to its end.
	Open bool
	// Refusing says that a mock of the route took no connections at some time in between.
	Refusing bool
	// Dropped says that the mock went down while it held the last attempt.
	Dropped bool
	// Threw says that the app's error handling wrote the response. Watched says that this would be known.
	Threw, Watched bool

	// On an Opaque route, Hits are surely this request's. Nearby came during it, and may be another's.
	Hits, Nearby []attempt
}

// timedOutNeedlessly reports whether a timeout ended the call although its mock was up and meant to
// answer well within the time that the call took.
func (c call) timedOutNeedlessly() bool {
	r := c.Request
	timedOut := r.EndedBy == record.ByTimeLimiter || r.EndedBy == record.ByResponseTimeout
	return timedOut && c.Route.Mocked && !c.Refusing && len(c.Nearby) == 0 &&
		r.Attempts <= 1 && c.LastHit.Reply != record.ReplyHang && c.LastHit.Delay < r.Latency*9/10
}

func sent(r record.Request) time.Duration  { return r.Due + r.Lag }
func ended(r record.Request) time.Duration { return r.Due + r.Latency }
