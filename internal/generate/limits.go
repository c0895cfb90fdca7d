package generate

import (
	"errors"
	"fmt"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
)

// margin is how far an answer keeps from a limit, so that a busy machine doesn't move it across.
func margin(limit time.Duration) time.Duration {
	return min(max(limit/5, 500*time.Millisecond), 2*time.Second).Truncate(100 * time.Millisecond)
}

func (r *route) describeLimit() string {
	if r.limit() == r.ResponseTimeout.Value {
		return "response timeout of " + span(r.limit())
	}
	return "time limit of " + span(r.limit())
}

func answersJustInside(t *trial) {
	t.name = fmt.Sprintf("An answer just inside the %s gets through", t.describeLimit())
	delay := t.limit() - margin(t.limit())
	if delay <= 0 {
		t.fail(fmt.Errorf("the %s leaves no room for a margin", t.describeLimit()))
	}
	t.send(1, answerAfter(delay))
	t.then(fromUpstream(), status())
}

func answersJustOutside(t *trial) {
	t.name = fmt.Sprintf("An answer just outside the %s is cut off", t.describeLimit())
	t.showsRules = []string{"default-time-limit", "timeout-order"}
	t.showsValues = []springconfig.Origin{t.metadataTimeout, t.ResponseTimeout.Origin}
	for _, g := range t.guards {
		t.showsValues = append(t.showsValues, g.Breaker.TimeLimit.Origin)
	}
	t.send(1, answerAfter(t.limit()+margin(t.limit())))
	t.then(cutOff())
	t.also(endedBy(record.ByTimeLimiter, record.ByResponseTimeout), status(), received)
}

// maxAtOnce bounds the calls that a scenario keeps in flight.
const maxAtOnce = 100

// slowDelay is just above the slow-call threshold. A mock never answers early, so it needs no margin.
func (g *guard) slowDelay() time.Duration { return g.settings.SlowAfter + 100*time.Millisecond }

func (r *route) allowsSlowCalls(g *guard) bool {
	return r.limit() == 0 || g.slowDelay() <= r.limit()-margin(r.limit())
}

func opensOnSlowCalls(t *trial, g *guard) {
	threshold, calls := g.settings.SlowAfter, g.sample()
	slow := springconfig.CallsToReach(g.Breaker.SlowCallRate.Value, calls)
	t.name = fmt.Sprintf("%s opens when %d of %s take longer than %s, though none fails", g.Name, slow, plural(calls, "call"), span(threshold))
	if !t.allowsSlowCalls(g) {
		t.fail(fmt.Errorf("no answer can be slower than %s and safely inside the %s", span(threshold), t.describeLimit()))
	}
	quick := calls - slow
	if !g.settings.TimeBased && calls == g.settings.WindowSize {
		// The window is full one call earlier, and the last slow call pushes a quick one out.
		quick++
	}
	if almost := threshold - margin(threshold); quick > 0 && almost > 0 {
		t.send(quick-1, healthy)
		t.send(1, answerAfter(almost))
	} else {
		t.send(quick, healthy)
	}
	for left := slow - 1; left > 0 && t.err == nil; left -= t.roomAtOnce() {
		t.sendAtOnce(min(left, t.roomAtOnce()), answerAfter(g.slowDelay()))
	}
	if len(t.steps) > 0 {
		t.then(g.is(model.Closed), g.slowCalls())
	}
	t.send(1, answerAfter(g.slowDelay()))
	t.then(fromUpstream())
	t.thenOpened(g, g.slowCalls())
}

// roomAtOnce is how many requests get past the rate limiter and the bulkheads together.
func (r *route) roomAtOnce() int {
	room := maxAtOnce
	if r.RateLimiter != nil {
		// What is left in the bucket after paced requests is not known, only that one more fits.
		return 1
	}
	for _, g := range r.guards {
		if most := g.Breaker.MaxConcurrentCalls.Value; most > 0 {
			room = min(room, most)
		}
	}
	return room
}

func fillsBulkhead(t *trial, g *guard) {
	room := g.Breaker.MaxConcurrentCalls.Value
	t.name = fmt.Sprintf("The bulkhead of %s admits %s at a time", g.Name, plural(room, "call"))
	switch {
	case t.retries(t.request.Method):
		t.fail(errors.New("the Retry filter would add calls"))
	case g.Breaker.BulkheadWait.Value > 0:
		t.fail(errors.New("calls wait for room in it"))
	case t.limit() > 0 && t.limit() < time.Second:
		t.fail(fmt.Errorf("the %s may end the first call before the last has arrived", t.describeLimit()))
	}
	// The calls stay in flight until the answer comes or the limit ends them.
	held := answerAfter(2 * time.Second)
	t.given(held)
	t.play(when, fmt.Sprintf("I send %d requests at once to %s", room+1, quote(t.request.String())), func(w *world) { w.advance(held.delay) })
	t.then(stated(quote(t.mock) + " received " + plural(room, "request")))
	if g.Breaker.Book(springconfig.BulkheadFull) == springconfig.BookedFailure {
		t.then(stated("exactly 1 request was ended by the bulkhead"))
	}
}
