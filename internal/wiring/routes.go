package wiring

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// RouteChange alters one route, which an overlay cannot do, since Spring replaces a list whole.
type RouteChange struct {
	ID string
	// YAML holds keys of a route, such as uri or filters. Each replaces the route's own.
	YAML string
	// Add makes a new route, which is tried after the others of its order.
	Add bool
}

var routeKeys = []string{"uri", "predicates", "filters", "metadata", "order", "enabled"}

func rawRoutes(config *springconfig.Config) []layer {
	var routes []layer
	for _, route := range config.RawRoutes() {
		routes = append(routes, route)
	}
	return routes
}

func declaredRoutes(declared []harness.DeclaredRoute) []layer {
	var routes []layer
	for _, route := range declared {
		routes = append(routes, sortedLayer(route.Properties))
	}
	return routes
}

func (s *source) changedRoutes(config *springconfig.Config) ([]layer, error) {
	if len(s.change.Routes) > 0 && len(s.options.Paths) == 0 {
		return nil, fmt.Errorf("a route can be changed or added only if the others are known; name the gateway's files under config in %s", s.file.Path)
	}
	routes := rawRoutes(config)
	ids := make([]string, len(routes))
	for _, route := range config.Routes {
		ids[route.Index] = route.ID
	}
	for _, change := range s.change.Routes {
		i := slices.Index(ids, change.ID)
		switch {
		case slices.ContainsFunc(s.app.Routes, func(route harness.DeclaredRoute) bool { return route.ID == change.ID }):
			return nil, fmt.Errorf("route %q is written in Java, so a scenario cannot change it", change.ID)
		case change.Add && i >= 0:
			return nil, fmt.Errorf("route %q exists already; change it, or add one with another id", change.ID)
		case change.Add:
			i, ids, routes = len(ids), append(ids, change.ID), append(routes, sortedLayer(map[string]string{"id": change.ID}))
		case i < 0:
			return nil, fmt.Errorf("there is no route %q to change; the routes are %s", change.ID, strings.Join(ids, ", "))
		}
		var err error
		if routes[i], err = change.apply(routes[i]); err != nil {
			return nil, err
		}
	}
	return routes, nil
}

func (c RouteChange) apply(route layer) (layer, error) {
	var values layer
	values, err := springconfig.Flatten(fmt.Sprintf("route %q", c.ID), c.YAML)
	if err != nil {
		return nil, err
	}
	// The keys are read apart from the values, among which "metadata: {}" leaves no trace.
	var keys map[string]yaml.Node
	if yaml.Unmarshal([]byte(c.YAML), &keys) != nil || len(keys) == 0 {
		return nil, fmt.Errorf("the YAML for route %q must set some of %s", c.ID, strings.Join(routeKeys, ", "))
	}
	if values.value("id") == c.ID {
		delete(keys, "id")
	}
	for _, written := range slices.Sorted(maps.Keys(keys)) {
		i := slices.IndexFunc(routeKeys, func(key string) bool { return within(written, key) })
		if i < 0 {
			return nil, fmt.Errorf("%q is not a key that route %q can be given; use %s", written, c.ID, strings.Join(routeKeys, ", "))
		}
		route = route.without(routeKeys[i])
	}
	route = append(route, values.without("id")...)
	if route.value("uri") == "" {
		return nil, fmt.Errorf("route %q needs a uri", c.ID)
	}
	return route, nil
}

// redirectingFilters send a request to an address other than the route's.
var redirectingFilters = []string{"SetRequestUri", "RequestHeaderToRequestUri"}

func (s *source) checkRoute(route springconfig.Route) error {
	uri := route.URI.Value
	name, hasStandIn := s.file.StandsFor(uri)
	for _, filter := range route.Filters {
		if slices.Contains(redirectingFilters, filter.Name) && !s.file.Services[name].Real {
			return fmt.Errorf("has a %s filter, so it cannot be shown to end at a mock; leave the filter out in a profile, or name the route's uri as a real service", filter.Name)
		}
	}
	switch {
	case hasStandIn, endsInGateway(uri):
		return nil
	case uri == "":
		return errors.New("has no uri")
	case strings.Contains(uri, "${"):
		return fmt.Errorf(`has an unset placeholder in its uri (%s); point it at a mock in %s with mocks.NAME.properties: {VARIABLE: "{url}"}`, route.URI.Origin.Doubt, s.file.Path)
	case isBalanced(uri) && s.scenarioNames(harness.Host(uri)):
		// A scenario may name a service that does not exist, to see what the balancer does.
		return nil
	}
	return noStandIn(s.file, uri)
}

func (s *source) scenarioNames(service string) bool {
	names := func(text string) bool { return service != "" && strings.Contains(text, "://"+service) }
	return slices.ContainsFunc(s.change.Overlays, names) ||
		slices.ContainsFunc(s.change.Routes, func(change RouteChange) bool { return names(change.YAML) })
}

func noStandIn(file *harness.File, uri string) error {
	address, err := harness.Address(uri)
	switch {
	case err != nil:
		return fmt.Errorf("has a uri that %w, so it cannot be shown to end at a mock", err)
	case isBalanced(uri):
		return fmt.Errorf("goes to %s, which no mock stands in for; add %s under mocks in %s", address, harness.Host(address), file.Path)
	}
	return fmt.Errorf("goes to %s, which no mock stands in for; in %s, add it to a mock's addresses, or to those of a service with real: true if load may reach it", address, file.Path)
}

func isBalanced(uri string) bool { return hasScheme(uri, "lb") }

func endsInGateway(uri string) bool { return hasScheme(uri, "forward") || hasScheme(uri, "no") }

func hasScheme(uri, scheme string) bool {
	written, _, ok := strings.Cut(strings.TrimSpace(uri), ":")
	return ok && strings.EqualFold(written, scheme)
}
