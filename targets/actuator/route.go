package actuator

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// Route is a route of a running gateway.
//
// Deprecated: only breakertest itself needs this. It keeps working.
type Route struct {
	ID, URI string
	// Predicate is the gateway's own description of what the route matches.
	Predicate string
	// Breakers are the route's circuit breakers, outermost first.
	Breakers []string
	// Fallback is set when one of those breakers has a fallback.
	Fallback bool
}

var breakerFilter = regexp.MustCompile(`CircuitBreaker\w* name = (?:'([^']*)'|\[null\]|null), fallback = ([^\]]*)`)

// Routes returns the gateway's routes in the order in which it tries them.
func (c *Client) Routes(ctx context.Context) ([]Route, error) {
	reply, err := getJSON[[]struct {
		ID        string `json:"route_id"`
		URI       string
		Predicate string
		Filters   []string
		// A gateway that is not verbose gives one of these in place of the three above.
		Definition *definition `json:"route_definition"`
		Object     *struct{}   `json:"route_object"`
	}](ctx, c, "/gateway/routes", 0)
	if err != nil {
		return nil, err
	}
	routes := make([]Route, len(reply))
	for i, raw := range reply {
		if raw.Object != nil {
			return nil, fmt.Errorf("the actuator does not say where route %q leads; set spring.cloud.gateway.server.webflux.actuator.verbose.enabled=true "+
				"(spring.cloud.gateway.actuator.verbose.enabled before Spring Cloud 2025.0)", raw.ID)
		}
		if raw.Definition != nil {
			routes[i] = raw.Definition.route(raw.ID)
			continue
		}
		route := Route{ID: raw.ID, URI: raw.URI, Predicate: raw.Predicate}
		for _, filter := range raw.Filters {
			match := breakerFilter.FindStringSubmatch(filter)
			if match == nil {
				continue
			}
			name := match[1]
			if name == "" {
				name = raw.ID
			}
			route.Breakers = append(route.Breakers, name)
			route.Fallback = route.Fallback || strings.Contains(match[2], "/")
		}
		routes[i] = route
	}
	return routes, nil
}
