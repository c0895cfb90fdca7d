package model

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
)

// hangUpMargin is how near to a timeout a client may hang up before the two cannot be told apart.
const hangUpMargin = 250 * time.Millisecond

// observation is what the client and the mock saw of one request, which it turns into events. The gateway admits a
// call before the mock sees it, and books it after the mock's answer and before the client's.
type observation struct {
	*path
	settings *Settings
	request  *record.Request
	hits     attempts
	call     *call
	readFrom time.Duration
	// life runs from sending to the end of the response.
	life span
}

// events returns the call's first event, or nil if it never reached the breaker.
func (o observation) events() *event {
	r := o.request
	o.life = span{r.Due + r.Lag, r.Due + r.Latency}
	o.call.fate = "it was ended by the " + r.EndedBy.String()
	if r.Attempts == 0 {
		o.hits = attempts{}
	}
	switch {
	case o.obstacle != "":
		return o.gap(o.obstacle)
	case o.life.to > o.readFrom:
		return o.gap("it ended after the breaker was read; put `the load stops` before this step")
	case o.hits.count != r.Attempts:
		return o.gap("some of its hits on the mock are missing from the record")
	case r.Attempts > 1 && o.route.Retry == nil:
		return o.gap("it reached the mock more than once, with no Retry filter to explain that")
	case r.Source == record.FromUpstream:
		return o.answered()
	}

	switch r.EndedBy {
	case record.ByOpenBreaker:
		o.call.fate = "it was rejected"
		return &event{span: o.life, class: class{kind: rejection}, call: o.call}
	case record.ByUpstream:
		return o.answered()
	case record.ByTimeLimiter:
		return o.timedOut(o.guard.Breaker.TimeLimit.Value, springconfig.TimeLimiterFired)
	case record.ByResponseTimeout:
		return o.timedOut(o.route.ResponseTimeout.Value, springconfig.ResponseTimedOut)
	case record.ByBulkhead:
		return o.booked(o.guard.Book(springconfig.BulkheadFull), o.answerTime())
	case record.ByLoadBalancer:
		return o.booked(o.guard.Book(springconfig.NoInstance), o.answerTime())
	case record.ByRateLimiter:
		return o.rateLimited()
	case record.ByConnectionFault:
		return o.broken()
	case record.ByClient:
		return o.abandoned()
	case record.ByGateway:
		return o.gap("a filter answered it, and the record does not show whether the breaker counted that")
	}
	return o.gap("the record does not show who ended it")
}

func (o observation) gap(reason string) *event {
	o.call.fate = reason
	at := min(o.life.from, o.readFrom)
	return &event{span: span{at, at}, class: class{kind: gap}, call: o.call}
}

// ruledOut is for an ending that the config does not allow, whatever the breaker's state.
func (o observation) ruledOut(due, fate string) *event {
	o.call.due = due
	return o.gap(fate)
}

// within keeps a moment on a mock's clock inside the request's life.
func (o observation) within(at time.Duration) time.Duration {
	return min(max(at, o.life.from), o.life.to)
}

// answerTime is the earliest that the gateway can have had the mock's answer.
func (o observation) answerTime() time.Duration {
	switch {
	case o.hits.count == 0:
		return o.life.from
	case o.hits.reply == record.ReplyHang:
		return o.within(o.hits.at + 1)
	}
	return o.within(o.hits.at + o.hits.delay + 1)
}

func (o observation) admission() *event {
	e := &event{span: o.life, class: class{kind: admission}, call: o.call}
	if o.hits.count > 0 {
		e.to = o.within(o.hits.first)
	}
	return e
}

func (o observation) completion(from time.Duration, possible endings) *event {
	return &event{span: span{from, o.life.to}, class: class{kind: completion, endings: possible}, call: o.call}
}

var outcomes = map[springconfig.Booking]Outcome{
	springconfig.BookedSuccess: Success, springconfig.BookedFailure: Failure, springconfig.BookedIgnored: Ignored,
}

// endings is empty when the config does not show how the call is booked.
func (o observation) endings(booking springconfig.Booking, took span) endings {
	outcome, known := outcomes[booking]
	if !known {
		return 0
	}
	return endingsOf(outcome, took, o.settings.SlowAfter)
}

// took bounds the duration of a call that ended no earlier than from.
func (o observation) took(from time.Duration) span {
	return span{max(from-o.admission().to, 0), o.life.to - o.life.from}
}

func (o observation) booked(booking springconfig.Booking, from time.Duration) *event {
	return o.admitted(o.completion(from, o.endings(booking, o.took(from))))
}

func (o observation) admitted(rest *event) *event {
	for e := rest; e != nil; e = e.then {
		if e.endings == 0 {
			return o.gap(o.call.fate + ", and the config does not show how the breaker counts that")
		}
	}
	return o.admission().followedBy(rest)
}

func (o observation) answered() *event {
	r, status := o.request, o.hits.status
	passedOn := r.Source == record.FromUpstream
	if o.hits.count == 0 {
		// A real service leaves no hits, and only a listed status keeps its answer from the client.
		if status = r.Status; !passedOn {
			return o.booked(o.guard.Book(springconfig.ListedStatus), o.life.from)
		}
	}
	o.call.fate = fmt.Sprintf("the upstream answered %d", status)
	listed := slices.Contains(o.guard.StatusCodes.Value, status)
	for _, limit := range []time.Duration{o.guard.Breaker.TimeLimit.Value, o.route.ResponseTimeout.Value} {
		if limit > 0 && o.hits.delay > limit+lateness {
			return o.ruledOut(fmt.Sprintf("times out after %s", limit), fmt.Sprintf("%s after %s", o.call.fate, o.hits.delay))
		}
		if limit > 0 && !listed && !passedOn && o.life.to-o.life.from >= limit {
			return o.gap(fmt.Sprintf("%s, but the timeout of %s may have come first", o.call.fate, limit))
		}
	}
	switch {
	case !o.guard.StatusCodes.Known || o.guard.ResumeWithoutError:
	case listed && passedOn && r.Status == status:
		return o.ruledOut(fmt.Sprintf("ends in an error, since statusCodes has %d", status), "the upstream's answer was passed on")
	case !listed && !passedOn && r.Status != status:
		return o.ruledOut(fmt.Sprintf("gets the upstream's answer, since statusCodes lacks %d", status), fmt.Sprintf("it got a %d in its place", r.Status))
	}
	return o.booked(o.guard.BookStatus(status), o.answerTime())
}

func (o observation) timedOut(limit time.Duration, outcome springconfig.Outcome) *event {
	whole := o.life.to - o.life.from
	fate := fmt.Sprintf("%s after %s", o.call.fate, rounded(whole))
	lastAttempt := whole
	if outcome == springconfig.ResponseTimedOut && o.hits.count > 0 {
		lastAttempt = o.life.to - o.hits.at
	}
	switch {
	case limit == 0:
		return o.ruledOut("has no "+o.request.EndedBy.String(), fate)
	case whole < limit-time.Millisecond:
		return o.ruledOut(fmt.Sprintf("is given %s", limit), fate)
	case lastAttempt > limit+lateness:
		return o.gap(fmt.Sprintf("%s, so either the gateway was very busy or its limit is not %s", fate, limit))
	}
	from, booking := o.within(o.life.from+limit), o.guard.Book(outcome)
	if outcome == springconfig.ResponseTimedOut {
		return o.admitted(o.completion(from, o.endings(booking, span{limit + 1, max(whole, limit+1)})))
	}
	// The time limiter cancels the call, and then books it as having taken exactly the limit.
	return o.admitted(o.completion(from, releaseOnly).followedBy(o.completion(from, o.endings(booking, span{limit, limit}))))
}

func (o observation) rateLimited() *event {
	switch limiter := o.route.RateLimiter; {
	case limiter == nil:
		return o.gap("it got a 429 from a filter that the config does not show")
	case limiter.Position < o.guard.Position:
		return nil
	}
	// The limiter sends its answer before the breaker around it hears of it.
	o.life.to = min(o.life.to+lateness, o.readFrom)
	return o.booked(o.guard.BookStatus(http.StatusTooManyRequests), o.life.from)
}

func (o observation) broken() *event {
	if o.request.Status == 0 {
		return o.gap("the connection to the gateway broke")
	}
	from := o.answerTime()
	o.call.refused = o.hits.count == 0
	if o.hits.count > 0 && o.hits.at+o.hits.delay > o.life.to {
		from = o.within(o.hits.at + 1) // The mock went down before it answered.
	}
	return o.booked(o.bookFault(), from)
}

// bookFault is unknown unless every exception that the fault may have raised is booked alike.
func (o observation) bookFault() springconfig.Booking {
	causes := []springconfig.Outcome{springconfig.Refused, springconfig.ConnectTimedOut, springconfig.Reset, springconfig.Closed}
	switch o.hits.reply {
	case record.ReplyReset:
		causes = []springconfig.Outcome{springconfig.Reset}
	case record.ReplyEmpty:
		causes = []springconfig.Outcome{springconfig.Closed}
	case record.ReplyGarbage:
		// Netty's decoder raises a runtime exception of its own.
		if causes = append(causes, springconfig.BulkheadFull); len(o.guard.Breaker.RecordExceptions.Value) > 0 {
			return springconfig.BookedUnknown
		}
	case record.ReplyStatus, record.ReplyHang, record.ReplyCutBody, record.ReplyTrickle, record.ReplyStream:
	}
	booking := o.guard.Book(causes[0])
	if slices.ContainsFunc(causes, func(cause springconfig.Outcome) bool { return o.guard.Book(cause) != booking }) {
		return springconfig.BookedUnknown
	}
	return booking
}

// abandoned is for a client that hung up, which cancels the call unless it was already booked.
func (o observation) abandoned() *event {
	r, hangUp := o.request, o.life.to
	if o.hits.count == 0 || r.Break != record.BreakHangUp {
		return o.gap("the client gave up on it, and the record does not show how far it had got")
	}
	answer := o.guard.BookStatus(o.hits.status)
	if o.hits.status == 0 {
		answer = o.bookFault()
	}
	if r.Status != 0 && r.Status == o.hits.status {
		return o.booked(answer, o.answerTime())
	}
	for _, limit := range []time.Duration{o.guard.Breaker.TimeLimit.Value, o.route.ResponseTimeout.Value} {
		if limit > 0 && o.life.from+limit < hangUp+hangUpMargin {
			return o.gap(fmt.Sprintf("the client hung up too near the timeout of %s to tell which came first", limit))
		}
	}
	o.life.to = min(hangUp+lateness, o.readFrom)
	if o.hits.reply == record.ReplyHang || o.hits.at+o.hits.delay > hangUp+lateness {
		// The client notes the time just after it has closed the connection.
		return o.admitted(o.completion(o.within(hangUp-clockError), releaseOnly))
	}
	from := min(o.answerTime(), o.within(hangUp-clockError))
	either := o.endings(answer, o.took(o.answerTime()))
	if either != 0 {
		either |= releaseOnly
	}
	return o.admitted(o.completion(from, either))
}
