package generate

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/routematch"
)

// Limits on one scenario. One that would pass them is skipped.
const (
	maxRequests = 1000
	maxRetries  = 20
	maxDuration = 10 * time.Minute
	// slowFrom is the length from which a scenario is tagged @slow.
	slowFrom = 10 * time.Second
)

// script writes a scenario's steps while it plays them in every simulation.
type script struct {
	*entry
	request     routematch.Request
	simulations []*simulation
	scenario
	// err is the first reason why the scenario cannot be written.
	err error
}

func newScript(r *entry, request routematch.Request) *script {
	sc := &script{entry: r, request: request, scenario: scenario{method: request.Method}}
	for _, c := range r.everyCondition() {
		sc.simulations = append(sc.simulations, newSimulation(r, request.Method, c))
	}
	return sc
}

// attempt returns the scenario for the first of the route's requests with which it can be written.
func (r *entry) attempt(write func(*script)) (scenario, error) {
	var first error
	for _, request := range r.requests {
		s, err := r.attemptWith(request, write)
		if err == nil && first != nil {
			s.detour = fmt.Sprintf("Some scenarios send %s, because with %s %v.", request.Method, r.requests[0].Method, first)
		}
		// Only a Retry filter tells methods apart.
		if err == nil || !r.retries(request.Method) || errors.Is(err, errNeedsApp) {
			return s, err
		}
		if first == nil {
			first = err
		}
	}
	return scenario{}, first
}

func (r *entry) attemptWith(request routematch.Request, write func(*script)) (scenario, error) {
	sc := newScript(r, request)
	write(sc)
	// The first simulation is the quickest, and its clock starts at zero.
	if sc.lasts = sc.simulations[0].now; sc.lasts > maxDuration {
		sc.fail(fmt.Errorf("it would take longer than %s", span(maxDuration)))
	}
	return sc.scenario, sc.err
}

func (sc *script) fail(err error) {
	if sc.err == nil {
		sc.err = err
	}
}

func (sc *script) play(keyword, text string, act func(*simulation)) {
	if sc.err != nil {
		return
	}
	sc.steps = append(sc.steps, step{keyword, text})
	for _, sim := range sc.simulations {
		act(sim)
	}
}

// given makes the mock answer in some way, unless it already does.
func (sc *script) given(a answer) {
	if a.delay > 0 {
		sc.fail(sc.timeoutDoubt)
	}
	keyword := when
	if len(sc.steps) == 0 {
		keyword = given
	} else if sc.simulations[0].answer == a {
		return
	}
	sc.play(keyword, Quote(sc.mock)+" "+a.words, func(sim *simulation) { sim.answer = a })
}

// send sends requests one after another, with the mock answering in some way. It may be none.
func (sc *script) send(count int, a answer) {
	if count > maxRequests {
		sc.fail(fmt.Errorf("it would take more than %d requests", maxRequests))
	}
	if count <= 0 {
		return
	}
	sc.given(a)
	sc.play(when, fmt.Sprintf("I send %s to %s", plural(count, "request"), Quote(sc.request.String())), func(sim *simulation) {
		sim.startStep()
		for range count {
			sim.request()
		}
		sim.advance(sim.stepGap)
	})
}

func (sc *script) sendAtOnce(count int, a answer) {
	if count <= 1 {
		sc.send(count, a)
		return
	}
	sc.given(a)
	sc.play(when, fmt.Sprintf("I send %d requests at once to %s", count, Quote(sc.request.String())), func(sim *simulation) {
		sim.startStep()
		sim.requestsAtOnce(count)
		sim.advance(sim.stepGap)
	})
}

func (sc *script) wait(length time.Duration) {
	sc.play(when, "I wait "+span(length), func(sim *simulation) { sim.advance(length) })
}

// agreed returns a fact's step if it is the same in every simulation.
func (sc *script) agreed(f fact) (string, bool) {
	if sc.err != nil {
		return "", false
	}
	text := f(sc.simulations[0])
	return text, text != "" && !slices.ContainsFunc(sc.simulations, func(sim *simulation) bool { return f(sim) != text })
}

// doubt is why a fact is not certain.
func (sc *script) doubt(f fact) error {
	if sc.err != nil {
		return sc.err
	}
	if i := slices.IndexFunc(sc.guards, func(g *guard) bool { return g.doubt != nil }); i >= 0 {
		return sc.guards[i].doubt
	}
	if i := slices.IndexFunc(sc.simulations, func(sim *simulation) bool { return sim.lost != "" }); i >= 0 {
		return errors.New(sc.simulations[i].lost)
	}
	differs := func(sim *simulation) bool { return f(sim) != f(sc.simulations[0]) }
	switch {
	case slices.ContainsFunc(sc.simulations, func(sim *simulation) bool { return differs(sim) && !sim.fallbackListed }):
		return errors.New("the result would depend on timing")
	case slices.ContainsFunc(sc.simulations, differs):
		return errors.New("the result would depend on the fallback's status, which is not in the config")
	}
	return errors.New("another setting takes effect first")
}

// then asserts facts without which the scenario would be pointless.
func (sc *script) then(facts ...fact) {
	for _, f := range facts {
		if _, ok := sc.agreed(f); !ok {
			sc.fail(sc.doubt(f))
		}
		sc.also(f)
	}
}

// expect is then where the filters tell what happens. Trials may not, so there it is also.
func (sc *script) expect(facts ...fact) {
	if sc.trials == nil {
		sc.then(facts...)
	} else {
		sc.also(facts...)
	}
}

// also asserts those of the facts that are certain.
func (sc *script) also(facts ...fact) {
	for _, f := range facts {
		if text, ok := sc.agreed(f); ok {
			sc.steps = append(sc.steps, step{then, text})
		}
	}
}

// requestsToOpen looks ahead for how many requests open a breaker in the simulation that needs most.
func (sc *script) requestsToOpen(g *guard, a answer) int {
	sc.fail(g.doubt)
	most := 0
	for _, original := range sc.simulations {
		sim, count := original.clone(), 0
		for sim.answer = a; sc.err == nil && sim.read(g).State != model.Open; count++ {
			if sim.request(); sim.lost != "" {
				sc.fail(errors.New(sim.lost))
			} else if count == maxRequests {
				sc.fail(errNeverOpens)
			}
		}
		most = max(most, count)
	}
	return most
}

var errNeverOpens = fmt.Errorf("no fault of the upstream opens it within %d requests", maxRequests)
