package subject

import (
	"regexp"
	"strings"

	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/targets/actuator"
)

// The actuator describes a route's predicates in text. Only paths and methods are read from it.
var (
	describedPaths   = regexp.MustCompile(`Paths: \[([^\]]*)\], match trailing slash: (\w+)`)
	describedMethods = regexp.MustCompile(`Methods: \[([^\]]*)\]`)
)

// describedRoutes gives an actuator's routes as the probe would. One whose text says more than can be
// read keeps the predicates of the files, which may be nil.
func describedRoutes(listed []actuator.Route, files *springconfig.Config) []probe.ProbedRoute {
	routes := make([]probe.ProbedRoute, len(listed))
	for i, route := range listed {
		predicates, whole := readPredicates(route.Predicate)
		if !whole {
			predicates = append(predicates, probe.Definition{Name: "Unreadable"})
		}
		if files != nil && !whole {
			if _, written := files.Route(route.ID); written {
				predicates = nil
			}
		}
		routes[i] = probe.ProbedRoute{ID: route.ID, URI: route.URI, Predicates: predicates, Opaque: true}
	}
	return routes
}

// readPredicates returns conditions that a request must meet, and whether there are no others.
func readPredicates(text string) (predicates []probe.Definition, whole bool) {
	if strings.Contains(text, "||") || strings.Contains(text, "!") {
		return nil, false
	}
	if match := describedPaths.FindStringSubmatch(text); match != nil {
		path := predicate("Path", "patterns", strings.Split(match[1], ", ")...)
		path.Args = append(path.Args, probe.Arg{Key: "matchTrailingSlash", Value: match[2]})
		predicates, text = append(predicates, path), strings.Replace(text, match[0], "", 1)
	}
	if match := describedMethods.FindStringSubmatch(text); match != nil {
		predicates, text = append(predicates, predicate("Method", "methods", strings.Split(match[1], ", ")...)), strings.Replace(text, match[0], "", 1)
	}
	return predicates, len(predicates) > 0 && strings.Trim(text, "()& ") == ""
}
