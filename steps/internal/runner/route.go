package runner

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/actuator"
)

// routeOf tells the way that a request will take, from the config or else from the running gateway.
func (s *stage) routeOf(request routematch.Request) *judge.Route {
	config := s.configs[system.Gateway]
	id, known := s.describedMatch(request)
	if !known && config != nil {
		id, known = routematch.Match(config, request)
	}
	index := slices.IndexFunc(s.Routes, func(route actuator.Route) bool { return route.ID == id })
	if !known || index < 0 {
		route := &judge.Route{Mocked: s.Owned && len(s.Apps) == 1}
		for _, candidate := range s.Routes {
			route.Breakers = append(route.Breakers, candidate.Breakers...)
		}
		slices.Sort(route.Breakers)
		route.Breakers = slices.Compact(route.Breakers)
		return route
	}

	running := s.Routes[index]
	route := &judge.Route{Known: true, ID: id, Upstream: s.Upstreams[id], Breakers: running.Breakers, Fallback: running.Fallback}
	route.Mocked = len(s.Mocks[route.Upstream]) > 0
	if config != nil {
		if configured, ok := config.Route(id); ok {
			addLimits(route, configured)
		}
	}
	return route
}

func addLimits(route *judge.Route, configured springconfig.Route) {
	if configured.ResponseTimeout.Known {
		route.ResponseTimeout = configured.ResponseTimeout.Value
	}
	for _, guard := range configured.Breakers {
		if limit := guard.Breaker.TimeLimit; limit.Known && limit.Value > 0 && (route.TimeLimit == 0 || limit.Value < route.TimeLimit) {
			route.TimeLimit = limit.Value
		}
		route.RetriesBreaker = configured.Retry != nil && configured.Retry.Position < guard.Position
	}
}

// The gateway describes a route's predicates in text. Only paths and methods are read from it.
var (
	describedPaths   = regexp.MustCompile(`Paths: \[([^\]]*)\], match trailing slash: \w+`)
	describedMethods = regexp.MustCompile(`Methods: \[([^\]]*)\]`)
	pathWildcard     = regexp.MustCompile(`/\*\*$|/\{\*\w+\}$|\{\w+\}|\*`)
)

// described returns a route's path patterns and methods, and whether they are all that it asks.
func described(predicate string) (paths, methods []string, whole bool) {
	rest := predicate
	list := func(pattern *regexp.Regexp) []string {
		match := pattern.FindStringSubmatch(rest)
		if match == nil {
			return nil
		}
		rest = strings.Replace(rest, match[0], "", 1)
		return strings.Split(match[1], ", ")
	}
	paths, methods = list(describedPaths), list(describedMethods)
	plain := !strings.ContainsAny(pathWildcard.ReplaceAllString(strings.Join(paths, ""), ""), "{?")
	return paths, methods, len(paths) > 0 && plain && strings.Trim(rest, "()& ") == ""
}

func (s *stage) describedMatch(request routematch.Request) (id string, known bool) {
	path, _, _ := strings.Cut(request.Path, "?")
	for _, route := range s.Routes {
		paths, methods, whole := described(route.Predicate)
		if !whole {
			return "", false
		}
		if (len(methods) == 0 || slices.Contains(methods, request.Method)) &&
			slices.ContainsFunc(paths, func(pattern string) bool { return pathMatches(pattern, path) }) {
			return route.ID, true
		}
	}
	return "", false
}

func pathMatches(pattern, path string) bool {
	literals, wildcards := pathWildcard.Split(pattern, -1), pathWildcard.FindAllString(pattern, -1)
	expression := "^"
	for i, literal := range literals {
		expression += regexp.QuoteMeta(literal)
		switch {
		case i >= len(wildcards):
		case wildcards[i][0] == '/':
			expression += "(/.*)?"
		case wildcards[i] == "*":
			expression += "[^/]*"
		default:
			expression += "[^/]+"
		}
	}
	return regexp.MustCompile(expression + "/?$").MatchString(path)
}

// describedRequest makes up a request for a route that no config file shows.
func describedRequest(predicate string) (routematch.Request, bool) {
	paths, methods, whole := described(predicate)
	if !whole {
		return routematch.Request{}, false
	}
	request := routematch.Request{Method: append(methods, http.MethodGet)[0]}
	request.Path = pathWildcard.ReplaceAllStringFunc(paths[0], func(wildcard string) string {
		if wildcard[0] == '/' {
			return "/1"
		}
		return "1"
	})
	return request, true
}

// overlay returns the headers of all layers, where a later one replaces a name.
func overlay(layers ...http.Header) http.Header {
	merged := http.Header{}
	for _, layer := range layers {
		for name, values := range layer {
			merged[http.CanonicalHeaderKey(name)] = values
		}
	}
	return merged
}
