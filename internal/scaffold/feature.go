package scaffold

import (
	"cmp"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/wiring"
)

// feature is the first one. Subject is "gateway" or "service".
type feature struct {
	Subject  string
	Scenario *scenario
}

func (d *draft) firstFeature() feature { return feature{Subject: d.Key(), Scenario: d.firstScenario()} }

// scenario is the route that the first feature tries.
type scenario struct {
	Route, Mock string
	Request     routematch.Request
	Pace        time.Duration
	Fallback    bool
}

// firstScenario picks the route that shows most. It is nil if no request can be derived for any.
func (d *draft) firstScenario() *scenario {
	routes := slices.Clone(d.config.Routes)
	slices.SortStableFunc(routes, func(a, b springconfig.Route) int { return cmp.Compare(protection(b), protection(a)) })
	for _, route := range routes {
		mock := wiring.AddMock(d.File, route.URI.Value, "")
		if request, err := routematch.Derive(d.config, route.ID); err == nil && mock != "" {
			return &scenario{Route: route.ID, Mock: mock, Request: request, Pace: routematch.Pace(route), Fallback: hasFallback(route)}
		}
	}
	return nil
}

func protection(route springconfig.Route) int {
	if hasFallback(route) {
		return 2
	}
	return min(len(route.Breakers), 1)
}

func hasFallback(route springconfig.Route) bool {
	return slices.ContainsFunc(route.Breakers, func(guard springconfig.Guard) bool { return guard.Fallback != "" })
}
