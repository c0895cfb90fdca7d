package generate

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// entry is a route or an endpoint, with the one mock that a scenario makes fail. An endpoint's Route has only an ID.
type entry struct {
	springconfig.Route
	isEndpoint bool
	mock       string

	// requests all reach the entry. Scenarios use the first that will do.
	requests []routematch.Request
	body     string
	pace     time.Duration

	// guards are in the order in which their calls begin.
	guards []*guard
	// trials tell what a fault does. They are nil on a WebFlux route, whose filters tell.
	trials *trials

	metadataTimeout springconfig.Origin
	// timeoutDoubt is set if something other than the files may set one of the timeouts.
	timeoutDoubt error
	assumptions  []string
}

// guard is one of an entry's breakers.
type guard struct {
	springconfig.Guard
	settings model.Settings
	// doubt is set if something other than the files may set how it counts and when it opens.
	doubt error
	// handlers are the app's endpoints at the fallback's path, if it is known to have some or none.
	handlers *handlers
	// harmless are the faults that were found not to open it.
	harmless map[answer]bool
}

func label(name string, isEndpoint bool) string {
	if isEndpoint {
		return "endpoint " + name
	}
	return "route " + name
}

func (r *entry) label() string { return label(r.ID, r.isEndpoint) }

func (g *guard) recordsEverything() bool {
	return len(g.Breaker.RecordExceptions.Value) == 0 && g.Breaker.Book(springconfig.NoInstance) == springconfig.BookedFailure
}

func (r *entry) retries(method string) bool {
	return r.Retry != nil && slices.Contains(r.Retry.Methods.Value, method)
}

// limit is the shortest timeout on one attempt, or 0 if there is none.
func (r *entry) limit() time.Duration {
	limit := r.ResponseTimeout.Value
	for _, g := range r.guards {
		if own := g.Breaker.TimeLimit.Value; own > 0 && (limit == 0 || own < limit) {
			limit = own
		}
	}
	return limit
}

// FitsInStep reports whether a name can stand between a step's quotes.
func FitsInStep(name string) bool {
	return !strings.ContainsAny(name, `"\<>`) && !strings.ContainsFunc(name, func(c rune) bool { return !unicode.IsPrint(c) })
}

func (r *entry) checkNames(others ...string) error {
	names := append(others, r.mock)
	for _, g := range r.guards {
		names = append(names, g.Name)
	}
	for _, name := range names {
		if !FitsInStep(name) {
			return fmt.Errorf("a step cannot hold the name %q; rename it", name)
		}
	}
	return nil
}

// requestWith finds the entry's request that has a method.
func (r *entry) requestWith(method string) (routematch.Request, bool) {
	i := slices.IndexFunc(r.requests, func(request routematch.Request) bool { return request.Method == method })
	if i < 0 {
		return routematch.Request{}, false
	}
	return r.requests[i], true
}

// addMethods adds the route's requests with these methods, where they need the same headers as its first.
func (r *entry) addMethods(options Options, methods ...string) {
	first := r.requests[0]
	for _, method := range methods {
		request, err := routematch.DeriveFrom(options.Config, r.ID, routematch.Request{Method: method, Header: options.Header})
		if err == nil && method != first.Method && sameHeaders(request.Header, first.Header) {
			r.requests = append(r.requests, request)
		}
	}
}

func sameHeaders(a, b http.Header) bool { return maps.EqualFunc(a, b, slices.Equal) }
