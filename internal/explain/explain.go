// Package explain describes the settings in force for each route and breaker, and where each comes from.
package explain

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// Explanation is a config as people and programs read it. It holds no secrets.
type Explanation struct {
	springconfig.Basis
	Routes []route `json:"routes"`
	// DefaultFilters are given on their own only when there are no routes to show them on.
	DefaultFilters []filter `json:"default-filters,omitempty"`
	// Breakers maps a name and a key to its value, and Sentences a name to its behaviour in words.
	Breakers  map[string]map[string]value `json:"breakers"`
	Sentences map[string][]string         `json:"sentences"`
	// Defaults are the settings of any breaker that has no entry.
	Defaults map[string]value `json:"defaults"`
	// Problems are the keys that Spring rejects, ignores or misreads.
	Problems []string `json:"problems"`
	// Touches come only from a running app.
	Touches []touch `json:"entry-points,omitempty"`

	premises []string
	breakers []breaker
	other    breaker
	// showOther is set when the files are unlikely to name all the breakers.
	showOther bool
}

// Of explains a config's routes, its breakers, and any further breakers that are asked for.
func Of(config *springconfig.Config, further ...string) Explanation {
	e := Explanation{
		Basis: config.Basis(), Routes: []route{}, Breakers: map[string]map[string]value{}, Sentences: map[string][]string{},
		Problems: []string{}, premises: config.Premises(), other: describeBreaker(config.Breaker("")),
	}
	e.Defaults = e.other.byKey()
	users := map[string][]string{}
	for _, r := range config.Routes {
		e.Routes = append(e.Routes, describeRoute(r))
		for _, guard := range r.Breakers {
			users[guard.Name] = append(users[guard.Name], r.ID)
		}
	}
	names := config.BreakerNames()
	if len(config.Routes) == 0 {
		e.DefaultFilters = describeFilters(config.Defaults)
		for _, guard := range config.Defaults.Breakers {
			names = append(names, guard.Name)
		}
	}
	for _, name := range slices.Concat(names, further) {
		if e.Breakers[name] != nil || name == "" {
			continue
		}
		b := describeBreaker(config.Breaker(name))
		b.routes = users[name]
		e.breakers, e.Breakers[name], e.Sentences[name] = append(e.breakers, b), b.byKey(), b.sentences
	}
	e.showOther = len(users) == 0 || !config.Java.Routes.IsDefault()
	for _, flaw := range config.Flaws {
		if !flaw.Harmless {
			e.Problems = append(e.Problems, flaw.Origin.Place()+": "+flaw.Message)
		}
	}
	return e
}

// WriteJSON prints the explanation with durations in milliseconds.
func (e Explanation) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(e)
}
