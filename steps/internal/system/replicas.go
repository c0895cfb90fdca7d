package system

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/breakertest/breakertest/internal/replica"
	"github.com/breakertest/breakertest/targets/actuator"
)

// Each lists the app's replicas, or the app itself if it has no more than one.
func (a *App) Each() []*App {
	if len(a.Replicas) > 0 {
		return a.Replicas
	}
	return []*App{a}
}

// Name is that of the app in the harness file, or that of a replica.
func (a *App) Name() string { return a.name }

// App finds an app or a replica by its Name.
func (s *System) App(name string) *App {
	app, number := replica.Split(name)
	if number > 0 {
		return s.Apps[app].Replicas[number-1]
	}
	return s.Apps[app]
}

// connectActuators leaves an app with several replicas no actuator of its own, so that none can pass for all.
func (a *App) connectActuators(urls []string) {
	if len(urls) > 1 {
		for i, address := range urls {
			name := replica.Name(i + 1)
			parsed, _ := url.Parse(address) // The harness file has been checked.
			a.Replicas = append(a.Replicas, &App{Title: fmt.Sprintf("%s (%s)", name, parsed.Host), name: name, TLS: a.TLS, header: a.header})
		}
	}
	for i, one := range a.Each() {
		one.actuatorURL, one.Actuator = urls[i], actuator.New(urls[i], actuator.Options{Header: a.header, TLS: a.TLS})
	}
}

// listRoutes asks every replica, since a request may reach any of them.
func (a *App) listRoutes(ctx context.Context) (routes []actuator.Route, err error) {
	if len(a.Replicas) == 0 {
		return a.Actuator.Routes(ctx)
	}
	for i, one := range a.Replicas {
		listed, err := one.Actuator.Routes(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", one.Title, err)
		}
		if i == 0 {
			routes = listed
		}
		first, other := summarize(routes), summarize(listed)
		for _, id := range slices.Sorted(maps.Keys(summarize(slices.Concat(routes, listed)))) {
			if first[id] != other[id] {
				return nil, fmt.Errorf("route %q %s on %s, but %s on %s; test replicas that have the same routes",
					id, orAbsent(first[id]), a.Replicas[0].Title, orAbsent(other[id]), one.Title)
			}
		}
	}
	return routes, nil
}

// summarize leaves out the predicates, whose descriptions may hold addresses in memory.
func summarize(routes []actuator.Route) map[string]string {
	summaries := map[string]string{}
	for _, route := range routes {
		summaries[route.ID] = fmt.Sprintf("leads to %s with breakers %q", route.URI, route.Breakers)
	}
	return summaries
}

func orAbsent(summary string) string {
	if summary == "" {
		return "is absent"
	}
	return summary
}
