package wiring

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/breakertest/breakertest/internal/harness"
)

// RunningRoute is a route as a running gateway reports it.
type RunningRoute struct{ ID, URI string }

// Upstreams names the mock, app or service at which each route ends, by route id. Routes that end
// in the gateway itself, or at a service with no instances, are left out. It refuses every route that
// could reach anything else, and must pass before the first request is sent.
func (w *Wiring) Upstreams(routes []RunningRoute) (map[string]string, error) {
	upstreams := map[string]string{}
	var refusals []error
	for _, route := range routes {
		name, err := w.upstream(route.URI)
		if err != nil {
			refusals = append(refusals, fmt.Errorf("route %q %w", route.ID, err))
		} else if name != "" {
			upstreams[route.ID] = name
		}
	}
	if len(refusals) > 0 {
		return nil, fmt.Errorf("no request was sent, since some could have reached a real upstream:\n%w", errors.Join(refusals...))
	}
	return upstreams, nil
}

func (w *Wiring) upstream(uri string) (string, error) {
	if endsInGateway(uri) {
		return "", nil
	}
	address, err := harness.Address(uri)
	if err != nil {
		return "", noStandIn(w.file, uri)
	}
	if name, ok := w.balanced[harness.Host(uri)]; ok && isBalanced(uri) {
		return name, nil
	}
	if name, ok := w.listenerAt(address); ok {
		return name, nil
	}
	name, hasStandIn := w.file.StandsFor(uri)
	switch {
	case w.file.Services[name].Real:
		return name, nil
	case isBalanced(uri) && slices.Contains(w.places.Registered, name):
		// Eureka takes any case, and its discovery locator uses capitals.
		return name, nil
	case w.app.URL != "" && hasStandIn && !isBalanced(uri) && harness.IsLocal(harness.Host(uri)) && harness.IsLocal(harness.Host(w.app.URL)):
		// The mock has taken the upstream's own port.
		return name, nil
	case w.app.URL != "":
		return "", fmt.Errorf("goes to %s, and a gateway that is already running cannot be pointed elsewhere; "+
			"in %s, give that address to a service with real: true if load may reach it, or to a mock if it is a port of this machine", address, w.file.Path)
	case !hasStandIn && isBalanced(uri):
		return "", noStandIn(w.file, uri)
	case isBalanced(uri):
		return "", fmt.Errorf("spells its service %s, and the balancer minds case; declare the route under gateway.routes in %s, or rename the mock %q to match", harness.Host(uri), w.file.Path, name)
	}
	return "", fmt.Errorf("still goes to %s, so its uri is not in the config files that %s names; if it is written in Java, take the uri from a property "+
		`and point that at a mock with mocks.NAME.properties: {the.property: "{url}"}; if load may reach it, give the address to a service with real: true`, address, w.file.Path)
}

func (w *Wiring) listenerAt(address string) (string, bool) {
	names := slices.Concat(slices.Sorted(maps.Keys(w.places.Apps)), w.file.MockNames(), w.file.ServiceNames())
	for _, name := range names {
		for _, instance := range w.places.instances(name) {
			if listening, _ := harness.Address(instance.url()); listening == address {
				return name, true
			}
		}
	}
	return "", false
}
