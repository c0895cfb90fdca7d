package generate

import (
	"slices"
	"time"
)

// conditions are what no config file decides. A scenario asserts only what holds under all of them.
type conditions struct {
	firstLatency, latency time.Duration
	// stepGap passes after each step, and phase of the first second before the first.
	stepGap, phase time.Duration
	// longWaits takes the long end of randomized waits and back-offs.
	longWaits bool
	// innerWins lets the inner of two timeouts that are about equal fire first.
	innerWins bool
	// fallbackListed has a fallback answer with a status that an outer breaker lists.
	fallbackListed bool
	// failuresFirst has a request that calls a breaker several times book its failures first, and at its start.
	failuresFirst bool
}

// everyCondition combines the conditions that can matter on the route. The first is the quickest.
func (r *entry) everyCondition() []conditions {
	all := []conditions{
		{firstLatency: time.Millisecond, latency: time.Millisecond},
		{firstLatency: 200 * time.Millisecond, latency: 20 * time.Millisecond, stepGap: 500 * time.Millisecond, phase: 999 * time.Millisecond},
	}
	vary := func(matters bool, change func(*conditions)) {
		for _, c := range all {
			if change(&c); matters {
				all = append(all, c)
			}
		}
	}
	stacked := len(r.guards) > 1 && r.trials == nil
	randomWait := slices.ContainsFunc(r.guards, func(g *guard) bool { return g.settings.Randomization > 0 })
	vary(randomWait || r.Retry != nil && r.Retry.FirstBackoff > 0 || r.trials != nil && r.trials.retried, func(c *conditions) { c.longWaits = true })
	vary(stacked || r.ResponseTimeout.Value > 0, func(c *conditions) { c.innerWins = true })
	vary(stacked, func(c *conditions) { c.fallbackListed = true })
	vary(r.trials != nil, func(c *conditions) { c.failuresFirst = true })
	return all
}
