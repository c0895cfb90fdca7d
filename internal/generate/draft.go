package generate

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// suite is what the drafts of one app know of each other, so that nothing is shown twice.
type suite struct {
	// shownOn is the entry whose scenarios show a breaker's states.
	shownOn map[string]*entry
	// fallbacks have a scenario, by path and method.
	fallbacks       map[string]bool
	hiddenFallbacks map[string]*place
}

// place is where a scenario is.
type place struct {
	draft *draft
	index int
}

// draft gathers an entry's scenarios, and the reasons for those that could not be written.
type draft struct {
	*entry
	suite     *suite
	scenarios []scenario
	skips     []Skip
}

// keep returns a function that takes a scenario or the reason for having none, and reports which it was.
func (d *draft) keep(about *guard, topic string) func(scenario, error) bool {
	return func(s scenario, err error) bool {
		if about != nil {
			s.breaker = about.Name
		}
		if err == nil {
			d.scenarios = append(d.scenarios, s)
			return true
		}
		i := slices.IndexFunc(d.skips, func(skip Skip) bool { return skip.Breaker == s.breaker && skip.Reason == err.Error() })
		if i < 0 {
			i, d.skips = len(d.skips), append(d.skips, Skip{Entry: d.label(), Breaker: s.breaker, Reason: err.Error()})
		}
		d.skips[i].Topics = append(d.skips[i].Topics, topic)
		return false
	}
}

// routeDraft writes the scenarios of a WebFlux route.
func (s *suite) routeDraft(r *entry) *draft {
	d := &draft{entry: r, suite: s}
	if FitsInStep(r.ID) {
		wiring := scenario{name: "The route has its breaker" + onlyIf(len(r.guards) > 1, "s")}
		for _, g := range r.guards {
			wiring.steps = append(wiring.steps, step{then, fmt.Sprintf("the gateway has route %s with breaker %s", Quote(r.ID), Quote(g.Name))})
			if strings.Contains(g.Name, "=") {
				wiring.showsValues = append(wiring.showsValues, g.Origin)
			}
		}
		d.scenarios = append(d.scenarios, wiring)
	}
	for _, g := range r.guards {
		if other := s.shownOn[g.Name]; other != nil {
			d.keep(g, "sharing")(r.withFault(g, shieldsOtherRoute(other)))
		} else {
			d.addStates(g)
		}
	}
	if r.limit() > 0 {
		d.keep(nil, "an answer inside the timeout")(r.attempt(answersJustInside))
		d.keep(nil, "an answer outside the timeout")(r.attempt(answersJustOutside))
		d.keep(nil, "counting a timeout")(r.attempt(counts(hang, "A timeout")))
	}
	d.addStatuses(r.statuses(), "")
	d.keep(nil, "counting a reset")(r.attempt(counts(reset, "A reset connection")))
	d.keep(nil, "counting a refused connection")(r.attempt(counts(down, "A refused connection")))
	if post, found := r.requestWith(http.MethodPost); found && r.retries(post.Method) && r.requests[0].Method != post.Method {
		d.keep(nil, "retrying a POST")(r.attemptWith(post, counts(reset, "A POST whose connection is reset")))
	}
	d.addFallbacks()
	return d
}

// addStates takes a breaker through its states. The first entry on which that can be done has these scenarios.
func (d *draft) addStates(g *guard) {
	before := len(d.scenarios)
	d.keep(g, "the failure threshold")(d.withFault(g, opensAtThreshold))
	if g.Breaker.Minimum() > 1 {
		d.keep(g, "the minimum of calls")(d.withFault(g, waitsForMinimum))
	}
	d.keep(g, "shielding")(d.withFault(g, shields))
	d.keep(g, "closing")(d.withFault(g, closesAfterWait))
	d.keep(g, "reopening")(d.withFault(g, reopens))
	opened := len(d.scenarios) > before
	if opened {
		d.suite.shownOn[g.Name] = d.entry
	}
	if d.trials != nil {
		if d.trials.waitsForSlowAnswers(g) {
			d.keep(g, "slow calls")(d.attempt(func(sc *script) { opensOnLateAnswers(sc, g) }))
		}
		return
	}
	if !opened && g.doubt == nil && d.timesOutFirst(g) {
		d.keep(g, "opening on timeouts")(d.attempt(func(sc *script) { opensWhenCallsHang(sc, g) }))
	}
	// Where a timeout always comes first, the scenario on counting a timeout shows that.
	if d.limit() == 0 || g.settings.SlowAfter < d.limit() {
		d.keep(g, "slow calls")(d.attempt(func(sc *script) { opensOnSlowCalls(sc, g) }))
	}
	// Requests sent at once would meet a rate limiter before the bulkhead.
	if room := g.Breaker.MaxConcurrentCalls.Value; room > 0 && room < maxAtOnce && d.RateLimiter == nil && g == d.tightestBulkhead() {
		d.keep(g, "the bulkhead")(d.attempt(func(sc *script) { fillsBulkhead(sc, g) }))
	}
}

// tightestBulkhead is the one that refuses a call first.
func (r *entry) tightestBulkhead() *guard {
	tightest := r.guards[0]
	for _, g := range r.guards {
		least, room := tightest.Breaker.MaxConcurrentCalls.Value, g.Breaker.MaxConcurrentCalls.Value
		if least == 0 || room > 0 && room < least {
			tightest = g
		}
	}
	return tightest
}

func (d *draft) addStatuses(statuses []int, where string) {
	var outlines []scenario
	for _, status := range statuses {
		s, err := d.attempt(counts(answerWith(status), fmt.Sprint("Status ", status, where)))
		if err != nil {
			d.keep(nil, fmt.Sprint("counting ", status, where))(s, err)
			continue
		}
		outlines = addToOutline(outlines, s, status)
	}
	d.scenarios = append(d.scenarios, outlines...)
}
