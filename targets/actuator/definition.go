package actuator

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// definition is all that a gateway lists of a route when actuator.verbose.enabled is false. It lacks the default filters.
type definition struct {
	URI                 string
	Predicates, Filters []part
}

type part struct {
	Name string
	Args map[string]string
}

// arg finds an argument by its name in any spelling, or by its place in the shortcut notation.
func (p part) arg(name, place string) string {
	for key, value := range p.Args {
		if strings.EqualFold(separators.Replace(key), name) {
			return value
		}
	}
	return p.Args["_genkey_"+place]
}

func (d definition) route(id string) Route {
	route := Route{ID: id, URI: d.URI}
	for _, filter := range d.Filters {
		if filter.Name == "CircuitBreaker" {
			route.Breakers = append(route.Breakers, cmp.Or(filter.arg("name", "0"), id))
			route.Fallback = route.Fallback || filter.arg("fallbackUri", "1") != ""
		}
	}
	var predicates []string
	for _, predicate := range d.Predicates {
		predicates = append(predicates, predicate.describe())
	}
	route.Predicate = strings.Join(predicates, " && ")
	return route
}

// describe gives paths and methods in the shortcut notation as a verbose gateway does, and any other predicate by name.
func (p part) describe() string {
	var values []string
	for _, key := range slices.Sorted(maps.Keys(p.Args)) {
		if !strings.HasPrefix(key, "_genkey_") || p.Name == "Path" && !strings.HasPrefix(p.Args[key], "/") {
			return p.Name
		}
		values = append(values, p.Args[key])
	}
	switch list := strings.Join(values, ", "); p.Name {
	case "Path":
		return "Paths: [" + list + "], match trailing slash: true"
	case "Method":
		return "Methods: [" + list + "]"
	}
	return p.Name
}
