package generate

import (
	"slices"
	"time"
)

// luck is what no config file decides. A scenario asserts only what holds under every luck.
type luck struct {
	// firstLatency is what a step's first request takes on top of the mock's delay, and latency the others.
	firstLatency, latency time.Duration
	// stepGap passes after each traffic step.
	stepGap time.Duration
	// phase is how far into a second the scenario starts, which matters to a time window.
	phase time.Duration
	// longWaits takes every random wait at its longest.
	longWaits bool
	// innerWins gives a race between two timeouts to the inner one.
	innerWins bool
	// fallbackListed has a fallback answer with a status that the breakers around it list.
	fallbackListed bool
}

// everyLuck combines the kinds of luck that can matter on the route. The first is the quickest.
func (r *route) everyLuck() []luck {
	all := []luck{
		{firstLatency: time.Millisecond, latency: time.Millisecond},
		{firstLatency: 200 * time.Millisecond, latency: 20 * time.Millisecond, stepGap: 500 * time.Millisecond, phase: 999 * time.Millisecond},
	}
	vary := func(matters bool, change func(*luck)) {
		for _, l := range all {
			if change(&l); matters {
				all = append(all, l)
			}
		}
	}
	stacked := len(r.guards) > 1
	randomWait := slices.ContainsFunc(r.guards, func(g *guard) bool { return g.settings.Randomization > 0 })
	vary(randomWait || r.Retry != nil && r.Retry.FirstBackoff > 0, func(l *luck) { l.longWaits = true })
	vary(stacked || r.ResponseTimeout.Value > 0, func(l *luck) { l.innerWins = true })
	vary(stacked, func(l *luck) { l.fallbackListed = true })
	return all
}
