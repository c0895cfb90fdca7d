package generate

import (
	"slices"
	"time"
)

// conditions are what no config file decides. A scenario asserts only what holds under all of them.
type conditions struct {
	firstLatency, latency time.Duration

	stepGap time.Duration

	phase time.Duration

	longWaits bool

	innerWins bool

	fallbackListed bool
}

// everyCondition combines the conditions that can matter on the route. The first is the quickest.
func (r *route) everyCondition() []conditions {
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
	stacked := len(r.guards) > 1
	randomWait := slices.ContainsFunc(r.guards, func(g *guard) bool { return g.settings.Randomization > 0 })
	vary(randomWait || r.Retry != nil && r.Retry.FirstBackoff > 0, func(c *conditions) { c.longWaits = true })
	vary(stacked || r.ResponseTimeout.Value > 0, func(c *conditions) { c.innerWins = true })
	vary(stacked, func(c *conditions) { c.fallbackListed = true })
	return all
}
