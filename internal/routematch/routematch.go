// Package routematch works out, from a gateway's config alone, which route takes a request and
// which request reaches a route.
package routematch

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// Request is what route predicates look at. Path is escaped and may have a query, and the
// host is in Header.
type Request struct {
	Method, Path string
	Header       http.Header
}

func (r Request) String() string { return r.Method + " " + r.Path }

// over returns the request as it is sent by a client with headers of its own.
func (r Request) over(carried http.Header) Request {
	header := http.Header{}
	maps.Copy(header, carried)
	maps.Copy(header, r.Header)
	return Request{r.Method, r.Path, header}
}

// Matcher holds a config's routes with their predicates compiled.
type Matcher struct {
	ids    []string
	routes []predicates
}

// NewMatcher reads the predicates as they stand now.
func NewMatcher(config *springconfig.Config) *Matcher {
	m := &Matcher{}
	for _, route := range config.Routes {
		m.ids, m.routes = append(m.ids, route.ID), append(m.routes, readPredicates(config, route))
	}
	return m
}

// Match names the route that takes a request, or "" if none in the config does. The answer
// is not known if it hangs on a predicate that only the running gateway can evaluate.
func (m *Matcher) Match(request Request) (routeID string, known bool) {
	for i, route := range m.routes {
		switch fit, _ := route.test(request); fit {
		case yes:
			return m.ids[i], true
		case maybe:
			return "", false
		}
	}
	return "", true
}

// Derive finds a request that the route takes and no earlier route does. It is a GET if it can be.
func Derive(config *springconfig.Config, routeID string) (Request, error) {
	return DeriveFrom(config, routeID, Request{})
}

// DeriveFrom is Derive for a client that sends the base's headers anyway, such as a token. The result
// has only the headers to set on top of those. A method in the base is the only one tried.
func DeriveFrom(config *springconfig.Config, routeID string, base Request) (Request, error) {
	methods := []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}
	if base.Method != "" {
		methods = []string{base.Method}
	}
	position := slices.IndexFunc(config.Routes, func(r springconfig.Route) bool { return r.ID == routeID })
	if position < 0 {
		return Request{}, fmt.Errorf("the config has no route %q", routeID)
	}
	routes := make([]predicates, position+1)
	for i := range routes {
		routes[i] = readPredicates(config, config.Routes[i])
	}
	own := routes[position]

	var unmet, shadowed error
	for candidate := range own.candidates(methods, base.Header) {
		request := candidate.over(base.Header)
		if fit, decider := own.test(request); fit != yes {
			if unmet == nil || fit == maybe {
				unmet = decider.obstacle(fit)
			}
			continue
		}
		err := takenEarlier(config, routes[:position], request)
		if err == nil {
			return candidate, nil
		}
		if shadowed == nil {
			shadowed = err
		}
	}
	if shadowed != nil {
		return Request{}, shadowed
	}
	return Request{}, unmet
}

func takenEarlier(config *springconfig.Config, earlier []predicates, request Request) error {
	for i, route := range earlier {
		switch fit, decider := route.test(request); fit {
		case yes:
			return fmt.Errorf("the earlier route %q takes its requests, such as %s", config.Routes[i].ID, request)
		case maybe:
			return fmt.Errorf("the earlier route %q may take its requests, depending on a %s predicate (%s)",
				config.Routes[i].ID, decider.Name, decider.Origin.Place())
		}
	}
	return nil
}

// Fits reports whether a path pattern of Spring's, such as /orders/{id}, is sure to take a path.
func Fits(pattern, path string) bool {
	path, _, _ = strings.Cut(path, "?")
	return segmentedPattern(pattern, '/').matches(path) == yes
}
