package generate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
)

// raceMargin is how close two timeouts have to be for either to come first.
const raceMargin = 150 * time.Millisecond

// deadline is when a breaker's time limit ends a call.
type deadline struct {
	at time.Duration
	of *guard
}

// spend lets time pass within a call, and reports whether a time limit ended it first.
func (sim *simulation) spend(length time.Duration, until deadline) (cut bool) {
	if cut = until.of != nil && sim.now+length >= until.at; cut {
		length = max(until.at-sim.now, 0)
	}
	sim.advance(length)
	return cut
}

func (sim *simulation) comesFirst(limit time.Duration, outer deadline) bool {
	bias := raceMargin
	if sim.innerWins {
		bias = -bias
	}
	return limit > 0 && (outer.of == nil || sim.now+limit+bias < outer.at)
}

// enter passes a call to the first filter at or after a position.
func (sim *simulation) enter(position int, until deadline) ending {
	next := slices.IndexFunc(sim.entry.guards, func(g *guard) bool { return g.Position >= position })
	retry := sim.entry.Retry
	switch {
	case sim.entry.retries(sim.method) && retry.Position >= position && (next < 0 || retry.Position < sim.entry.guards[next].Position):
		return sim.retry(retry, until)
	case next >= 0:
		return sim.guard(sim.entry.guards[next], until)
	}
	return sim.upstream(until)
}

func (sim *simulation) upstream(until deadline) ending {
	a := sim.answer
	length := a.delay + sim.latency
	if len(sim.endings) == 0 && sim.hits == 0 {
		length = a.delay + sim.firstLatency
	}
	if a != down {
		sim.hits++
	}
	if timeout := sim.entry.ResponseTimeout.Value; length >= timeout && sim.comesFirst(timeout, until) {
		sim.advance(timeout)
		return ending{by: record.ByResponseTimeout, status: 504, raised: true, outcome: springconfig.ResponseTimedOut, limit: timeout}
	}
	switch {
	case sim.spend(length, until):
		return ending{cutBy: until.of}
	case a == hang:
		sim.lose("no timeout would end a call that hangs")
	case a == reset:
		return ending{by: record.ByConnectionFault, raised: true, outcome: springconfig.Reset}
	case a == down:
		return ending{by: record.ByConnectionFault, raised: true, outcome: springconfig.Refused}
	}
	return ending{by: record.ByUpstream, source: record.FromUpstream, status: a.status}
}

func (sim *simulation) guard(g *guard, until deadline) ending {
	breaker, limit, start := sim.breakers[g.Name], g.Breaker.TimeLimit.Value, sim.now
	if sim.unsure[g.Name] {
		sim.lose("%v", g.doubt)
	}
	if !breaker.Admit() {
		sim.advance(sim.latency)
		return sim.handle(g, ending{by: record.ByOpenBreaker, status: 503, raised: true})
	}
	if sim.comesFirst(limit, until) {
		until = deadline{start + limit, g}
	}
	e := sim.enter(g.Position+1, until)
	listed := g.StatusCodes.Value
	switch {
	case e.cutBy == g:
		breaker.TimeOut(sim.book(g, springconfig.TimeLimiterFired), limit)
		// Filters further out see it wrapped in the class that a response timeout has.
		return sim.handle(g, ending{by: record.ByTimeLimiter, status: 504, raised: true, outcome: springconfig.ResponseTimedOut, limit: limit})
	case e.cutBy != nil:
		breaker.Complete(model.Ignored, 0)
		return e
	case !e.raised && e.source != record.FromUpstream && len(listed) > 0 && sim.fallbackListed:
		// The fallback has written its answer by now, so the client gets that one.
		breaker.Complete(sim.book(g, springconfig.ListedStatus), sim.now-start)
		return e
	case !e.raised && slices.Contains(listed, e.status):
		e = ending{by: e.by, raised: true, outcome: springconfig.ListedStatus}
	case !e.raised:
		breaker.Complete(model.Success, sim.now-start)
		return e
	}
	if e.by == record.ByOpenBreaker {
		if !g.recordsEverything() {
			sim.lose("the exception lists of %s may or may not cover a refusal by the breaker inside it", g.Name)
		}
		e.outcome = springconfig.NoInstance
	}
	breaker.Complete(sim.book(g, e.outcome), sim.now-start)
	return sim.handle(g, e)
}

func (sim *simulation) book(g *guard, outcome springconfig.Outcome) model.Outcome {
	if g.doubt != nil {
		sim.unsure[g.Name] = true
		return model.Ignored
	}
	switch g.Breaker.Book(outcome) {
	case springconfig.BookedSuccess:
	case springconfig.BookedFailure:
		return model.Failure
	case springconfig.BookedIgnored:
		return model.Ignored
	case springconfig.BookedUnknown:
		sim.lose("the config doesn't tell whether %s counts %s", g.Name, outcome)
	}
	return model.Success
}

// handle is what a breaker's filter makes of an exception.
func (sim *simulation) handle(g *guard, e ending) ending {
	switch {
	case g.Fallback != "" && !g.handlers.take(sim.method):
		// Spring raises its 404 or 405 as an exception of the same family as that for a missing instance.
		return ending{by: e.by, raised: true, outcome: springconfig.NoInstance, fellTo: cmp.Or(e.fellTo, g), limit: e.limit}
	case g.Fallback != "":
		return ending{by: e.by, source: record.FromFallback, fellTo: cmp.Or(e.fellTo, g), limit: e.limit}
	case g.ResumeWithoutError && e.by != record.ByTimeLimiter && e.by != record.ByOpenBreaker:
		return ending{limit: e.limit}
	}
	return e
}

func (sim *simulation) retry(retry *springconfig.Retry, until deadline) ending {
	start := sim.now
	for attempt := 0; ; attempt++ {
		e := sim.enter(retry.Position+1, until)
		if e.cutBy != nil || attempt == retry.Retries.Value || !sim.isRetried(retry, e) {
			return e
		}
		// Jitter and basedOnPreviousValue vary the back-off within these bounds.
		var backoff time.Duration
		if sim.longWaits {
			grown := float64(retry.FirstBackoff) * math.Pow(float64(retry.Factor), float64(attempt))
			backoff = 2 * time.Duration(min(grown, float64(cmp.Or(retry.MaxBackoff, time.Hour))))
		}
		if retry.Timeout > 0 && sim.now+backoff-start >= retry.Timeout {
			return e
		}
		if sim.spend(backoff, until) {
			return ending{cutBy: until.of}
		}
	}
}

func (sim *simulation) isRetried(retry *springconfig.Retry, e ending) bool {
	// Only a list as wide as this takes in what a breaker without a fallback raises.
	wide := retry.RetriesOutcome(springconfig.NoInstance)
	switch {
	case !e.raised && e.source == record.FromUpstream:
		return retry.RetriesStatus(e.status)
	case !e.raised && len(retry.Statuses.Value)+len(retry.Series.Value) > 0:
		sim.lose("the Retry filter may retry the fallback's answer, whose status is not in the config")
	case !e.raised:
	case e.fellTo != nil:
		return wide
	case e.by == record.ByOpenBreaker && wide:
		sim.lose("the Retry filter may or may not try again after an open breaker")
	case e.by == record.ByTimeLimiter:
		return wide || retry.RetriesOutcome(springconfig.TimeLimiterFired)
	case e.by != record.ByOpenBreaker:
		return retry.RetriesOutcome(e.outcome)
	}
	return false
}
