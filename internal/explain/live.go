package explain

import (
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
)

// touch is what a healthy request to a route or an endpoint called.
type touch struct {
	Name      string   `json:"name"`
	Breakers  []string `json:"breakers"`
	Upstreams []string `json:"upstreams"`
}

// OfRunning is Of for a running app. Where a way is written in code, requests have shown its breakers.
func OfRunning(seen *survey.Survey, further ...string) Explanation {
	e := Of(seen.Config, further...)
	e.showOther = e.showOther && seen.App.Defaults != nil
	for i := range e.breakers {
		e.breakers[i].live = true
	}
	for _, entry := range seen.Entries {
		if len(entry.Breakers)+len(entry.Upstreams) == 0 {
			continue
		}
		e.Touches = append(e.Touches, touch{entry.Name, append([]string{}, entry.Breakers...), append([]string{}, entry.Upstreams...)})
		for _, name := range entry.Breakers {
			e.addUse(entry, name)
		}
	}
	return e
}

func (e *Explanation) addUse(entry survey.Entry, name string) {
	if i := slices.IndexFunc(e.breakers, func(b breaker) bool { return b.name == name }); i >= 0 {
		if b := &e.breakers[i]; entry.Endpoint {
			b.endpoints = append(b.endpoints, entry.Name)
		} else if !slices.Contains(b.routes, entry.Name) {
			b.routes = append(b.routes, entry.Name)
		}
	}
	i := slices.IndexFunc(e.Routes, func(r route) bool { return r.ID == entry.Name && !entry.Endpoint })
	if i >= 0 && !slices.ContainsFunc(e.Routes[i].Guards, func(g guard) bool { return g.Name == name }) {
		inCode := springconfig.Setting[[]int]{Origin: springconfig.Origin{Doubt: "the route's filters are hidden in code"}}
		e.Routes[i].Guards = append(e.Routes[i].Guards, guard{Name: name, StatusCodes: newValue(inCode, []int{}, ""), Books: map[string][]string{}})
	}
}

func (p page) touches(touches []touch) {
	if len(touches) == 0 {
		return
	}
	p.heading("What a healthy request calls")
	var rows [][]string
	for _, t := range touches {
		through := "through no breaker"
		if len(t.Breakers) > 0 {
			through = "through " + strings.Join(t.Breakers, ", ")
		}
		rows = append(rows, []string{t.Name, strings.Join(t.Upstreams, ", "), through})
	}
	p.table(rows)
}
