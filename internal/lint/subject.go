package lint

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// routes includes the default filters alone when the routes themselves come from elsewhere.
func routes(config *springconfig.Config) []springconfig.Route {
	if len(config.Routes) == 0 {
		return []springconfig.Route{config.Defaults}
	}
	return config.Routes
}

// use is a breaker on a route.
type use struct {
	route springconfig.Route
	springconfig.Guard
}

func uses(config *springconfig.Config) iter.Seq[use] {
	return func(yield func(use) bool) {
		for _, route := range routes(config) {
			for _, guard := range route.Breakers {
				if guard.Known && !yield(use{route, guard}) {
					return
				}
			}
		}
	}
}

// usesByName groups the uses of each breaker, in the order of their first use.
func usesByName(config *springconfig.Config) [][]use {
	var groups [][]use
	index := map[string]int{}
	for u := range uses(config) {
		at, ok := index[u.Name]
		if !ok {
			at, index[u.Name], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], u)
	}
	return groups
}

func (u use) filter() springconfig.Definition { return u.route.Filters[u.Position] }

// perRoute reports a default filter with no name. It makes a breaker for each route, and earns one finding for all.
func (u use) perRoute() bool { return u.filter().Default && u.Name == u.route.ID }

func (u use) subject() string {
	if u.perRoute() {
		return "each route's breaker"
	}
	return u.Name
}

// key is where to write a setting for this breaker.
func (u use) key(module springconfig.Module, setting string) string {
	if u.perRoute() {
		return fmt.Sprintf("resilience4j.%s.configs.default.%s", module, setting)
	}
	return instanceKey(module, u.Name) + "." + setting
}

func instanceKey(module springconfig.Module, name string) string {
	return springconfig.Child("resilience4j."+string(module)+".instances", name)
}

// finding is placed at the first of the origins that is in a file, or else at the filter.
func (u use) finding(message, fix string, origins ...springconfig.Origin) Finding {
	f := findingAt(message, fix, append(origins, u.Origin)...)
	f.Route, f.Breaker = u.route.ID, u.Name
	return f
}

var fullKey = regexp.MustCompile(`(?m)^(resilience4j|spring)\.\S+: .*$`)

// findingAt puts the fix's full keys into the syntax of the finding's file.
func findingAt(message, fix string, origins ...springconfig.Origin) Finding {
	f := Finding{Message: message, Fix: fix}
	if at := slices.IndexFunc(origins, func(o springconfig.Origin) bool { return !o.IsDefault() }); at >= 0 {
		f.File, f.Line = origins[at].File, origins[at].Line
		f.Fix = fullKey.ReplaceAllStringFunc(fix, func(line string) string {
			key, value, _ := strings.Cut(line, ": ")
			if origins[at].Code != "" {
				return "# in the code, set " + key[strings.LastIndexByte(key, '.')+1:] + " to " + value
			}
			return origins[at].Assign(key, value)
		})
		if code := origins[at].CodePlace(); code.File != "" {
			f.File, f.Line = code.File, code.Line
		}
	}
	return f
}

// report adds a finding that rests on some settings. It is dropped if one of them has no value to go by,
// and softened if code or a config server may override one.
func report(findings []Finding, f Finding, grounds ...springconfig.Origin) []Finding {
	for _, origin := range grounds {
		switch {
		case origin.Doubt == "":
		case !origin.Tentative():
			return findings
		case f.doubt == "":
			f.doubt = "it " + origin.Doubt
		}
	}
	return append(findings, f)
}

// InWords joins the first few items as "a, b and c".
func InWords(items []string) string {
	const most = 6
	if len(items) > most {
		items = append(slices.Clone(items[:most-1]), fmt.Sprintf("%d more", len(items)-most+1))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

var formatDuration = springconfig.FormatDuration
