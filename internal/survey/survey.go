// Package survey holds what a running app showed of itself when each of its entry points was tried.
package survey

import (
	"errors"
	"time"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
)

// ErrNoProbe says that the app cannot be asked what is in force.
var ErrNoProbe = errors.New("the app has no probe")

// Plan says what to survey.
type Plan struct {
	// File takes the place of the harness file on disk, if it is set.
	File *harness.File
	// Profiles are switched on besides the harness file's.
	Profiles []string
	// Faults asks for Trials.
	Faults bool
	// Thorough asks for Guards and FallbackTrials too.
	Thorough bool
}

// Survey is one app, as it runs with its mocks.
type Survey struct {
	// App was described after the requests, so it has the breakers that their first calls made.
	App probe.App
	// Config is the app's config with the routes and settings in force.
	Config *springconfig.Config
	// Entries has the routes in their order, and then the endpoints.
	Entries []Entry
	// Refused are the addresses that the fence kept the app from.
	Refused []string
}

// Entry is a route or an endpoint, and what a healthy request to it touched.
type Entry struct {
	// Name is a route's id, or an endpoint's method and pattern.
	Name     string
	Endpoint bool
	// Request has only the headers that it needs besides the harness file's.
	Request routematch.Request
	Body    string
	// Caveat is what the reader of its scenarios must know about that request.
	Caveat string
	// Obstacle says why no healthy request got through, with the remedy. If it is set, what follows Status is empty.
	Obstacle string

	Status int
	// Breakers are in the order in which their calls began, and Upstreams in that of their first hits.
	Breakers, Upstreams []string
	// Healthy is that request as a Trial with no mock and no fault.
	Healthy Trial
	// Trials are made only where the config cannot tell what a fault does: on endpoints, and on the routes
	// of a WebMVC gateway. There is one for each upstream and Fault, if the entry has a breaker, and
	// one with the answer that Late gives.
	Trials []Trial
	// PostRefused is the status with which the app turned away a healthy POST to a route whose Request has
	// another method. It is 0 if that got through, or if the route takes none.
	PostRefused int

	// Guards are the breakers around the calls to each upstream, outermost first.
	Guards map[string][]string
	// Fallbacks are the paths to which a route's breakers forward, outermost first.
	Fallbacks []string
	// FallbackTrials has a reset connection for each method that reaches the upstream.
	FallbackTrials []FallbackTrial
}

// FallbackTrial is a Trial with a request of its own.
type FallbackTrial struct {
	Trial
	Request routematch.Request
}

// Readable reports whether an entry's filters tell which breakers it has.
func (s *Survey) Readable(entry Entry) bool {
	route, _ := s.Config.Route(entry.Name)
	return !entry.Endpoint && !route.Opaque && !s.Config.MVC
}

// Fault is what a mock did in a Trial, in the words of the step that makes it do so.
type Fault string

// The faults that are tried. A hang is not, as nothing may end it.
const (
	Answers404 Fault = "answers 404"
	Answers500 Fault = "answers 500"
	Answers503 Fault = "answers 503"
	Resets     Fault = "resets connections"
	IsDown     Fault = "is down"
	// Rejected is no mock's doing: every breaker was forced open. Its Trial has no Mock.
	Rejected Fault = "rejected"
)

// Trial is one request, sent with every breaker closed and empty and one mock at fault.
type Trial struct {
	Mock  string
	Fault Fault
	// Delay is that of a late answer, and Took how long the client waited.
	Delay, Took time.Duration

	Status  int
	EndedBy record.Ender
	Source  record.Source
	// Hits counts what each mock received, and Booked what each breaker that was called made of it.
	Hits   map[string]int
	Booked map[string]Booked
}

// Booked counts a breaker's calls by how they ended.
type Booked struct{ Successes, Failures, Ignored, Rejections int }
