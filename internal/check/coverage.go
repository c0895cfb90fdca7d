package check

import (
	"fmt"
	"slices"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/internal/generate"
	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/internal/tune/odds"
)

func (p *Plan) describe(seen survey.Entry) findings.Entry {
	entry := findings.Entry{Name: seen.Name, Endpoint: seen.Endpoint, Obstacle: seen.Obstacle}
	route, _ := p.config.Route(seen.Name)
	if seen.Obstacle != "" {
		entry.MayHideBreaker = !p.seen.Readable(seen) && p.seen.App.Defaults != nil
		var named []string
		for _, g := range route.Breakers {
			named = append(named, g.Name)
		}
		if named != nil {
			entry.Calls = []findings.Call{{Breakers: named}}
		}
		return entry
	}
	idle := slices.Clone(seen.Breakers)
	for _, mock := range seen.Upstreams {
		entry.Calls = append(entry.Calls, findings.Call{Upstream: mock, Breakers: append([]string{}, seen.Guards[mock]...)})
		idle = slices.DeleteFunc(idle, func(name string) bool { return slices.Contains(seen.Guards[mock], name) })
	}
	if len(idle) > 0 {
		entry.Calls = append(entry.Calls, findings.Call{Breakers: idle})
	}
	return entry
}

// called lists the breakers that a healthy request called.
func (p *Plan) called() (names []string) {
	for _, entry := range p.seen.Entries {
		names = appendNew(names, entry.Breakers...)
	}
	return names
}

func (p *Plan) breakers(results Results) (all []findings.Breaker) {
	names := p.called()
	for _, settings := range p.seen.App.Breakers {
		names = appendNew(names, settings.Name)
	}
	for _, name := range names {
		settings := p.config.Breaker(name)
		b := findings.Breaker{Name: name, Chance: odds.ChanceSentence(settings), ChanceRate: odds.ChanceRate(settings)}
		if opener := results.opener(name); opener != nil {
			b.Opened, b.Scenario = true, opener.id
		} else {
			b.Reason = p.sources.withoutFolders(p.whyUnopened(name, results))
		}
		all = append(all, b)
	}
	return all
}

func (p *Plan) whyUnopened(name string, results Results) string {
	for _, feature := range p.generated.Features {
		for _, written := range feature.Written {
			if r := results.at(spot{feature.FileName, written.Line}); written.Opens == name && r != nil {
				return fmt.Sprintf("the scenario that should open it was not passed (%s)", r.name)
			}
		}
	}
	i := slices.IndexFunc(p.generated.Unopened, func(skip generate.Skip) bool { return skip.Breaker == name })
	if i < 0 {
		return "no request that got through called it"
	}
	skip := p.generated.Unopened[i]
	if j := slices.IndexFunc(p.generated.Skips, func(s generate.Skip) bool { return s.Entry == skip.Entry && len(s.Topics) == 0 }); j >= 0 {
		if skip.Reason = skip.Entry + ": " + p.generated.Skips[j].Reason; p.generated.Skips[j].Blocked {
			skip.Reason = "no healthy request got through " + skip.Entry
		}
	}
	if slices.ContainsFunc(p.hangs, func(h hang) bool { return slices.Contains(h.call.Breakers, name) }) {
		skip.Reason += "; nor did hanging calls open it"
	}
	return skip.Reason
}

// neverCalled leaves a breaker alone while a blocked entry point may be the one that calls it.
func (p *Plan) neverCalled() []findings.Finding {
	f := findings.Finding{
		ID: lint.BreakerNeverCalled, Severity: string(lint.Note), Proved: true, Shows: "every route and endpoint got a healthy request, and the breaker saw no call",
		Fix: "# an annotation needs spring-boot-starter-aop, and a call from another bean; Feign needs spring.cloud.openfeign.circuitbreaker.enabled; if nothing uses it, remove it",
	}
	called := p.called()
	for _, entry := range p.entries {
		if entry.Obstacle != "" && len(entry.Calls) == 0 {
			return nil
		}
		if entry.Obstacle != "" {
			called = append(called, entry.Calls[0].Breakers...)
		}
	}
	for _, settings := range p.seen.App.Breakers {
		name := settings.Name
		explained := slices.ContainsFunc(p.linted, func(l lint.Finding) bool { return l.Rule == "unused-instance" && l.Breaker == name && l.Fails() })
		if slices.Contains(called, name) || explained {
			continue
		}
		place := p.sources.literal(name)
		if place.Line == 0 {
			place = p.sources.origin(p.config.Place(springconfig.Child("resilience4j.circuitbreaker.instances", name)))
		}
		f.Breakers, f.Places = append(f.Breakers, name), appendNew(f.Places, place)
	}
	if len(f.Breakers) == 0 {
		return nil
	}
	f.Message = "no request calls " + lint.InWords(f.Breakers) + ", so unless a job or a listener does, it guards nothing"
	if i := slices.IndexFunc(p.suspects, func(s suspect) bool { return s.ID == lint.UnguardedCall }); i >= 0 {
		f.Severity = string(lint.Warning)
		f.Message = fmt.Sprintf("no request calls %s, though %s calls an upstream with no breaker", lint.InWords(f.Breakers), p.suspects[i].Entries[0])
	}
	return []findings.Finding{f}
}
