package generate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/wiring"
)

// Target is how a scenario that is written elsewhere reaches a breaker.
type Target struct {
	// Request is such as "GET /api/ai/chat", and Mock the upstream that it reaches.
	Request, Mock string
	// Start is the step that starts the app, without its profiles, and Steps come after it.
	Start string
	Steps []string
	Body  string
	// Pace is the pause that a rate limiter asks for between requests.
	Pace time.Duration
}

// FromFiles gives the options for a config that is already read. With a nil file, the mocks are named as init would.
func FromFiles(file *harness.File, profiles []string, config *springconfig.Config) Options {
	if file == nil {
		file = wiring.DefaultMocks(config)
	}
	options := optionsFor(file, profiles)
	options.Config = config
	return options
}

// Target finds a request that passes a breaker: on a route if one is named, and with a method if the route takes it.
func (o Options) Target(breaker, routeID, method string) (Target, error) {
	t, request, err := o.reach(breaker, routeID, method)
	if err != nil {
		return t, err
	}
	if !FitsInStep(breaker) || !FitsInStep(t.Mock) || !FitsInStep(request.String()) {
		return t, errors.New("a step cannot hold the name of the breaker, its mock or its path; rename it")
	}
	if t.Request, t.Start = request.String(), "the gateway is running"; o.IsService {
		t.Start = "the service is running"
	}
	for _, profile := range o.Profiles {
		t.Steps = append(t.Steps, t.Start+" with profile "+Quote(profile))
	}
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		t.Steps = append(t.Steps, fmt.Sprintf("requests carry header %s with value %s", Quote(name), Quote(request.Header.Get(name))))
	}
	if t.Pace > 0 {
		t.Steps = append(t.Steps, "requests are sent "+span(t.Pace)+" apart")
	}
	return t, nil
}

func (o Options) reach(breaker, routeID, method string) (t Target, request routematch.Request, err error) {
	route, onRoute := o.Config.Route(routeID)
	t.Pace = routematch.Pace(route)
	if o.Survey != nil {
		for _, seen := range o.Survey.Entries {
			for _, mock := range seen.Upstreams {
				if slices.Contains(seen.Guards[mock], breaker) && (!onRoute || seen.Name == routeID) {
					t.Mock, t.Body = mock, seen.Body
					return t, seen.Request, nil
				}
			}
		}
		return t, request, errors.New("no healthy request reached a mock through the breaker; breakertest check says why")
	}
	if !onRoute {
		return t, request, errors.New("only the running app shows which request calls the breaker; add --live")
	}
	if t.Mock, err = o.MockOf(route); err != nil {
		return t, request, fmt.Errorf("route %s: %w", routeID, err)
	}
	if request, err = routematch.DeriveFrom(o.Config, routeID, routematch.Request{Method: method, Header: o.Header}); err != nil {
		request, err = routematch.DeriveFrom(o.Config, routeID, routematch.Request{Header: o.Header})
	}
	return t, request, err
}

// FilesWith reads the config files of a harness file's app, with YAML laid over them. It is nil if there are none.
func FilesWith(file *harness.File, profiles []string, overlay string) (*springconfig.Config, error) {
	return wiring.Config(file, harness.Gateway, wiring.Change{Profiles: profiles, Overlays: []string{overlay}})
}
