package check

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/reports/record"
)

// fallback is a path that breakers forward to.
type fallback struct {
	path   string
	routes []survey.Entry
	// tried are the requests that reached it first, and methods all that its routes take.
	tried   []fellBack
	methods []string
}

type fellBack struct {
	survey.FallbackTrial
	route survey.Entry
}

func (f fellBack) unserved() bool {
	return f.Source != record.FromFallback && f.Source != record.FromUpstream && (f.Status == http.StatusNotFound || f.Status == http.StatusMethodNotAllowed)
}

func (p *Plan) fallbacks() (all []*fallback) {
	for _, entry := range p.seen.Entries {
		for depth, path := range entry.Fallbacks {
			i := slices.IndexFunc(all, func(f *fallback) bool { return f.path == path })
			if i < 0 {
				i, all = len(all), append(all, &fallback{path: path})
			}
			all[i].routes = append(all[i].routes, entry)
			for _, trial := range entry.FallbackTrials {
				all[i].methods = appendNew(all[i].methods, trial.Request.Method)
				// What an inner fallback does not take goes on to the outer one, whose answer hides that.
				if f := (fellBack{trial, entry}); len(entry.Fallbacks) == 1 || f.unserved() && depth == 0 {
					all[i].tried = append(all[i].tried, f)
				}
			}
		}
	}
	return all
}

func (p *Plan) suspectFallbacks() {
	masking := suspect{Finding: findings.Finding{
		ID: lint.FallbackSuccess, Severity: string(lint.Note), Fix: "# answer 503 from the fallback, unless its answer is a true substitute",
	}}
	for _, f := range p.fallbacks() {
		p.suspectUnserved(f)
	}
	var sources []string
	for _, entry := range p.seen.Entries {
		proof, place, found := p.maskedOutage(entry)
		if !found {
			continue
		}
		if masking.proof == (spot{}) {
			masking.proof = p.prove(entry.Name, proof)
		}
		sources, masking.Entries, masking.Places = append(sources, entry.Name), append(masking.Entries, entry.Name), appendNew(masking.Places, place)
	}
	if len(sources) > 0 {
		masking.Message = "during an outage a fallback answers with a success on " + lint.InWords(sources) + ", so clients and dashboards see no error"
		p.suspects = append(p.suspects, masking)
	}
}

// maskedOutage finds a request that met a fault, fell back and got a 2xx.
func (p *Plan) maskedOutage(entry survey.Entry) (proof, findings.Place, bool) {
	name := func(status int) string { return fmt.Sprintf("During an outage, %s answers %d", entry.Name, status) }
	for _, trial := range entry.FallbackTrials {
		if trial.Source == record.FromFallback && trial.Status/100 == 2 {
			s := proofOn(entry, trial.Mock, trial.Fault, name(trial.Status), hasStatus(trial.Status), "every response came from the fallback")
			s.request = trial.Request
			return s, p.placeOfFallback(&fallback{path: entry.Fallbacks[len(entry.Fallbacks)-1], routes: []survey.Entry{entry}}), true
		}
	}
	for _, mock := range entry.Upstreams {
		trial, tried := trialOf(entry, mock, survey.Resets)
		i := slices.IndexFunc(entry.Guards[mock], func(breaker string) bool { return trial.Booked[breaker].Failures > 0 })
		if tried && entry.Endpoint && trial.Status/100 == 2 && i >= 0 {
			breaker := entry.Guards[mock][i]
			claims := append(p.booked(breaker, trial), hasStatus(trial.Status))
			return proofOn(entry, mock, survey.Resets, name(trial.Status), claims...), p.sources.literal(breaker), true
		}
	}
	return proof{}, findings.Place{}, false
}

func (p *Plan) handlers(path string) []probe.Endpoint {
	return slices.DeleteFunc(slices.Clone(p.seen.App.Endpoints), func(e probe.Endpoint) bool {
		return !routematch.Fits(e.Pattern, path) || routematch.Fits(e.Pattern, "/no/such/path")
	})
}

func (p *Plan) suspectUnserved(f *fallback) {
	var refused, taken []string
	var first *fellBack
	for _, trial := range f.tried {
		if !trial.unserved() {
			taken = appendNew(taken, trial.Request.Method)
		} else if refused = appendNew(refused, trial.Request.Method); first == nil {
			first = &trial
		}
	}
	handlers := p.handlers(f.path)
	for _, handler := range handlers {
		taken = appendNew(taken, handler.Methods...)
	}
	takesAll := slices.ContainsFunc(handlers, func(e probe.Endpoint) bool { return len(e.Methods) == 0 })
	if len(f.tried) == 0 && !takesAll && !p.isRouted(f.path) {
		// Another fallback stands in the way, so only the app's mappings tell.
		refused = slices.DeleteFunc(slices.Clone(f.methods), func(method string) bool { return slices.Contains(taken, method) })
	}
	if len(refused) == 0 {
		return
	}

	s := suspect{Finding: findings.Finding{Severity: string(lint.Warning)}}
	for _, route := range f.routes {
		s.Entries = append(s.Entries, route.Name)
	}
	effect := "is not answered by it"
	if first != nil {
		effect = fmt.Sprint("gets ", first.Status)
		proof := proofOn(first.route, first.Mock, first.Fault, fmt.Sprintf("A %s that falls back %s", first.Request.Method, effect), hasStatus(first.Status), wasReached(first.Mock))
		proof.request = first.Request
		s.proof = p.prove(first.route.Name, proof)
	}
	if len(taken) == 0 && !takesAll && !p.isRouted(f.path) {
		s.ID, s.Places, s.Fix = lint.FallbackMissing, []findings.Place{p.placeOfForward(f)}, "# map a controller method to "+f.path+" with @RequestMapping, or correct the path"
		s.Message = fmt.Sprintf("nothing serves the fallback %s, so during an outage every request on %s %s", f.path, routesInWords(s.Entries), effect)
	} else {
		s.ID, s.Places, s.Fix = lint.FallbackMethod, []findings.Place{p.placeOfFallback(f)}, "# map it for every method, as with a plain @RequestMapping; a forward keeps the request's method"
		lacks := "lacks some methods"
		if len(taken) > 0 {
			lacks = "takes only " + lint.InWords(taken)
		}
		s.Message = fmt.Sprintf("the fallback %s %s, so during an outage a %s on %s %s", f.path, lacks,
			strings.Replace(lint.InWords(refused), " and ", " or ", 1), routesInWords(s.Entries), effect)
	}
	p.suspects = append(p.suspects, s)
}

// isRouted reports whether a route of its own takes the path, as a router function on a WebMVC gateway does.
func (p *Plan) isRouted(path string) bool {
	matcher := routematch.NewMatcher(p.config)
	catchAll, _ := matcher.Match(routematch.Request{Method: http.MethodGet, Path: "/no/such/path"})
	return slices.ContainsFunc([]string{http.MethodGet, http.MethodPost}, func(method string) bool {
		id, _ := matcher.Match(routematch.Request{Method: method, Path: path})
		return id != "" && id != catchAll
	})
}

func (p *Plan) placeOfFallback(f *fallback) findings.Place {
	for _, handler := range p.handlers(f.path) {
		if place, found := p.sources.handler(handler.Handler); found {
			return place
		}
	}
	if place := p.sources.literal(f.path); place.Line > 0 {
		return place
	}
	return p.placeOfForward(f)
}

func (p *Plan) placeOfForward(f *fallback) findings.Place {
	route, _ := p.config.Route(f.routes[0].Name)
	var origin springconfig.Origin
	for _, g := range route.Breakers {
		if strings.TrimPrefix(g.Fallback, "forward:") == f.path {
			origin = cmp.Or(origin, g.Origin)
		}
	}
	return p.sources.origin(origin, "forward:"+f.path, f.path)
}

func routesInWords(names []string) string {
	if len(names) > 2 {
		return fmt.Sprintf("any of %d routes", len(names))
	}
	return "route " + strings.Join(names, " or ")
}
