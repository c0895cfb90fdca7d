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

// witness turns what the client and the mock saw of one request into events. The gateway admits a
// call before the mock sees it, and books it after the mock's answer and before the client's.
type witness struct {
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
func (w witness) events() *event {
	r := w.request
	w.life = span{r.Due + r.Lag, r.Due + r.Latency}
	w.call.fate = "it was ended by the " + r.EndedBy.String()
	if r.Attempts == 0 {
		w.hits = attempts{}
	}
	switch {
	case w.obstacle != "":
		return w.gap(w.obstacle)
	case w.life.to > w.readFrom:
		return w.gap("it ended after the breaker was read; put `the load stops` before this step")
	case w.hits.count != r.Attempts:
		return w.gap("some of its hits on the mock are missing from the record")
	case r.Attempts > 1 && w.route.Retry == nil:
		return w.gap("it reached the mock more than once, with no Retry filter to explain that")
	case r.Source == record.FromUpstream:
		return w.answered()
	}

	switch r.EndedBy {
	case record.ByOpenBreaker:
		w.call.fate = "it was rejected"
		return &event{span: w.life, class: class{kind: rejection}, call: w.call}
	case record.ByUpstream:
		return w.answered()
	case record.ByTimeLimiter:
		return w.timedOut(w.guard.Breaker.TimeLimit.Value, springconfig.TimeLimiterFired)
	case record.ByResponseTimeout:
		return w.timedOut(w.route.ResponseTimeout.Value, springconfig.ResponseTimedOut)
	case record.ByBulkhead:
		return w.booked(w.guard.Book(springconfig.BulkheadFull), w.answerTime())
	case record.ByLoadBalancer:
		return w.booked(w.guard.Book(springconfig.NoInstance), w.answerTime())
	case record.ByRateLimiter:
		return w.rateLimited()
	case record.ByConnectionFault:
		return w.broken()
	case record.ByClient:
		return w.abandoned()
	case record.ByGateway:
		return w.gap("a filter answered it, and the record does not show whether the breaker counted that")
	}
	return w.gap("the record does not show who ended it")
}

func (w witness) gap(reason string) *event {
	w.call.fate = reason
	at := min(w.life.from, w.readFrom)
	return &event{span: span{at, at}, class: class{kind: gap}, call: w.call}
}

// ruledOut is for an ending that the config does not allow, whatever the breaker's state.
func (w witness) ruledOut(due, fate string) *event {
	w.call.due = due
	return w.gap(fate)
}

// within keeps a moment on a mock's clock inside the request's life.
func (w witness) within(at time.Duration) time.Duration { return min(max(at, w.life.from), w.life.to) }

// answerTime is the earliest that the gateway can have had the mock's answer.
func (w witness) answerTime() time.Duration {
	switch {
	case w.hits.count == 0:
		return w.life.from
	case w.hits.reply == record.ReplyHang:
		return w.within(w.hits.at + 1)
	}
	return w.within(w.hits.at + w.hits.delay + 1)
}

func (w witness) admission() *event {
	e := &event{span: w.life, class: class{kind: admission}, call: w.call}
	if w.hits.count > 0 {
		e.to = w.within(w.hits.first)
	}
	return e
}

func (w witness) completion(from time.Duration, possible endings) *event {
	return &event{span: span{from, w.life.to}, class: class{kind: completion, endings: possible}, call: w.call}
}

var outcomes = map[springconfig.Booking]Outcome{
	springconfig.BookedSuccess: Success, springconfig.BookedFailure: Failure, springconfig.BookedIgnored: Ignored,
}

// endings is empty when the config does not show how the call is booked.
func (w witness) endings(booking springconfig.Booking, took span) endings {
	outcome, known := outcomes[booking]
	if !known {
		return 0
	}
	return endingsOf(outcome, took, w.settings.SlowAfter)
}

// took bounds the duration of a call that ended no earlier than from.
func (w witness) took(from time.Duration) span {
	return span{max(from-w.admission().to, 0), w.life.to - w.life.from}
}

func (w witness) booked(booking springconfig.Booking, from time.Duration) *event {
	return w.admitted(w.completion(from, w.endings(booking, w.took(from))))
}

func (w witness) admitted(rest *event) *event {
	for e := rest; e != nil; e = e.then {
		if e.endings == 0 {
			return w.gap(w.call.fate + ", and the config does not show how the breaker counts that")
		}
	}
	return w.admission().followedBy(rest)
}

func (w witness) answered() *event {
	r, status := w.request, w.hits.status
	passedOn := r.Source == record.FromUpstream
	if w.hits.count == 0 {
		// A real service leaves no hits, and only a listed status keeps its answer from the client.
		if status = r.Status; !passedOn {
			return w.booked(w.guard.Book(springconfig.ListedStatus), w.life.from)
		}
	}
	w.call.fate = fmt.Sprintf("the upstream answered %d", status)
	listed := slices.Contains(w.guard.StatusCodes.Value, status)
	for _, limit := range []time.Duration{w.guard.Breaker.TimeLimit.Value, w.route.ResponseTimeout.Value} {
		if limit > 0 && w.hits.delay > limit+lateness {
			return w.ruledOut(fmt.Sprintf("times out after %s", limit), fmt.Sprintf("%s after %s", w.call.fate, w.hits.delay))
		}
		if limit > 0 && !listed && !passedOn && w.life.to-w.life.from >= limit {
			return w.gap(fmt.Sprintf("%s, but the timeout of %s may have come first", w.call.fate, limit))
		}
	}
	switch {
	case !w.guard.StatusCodes.Known || w.guard.ResumeWithoutError:
	case listed && passedOn && r.Status == status:
		return w.ruledOut(fmt.Sprintf("ends in an error, since statusCodes has %d", status), "the upstream's answer was passed on")
	case !listed && !passedOn && r.Status != status:
		return w.ruledOut(fmt.Sprintf("gets the upstream's answer, since statusCodes lacks %d", status), fmt.Sprintf("it got a %d in its place", r.Status))
	}
	return w.booked(w.guard.BookStatus(status), w.answerTime())
}

func (w witness) timedOut(limit time.Duration, outcome springconfig.Outcome) *event {
	whole := w.life.to - w.life.from
	fate := fmt.Sprintf("%s after %s", w.call.fate, rounded(whole))
	lastAttempt := whole
	if outcome == springconfig.ResponseTimedOut && w.hits.count > 0 {
		lastAttempt = w.life.to - w.hits.at
	}
	switch {
	case limit == 0:
		return w.ruledOut("has no "+w.request.EndedBy.String(), fate)
	case whole < limit-time.Millisecond:
		return w.ruledOut(fmt.Sprintf("is given %s", limit), fate)
	case lastAttempt > limit+lateness:
		return w.gap(fmt.Sprintf("%s, so either the gateway was very busy or its limit is not %s", fate, limit))
	}
	from, booking := w.within(w.life.from+limit), w.guard.Book(outcome)
	if outcome == springconfig.ResponseTimedOut {
		return w.admitted(w.completion(from, w.endings(booking, span{limit + 1, max(whole, limit+1)})))
	}
	// The time limiter cancels the call, and then books it as having taken exactly the limit.
	return w.admitted(w.completion(from, releaseOnly).followedBy(w.completion(from, w.endings(booking, span{limit, limit}))))
}

func (w witness) rateLimited() *event {
	switch limiter := w.route.RateLimiter; {
	case limiter == nil:
		return w.gap("it got a 429 from a filter that the config does not show")
	case limiter.Position < w.guard.Position:
		return nil
	}
	// The limiter sends its answer before the breaker around it hears of it.
	w.life.to = min(w.life.to+lateness, w.readFrom)
	return w.booked(w.guard.BookStatus(http.StatusTooManyRequests), w.life.from)
}

func (w witness) broken() *event {
	if w.request.Status == 0 {
		return w.gap("the connection to the gateway broke")
	}
	from := w.answerTime()
	w.call.refused = w.hits.count == 0
	if w.hits.count > 0 && w.hits.at+w.hits.delay > w.life.to {
		from = w.within(w.hits.at + 1) // The mock went down before it answered.
	}
	return w.booked(w.bookFault(), from)
}

// bookFault is unknown unless every exception that the fault may have raised is booked alike.
func (w witness) bookFault() springconfig.Booking {
	causes := []springconfig.Outcome{springconfig.Refused, springconfig.ConnectTimedOut, springconfig.Reset, springconfig.Closed}
	switch w.hits.reply {
	case record.ReplyReset:
		causes = []springconfig.Outcome{springconfig.Reset}
	case record.ReplyEmpty:
		causes = []springconfig.Outcome{springconfig.Closed}
	case record.ReplyGarbage:
		// Netty's decoder raises a runtime exception of its own.
		if causes = append(causes, springconfig.BulkheadFull); len(w.guard.Breaker.RecordExceptions.Value) > 0 {
			return springconfig.BookedUnknown
		}
	case record.ReplyStatus, record.ReplyHang, record.ReplyCutBody, record.ReplyTrickle, record.ReplyStream:
	}
	booking := w.guard.Book(causes[0])
	if slices.ContainsFunc(causes, func(cause springconfig.Outcome) bool { return w.guard.Book(cause) != booking }) {
		return springconfig.BookedUnknown
	}
	return booking
}

// abandoned is for a client that hung up, which cancels the call unless it was already booked.
func (w witness) abandoned() *event {
	r, hangUp := w.request, w.life.to
	if w.hits.count == 0 || r.Break != record.BreakHangUp {
		return w.gap("the client gave up on it, and the record does not show how far it had got")
	}
	answer := w.guard.BookStatus(w.hits.status)
	if w.hits.status == 0 {
		answer = w.bookFault()
	}
	if r.Status != 0 && r.Status == w.hits.status {
		return w.booked(answer, w.answerTime())
	}
	for _, limit := range []time.Duration{w.guard.Breaker.TimeLimit.Value, w.route.ResponseTimeout.Value} {
		if limit > 0 && w.life.from+limit < hangUp+hangUpMargin {
			return w.gap(fmt.Sprintf("the client hung up too near the timeout of %s to tell which came first", limit))
		}
	}
	w.life.to = min(hangUp+lateness, w.readFrom)
	if w.hits.reply == record.ReplyHang || w.hits.at+w.hits.delay > hangUp+lateness {
		// The client notes the time just after it has closed the connection.
		return w.admitted(w.completion(w.within(hangUp-clockError), releaseOnly))
	}
	from := min(w.answerTime(), w.within(hangUp-clockError))
	either := w.endings(answer, w.took(w.answerTime()))
	if either != 0 {
		either |= releaseOnly
	}
	return w.admitted(w.completion(from, either))
}
