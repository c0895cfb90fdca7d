package springconfig

import (
	"maps"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/properties"
)

// bindRunningRoutes replaces the files' routes with those of the running app.
func (c *Config) bindRunningRoutes() {
	// The binder notes flaws, which are the files' business, so it works on a copy.
	binder := *c
	binder.noted, binder.filtered, binder.Flaws = map[Flaw]bool{}, map[string]bool{}, nil
	breakers := map[string]*Breaker{}

	c.Defaults = Route{Filters: c.Defaults.Filters, ResponseTimeout: c.ResponseTimeout, ConnectTimeout: c.ConnectTimeout}
	binder.bindFilters(&c.Defaults, breakers)

	unmatched := slices.Clone(c.Routes)
	c.Routes, c.routeIndex = nil, map[string]int{}
	for _, seen := range c.running.app.Routes {
		written := Route{Index: -1, Origin: Origin{File: RunningApp}}
		if i := slices.IndexFunc(unmatched, func(r Route) bool { return r.is(seen) }); i >= 0 {
			written = unmatched[i]
			unmatched = slices.Delete(unmatched, i, i+1)
		}
		route := binder.bindRunningRoute(seen, written)
		binder.bindFilters(&route, breakers)
		route.keepRates(written)
		if _, taken := c.routeIndex[route.ID]; !taken {
			c.routeIndex[route.ID] = len(c.Routes)
		}
		c.Routes = append(c.Routes, route)
	}
}

// is reports whether a route of the files is the one that the app showed.
func (r Route) is(seen probe.ProbedRoute) bool {
	if !r.Unnamed {
		return r.ID == seen.ID
	}
	var written, shown []string
	for _, d := range r.Predicates {
		written = append(written, terms(d.Name, d.Values())...)
	}
	for _, d := range seen.Predicates {
		shown = append(shown, terms(d.Name, argValues(d))...)
	}
	slices.Sort(written)
	slices.Sort(shown)
	return seen.Unnamed && slices.Equal(written, shown)
}

// terms are a predicate's values in a form that is the same in both notations. Flags are left out,
// since the app shows those that the files leave at their defaults.
func terms(name string, values []string) []string {
	var all []string
	for value := range strings.SplitSeq(strings.Join(values, ","), ",") {
		value = strings.TrimSpace(value)
		// Case matters in a path, but the app may respell a method or a flag.
		if !strings.HasPrefix(value, "/") {
			value = strings.ToLower(value)
		}
		if value != "" && value != "true" && value != "false" {
			all = append(all, name+"="+value)
		}
	}
	return all
}

func argValues(d probe.Definition) []string {
	var values []string
	for _, arg := range d.Args {
		values = append(values, arg.Value)
	}
	return values
}

func (c *Config) bindRunningRoute(seen probe.ProbedRoute, written Route) Route {
	inFiles := written.Index >= 0
	route := Route{
		ID: seen.ID, Unnamed: seen.Unnamed, Index: written.Index, Order: seen.Order, Origin: written.Origin,
		URI: written.URI, Predicates: written.Predicates, Filters: written.Filters,
		ResponseTimeout: c.ResponseTimeout, ConnectTimeout: c.ConnectTimeout,
	}
	if !inFiles {
		route.URI = Setting[string]{Value: seen.URI, Known: true, Origin: route.Origin}
		if seen.URI == "" {
			route.URI = route.URI.Doubted("hidden in code")
		}
	}
	if len(seen.Predicates) > 0 {
		route.Predicates = c.bindRunningDefinitions(seen.Predicates, written.Predicates)
	}
	if seen.Opaque {
		route.Opaque = len(route.Filters) == 0
	} else {
		route.Filters = c.bindRunningDefinitions(seen.Filters, written.Filters)
	}
	if !c.MVC {
		var metadata []Property
		for _, key := range slices.Sorted(maps.Keys(seen.Metadata)) {
			metadata = append(metadata, shown(key, seen.Metadata[key], Origin{File: RunningApp}))
		}
		c.bindMetadata(&route, properties.TreeOf(metadata, route.Origin))
	}
	if files := c.running.files; inFiles && written.ResponseTimeout != files.ResponseTimeout {
		route.ResponseTimeout = settle(written.ResponseTimeout, route.ResponseTimeout.Value, "")
	}
	if files := c.running.files; inFiles && written.ConnectTimeout != files.ConnectTimeout {
		route.ConnectTimeout = settle(written.ConnectTimeout, route.ConnectTimeout.Value, "")
	}
	return route
}

// bindRunningDefinitions binds what the app showed as if a file had it. Each takes the origin of the
// written definition that has its name and its turn among those of that name.
func (c *Config) bindRunningDefinitions(seen []probe.Definition, written []Definition) []Definition {
	written = slices.Clone(written)
	var definitions []Definition
	for _, d := range seen {
		source := Definition{Origin: Origin{File: RunningApp}}
		if i := slices.IndexFunc(written, func(w Definition) bool { return w.Name == d.Name }); i >= 0 {
			source = written[i]
			written = slices.Delete(written, i, i+1)
		}
		for _, bound := range c.bindDefinitions(properties.TreeOf(entry(d, source), source.Origin)) {
			if bound.Default = source.Default; source.node != nil {
				bound.written = &source
			}
			definitions = append(definitions, bound)
		}
	}
	return definitions
}

// entry writes a definition as the only entry of a list.
func entry(d probe.Definition, source Definition) []Property {
	if len(d.Args) > 0 && strings.HasPrefix(d.Args[0].Key, "_genkey_") {
		return []Property{shown("[0]", d.Name+"="+strings.Join(argValues(d), ","), source.Origin)}
	}
	keys, written := []Property{shown("[0].name", d.Name, source.Origin)}, source.args.Resolved()
	for _, arg := range d.Args {
		origin := source.Origin
		if i := slices.IndexFunc(written, func(w Property) bool { return SameKey(unindexed(w.Key), unindexed(arg.Key)) }); i >= 0 {
			origin = written[i].Origin
		} else if d.Name == "Retry" && source.node != nil && unindexed(arg.Key) == "series" {
			// The app shows the default as if it were written.
			origin = Origin{}
		}
		keys = append(keys, shown("[0].args."+arg.Key, arg.Value, origin))
	}
	return keys
}

func unindexed(key string) string {
	name, _, _ := strings.Cut(key, "[")
	return name
}

func shown(key, text string, origin Origin) Property {
	origin.Doubt = ""
	return Property{Key: key, Setting: Setting[string]{Value: text, Known: true, Origin: origin}}
}

// keepRates takes from the files the rates that the app did not show.
func (r *Route) keepRates(written Route) {
	for i, limiter := range r.RateLimiters {
		if i < len(written.RateLimiters) && !limiter.ReplenishRate.Known {
			r.RateLimiters[i] = written.RateLimiters[i]
			r.RateLimiters[i].Position = limiter.Position
		}
	}
	if len(r.RateLimiters) > 0 {
		r.RateLimiter = &r.RateLimiters[0]
	}
}
