package model

import (
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
)

// maxCalls keeps a replay's memory near 100 MB.
const maxCalls = 200_000

var errTooLong = fmt.Errorf("A replay takes at most %d requests. Send fewer.", maxCalls)

type requestID struct {
	traffic int
	seq     int64
}

// attempts is what the mocks saw of one request.
type attempts struct {
	count int
	first time.Duration
	// These are of the last attempt.
	at, delay time.Duration
	reply     record.Reply
	status    int
}

// path is the way that one target's requests take.
type path struct {
	route springconfig.Route
	guard springconfig.Guard
	// obstacle says why its calls cannot be replayed, if they cannot.
	obstacle string
}

// pathOf returns nil for a route that does not pass the breaker.
func (h History) pathOf(routeID string) *path {
	route, known := h.Config.Route(routeID)
	if !known {
		return &path{obstacle: "the config does not show which route it took"}
	}
	i := slices.IndexFunc(route.Breakers, func(g springconfig.Guard) bool { return g.Name == h.Breaker || !g.Known })
	if i < 0 {
		return nil
	}
	p := &path{route: route, guard: route.Breakers[i]}
	switch {
	case !p.guard.Known:
		p.obstacle = "the config does not show which breaker its route has"
	case len(route.Breakers) > 1:
		p.obstacle = "its route has more than one breaker, and the record does not show which of them acted"
	case route.Retry != nil && (route.Retry.Position < p.guard.Position || !route.Retry.Known):
		p.obstacle = "a Retry filter outside the breaker makes calls that neither the client nor the mock sees"
	case !p.guard.Breaker.TimeLimit.Known || !route.ResponseTimeout.Known:
		p.obstacle = "the config does not show its time limit or response timeout"
	}
	return p
}

// events returns the first event of every call that may have passed the breaker.
func (h History) events(settings *Settings) ([]*event, error) {
	paths, services := map[int][]*path{}, map[int][]string{}
	for _, traffic := range h.Traffic {
		ways := make([]*path, max(len(traffic.Targets), 1))
		routes := append(slices.Clone(traffic.Routes), make([]string, len(ways))...)
		for i := range ways {
			ways[i] = h.pathOf(routes[i])
		}
		if slices.ContainsFunc(ways, func(p *path) bool { return p != nil }) {
			paths[traffic.ID], services[traffic.ID] = ways, traffic.Services
		}
	}
	seen, err := h.attempts(services)
	if err != nil {
		return nil, err
	}

	var events []*event
	for _, traffic := range h.Traffic {
		ways := paths[traffic.ID]
		if ways == nil {
			continue
		}
		for request, err := range h.Requests(traffic.ID) {
			if err != nil {
				return nil, fmt.Errorf("The record cannot be read: %w.", err)
			}
			id, target := requestID{traffic.ID, request.Seq}, int(request.Seq%int64(len(ways)))
			hits := seen[id]
			delete(seen, id)
			if ways[target] == nil {
				continue
			}
			observed := observation{
				path: ways[target], settings: settings, request: &request, hits: hits, readFrom: h.ReadFrom,
				call: &call{step: traffic.Step, seq: request.Seq, target: traffic.Targets[target]},
			}
			if first := observed.events(); first != nil {
				events = append(events, first)
			}
			if len(events) > maxCalls {
				return nil, errTooLong
			}
		}
	}
	if len(seen) > 0 {
		return nil, fmt.Errorf("Requests that a mock received have not ended yet (%d). Put `the load stops` before this step.", len(seen))
	}
	return events, nil
}

// attempts joins the hits to their requests, given the routes' own services by traffic. Other
// mocks see the joining headers too, when a real service passes them on.
func (h History) attempts(services map[int][]string) (map[requestID]attempts, error) {
	seen := map[requestID]attempts{}
	for batch, err := range h.Hits {
		if err != nil {
			return nil, fmt.Errorf("The record cannot be read: %w.", err)
		}
		for _, hit := range batch.Items {
			if !slices.Contains(services[hit.Traffic], batch.Service) {
				continue
			}
			id := requestID{hit.Traffic, hit.Seq}
			a := seen[id]
			if a.count == 0 || hit.At < a.first {
				a.first = hit.At
			}
			if a.count == 0 || hit.At >= a.at {
				a.at, a.delay, a.reply, a.status = hit.At, hit.Delay, hit.Reply, hit.Status
			}
			a.count++
			seen[id] = a
		}
		if len(seen) > maxCalls {
			return nil, errTooLong
		}
	}
	return seen, nil
}
