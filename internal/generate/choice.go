package generate

import (
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/lint"
)

// Scope says which scenarios to write.
type Scope int

const (
	// Everything includes the scenarios that are known to fail.
	Everything Scope = iota
	// Passing leaves out those about a fallback, which a check tries by itself.
	Passing
	// Essential is what opens each breaker and shows each trap, with no long wait.
	Essential
)

// The longest that an essential scenario may take to open a breaker, and to show a trap.
const longestOpening, longestProof = 40 * time.Second, 15 * time.Second

// Written is where a scenario is, and what it shows.
type Written struct {
	// Line is that of its title.
	Line int
	// Opens is the breaker that it opens, if any.
	Opens string
	Shows []lint.Finding
}

// choice picks the scenarios of a scope, from one draft after another.
type choice struct {
	scope  Scope
	opened map[string]bool
	shown  map[lint.Finding]bool
}

func (c *choice) narrow(d *draft) {
	if c.scope == Everything {
		return
	}
	var kept []scenario
	for _, s := range d.scenarios {
		if s.fails != "" || s.ofFallback && len(s.findings) == 0 {
			continue
		}
		if c.scope == Essential {
			if !c.needs(d, s) {
				continue
			}
			s.statuses = s.statuses[:min(len(s.statuses), 1)]
		}
		c.opened[s.breaker] = c.opened[s.breaker] || s.opens
		for _, f := range s.findings {
			c.shown[f] = true
		}
		kept = append(kept, s)
	}
	d.scenarios = kept
}

func (c *choice) needs(d *draft, s scenario) bool {
	switch {
	case s.opens && !c.opened[s.breaker] && s.lasts > longestOpening:
		reason := fmt.Sprintf("opening it takes %s; add --slow", span(s.lasts.Round(time.Second)))
		d.skips = slices.Insert(d.skips, 0, Skip{Entry: d.label(), Breaker: s.breaker, Topics: []string{"opening"}, Reason: reason})
		return false
	case s.opens && !c.opened[s.breaker], s.ofShielding && s.lasts < slowFrom/2:
		return true
	}
	return s.lasts <= longestProof && slices.ContainsFunc(s.findings, func(f lint.Finding) bool { return !c.shown[f] })
}
