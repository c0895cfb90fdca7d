package subject

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// endpoint is one method of a path that the app answers itself.
type endpoint struct {
	probe.Endpoint
	name, method string
}

func (e endpoint) takesAll() bool { return e.Pattern == "/**" || strings.HasPrefix(e.Pattern, "/{*") }

// endpoints are in the order in which Spring prefers them. As routes, they need no matcher of their own.
type endpoints struct {
	list     []endpoint
	asRoutes *routematch.Matcher
}

func newEndpoints(described []probe.Endpoint) endpoints {
	var all endpoints
	for _, e := range described {
		for _, method := range e.Methods {
			all.list = append(all.list, endpoint{e, method + " " + e.Pattern, method})
		}
		if len(e.Methods) == 0 {
			all.list = append(all.list, endpoint{e, "ANY " + e.Pattern, http.MethodGet})
		}
	}
	slices.SortStableFunc(all.list, func(a, b endpoint) int {
		return cmp.Or(cmp.Compare(vagueness(a.Pattern), vagueness(b.Pattern)), cmp.Compare(len(b.Pattern), len(a.Pattern)),
			cmp.Compare(min(len(b.Methods), 1), min(len(a.Methods), 1)), cmp.Compare(a.name, b.name))
	})
	all.list = slices.CompactFunc(all.list, func(a, b endpoint) bool { return a.name == b.name })
	var routes []probe.ProbedRoute
	for _, e := range all.list {
		route := probe.ProbedRoute{ID: e.name, Predicates: []probe.Definition{predicate("Path", "patterns", e.Pattern)}}
		if len(e.Methods) > 0 {
			route.Predicates = append(route.Predicates, predicate("Method", "methods", e.method))
		}
		routes = append(routes, route)
	}
	var noFiles *springconfig.Config
	all.asRoutes = routematch.NewMatcher(noFiles.InForce(probe.App{Routes: routes}))
	return all
}

func vagueness(pattern string) int {
	return 10_000*(strings.Count(pattern, "**")+strings.Count(pattern, "{*")) + 100*strings.Count(pattern, "*") + strings.Count(pattern, "{")
}

func predicate(name, key string, values ...string) probe.Definition {
	d := probe.Definition{Name: name}
	for i, value := range values {
		d.Args = append(d.Args, probe.Arg{Key: fmt.Sprintf("%s[%d]", key, i), Value: value})
	}
	return d
}

func (all endpoints) match(request routematch.Request) (endpoint, bool) {
	if len(all.list) == 0 {
		return endpoint{}, false
	}
	name, _ := all.asRoutes.Match(request)
	if i := slices.IndexFunc(all.list, func(e endpoint) bool { return e.name == name }); i >= 0 {
		return all.list[i], true
	}
	return endpoint{}, false
}
