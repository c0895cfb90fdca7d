package runner

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// guardDelay is far longer than a call to a healthy mock, so that it shows which breakers wait for one.
const guardDelay = 300 * time.Millisecond

// findGuards tells which breakers lie around the calls to each upstream.
func (s *stage) findGuards(ctx context.Context, u use, entry survey.Entry, opaque bool) (map[string][]string, error) {
	guards := map[string][]string{}
	for _, name := range entry.Upstreams {
		if len(entry.Breakers) == 0 || !opaque && len(entry.Upstreams) == 1 {
			guards[name] = entry.Breakers
			continue
		}
		t, err := s.try(ctx, u.app, u.target, func(o *observer) error { return s.arrange(ctx, o, survey.Trial{Mock: name, Delay: guardDelay}) })
		if err != nil {
			return nil, err
		}
		for _, call := range t.calls {
			// A shorter time limit ends the call first.
			if call.Took >= guardDelay || call.Error != "" && call.Took >= guardDelay/10 {
				guards[name] = appendNew(guards[name], call.Breaker)
			}
		}
	}
	return guards, nil
}

var fallbackMethods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// tryFallbacks has each method of a route fall back. Routes with the same fallbacks share their trials, which tried keeps.
func (s *stage) tryFallbacks(ctx context.Context, route survey.Entry, tried map[string]survey.Trial) (trials []survey.FallbackTrial, err error) {
	if len(route.Fallbacks) == 0 || len(route.Upstreams) == 0 {
		return nil, nil
	}
	reset := survey.Trial{Mock: route.Upstreams[len(route.Upstreams)-1], Fault: survey.Resets}
	for _, method := range fallbackMethods {
		entry := s.subjects[system.Gateway].RouteEntry(route.Name, method, s.carried)
		if entry.Obstacle != nil {
			continue
		}
		key := method + " " + strings.Join(route.Fallbacks, " ")
		outcome, known := tried[key]
		if !known {
			entry.Body = route.Body
			t, err := s.try(ctx, system.Gateway, targetOf(entry), func(o *observer) error { return s.arrange(ctx, o, reset) })
			if err != nil {
				return nil, err
			}
			// One that a filter turns away never falls back.
			if t.Status == 0 || !slices.Contains(t.upstreams(), reset.Mock) {
				continue
			}
			outcome = t.summary()
			tried[key] = outcome
		}
		outcome.Mock, outcome.Fault = reset.Mock, reset.Fault
		trials = append(trials, survey.FallbackTrial{Trial: outcome, Request: entry.Request})
	}
	return trials, nil
}
