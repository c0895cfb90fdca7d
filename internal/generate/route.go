package generate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// route is a route about which scenarios can be written.
type route struct {
	springconfig.Route
	mock string

	requests []routematch.Request
	carried  http.Header
	pace     time.Duration

	metadataTimeout springconfig.Origin
	guards          []*guard

	assumptions []string
}

type guard struct {
	springconfig.Guard
	settings model.Settings

	harmless map[answer]bool
}

func (g *guard) recordsEverything() bool {
	return len(g.Breaker.RecordExceptions.Value) == 0 && g.Breaker.Book(springconfig.NoInstance) == springconfig.BookedFailure
}

func (r *route) retries(method string) bool {
	return r.Retry != nil && slices.Contains(r.Retry.Methods.Value, method)
}

// limit is the shortest timeout on one attempt, or 0 if there is none.
func (r *route) limit() time.Duration {
	limit := r.ResponseTimeout.Value
	for _, g := range r.guards {
		if own := g.Breaker.TimeLimit.Value; own > 0 && (limit == 0 || own < limit) {
			limit = own
		}
	}
	return limit
}

func (r *route) assume(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.assumptions, text) {
		r.assumptions = append(r.assumptions, text)
	}
}

// readRoute returns, as its error, the reason for skipping the route.
func readRoute(options Options, source springconfig.Route) (*route, error) {
	r := &route{Route: source, carried: options.Header, pace: routematch.Pace(source)}
	switch {
	case len(r.Breakers) == 0:
		return nil, errors.New("it has no CircuitBreaker filter")
	case options.Config.MVC:
		return nil, errors.New("scenarios are generated only for the WebFlux gateway, and this is the WebMVC one")
	case r.Unnamed:
		return nil, errors.New("it has no id; give it one")
	case !r.Proxies() || strings.HasPrefix(strings.TrimPrefix(r.URI.Value, "lb:"), "ws"):
		return nil, errors.New("it does not pass HTTP requests on to another server")
	}
	written, _ := options.Config.Lookup(fmt.Sprintf("%s.routes[%d].metadata.response-timeout", options.Config.Prefix, r.Index))
	r.metadataTimeout = written.Origin
	var err error
	if r.mock, err = options.MockOf(source); err != nil {
		return nil, err
	}
	for _, check := range []func(*springconfig.Config) error{r.readGuards, r.checkNames, r.findRequests, r.checkFilters, r.checkFallbacks} {
		if err := check(options.Config); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// rely accepts a setting that code or a config server may override. The files are what is being
// verified, so such an override should make a scenario fail.
func rely[T any](r *route, what string, setting *springconfig.Setting[T]) error {
	switch {
	case setting.Known:
	case setting.Origin.Tentative():
		r.assume("the settings are as in the files, though code or an import may override them")
		setting.Known = true
	default:
		return fmt.Errorf("%s is not known (%s)", what, setting.Origin)
	}
	return nil
}

func (r *route) readGuards(*springconfig.Config) error {
	problems := []error{rely(r, "its response timeout", &r.ResponseTimeout), rely(r, "its connect timeout", &r.ConnectTimeout)}
	for _, source := range r.Breakers {
		if !source.Known {
			return fmt.Errorf("the name of its breaker is not known (%s)", source.Origin.Place())
		}
		if slices.ContainsFunc(r.guards, func(g *guard) bool { return g.Name == source.Name }) {
			return fmt.Errorf("each call passes %s twice; remove one of the filters", source.Name)
		}
		b, what := *source.Breaker, "a setting of "+source.Name
		problems = append(problems, rely(r, what, &source.StatusCodes), rely(r, what, &b.WindowType),
			rely(r, what, &b.RecordExceptions), rely(r, what, &b.IgnoreExceptions), rely(r, what, &b.RecordPredicate), rely(r, what, &b.IgnorePredicate))
		for _, setting := range []*springconfig.Setting[int]{&b.WindowSize, &b.MinimumCalls, &b.Probes, &b.MaxConcurrentCalls} {
			problems = append(problems, rely(r, what, setting))
		}
		for _, setting := range []*springconfig.Setting[float64]{&b.FailureRate, &b.SlowCallRate, &b.BackoffMultiplier, &b.RandomFactor} {
			problems = append(problems, rely(r, what, setting))
		}
		for _, setting := range []*springconfig.Setting[bool]{&b.ExponentialBackoff, &b.RandomizedWait, &b.AutomaticTransition} {
			problems = append(problems, rely(r, what, setting))
		}
		for _, setting := range []*springconfig.Duration{&b.SlowCallDuration, &b.WaitInOpen, &b.MaxWait, &b.MaxWaitInHalfOpen, &b.TimeLimit, &b.BulkheadWait} {
			problems = append(problems, rely(r, what, setting))
		}
		settings, err := model.SettingsOf(b)
		source.Breaker = &b
		r.guards, problems = append(r.guards, &guard{source, settings, map[answer]bool{}}), append(problems, err)
	}
	return cmp.Or(problems...)
}

func (r *route) checkNames(*springconfig.Config) error {
	names := []string{r.ID, r.mock}
	for _, g := range r.guards {
		names = append(names, g.Name)
	}
	for _, name := range names {
		if strings.ContainsAny(name, `"\<>`) || strings.ContainsFunc(name, func(c rune) bool { return !unicode.IsPrint(c) }) {
			return fmt.Errorf("a step cannot hold the name %q; rename it", name)
		}
	}
	return nil
}

func (r *route) findRequests(config *springconfig.Config) error {
	first, err := routematch.DeriveFrom(config, r.ID, routematch.Request{Header: r.carried})
	if err != nil {
		return err
	}
	r.requests = []routematch.Request{first}
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		request, err := routematch.DeriveFrom(config, r.ID, routematch.Request{Method: method, Header: r.carried})
		if err == nil && method != first.Method && maps.EqualFunc(request.Header, first.Header, slices.Equal) {
			r.requests = append(r.requests, request)
		}
	}
	return nil
}

// harmlessFilter matches the gateway's own filters that neither end a call nor change its status.
var harmlessFilter = regexp.MustCompile(`^(CircuitBreaker|Retry|RequestRateLimiter|(Add|Set|Remove|Map|Rewrite|Dedupe)\w*(Header|Headers\w*|Parameter)|` +
	`StripPrefix|PrefixPath|RewritePath|SetPath|PreserveHostHeader|SaveSession|SecureHeaders|TokenRelay|CacheRequestBody|RequestSize|RequestHeaderSize|FallbackHeaders)$`)

func (r *route) checkFilters(*springconfig.Config) error {
	limiters := 0
	for _, filter := range r.Filters {
		switch name := filter.Name; {
		case name == "RedirectTo" || name == "SetStatus" || name == "RequestHeaderToRequestUri" || name == "LocalResponseCache" || name == "JsonToGrpc":
			return fmt.Errorf("its %s filter (%s) comes between the upstream's answer and the client", name, filter.Origin.Place())
		case name == "RequestRateLimiter":
			limiters++
		case !harmlessFilter.MatchString(name):
			r.assume("the filter %q lets the requests through", name)
		}
	}
	switch {
	case r.Retry != nil && !r.Retry.Known:
		return fmt.Errorf("it has two Retry filters, or one whose arguments are not known (%s)", r.Retry.Origin.Place())
	case r.Retry != nil && r.Retry.Retries.Value > maxRetries:
		return fmt.Errorf("its Retry filter makes more than %d retries (%s)", maxRetries, r.Retry.Origin.Place())
	case limiters > 1:
		return errors.New("it has more than one rate limiter")
	case limiters == 1 && r.pace == 0:
		return fmt.Errorf("the rate of its rate limiter is not in the config (%s), so requests cannot be paced below it", r.RateLimiter.Origin.Place())
	}
	return nil
}

// checkFallbacks finds a fallback that is another route to the same mock or breaker. A route that
// takes every path doesn't count, as a controller comes before it.
func (r *route) checkFallbacks(config *springconfig.Config) error {
	for _, g := range r.guards {
		path, forwarded := strings.CutPrefix(g.Fallback, "forward:")
		if !forwarded {
			continue
		}
		request := r.requests[0]
		request.Path = path
		id, _ := routematch.Match(config, request)
		request.Path = "/no/such/path"
		catchAll, _ := routematch.Match(config, request)
		other, found := config.Route(id)
		if !found || id == catchAll || id == r.ID {
			continue
		}
		shares := func(o springconfig.Guard) bool {
			return slices.ContainsFunc(r.guards, func(g *guard) bool { return g.Name == o.Name })
		}
		if other.URI.Value == r.URI.Value || slices.ContainsFunc(other.Breakers, shares) {
			return fmt.Errorf("its fallback is the route %q, whose calls would be mixed up with its own", id)
		}
	}
	return nil
}
