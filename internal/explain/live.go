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
		if i := slices.IndexFunc(e.Routes, func(r route) bool { return r.ID == entry.Name && !entry.Endpoint }); i >= 0 {
			e.Routes[i].complete(seen.Config, entry)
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
}

// complete adds what only a request showed of a route.
func (r *route) complete(config *springconfig.Config, entry survey.Entry) {
	source, _ := config.Route(r.ID)
	// A property that leads to a mock has the mock's port, which is another at each start.
	if uri := source.URI; uri.Origin.File == springconfig.RunningApp && len(entry.Upstreams) > 0 && (uri.Value == "" || strings.Contains(uri.Value, "//127.0.0.1:")) {
		uri.Value, uri.Known = "http://"+entry.Upstreams[len(entry.Upstreams)-1], true
		r.URI = word(uri)
	}
	if !source.Opaque {
		return
	}
	inCode := springconfig.Setting[[]int]{Origin: springconfig.Origin{Doubt: "the route's filters are hidden in code"}}
	for _, name := range entry.Breakers {
		r.Guards = append(r.Guards, guard{Name: name, StatusCodes: newValue(inCode, []int{}, ""), Books: map[string][]string{}})
		source.Breakers = append(source.Breakers, springconfig.Guard{Name: name, Known: true, Breaker: new(config.Breaker(name))})
	}
	r.Ladder = ladder(source)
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
