package actuator

import (
	"context"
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
	}](ctx, c, "/gateway/routes", 0)
	if err != nil {
		return nil, err
	}
	routes := make([]Route, len(reply))
	for i, raw := range reply {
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
