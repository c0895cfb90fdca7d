package generate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
)

// raceMargin is how close two timeouts have to be for either to come first.
const raceMargin = 150 * time.Millisecond

// world follows requests through a route's breakers and Retry filter under one luck.
type world struct {
	luck
	route    *route
	method   string
	answer   answer
	now      time.Duration
	breakers map[string]*model.Breaker
	// lost is why the breakers and hits can no longer be predicted, if they can't.
	lost string

	// hits and endings are those of the latest traffic step.
	hits    int
	endings []ending
}

// ending is how a call left a filter.
type ending struct {
	by record.Ender
	// source is unknown while an exception is on its way out.
	source record.Source
	// status is 0 where the config doesn't tell.
	status int
	raised bool
	// outcome is the exception raised, unless an open breaker raised it.
	outcome springconfig.Outcome
	// cutBy is the breaker whose time limit is cancelling the call.
	cutBy *guard
	// limit is the timeout that ended the call.
	limit, took time.Duration
}

type deadline struct {
	at time.Duration
	of *guard
}

func newWorld(r *route, method string, l luck) *world {
	w := &world{luck: l, route: r, method: method, answer: healthy, breakers: map[string]*model.Breaker{}}
	for _, g := range r.guards {
		settings := g.settings
		if settings.Randomization > 0 {
			least, most := g.Breaker.Wait(1)
			if settings.OpenWait = least; l.longWaits {
				settings.OpenWait = most
			}
		}
		w.breakers[g.Name] = model.New(settings)
	}
	w.advance(l.phase)
	return w
}

func (w *world) clone() *world {
	clone := *w
	clone.endings, clone.breakers = nil, map[string]*model.Breaker{}
	for name, breaker := range w.breakers {
		clone.breakers[name] = breaker.Clone()
	}
	return &clone
}

func (w *world) read(g *guard) model.Reading { return w.breakers[g.Name].Read() }

func (w *world) lose(format string, args ...any) {
	w.lost = cmp.Or(w.lost, fmt.Sprintf(format, args...))
}

func (w *world) advance(by time.Duration) {
	w.now += by
	for _, breaker := range w.breakers {
		breaker.Advance(by)
	}
}

// spend lets time pass within a call, and reports whether a time limit ended it first.
func (w *world) spend(length time.Duration, until deadline) (cut bool) {
	if cut = until.of != nil && w.now+length >= until.at; cut {
		length = max(until.at-w.now, 0)
	}
	w.advance(length)
	return cut
}

func (w *world) comesFirst(limit time.Duration, outer deadline) bool {
	bias := raceMargin
	if w.innerWins {
		bias = -bias
	}
	return limit > 0 && (outer.of == nil || w.now+limit+bias < outer.at)
}

func (w *world) startStep() { w.hits, w.endings = 0, nil }

func (w *world) request() {
	w.advance(w.route.pace)
	start := w.now
	e := w.enter(0, deadline{})
	if e.raised {
		e.source = record.FromGateway
	}
	e.took = w.now - start
	w.endings = append(w.endings, e)
}

// requestsAtOnce is for answers that come in time and with status 200.
func (w *world) requestsAtOnce(count int) {
	for _, g := range w.route.guards {
		if w.read(g).State != model.Closed {
			w.lose("%s opens first", g.Name)
		}
	}
	took := w.answer.delay + w.firstLatency
	w.advance(took)
	for range count {
		for _, g := range w.route.guards {
			w.breakers[g.Name].Complete(model.Success, took)
		}
		w.hits++
		w.endings = append(w.endings, ending{by: record.ByUpstream, source: record.FromUpstream, status: w.answer.status, took: took})
	}
}

// enter passes a call to the first filter at or after a position.
func (w *world) enter(position int, until deadline) ending {
	next := slices.IndexFunc(w.route.guards, func(g *guard) bool { return g.Position >= position })
	retry := w.route.Retry
	switch {
	case w.route.retries(w.method) && retry.Position >= position && (next < 0 || retry.Position < w.route.guards[next].Position):
		return w.retry(retry, until)
	case next >= 0:
		return w.guard(w.route.guards[next], until)
	}
	return w.upstream(until)
}

func (w *world) upstream(until deadline) ending {
	a := w.answer
	length := a.delay + w.latency
	if len(w.endings) == 0 && w.hits == 0 {
		length = a.delay + w.firstLatency
	}
	if a != down {
		w.hits++
	}
	if timeout := w.route.ResponseTimeout.Value; length >= timeout && w.comesFirst(timeout, until) {
		w.advance(timeout)
		return ending{by: record.ByResponseTimeout, status: 504, raised: true, outcome: springconfig.ResponseTimedOut, limit: timeout}
	}
	switch {
	case w.spend(length, until):
		return ending{cutBy: until.of}
	case a == hang:
		w.lose("no timeout would end a call that hangs")
	case a == reset:
		return ending{by: record.ByConnectionFault, raised: true, outcome: springconfig.Reset}
	case a == down:
		return ending{by: record.ByConnectionFault, raised: true, outcome: springconfig.Refused}
	}
	return ending{by: record.ByUpstream, source: record.FromUpstream, status: a.status}
}

func (w *world) guard(g *guard, until deadline) ending {
	breaker, limit, start := w.breakers[g.Name], g.Breaker.TimeLimit.Value, w.now
	if !breaker.Admit() {
		w.advance(w.latency)
		return g.handle(ending{by: record.ByOpenBreaker, status: 503, raised: true})
	}
	if w.comesFirst(limit, until) {
		until = deadline{start + limit, g}
	}
	e := w.enter(g.Position+1, until)
	listed := g.StatusCodes.Value
	switch {
	case e.cutBy == g:
		breaker.TimeOut(w.book(g, springconfig.TimeLimiterFired), limit)
		// Filters further out see it wrapped in the class that a response timeout has.
		return g.handle(ending{by: record.ByTimeLimiter, status: 504, raised: true, outcome: springconfig.ResponseTimedOut, limit: limit})
	case e.cutBy != nil:
		breaker.Complete(model.Ignored, 0)
		return e
	case !e.raised && e.source != record.FromUpstream && len(listed) > 0 && w.fallbackListed:
		// The fallback has written its answer by now, so the client gets that one.
		breaker.Complete(w.book(g, springconfig.ListedStatus), w.now-start)
		return e
	case !e.raised && slices.Contains(listed, e.status):
		e = ending{by: e.by, raised: true, outcome: springconfig.ListedStatus}
	case !e.raised:
		breaker.Complete(model.Success, w.now-start)
		return e
	}
	if e.by == record.ByOpenBreaker {
		if !g.recordsEverything() {
			w.lose("the exception lists of %s may or may not cover a refusal by the breaker inside it", g.Name)
		}
		e.outcome = springconfig.NoInstance
	}
	breaker.Complete(w.book(g, e.outcome), w.now-start)
	return g.handle(e)
}

func (w *world) book(g *guard, outcome springconfig.Outcome) model.Outcome {
	switch g.Breaker.Book(outcome) {
	case springconfig.BookedFailure:
		return model.Failure
	case springconfig.BookedIgnored:
		return model.Ignored
	case springconfig.BookedUnknown:
		w.lose("the config doesn't tell whether %s counts %s", g.Name, outcome)
	}
	return model.Success
}

// handle is what a breaker's filter makes of an exception.
func (g *guard) handle(e ending) ending {
	switch {
	case g.Fallback != "":
		return ending{by: e.by, source: record.FromFallback, limit: e.limit}
	case g.ResumeWithoutError && e.by != record.ByTimeLimiter && e.by != record.ByOpenBreaker:
		return ending{limit: e.limit}
	}
	return e
}

func (w *world) retry(retry *springconfig.Retry, until deadline) ending {
	start := w.now
	for attempt := 0; ; attempt++ {
		e := w.enter(retry.Position+1, until)
		if e.cutBy != nil || attempt == retry.Retries.Value || !w.isRetried(retry, e) {
			return e
		}
		// Jitter and basedOnPreviousValue vary the back-off within these bounds.
		var backoff time.Duration
		if w.longWaits {
			grown := float64(retry.FirstBackoff) * math.Pow(float64(retry.Factor), float64(attempt))
			backoff = 2 * time.Duration(min(grown, float64(cmp.Or(retry.MaxBackoff, time.Hour))))
		}
		if retry.Timeout > 0 && w.now+backoff-start >= retry.Timeout {
			return e
		}
		if w.spend(backoff, until) {
			return ending{cutBy: until.of}
		}
	}
}

func (w *world) isRetried(retry *springconfig.Retry, e ending) bool {
	// Only a list as wide as this takes in what a breaker without a fallback raises.
	wide := retry.RetriesOutcome(springconfig.NoInstance)
	switch {
	case !e.raised && e.source == record.FromUpstream:
		return retry.RetriesStatus(e.status)
	case !e.raised && len(retry.Statuses.Value)+len(retry.Series.Value) > 0:
		w.lose("the Retry filter may retry the fallback's answer, whose status is not in the config")
	case !e.raised:
	case e.by == record.ByOpenBreaker && wide:
		w.lose("the Retry filter may or may not try again after an open breaker")
	case e.by == record.ByTimeLimiter:
		return wide || retry.RetriesOutcome(springconfig.TimeLimiterFired)
	case e.by != record.ByOpenBreaker:
		return retry.RetriesOutcome(e.outcome)
	}
	return false
}
