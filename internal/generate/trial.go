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

// trial writes a scenario's steps while it plays them in every world.
type trial struct {
	*route
	request routematch.Request
	worlds  []*world
	scenario
	// err is why the scenario cannot be written. Once it is set, nothing more is played.
	err error
}

func newTrial(r *route, request routematch.Request) *trial {
	t := &trial{route: r, request: request, scenario: scenario{method: request.Method}}
	for _, l := range r.everyLuck() {
		t.worlds = append(t.worlds, newWorld(r, request.Method, l))
	}
	return t
}

// attempt returns the scenario for the first of the route's requests with which it can be written.
func (r *route) attempt(write func(*trial)) (scenario, error) {
	var first error
	for _, request := range r.requests {
		s, err := r.attemptWith(request, write)
		if err == nil && first != nil {
			s.detour = fmt.Sprintf("Some scenarios send %s, because with %s %v.", request.Method, r.requests[0].Method, first)
		}
		// Only a Retry filter tells methods apart.
		if err == nil || !r.retries(request.Method) {
			return s, err
		}
		if first == nil {
			first = err
		}
	}
	return scenario{}, first
}

func (r *route) attemptWith(request routematch.Request, write func(*trial)) (scenario, error) {
	t := newTrial(r, request)
	write(t)
	// The first world is the quickest, and its clock starts at zero.
	if t.lasts = t.worlds[0].now; t.lasts > maxDuration {
		t.fail(fmt.Errorf("it would take longer than %s", span(maxDuration)))
	}
	return t.scenario, t.err
}

func (t *trial) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *trial) play(keyword, text string, act func(*world)) {
	if t.err != nil {
		return
	}
	t.steps = append(t.steps, step{keyword, text})
	for _, w := range t.worlds {
		act(w)
	}
}

// given makes the mock answer in some way, unless it already does.
func (t *trial) given(a answer) {
	keyword := when
	if len(t.steps) == 0 {
		keyword = given
	} else if t.worlds[0].answer == a {
		return
	}
	t.play(keyword, quote(t.mock)+" "+a.words, func(w *world) { w.answer = a })
}

// send sends requests one after another, with the mock answering in some way. It may be none.
func (t *trial) send(count int, a answer) {
	if count > maxRequests {
		t.fail(fmt.Errorf("it would take more than %d requests", maxRequests))
	}
	if count <= 0 {
		return
	}
	t.given(a)
	t.play(when, fmt.Sprintf("I send %s to %s", plural(count, "request"), quote(t.request.String())), func(w *world) {
		w.startStep()
		for range count {
			w.request()
		}
		w.advance(w.stepGap)
	})
}

func (t *trial) sendAtOnce(count int, a answer) {
	if count <= 1 {
		t.send(count, a)
		return
	}
	t.given(a)
	t.play(when, fmt.Sprintf("I send %d requests at once to %s", count, quote(t.request.String())), func(w *world) {
		w.startStep()
		w.requestsAtOnce(count)
		w.advance(w.stepGap)
	})
}

func (t *trial) wait(length time.Duration) {
	t.play(when, "I wait "+span(length), func(w *world) { w.advance(length) })
}

// agreed returns a fact's step if it is the same in every world.
func (t *trial) agreed(f fact) (string, bool) {
	if t.err != nil {
		return "", false
	}
	text := f(t.worlds[0])
	return text, text != "" && !slices.ContainsFunc(t.worlds, func(w *world) bool { return f(w) != text })
}

// doubt is why a fact is not certain.
func (t *trial) doubt(f fact) error {
	if t.err != nil {
		return t.err
	}
	if i := slices.IndexFunc(t.worlds, func(w *world) bool { return w.lost != "" }); i >= 0 {
		return errors.New(t.worlds[i].lost)
	}
	differs := func(w *world) bool { return f(w) != f(t.worlds[0]) }
	switch {
	case slices.ContainsFunc(t.worlds, func(w *world) bool { return differs(w) && !w.fallbackListed }):
		return errors.New("the result would depend on timing")
	case slices.ContainsFunc(t.worlds, differs):
		return errors.New("the result would depend on the fallback's status, which is not in the config")
	}
	return errors.New("another of the route's settings takes effect first")
}

// then asserts facts without which the scenario would be pointless.
func (t *trial) then(facts ...fact) {
	for _, f := range facts {
		if _, ok := t.agreed(f); !ok {
			t.fail(t.doubt(f))
		}
		t.also(f)
	}
}

// also asserts those of the facts that are certain.
func (t *trial) also(facts ...fact) {
	for _, f := range facts {
		if text, ok := t.agreed(f); ok {
			t.steps = append(t.steps, step{then, text})
		}
	}
}

// requestsToOpen looks ahead for how many requests open a breaker in the world that needs most.
func (t *trial) requestsToOpen(g *guard, a answer) int {
	most := 0
	for _, original := range t.worlds {
		w, count := original.clone(), 0
		for w.answer = a; t.err == nil && w.read(g).State != model.Open; count++ {
			if w.request(); w.lost != "" {
				t.fail(errors.New(w.lost))
			} else if count == maxRequests {
				t.fail(errNeverOpens)
			}
		}
		most = max(most, count)
	}
	return most
}

var errNeverOpens = fmt.Errorf("no fault of the upstream opens it within %d requests", maxRequests)
