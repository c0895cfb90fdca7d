// Package generate writes boundary scenarios from a gateway's config.
//
// Each scenario is played on the breaker model while it is written, in several simulations that differ
// in what the config leaves open, such as the machine's speed. It asserts only what they agree on.
package generate

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// Options say what to write scenarios about.
type Options struct {
	Config *springconfig.Config

	Profiles []string

	Header http.Header

	MockOf func(springconfig.Route) (string, error)
}

// Result is a feature for each route that can have one, and what was left out.
type Result struct {
	Features []Feature
	Skips    []Skip

	Unknowns []springconfig.Unknown

	WhyNone string

	profiles string
}

// Feature is one route's scenarios.
type Feature struct {
	Route, FileName string

	Text string

	Scenarios, Slow, Traps int

	Assumptions []string
}

// Skip is a route, or some of its scenarios, that could not be written.
type Skip struct {
	Route, Breaker string

	Topics []string
	Reason string
}

// What lists the topics.
func (s Skip) What() string {
	return strings.Join(s.Topics, ", ") + onlyIf(s.Breaker != "", " (breaker "+s.Breaker+")")
}

// Features writes the scenarios. The same config gives the same bytes, wherever its files lie.
func Features(options Options) Result {
	result := Result{Unknowns: options.Config.Unknowns, profiles: strings.Join(options.Profiles, ",")}
	findings := lint.Check(options.Config)
	var folders []string
	for _, file := range options.Config.Files {
		folders = append(folders, file.Name, filepath.Base(file.Name))
	}
	withoutFolders := strings.NewReplacer(folders...)

	shownOn, seen, taken := map[string]*route{}, map[string]bool{}, map[string]bool{}
	for _, source := range options.Config.Routes {
		r, err := readRoute(options, source)
		if seen[source.ID] {
			err = fmt.Errorf("an earlier route has the same id; rename the one at %s", source.Origin.Place())
		}
		if seen[source.ID] = true; err != nil {
			result.Skips = append(result.Skips, Skip{Route: source.ID, Reason: err.Error()})
			continue
		}
		d := newDraft(r, shownOn)
		d.markTraps(findings)
		feature := Feature{Route: r.ID, FileName: fileName(r.ID, result.profiles, taken), Text: withoutFolders.Replace(d.text(options.Profiles)), Assumptions: r.assumptions}
		for _, s := range d.scenarios {
			rows := max(len(s.statuses), 1)
			feature.Scenarios += rows
			if s.slow() {
				feature.Slow += rows
			}
			if s.trap {
				feature.Traps += rows
			}
		}
		result.Features, result.Skips = append(result.Features, feature), append(result.Skips, d.skips...)
	}
	if len(result.Features) == 0 {
		result.WhyNone = whyNone(options.Config)
	}
	return result
}

var unsafeInFileName = regexp.MustCompile(`[^\pL\pN_-]+`)

// fileName is one that no other route has, even on a file system that ignores case.
func fileName(routeID, profiles string, taken map[string]bool) string {
	safe := func(text string) string {
		runes := []rune(strings.Trim(unsafeInFileName.ReplaceAllString(text, "-"), "-"))
		return string(runes[:min(len(runes), 50)])
	}
	name := safe(routeID)
	if name == "" || taken[strings.ToLower(name)] {
		digest := sha256.Sum256([]byte(routeID))
		name = strings.TrimPrefix(fmt.Sprintf("%s-%x", name, digest[:4]), "-")
	}
	taken[strings.ToLower(name)] = true
	return name + onlyIf(profiles != "", "."+safe(profiles)) + suffix
}
