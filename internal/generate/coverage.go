package generate

import (
	"cmp"
	"slices"
)

// coverage keeps track of which breakers some scenario opens.
type coverage struct {
	names  []string
	opened map[string]bool
	whyNot map[string]Skip
}

// newCoverage starts with the breakers that the running app has, since some may be on no entry point.
func newCoverage(options Options) *coverage {
	c := &coverage{opened: map[string]bool{}, whyNot: map[string]Skip{}}
	if options.Survey != nil {
		for _, settings := range options.Survey.App.Breakers {
			c.names = append(c.names, settings.Name)
		}
	}
	return c
}

func (c *coverage) miss(name, entry, reason string) {
	if _, missed := c.whyNot[name]; !missed {
		c.names, c.whyNot[name] = append(c.names, name), Skip{Entry: entry, Breaker: name, Reason: reason}
	}
}

func (c *coverage) skipped(skip Skip, breakers []string) {
	for _, name := range breakers {
		c.miss(name, skip.Entry, "that has no scenarios")
	}
}

func (c *coverage) drafted(d *draft) {
	for _, s := range d.scenarios {
		c.opened[s.breaker] = c.opened[s.breaker] || s.opens
	}
	for _, skip := range d.skips {
		if skip.Breaker != "" {
			c.miss(skip.Breaker, skip.Entry, skip.Reason)
		}
	}
}

func (c *coverage) unopened() []Skip {
	var all []Skip
	slices.Sort(c.names)
	for _, name := range slices.Compact(c.names) {
		if skip := c.whyNot[name]; !c.opened[name] {
			all = append(all, Skip{Entry: skip.Entry, Breaker: name, Reason: cmp.Or(skip.Reason, "no request that got through called it")})
		}
	}
	return all
}
