package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/internal/generate"
	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
)

func (p *Plan) suspectUnguarded() {
	s := suspect{Finding: findings.Finding{ID: lint.UnguardedCall, Severity: string(lint.Warning), Shows: "no breaker saw the call"}}
	var callers, upstreams []string
	onRoute := false
	for i, entry := range p.seen.Entries {
		for _, call := range p.entries[i].Calls {
			if len(call.Breakers) > 0 || entry.Obstacle != "" {
				continue
			}
			if s.proof == (spot{}) {
				onRoute, s.proof = !entry.Endpoint, p.prove(entry.Name, p.unguardedProof(entry, call.Upstream))
			}
			caller, place := entry.Name, p.placeOf(entry)
			if locator := p.config.Place(p.config.Prefix + ".discovery.locator.enabled"); strings.Contains(caller, "DiscoveryClient_") {
				caller, place = "the discovery locator's routes", p.sources.origin(locator)
			}
			callers, upstreams = appendNew(callers, caller), appendNew(upstreams, call.Upstream)
			s.Entries, s.Places = appendNew(s.Entries, entry.Name), appendNew(s.Places, place)
		}
	}
	if len(upstreams) == 0 {
		return
	}
	s.Message = fmt.Sprintf("no breaker guards %s when called from %s, so in an outage every request still goes there", lint.InWords(upstreams), lint.InWords(callers))
	if s.Fix = "# put the call under @CircuitBreaker, or one from CircuitBreakerFactory"; onRoute {
		s.Fix = "# add a CircuitBreaker filter"
	}
	p.suspects = append(p.suspects, s)
}

func (p *Plan) unguardedProof(entry survey.Entry, mock string) proof {
	const mostClaims = 5
	claims := []string{wasReached(mock)}
	trial, tried := trialOf(entry, mock, survey.Resets)
	for _, breaker := range p.called() {
		if len(claims) <= mostClaims && (tried || len(entry.Breakers) == 0) && trial.Booked[breaker].Failures == 0 {
			claims = append(claims, p.booked(breaker, trial)...)
		}
	}
	return proofOn(entry, mock, survey.Resets, fmt.Sprintf("No breaker sees %s fail behind %s", mock, entry.Name), claims...)
}

// hang is a scenario whose outcome no setting tells: whether anything ends the calls, and whether that opens a breaker.
type hang struct {
	entry survey.Entry
	call  findings.Call
	// endless is set if no timeout is known.
	endless  bool
	patience time.Duration
	scenario spot
}

const (
	// briefHang is just past the 10s that many clients wait, and longHang past Feign's 60s.
	briefHang, longHang = 11 * time.Second, 65 * time.Second
	mostBriefHangs      = 3
	mostHangsAtOnce     = 100
)

func (p *Plan) planHangs() {
	tried := map[string]bool{}
	for i, entry := range p.seen.Entries {
		for _, call := range p.entries[i].Calls {
			fresh := slices.DeleteFunc(slices.Clone(call.Breakers), func(name string) bool { return tried[name] })
			if entry.Obstacle != "" || call.Upstream == "" || len(fresh) == 0 || !p.Slow && len(p.hangs) == mostBriefHangs {
				continue
			}
			if h, worth := p.planHang(entry, call); worth {
				p.hangs = append(p.hangs, h)
				for _, name := range fresh {
					tried[name] = true
				}
			}
		}
	}
}

func (p *Plan) planHang(entry survey.Entry, call findings.Call) (hang, bool) {
	h := hang{entry: entry, call: call, patience: briefHang}
	if p.Slow {
		h.patience = longHang
	}
	route, _ := p.config.Route(entry.Name)
	limit, count := route.ResponseTimeout.Value, 1
	for _, name := range call.Breakers {
		b := p.config.Breaker(name)
		if own := b.TimeLimit.Value; own > 0 && (limit == 0 || own < limit) {
			limit = own
		}
		unopened := slices.ContainsFunc(p.generated.Unopened, func(skip generate.Skip) bool { return skip.Breaker == name })
		if unopened && b.Minimum() <= mostHangsAtOnce && routematch.Pace(route) == 0 {
			count = max(count, b.Minimum())
		}
	}
	if h.endless = limit == 0 && (p.seen.Readable(entry) || !p.hasClientTimeout()); limit > 0 {
		if limit > h.patience*3 {
			return h, false
		}
		h.patience = limit + survey.Margin(limit)
	}
	if !h.endless && count == 1 {
		return h, false
	}
	s := proofOn(entry, call.Upstream, "hangs", fmt.Sprintf("What becomes of %s while %s hangs", entry.Name, call.Upstream), wasReached(call.Upstream))
	s.atOnce, s.patience = count, h.patience
	h.scenario = p.prove(entry.Name, s)
	return h, true
}

var clientTimeoutKey = regexp.MustCompile(`(?i)(read|response|socket|request|call)[-_.]?timeout`)

// hasClientTimeout reports a timeout that the team chose, which may be longer than a hang is watched.
func (p *Plan) hasClientTimeout() bool {
	return slices.ContainsFunc(p.config.Under(""), func(property springconfig.Property) bool { return clientTimeoutKey.MatchString(property.Key) })
}

func (p *Plan) endlessHangs(results Results) []findings.Finding {
	f := findings.Finding{ID: lint.UnguardedCall, Severity: string(lint.Warning), Proved: true, Fix: "# give the client a read timeout, or the breaker a time limit"}
	var patience time.Duration
	for _, h := range p.hangs {
		if r := results.at(h.scenario); h.endless && r.passed() && r.hungUp {
			if f.Scenario == 0 {
				f.Scenario, patience = r.id, h.patience
			}
			f.Breakers, f.Entries = appendNew(f.Breakers, h.call.Breakers...), appendNew(f.Entries, h.entry.Name)
			if h.entry.Endpoint {
				f.Places = appendNew(f.Places, p.sources.literal(h.call.Breakers...))
			} else {
				f.Places = appendNew(f.Places, p.placeOf(h.entry))
			}
		}
	}
	if f.Scenario == 0 {
		return nil
	}
	f.Message = fmt.Sprintf("calls through %s have no time limit, and no timeout ended one within %s, so a hanging service keeps clients waiting and the breaker closed", lint.InWords(f.Breakers), patience)
	return []findings.Finding{f}
}
