package generate

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/reports/record"
)

// handlers are the endpoints that serve a fallback's path.
type handlers struct{ endpoints []probe.Endpoint }

// findHandlers is nil if a route may serve the path. An endpoint that takes any path, as for static
// files, may turn this one down, so it is no sign either way.
func findHandlers(endpoints []probe.Endpoint, path string, routed bool) *handlers {
	var found handlers
	open := routed
	for _, endpoint := range endpoints {
		switch {
		case routematch.Fits(endpoint.Pattern, "/no/such/path"):
			open = true
		case routematch.Fits(endpoint.Pattern, path):
			found.endpoints = append(found.endpoints, endpoint)
		}
	}
	if len(found.endpoints) == 0 && open {
		return nil
	}
	return &found
}

// take reports whether a method is answered, which it is taken to be unless the app showed otherwise.
func (h *handlers) take(method string) bool {
	return h == nil || slices.ContainsFunc(h.endpoints, func(e probe.Endpoint) bool {
		return len(e.Methods) == 0 || slices.Contains(e.Methods, method)
	})
}

func (h *handlers) missing() bool { return h != nil && len(h.endpoints) == 0 }

func (h *handlers) methods() string {
	var methods []string
	for _, endpoint := range h.endpoints {
		methods = append(methods, endpoint.Methods...)
	}
	slices.Sort(methods)
	return strings.Join(slices.Compact(methods), " and ")
}

// preferAnsweredMethod puts a request first that every fallback takes, so that a fallback which
// lacks a method fails only the scenario that is about it.
func (r *entry) preferAnsweredMethod() {
	i := slices.IndexFunc(r.requests, func(request routematch.Request) bool {
		return !slices.ContainsFunc(r.guards, func(g *guard) bool { return !g.handlers.take(request.Method) })
	})
	if i > 0 {
		r.requests = slices.Concat(r.requests[i:i+1], r.requests[:i], r.requests[i+1:])
	}
}

// addFallbacks shows that a route's fallback answers. Routes that share one would all fail for one
// cause, so only the first has the scenario for each method.
func (d *draft) addFallbacks() {
	for i, request := range d.requests {
		if i > 0 && request.Method != http.MethodGet && request.Method != http.MethodPost {
			continue
		}
		sim := newSimulation(d.entry, request.Method, d.everyCondition()[0])
		sim.answer = reset
		sim.request()
		g := sim.endings[0].fellTo
		if g == nil {
			// It is open to doubt, or there is none.
			continue
		}
		if key := g.Fallback + " " + onlyIf(!g.handlers.missing(), request.Method); !d.suite.fallbacks[key] {
			d.suite.fallbacks[key] = d.keep(nil, "the fallback for "+request.Method)(d.attemptWith(request, func(sc *script) { fallsBack(sc, g) }))
		}
	}
}

func fallsBack(sc *script, g *guard) {
	method := sc.request.Method
	sc.name, sc.ofFallback = "The fallback answers a "+method, true
	sc.send(1, reset)
	switch {
	case g.handlers.missing():
		sc.fails = fmt.Sprintf("nothing in the app serves the fallback %s; map a controller method to that path", g.Fallback)
	case !g.handlers.take(method):
		sc.fails = fmt.Sprintf("the fallback %s takes only %s (%s), and a forward keeps the request's method; map it for %s too",
			g.Fallback, g.handlers.methods(), g.handlers.endpoints[0].Handler, method)
	case g.handlers == nil && method != http.MethodGet:
		sc.notes = append(sc.notes, forwardKeepsMethod)
	}
	sc.thenServed()
	if sc.fails != "" {
		sc.then(stated("every response came from the fallback"))
		return
	}
	sc.then(fromFallback())
	if sc.simulations[0].lost != "" && sc.retries(method) {
		sc.showsRules = []string{retriedFallback}
	}
}

const forwardKeepsMethod = "A forward keeps the request's method, so a fallback that is mapped for GET alone answers 404 or 405."

// thenServed comes first, as an application's own error page can pass for a fallback.
func (sc *script) thenServed() {
	sc.then(stated("no response has status 404"), stated("no response has status 405"))
}

// unserved reports the status of a forward that nothing took.
func unserved(status int) bool {
	return status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}

// addHiddenFallbacks is addFallbacks for the routes of a WebMVC gateway, where only a trial shows a fallback.
// Which routes share one cannot be told, so those that answer alike share a scenario.
func (d *draft) addHiddenFallbacks() {
	trial, tried := d.trials.byAnswer[reset]
	broken := d.trials.fallbackUnserved
	if !tried || trial.Source != record.FromFallback && !broken {
		return
	}
	for i, request := range d.requests {
		if i > 0 && broken && trial.Status == http.StatusNotFound {
			break
		}
		s, err := d.attemptWith(request, func(sc *script) {
			sc.name, sc.ofFallback = "The fallback answers a "+request.Method, true
			sc.send(1, reset)
			sc.thenServed()
			if i == 0 && broken {
				sc.fails = fmt.Sprintf("a %s that falls back gets %d; map the fallback's path for that method", request.Method, trial.Status)
			} else if i > 0 {
				sc.notes = append(sc.notes, forwardKeepsMethod)
			}
		})
		key := fmt.Sprint(request.Method, trial.Status)
		if first := d.suite.hiddenFallbacks[key]; first != nil && err == nil && first.draft.canSend(d.entry) {
			shared := &first.draft.scenarios[first.index]
			s.steps[0].keyword = when
			shared.steps = append(shared.steps, s.steps...)
		} else if d.keep(nil, "the fallback for "+request.Method)(s, err) {
			d.suite.hiddenFallbacks[key] = &place{d, len(d.scenarios) - 1}
		}
	}
}

// canSend reports whether the feature's background suits another entry's requests too.
func (r *entry) canSend(other *entry) bool {
	return sameHeaders(r.requests[0].Header, other.requests[0].Header) && r.body == other.body && r.pace >= other.pace
}
