// Package generate writes boundary scenarios for an app's routes and endpoints.
//
// Each scenario is played on the breaker model while it is written, in several simulations that differ
// in what the settings leave open, such as the machine's speed. It asserts only what they agree on.
// What a fault does to a request follows from the filters of a WebFlux route, and elsewhere from a survey's trials.
package generate

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
)

// Options say what to write scenarios about.
type Options struct {
	Config *springconfig.Config
	// Survey is nil if the app was not run. Otherwise Config is its Config.
	Survey    *survey.Survey
	IsService bool
	// Profiles are those that the scenarios switch on.
	Profiles []string
	// Header goes with every request.
	Header http.Header
	// MockOf names the mock that stands in for a route's uri.
	MockOf func(springconfig.Route) (string, error)
	Scope  Scope
}

// Result is a feature for each entry point that can have one, and what was left out.
type Result struct {
	Features []Feature
	Skips    []Skip
	// Unopened are the breakers that no scenario opens.
	Unopened []Skip
	// WhyNone is set if there is no feature.
	WhyNone string

	config   *springconfig.Config
	refused  []string
	profiles string
}

// Feature is one entry point's scenarios.
type Feature struct {
	FileName, Text         string
	Scenarios, Slow, Traps int
	Assumptions            []string
	// Failing are the scenarios that the survey showed will fail, each with its cause.
	Failing []string
	Written []Written
}

// Skip is an entry point, or some of its scenarios, that could not be written.
type Skip struct {
	// Entry is such as "route orders".
	Entry, Breaker string
	// Topics are empty if the whole entry point was skipped.
	Topics []string
	Reason string
	// Blocked says that no healthy request got through.
	Blocked bool
	status  int
}

// What lists the topics.
func (s Skip) What() string {
	return strings.Join(s.Topics, ", ") + onlyIf(s.Breaker != "", " (breaker "+s.Breaker+")")
}

// obstacle is why no healthy request got through.
type obstacle struct {
	text   string
	status int
}

func (o obstacle) Error() string { return o.text }

// Features writes the scenarios. The same app gives the same bytes, wherever its files lie.
func Features(options Options) Result {
	result := Result{config: options.Config, profiles: strings.Join(options.Profiles, ",")}
	if options.Survey != nil {
		result.refused = options.Survey.Refused
	}
	var drafts []*draft
	covered := newCoverage(options)
	s := &suite{shownOn: map[string]*entry{}, fallbacks: map[string]bool{}, hiddenFallbacks: map[string]*place{}}
	for _, point := range entryPoints(options) {
		d, err := point.draft(s)
		if err != nil {
			o, blocked := errors.AsType[obstacle](err)
			skip := Skip{Entry: point.label, Reason: err.Error(), Blocked: blocked, status: o.status}
			result.Skips = append(result.Skips, skip)
			covered.skipped(skip, point.breakers)
			continue
		}
		drafts, result.Skips = append(drafts, d), append(result.Skips, d.skips...)
	}
	findings, taken := lint.Check(options.Config), map[string]bool{}
	chosen := &choice{scope: options.Scope, opened: map[string]bool{}, shown: map[lint.Finding]bool{}}
	// A draft may add to an earlier one's scenario, so none is narrowed before all are written.
	for _, d := range drafts {
		d.markTraps(findings)
		chosen.narrow(d)
		covered.drafted(d)
		if len(d.scenarios) == 0 {
			continue
		}
		feature := d.feature(options)
		feature.FileName = fileName(d.ID, result.profiles, taken)
		result.Features = append(result.Features, feature)
	}
	if result.Unopened = covered.unopened(); len(result.Features) == 0 {
		result.WhyNone = whyNone(options, result.Skips)
	}
	return result
}

// entryPoint is a route or an endpoint whose scenarios are yet to be written.
type entryPoint struct {
	label    string
	breakers []string
	draft    func(*suite) (*draft, error)
}

// entryPoints has the routes whose filters can be read, and then all that a survey tried.
func entryPoints(options Options) []entryPoint {
	var seen []survey.Entry
	if options.Survey != nil {
		seen = slices.Clone(options.Survey.Entries)
	}
	var points []entryPoint
	ids := map[string]bool{}
	for _, route := range options.Config.Routes {
		var found *survey.Entry
		if i := slices.IndexFunc(seen, func(e survey.Entry) bool { return !e.Endpoint && e.Name == route.ID }); i >= 0 {
			if options.Config.MVC || route.Opaque || len(route.Breakers) == 0 && len(seen[i].Trials) > 0 {
				continue
			}
			found, seen = new(seen[i]), slices.Delete(seen, i, i+1)
		} else if options.Survey != nil && options.Config.MVC {
			continue
		}
		again := ids[route.ID]
		ids[route.ID] = true
		point := entryPoint{label: label(route.ID, false), draft: func(s *suite) (*draft, error) {
			if again {
				return nil, fmt.Errorf("an earlier route has the same id; rename the one at %s", route.Origin.Place())
			}
			r, err := readRoute(options, route, found)
			if err != nil {
				return nil, err
			}
			return s.routeDraft(r), nil
		}}
		for _, g := range route.Breakers {
			point.breakers = append(point.breakers, g.Name)
		}
		points = append(points, point)
	}
	for _, e := range seen {
		// One that calls nothing, such as a fallback, is not worth a line.
		if e.Obstacle != "" || len(e.Breakers)+len(e.Upstreams) > 0 {
			points = append(points, entryPoint{label(e.Name, e.Endpoint), e.Breakers, func(s *suite) (*draft, error) {
				entries, err := readTried(options, e)
				if err != nil {
					return nil, err
				}
				return s.triedDraft(entries), nil
			}})
		}
	}
	return points
}

var unsafeInFileName = regexp.MustCompile(`[^\pL\pN_-]+`)

// fileName is one that no other entry has, even on a file system that ignores case.
func fileName(entryName, profiles string, taken map[string]bool) string {
	safe := func(text string) string {
		runes := []rune(strings.Trim(unsafeInFileName.ReplaceAllString(text, "-"), "-"))
		return string(runes[:min(len(runes), 50)])
	}
	name := safe(entryName)
	if name == "" || taken[strings.ToLower(name)] {
		digest := sha256.Sum256([]byte(entryName))
		name = strings.TrimPrefix(fmt.Sprintf("%s-%x", name, digest[:4]), "-")
	}
	taken[strings.ToLower(name)] = true
	return name + onlyIf(profiles != "", "."+safe(profiles)) + suffix
}
