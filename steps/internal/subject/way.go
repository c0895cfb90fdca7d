package subject

import (
	"slices"

	"github.com/breakertest/breakertest/internal/attribution"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/actuator"
)

// Way tells the way that a request will take.
func (s *Subject) Way(request routematch.Request) *attribution.Way {
	if !s.Probed() && (s.name != system.Gateway || s.file.IsService) {
		return &attribution.Way{Known: true, Direct: true, Upstream: s.name}
	}
	id, known := s.matcher.Match(request)
	endpoint, found := s.endpoints.match(request)
	// A catch-all is most often a router function for static files, which passes on what it lacks.
	yields := s.kind.routesFirst || endpoint.takesAll()
	switch route, routed := s.Config.Route(id); {
	case found && (!yields || known && !routed):
		return s.opaque(&attribution.Way{Known: true, ID: endpoint.name, CatchAll: endpoint.takesAll()})
	case !known || !routed:
		return s.unmatched()
	case s.kind.hiddenFilters:
		way := s.proxied(route)
		way.TimeLimit, way.ResponseTimeout, way.Fallback = 0, 0, len(way.FallbackPaths) > 0
		return s.opaque(way)
	default:
		return s.proxied(route)
	}
}

// Routes lists the routes with the breakers that they are known to pass.
func (s *Subject) Routes() (routes []actuator.Route) {
	for _, route := range s.Described.Routes {
		configured, _ := s.Config.Route(route.ID)
		breakers := union(s.proxied(configured).Breakers, s.touched[route.ID].breakers)
		routes = append(routes, actuator.Route{ID: route.ID, URI: route.URI, Breakers: breakers})
	}
	return routes
}

// unmatched is the way of a request that may take any route, or none.
func (s *Subject) unmatched() *attribution.Way {
	if s.Probed() && !s.kind.dropsCalls {
		return s.opaque(&attribution.Way{})
	}
	if s.anyRoute == nil {
		s.anyRoute = &attribution.Way{Mocked: s.system.Owned && len(s.system.Apps) == 1}
		for _, route := range s.Config.Routes {
			s.anyRoute.Breakers = union(s.anyRoute.Breakers, s.proxied(route).Breakers)
		}
		slices.Sort(s.anyRoute.Breakers)
	}
	return s.anyRoute
}

func (s *Subject) proxied(route springconfig.Route) *attribution.Way {
	way := &attribution.Way{Known: true, ID: route.ID, Upstream: s.system.Upstreams[route.ID], FallbackPaths: s.fallbacks(route)}
	way.Mocked = len(s.system.Mocks[way.Upstream]) > 0
	if route.ResponseTimeout.Known {
		way.ResponseTimeout = route.ResponseTimeout.Value
	}
	way.Passes = func(status int) bool {
		return !slices.ContainsFunc(route.Breakers, func(guard springconfig.Guard) bool {
			return !guard.StatusCodes.Known || slices.Contains(guard.StatusCodes.Value, status)
		})
	}
	for _, guard := range route.Breakers {
		way.Breakers, way.Fallback = append(way.Breakers, guard.Name), way.Fallback || guard.Fallback != ""
		way.RetriesBreaker = route.Retry != nil && route.Retry.Position < guard.Position
		limitBy(way, *guard.Breaker)
	}
	for _, listed := range s.system.Routes {
		if listed.ID == route.ID {
			if len(listed.Breakers) != len(route.Breakers) {
				way.Passes = nil
			}
			way.Breakers, way.Fallback = listed.Breakers, listed.Fallback
		}
	}
	return way
}

func limitBy(way *attribution.Way, breaker springconfig.Breaker) {
	if limit := breaker.TimeLimit; limit.Known && limit.Value > 0 && (way.TimeLimit == 0 || limit.Value < way.TimeLimit) {
		way.TimeLimit = limit.Value
	}
}

// opaque completes a way that is written in code with what requests have shown of it.
func (s *Subject) opaque(way *attribution.Way) *attribution.Way {
	touched := s.touched[way.ID]
	way.Opaque, way.Direct = true, s.name != system.Gateway
	way.Breakers, way.Upstreams = union(way.Breakers, touched.breakers), touched.upstreams
	switch {
	case way.Upstream != "" && !way.Mocked:
	case way.Upstream != "":
		way.Upstreams = union(way.Upstreams, []string{way.Upstream})
	default:
		way.Mocked = len(way.Upstreams) > 0 || !s.hasRealServices() && (way.Direct || len(s.system.Apps) == 1)
		if len(way.Upstreams) == 0 {
			way.Upstreams = s.callable()
		}
	}
	for _, name := range way.Breakers {
		limitBy(way, s.Config.Breaker(name))
	}
	return way
}
