package subject

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/attribution"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// Entry is a route or an endpoint, with a request that it takes.
type Entry struct {
	Name     string
	Endpoint bool
	// Request has only the headers that it needs besides those carried.
	Request routematch.Request
	Body    string
	// Obstacle says why no request of our own making can be sent to it.
	Obstacle error
}

// Entries has the routes in their order, and then the endpoints.
func (s *Subject) Entries(carried http.Header) []Entry {
	var entries []Entry
	for _, route := range s.Config.Routes {
		entries = append(entries, s.RouteEntry(route.ID, "", carried))
	}
	routes := len(entries)
	for _, e := range s.endpoints.list {
		if e.takesAll() || e.method == http.MethodHead || e.method == http.MethodOptions || s.isFallback(e) {
			continue
		}
		entry := Entry{Name: e.name, Endpoint: true, Request: routematch.Request{Method: e.method, Path: e.Example.Path, Header: http.Header{}}}
		for name, value := range e.Example.Header {
			if carried.Get(name) == "" {
				entry.Request.Header.Set(name, value)
			}
		}
		if e.method != http.MethodGet {
			entry.Body = e.Example.Body
		}
		switch way := s.Way(entry.Request); {
		case way.ID != e.name:
			continue
		case s.MayReachReal(way) && e.method != http.MethodGet:
			entry.Obstacle = errors.New("it may change something in a real service, so no request was made up for it")
		}
		entries = append(entries, entry)
	}
	slices.SortStableFunc(entries[routes:], func(a, b Entry) int { return cmp.Compare(a.Request.Path, b.Request.Path) })
	return entries
}

// RouteEntry is a route's Entry, with a given method or else with any.
func (s *Subject) RouteEntry(id, method string, carried http.Header) Entry {
	entry := Entry{Name: id}
	if entry.Request, entry.Obstacle = routematch.DeriveFrom(s.Config, id, routematch.Request{Method: method, Header: carried}); entry.Obstacle != nil {
		return entry
	}
	route, _ := s.Config.Route(id)
	if way := s.proxied(route); s.file.Services[way.Upstream].Real {
		entry.Obstacle = errors.New("it ends at a real service, which cannot be made to fail")
	} else if way.Upstream == "" && s.kind.hiddenFilters && s.hasRealServices() && entry.Request.Method != http.MethodGet {
		entry.Obstacle = errors.New("it may end at a real service, so no request was made up for it")
	}
	return entry
}

func (s *Subject) isFallback(e endpoint) bool {
	return slices.ContainsFunc(s.Config.Routes, func(route springconfig.Route) bool {
		return slices.ContainsFunc(s.fallbacks(route), func(path string) bool {
			found, ok := s.endpoints.match(routematch.Request{Method: e.method, Path: path})
			return ok && found.name == e.name
		})
	})
}

// fallbacks are the paths to which a route's breakers forward.
func (s *Subject) fallbacks(route springconfig.Route) (paths []string) {
	for _, guard := range route.Breakers {
		if guard.Fallback != "" {
			paths = union(paths, []string{strings.TrimPrefix(guard.Fallback, "forward:")})
		}
	}
	for _, described := range s.Described.Routes {
		if described.ID == route.ID {
			paths = union(paths, described.Fallbacks)
		}
	}
	return paths
}

// MayReachReal reports whether a request on a way may end at a service that is not ours.
func (s *Subject) MayReachReal(way *attribution.Way) bool {
	if way.Upstream != "" {
		return s.file.Services[way.Upstream].Real
	}
	if way.Opaque {
		return s.hasRealServices()
	}
	for _, upstream := range s.system.Upstreams {
		if s.file.Services[upstream].Real && !way.Known {
			return true
		}
	}
	return false
}

// Pace is a gap between requests at which an entry point's rate limiters refuse none, or zero.
func (s *Subject) Pace(entry string) time.Duration {
	route, _ := s.Config.Route(entry)
	return routematch.Pace(route)
}

// IsRoute tells a route's id from an endpoint's name.
func (s *Subject) IsRoute(entry string) bool {
	_, found := s.Config.Route(entry)
	return found
}
