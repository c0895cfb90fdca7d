package generate

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
)

// simulation follows requests through an entry's breakers under one set of conditions.
type simulation struct {
	conditions
	entry    *entry
	method   string
	answer   answer
	now      time.Duration
	breakers map[string]*model.Breaker
	// lost says why the simulation can no longer tell what happens, and unsure whose counts it cannot tell.
	lost   string
	unsure map[string]bool

	// These are of the latest traffic step.
	hits        int
	hitsUnknown bool
	endings     []ending
}

// ending is how a call left a filter.
type ending struct {
	by     record.Ender
	source record.Source
	// status is 0 where it is not known.
	status int
	// raised is set for an exception, and outcome is its kind.
	raised  bool
	outcome springconfig.Outcome
	// cutBy is the outer breaker whose time limit cancelled the call, and fellTo the one whose fallback got it.
	cutBy, fellTo *guard

	limit, took time.Duration
}

func newSimulation(r *entry, method string, c conditions) *simulation {
	sim := &simulation{conditions: c, entry: r, method: method, answer: r.healthy(), unsure: map[string]bool{}, breakers: map[string]*model.Breaker{}}
	for _, g := range r.guards {
		settings := g.settings
		if settings.Randomization > 0 {
			least, most := g.Breaker.Wait(1)
			if settings.OpenWait = least; c.longWaits {
				settings.OpenWait = most
			}
		}
		sim.breakers[g.Name] = model.New(settings)
	}
	sim.advance(c.phase)
	return sim
}

func (sim *simulation) clone() *simulation {
	clone := *sim
	clone.endings, clone.unsure, clone.breakers = nil, maps.Clone(sim.unsure), map[string]*model.Breaker{}
	for name, breaker := range sim.breakers {
		clone.breakers[name] = breaker.Clone()
	}
	return &clone
}

func (sim *simulation) read(g *guard) model.Reading { return sim.breakers[g.Name].Read() }

func (sim *simulation) lose(format string, args ...any) {
	sim.lost = cmp.Or(sim.lost, fmt.Sprintf(format, args...))
}

func (sim *simulation) advance(by time.Duration) {
	sim.now += by
	for _, breaker := range sim.breakers {
		breaker.Advance(by)
	}
}

func (sim *simulation) startStep() { sim.hits, sim.hitsUnknown, sim.endings = 0, false, nil }

func (sim *simulation) request() {
	sim.advance(sim.entry.pace)
	start := sim.now
	var e ending
	if sim.entry.trials != nil {
		e = sim.repeatTrial()
	} else if e = sim.enter(0, deadline{}); e.raised {
		e.source = record.FromGateway
	}
	e.took = sim.now - start
	sim.endings = append(sim.endings, e)
}

// requestsAtOnce is for answers that come in time and with status 200.
func (sim *simulation) requestsAtOnce(count int) {
	for _, g := range sim.entry.guards {
		if sim.read(g).State != model.Closed {
			sim.lose("%s opens first", g.Name)
		}
	}
	took := sim.answer.delay + sim.firstLatency
	sim.advance(took)
	for range count {
		for _, g := range sim.entry.guards {
			sim.breakers[g.Name].Complete(model.Success, took)
		}
		sim.hits++
		sim.endings = append(sim.endings, ending{by: record.ByUpstream, source: record.FromUpstream, status: sim.answer.status, took: took})
	}
}
