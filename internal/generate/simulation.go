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

// simulation follows requests through a route's breakers and Retry filter under one set of conditions.
type simulation struct {
	conditions
	route    *route
	method   string
	answer   answer
	now      time.Duration
	breakers map[string]*model.Breaker

	lost string

	hits    int
	endings []ending
}

// ending is how a call left a filter.
type ending struct {
	by record.Ender

	source record.Source

	status int
	raised bool

	outcome springconfig.Outcome

	cutBy *guard

	limit, took time.Duration
}

type deadline struct {
	at time.Duration
	of *guard
}

func newSimulation(r *route, method string, c conditions) *simulation {
	sim := &simulation{conditions: c, route: r, method: method, answer: healthy, breakers: map[string]*model.Breaker{}}
	for _, g := range r.guards {
		settings := g.settings
		if settings.Randomization > 0 {
			least, most := g.Breaker.Wait(1)
			if settings.OpenWait = least; c.longWaits {
				settings.OpenWait = most
			}
		}
		sim.breakers[g.Name] = model.New(settings)
	}
	sim.advance(c.phase)
	return sim
}

func (sim *simulation) clone() *simulation {
	clone := *sim
	clone.endings, clone.breakers = nil, map[string]*model.Breaker{}
	for name, breaker := range sim.breakers {
		clone.breakers[name] = breaker.Clone()
	}
	return &clone
}

func (sim *simulation) read(g *guard) model.Reading { return sim.breakers[g.Name].Read() }

func (sim *simulation) lose(format string, args ...any) {
	sim.lost = cmp.Or(sim.lost, fmt.Sprintf(format, args...))
}

func (sim *simulation) advance(by time.Duration) {
	sim.now += by
	for _, breaker := range sim.breakers {
		breaker.Advance(by)
	}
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

func (sim *simulation) startStep() { sim.hits, sim.endings = 0, nil }

func (sim *simulation) request() {
	sim.advance(sim.route.pace)
	start := sim.now
	e := sim.enter(0, deadline{})
	if e.raised {
		e.source = record.FromGateway
	}
	e.took = sim.now - start
	sim.endings = append(sim.endings, e)
}

// requestsAtOnce is for answers that come in time and with status 200.
func (sim *simulation) requestsAtOnce(count int) {
	for _, g := range sim.route.guards {
		if sim.read(g).State != model.Closed {
			sim.lose("%s opens first", g.Name)
		}
	}
	took := sim.answer.delay + sim.firstLatency
	sim.advance(took)
	for range count {
		for _, g := range sim.route.guards {
			sim.breakers[g.Name].Complete(model.Success, took)
		}
		sim.hits++
		sim.endings = append(sim.endings, ending{by: record.ByUpstream, source: record.FromUpstream, status: sim.answer.status, took: took})
	}
}

// enter passes a call to the first filter at or after a position.
func (sim *simulation) enter(position int, until deadline) ending {
	next := slices.IndexFunc(sim.route.guards, func(g *guard) bool { return g.Position >= position })
	retry := sim.route.Retry
	switch {
	case sim.route.retries(sim.method) && retry.Position >= position && (next < 0 || retry.Position < sim.route.guards[next].Position):
		return sim.retry(retry, until)
	case next >= 0:
		return sim.guard(sim.route.guards[next], until)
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
	if timeout := sim.route.ResponseTimeout.Value; length >= timeout && sim.comesFirst(timeout, until) {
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
	if !breaker.Admit() {
		sim.advance(sim.latency)
		return g.handle(ending{by: record.ByOpenBreaker, status: 503, raised: true})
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
		return g.handle(ending{by: record.ByTimeLimiter, status: 504, raised: true, outcome: springconfig.ResponseTimedOut, limit: limit})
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
	return g.handle(e)
}

func (sim *simulation) book(g *guard, outcome springconfig.Outcome) model.Outcome {
	switch g.Breaker.Book(outcome) {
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
func (g *guard) handle(e ending) ending {
	switch {
	case g.Fallback != "":
		return ending{by: e.by, source: record.FromFallback, limit: e.limit}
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
	case e.by == record.ByOpenBreaker && wide:
		sim.lose("the Retry filter may or may not try again after an open breaker")
	case e.by == record.ByTimeLimiter:
		return wide || retry.RetriesOutcome(springconfig.TimeLimiterFired)
	case e.by != record.ByOpenBreaker:
		return retry.RetriesOutcome(e.outcome)
	}
	return false
}
