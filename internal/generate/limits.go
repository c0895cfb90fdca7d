package generate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/reports/record"
)

func (r *entry) describeLimit() string {
	if r.limit() == r.ResponseTimeout.Value {
		return "response timeout of " + span(r.limit())
	}
	return "time limit of " + span(r.limit())
}

func answersJustInside(sc *script) {
	sc.name = fmt.Sprintf("An answer just inside the %s gets through", sc.describeLimit())
	sc.fail(sc.timeoutDoubt)
	delay := sc.limit() - survey.Margin(sc.limit())
	if delay <= 0 {
		sc.fail(fmt.Errorf("the %s leaves no room for a margin", sc.describeLimit()))
	}
	sc.send(1, answerAfter(delay))
	sc.then(sc.gotThrough(), status())
}

func answersJustOutside(sc *script) {
	sc.name = fmt.Sprintf("An answer just outside the %s is cut off", sc.describeLimit())
	sc.showsRules = []string{"default-time-limit", "timeout-order"}
	sc.showsValues = []springconfig.Origin{sc.metadataTimeout, sc.ResponseTimeout.Origin}
	for _, g := range sc.guards {
		sc.showsValues = append(sc.showsValues, g.Breaker.TimeLimit.Origin)
	}
	sc.send(1, answerAfter(sc.limit()+survey.Margin(sc.limit())))
	sc.then(cutOff())
	sc.also(endedBy(record.ByTimeLimiter, record.ByResponseTimeout), status(), received)
}

// maxAtOnce bounds the calls that a scenario keeps in flight.
const maxAtOnce = 100

// slowDelay is just above the slow-call threshold. A mock never answers early, so it needs no margin.
func (g *guard) slowDelay() time.Duration { return g.settings.SlowAfter + 100*time.Millisecond }

func (r *entry) allowsSlowCalls(g *guard) bool {
	return r.limit() == 0 || g.slowDelay() <= r.limit()-survey.Margin(r.limit())
}

func opensOnSlowCalls(sc *script, g *guard) {
	sc.fail(cmp.Or(g.doubt, sc.timeoutDoubt))
	threshold, calls := g.settings.SlowAfter, g.sample()
	slow := springconfig.CallsToReach(g.Breaker.SlowCallRate.Value, calls)
	sc.name = fmt.Sprintf("%s opens when %d of %s take longer than %s, though none fails", g.Name, slow, plural(calls, "call"), span(threshold))
	if !sc.allowsSlowCalls(g) {
		sc.fail(fmt.Errorf("no answer can be slower than %s and safely inside the %s", span(threshold), sc.describeLimit()))
	}
	quick := calls - slow
	if !g.settings.TimeBased && calls == g.settings.WindowSize {
		// The window is full one call earlier, and the last slow call pushes a quick one out.
		quick++
	}
	if almost := threshold - survey.Margin(threshold); quick > 0 && almost > 0 {
		sc.send(quick-1, healthy)
		sc.send(1, answerAfter(almost))
	} else {
		sc.send(quick, healthy)
	}
	for left := slow - 1; left > 0 && sc.err == nil; left -= sc.roomAtOnce() {
		sc.sendAtOnce(min(left, sc.roomAtOnce()), answerAfter(g.slowDelay()))
	}
	if len(sc.steps) > 0 {
		sc.then(g.is(model.Closed), g.slowCalls())
	}
	sc.send(1, answerAfter(g.slowDelay()))
	sc.then(fromUpstream())
	sc.thenOpened(g, g.slowCalls())
}

// roomAtOnce is how many requests get past the rate limiter and the bulkheads together.
func (r *entry) roomAtOnce() int {
	if r.RateLimiter != nil {
		// What is left in the bucket after paced requests is not known, only that one more fits.
		return 1
	}
	return r.roomInBulkheads()
}

func (r *entry) roomInBulkheads() int {
	room := maxAtOnce
	for _, g := range r.guards {
		if most := g.Breaker.MaxConcurrentCalls; !most.Known || !g.Breaker.BulkheadWait.Known {
			return 1
		} else if most.Value > 0 {
			room = min(room, most.Value)
		}
	}
	return room
}

func fillsBulkhead(sc *script, g *guard) {
	room := g.Breaker.MaxConcurrentCalls.Value
	sc.name = fmt.Sprintf("The bulkhead of %s admits %s at a time", g.Name, plural(room, "call"))
	var bulkheads doubts
	for _, other := range sc.guards {
		rely(&bulkheads, "the bulkhead of "+other.Name, new(other.Breaker.MaxConcurrentCalls))
		rely(&bulkheads, "the bulkhead of "+other.Name, new(other.Breaker.BulkheadWait))
	}
	sc.fail(cmp.Or(bulkheads.unknown, bulkheads.overridable))
	switch {
	case sc.retries(sc.request.Method):
		sc.fail(errors.New("the Retry filter would add calls"))
	case g.Breaker.BulkheadWait.Value > 0:
		sc.fail(errors.New("calls wait for room in it"))
	case sc.limit() > 0 && sc.limit() < time.Second:
		sc.fail(fmt.Errorf("the %s may end the first call before the last has arrived", sc.describeLimit()))
	}
	// The calls stay in flight until the answer comes or the limit ends them.
	held := answerAfter(2 * time.Second)
	sc.given(held)
	sc.play(when, fmt.Sprintf("I send %d requests at once to %s", room+1, Quote(sc.request.String())), func(sim *simulation) { sim.advance(held.delay) })
	sc.then(stated(Quote(sc.mock) + " received " + plural(room, "request")))
	if g.Breaker.Book(springconfig.BulkheadFull) == springconfig.BookedFailure {
		sc.then(stated("exactly 1 request was ended by the bulkhead"))
	}
}

// timesOutFirst reports whether a breaker's time limit is the first to end a call that hangs. Of equal
// limits the outer starts first, and so fires first unless its thread is late.
func (r *entry) timesOutFirst(g *guard) bool {
	limit := g.Breaker.TimeLimit.Value
	outer := r.guards[:slices.Index(r.guards, g)]
	return limit > 0 && limit == r.limit() && g.Breaker.Book(springconfig.TimeLimiterFired) == springconfig.BookedFailure &&
		!slices.ContainsFunc(outer, func(other *guard) bool { return other.Breaker.TimeLimit.Value == limit })
}

// opensWhenCallsHang is for a breaker that only its own time limit can open, in a race with an equal one
// inside it. All the calls begin before the first ends, so that the inner breaker is still closed, and more go
// than it needs. They are spread out: timers that fire at once queue on one thread, and the inner ones overtake them.
func opensWhenCallsHang(sc *script, g *guard) {
	sc.name = fmt.Sprintf("%s opens when calls outlast its time limit of %s", g.Name, span(sc.limit()))
	sc.fail(g.doubt)
	count := min(2*g.Breaker.Minimum(), sc.roomInBulkheads())
	burst, pause := routematch.Burst(sc.Route)
	if burst > 0 {
		count = min(count, burst)
	}
	if count < g.Breaker.Minimum() {
		sc.fail(fmt.Errorf("only its time limit could open it, and no more than %s can be sent at once", plural(count, "request")))
	}
	sc.given(hang)
	if pause > 0 {
		sc.wait(pause)
	}
	spreads := []time.Duration{time.Second, 500 * time.Millisecond, 250 * time.Millisecond, 100 * time.Millisecond}
	i := slices.IndexFunc(spreads, func(spread time.Duration) bool { return spread <= sc.limit()/2 })
	if i < 0 {
		sc.fail(fmt.Errorf("only its time limit could open it, and %s leaves no time to send the calls", span(sc.limit())))
		return
	}
	sc.play(when, fmt.Sprintf("I send %s per second for %s to %s", plural(count*int(time.Second/spreads[i]), "request"), span(spreads[i]), Quote(sc.request.String())),
		func(sim *simulation) { sim.advance(spreads[i] + sc.limit()) })
	sc.then(stated("breaker " + Quote(g.Name) + " becomes OPEN within 1s"))
	sc.opens = true
}
