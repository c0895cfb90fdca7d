package generate

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
)

// readRoute reads a WebFlux route. seen is what a survey found there, or nil. The error is the reason for skipping it.
func readRoute(options Options, source springconfig.Route, seen *survey.Entry) (*entry, error) {
	r := &entry{Route: source, pace: routematch.Pace(source)}
	switch {
	case len(r.Breakers) == 0:
		return nil, errors.New("it has no CircuitBreaker filter")
	case options.Config.MVC:
		return nil, errors.New("only the running gateway shows what a fault does on a WebMVC route")
	case r.Unnamed && seen == nil:
		return nil, errors.New("it has no id, so only the running gateway can name it")
	case !r.Proxies() || strings.HasPrefix(strings.TrimPrefix(r.URI.Value, "lb:"), "ws"):
		return nil, errors.New("it does not pass HTTP requests on to another server")
	case seen != nil && seen.Obstacle != "":
		return nil, obstacle{seen.Obstacle, seen.Status}
	}
	written, _ := options.Config.Lookup(fmt.Sprintf("%s.routes[%d].metadata.response-timeout", options.Config.Prefix, r.Index))
	r.metadataTimeout = written.Origin
	for _, check := range []func() error{
		func() error { return r.findMock(options, seen) },
		r.readGuards,
		func() error { return r.checkNames(onlyIf(!r.Unnamed, r.ID)) },
		func() error { return r.checkCalled(seen) },
		func() error { return r.findRequests(options, seen) },
		func() error { return r.checkFilters(options) },
		func() error { return r.checkFallbacks(options) },
	} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// findMock trusts the request over the uri, which a filter may replace. The route's own call is its last.
func (r *entry) findMock(options Options, seen *survey.Entry) (err error) {
	r.mock, err = options.MockOf(r.Route)
	if seen != nil && len(seen.Upstreams) > 0 && !slices.Contains(seen.Upstreams, r.mock) && !errors.Is(err, errNotAMock) {
		r.mock, err = seen.Upstreams[len(seen.Upstreams)-1], nil
	}
	return err
}

func (r *entry) readGuards() error {
	var timeouts doubts
	rely(&timeouts, "its response timeout", &r.ResponseTimeout)
	for _, source := range r.Breakers {
		switch {
		case !source.Known:
			return fmt.Errorf("the name of its breaker is not known (%s)", source.Origin.Place())
		case !source.StatusCodes.Known:
			return fmt.Errorf("a setting of %s is not known (%s)", source.Name, source.StatusCodes.Origin)
		case slices.ContainsFunc(r.guards, func(g *guard) bool { return g.Name == source.Name }):
			return fmt.Errorf("each call passes %s twice; remove one of the filters", source.Name)
		}
		g, err := readGuard(source)
		if err != nil {
			return err
		}
		rely(&timeouts, "the time limit of "+g.Name, &g.Breaker.TimeLimit)
		r.guards = append(r.guards, g)
	}
	r.timeoutDoubt = timeouts.overridable
	return timeouts.unknown
}

// checkCalled finds a filter whose breaker goes by another name, or was not reached.
func (r *entry) checkCalled(seen *survey.Entry) error {
	for _, g := range r.guards {
		switch {
		case seen == nil || slices.Contains(seen.Breakers, g.Name):
		case r.Unnamed && g.Name == r.ID:
			return errors.New("neither it nor its breaker has a name, so the breaker gets a new one at each start; name one of them")
		default:
			return fmt.Errorf("a healthy request to it made no call through %s", g.Name)
		}
	}
	return nil
}

func (r *entry) findRequests(options Options, seen *survey.Entry) error {
	if seen != nil {
		r.requests, r.body = []routematch.Request{seen.Request}, seen.Body
	} else {
		first, err := routematch.DeriveFrom(options.Config, r.ID, routematch.Request{Header: options.Header})
		if err != nil {
			return err
		}
		r.requests = []routematch.Request{first}
	}
	// What turns a POST away, such as a CSRF filter, is likely to do so with the other methods too.
	if seen == nil || seen.PostRefused == 0 {
		r.addMethods(options, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete)
	}
	return nil
}

// harmlessFilter matches the gateway's own filters that neither end a call nor change its status.
var harmlessFilter = regexp.MustCompile(`^(CircuitBreaker|Retry|RequestRateLimiter|(Add|Set|Remove|Map|Rewrite|Dedupe)\w*(Header|Headers\w*|Parameter)|` +
	`StripPrefix|PrefixPath|RewritePath|SetPath|PreserveHostHeader|SaveSession|SecureHeaders|TokenRelay|CacheRequestBody|RequestSize|RequestHeaderSize|FallbackHeaders)$`)

func (r *entry) checkFilters(options Options) error {
	for _, filter := range r.Filters {
		switch name := filter.Name; {
		case name == "RedirectTo" || name == "SetStatus" || name == "RequestHeaderToRequestUri" || name == "LocalResponseCache" || name == "JsonToGrpc":
			return fmt.Errorf("its %s filter (%s) comes between the upstream's answer and the client", name, filter.Origin.Place())
		case !harmlessFilter.MatchString(name) && options.Survey == nil:
			r.assumptions = append(r.assumptions, fmt.Sprintf("the filter %q lets the requests through", name))
		}
	}
	r.assumptions = slices.Compact(r.assumptions)
	switch {
	case r.Retry != nil && !r.Retry.Known:
		return fmt.Errorf("it has two Retry filters, or one whose arguments are not known (%s)", r.Retry.Origin.Place())
	case r.Retry != nil && r.Retry.Retries.Value > maxRetries:
		return fmt.Errorf("its Retry filter makes more than %d retries (%s)", maxRetries, r.Retry.Origin.Place())
	}
	for _, limiter := range r.RateLimiters {
		if limiter.ReplenishRate.Value <= 0 || r.pace == 0 {
			return fmt.Errorf("the rate of its rate limiter is not in the config (%s), so requests cannot be paced below it", limiter.Origin.Place())
		}
	}
	return nil
}

// checkFallbacks finds a fallback that is another route to the same mock or breaker. A route that
// takes every path doesn't count, as a controller comes before it.
func (r *entry) checkFallbacks(options Options) error {
	config := options.Config
	for _, g := range r.guards {
		path, forwarded := strings.CutPrefix(g.Fallback, "forward:")
		if !forwarded {
			continue
		}
		request := r.requests[0]
		request.Path = path
		id, _ := routematch.NewMatcher(config).Match(request)
		request.Path = "/no/such/path"
		catchAll, _ := routematch.NewMatcher(config).Match(request)
		other, found := config.Route(id)
		if options.Survey != nil {
			g.handlers = findHandlers(options.Survey.App.Endpoints, path, id != "" && id != r.ID)
		}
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
	r.preferAnsweredMethod()
	return nil
}
