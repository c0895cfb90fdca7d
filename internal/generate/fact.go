package generate

import (
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/reports/record"
)

// fact gives the text of a Then step that holds in a simulation, or "" if none is sure to.
type fact func(*simulation) string

func (g *guard) fact(describe func(model.Reading) string) fact {
	return func(sim *simulation) string {
		if text := describe(sim.read(g)); text != "" && sim.lost == "" && g.doubt == nil && !sim.unsure[g.Name] {
			return "breaker " + Quote(g.Name) + " " + text
		}
		return ""
	}
}

func (g *guard) is(state model.State) fact {
	return g.fact(func(r model.Reading) string { return onlyIf(r.State == state, "is "+string(state)) })
}

func (g *guard) failures() fact {
	return g.fact(func(r model.Reading) string {
		return fmt.Sprintf("has %s among %s in its window", plural(r.Failed, "failure"), plural(r.Calls, "call"))
	})
}

func (g *guard) slowCalls() fact {
	return g.fact(func(r model.Reading) string { return "has " + plural(r.Slow, "slow call") + " in its window" })
}

func (g *guard) rejections() fact {
	return g.fact(func(r model.Reading) string {
		return onlyIf(r.Rejected > 0, "has rejected "+plural(r.Rejected, "call"))
	})
}

func (g *guard) rejectedSome() fact {
	return g.fact(func(r model.Reading) string { return onlyIf(r.Rejected > 0, "has rejected at least 1 call") })
}

func (g *guard) behaved() fact {
	return stated("breaker " + Quote(g.Name) + " behaved as configured")
}

// namesLimit has a failing scenario show the timeout that is really in force.
func (g *guard) namesLimit() fact {
	return func(sim *simulation) string {
		var message string
		switch last := sim.endings[len(sim.endings)-1]; {
		case last.limit == 0:
		case last.by == record.ByTimeLimiter:
			message = fmt.Sprintf("within %dms", last.limit.Milliseconds())
		case last.by == record.ByResponseTimeout:
			// Java writes a longer one in minutes and seconds.
			message = onlyIf(last.limit < time.Minute, fmt.Sprintf("timeout: PT%gS", float64(last.limit.Milliseconds())/1000))
		}
		if handler := sim.endings[len(sim.endings)-1].fellTo; handler != nil && handler.Position > g.Position {
			// The exception went no further than that fallback.
			return ""
		}
		return g.fact(func(r model.Reading) string {
			return onlyIf(r.Failed > 0 && message != "", "last failed with "+Quote(message))
		})(sim)
	}
}

func received(sim *simulation) string {
	return onlyIf(sim.lost == "" && !sim.hitsUnknown, Quote(sim.entry.mock)+" received "+plural(sim.hits, "request"))
}

func receivedNone(sim *simulation) string { return onlyIf(sim.hits == 0, received(sim)) }

// every says one thing of all the latest step's responses.
func every(describe func(ending) string) fact {
	return func(sim *simulation) string {
		text := describe(sim.endings[0])
		return onlyIf(!slices.ContainsFunc(sim.endings, func(e ending) bool { return describe(e) != text }), text)
	}
}

// unlessLost is for what a further attempt by a Retry filter could change.
func unlessLost(f fact) fact {
	return func(sim *simulation) string { return onlyIf(sim.lost == "", f(sim)) }
}

func status() fact {
	return unlessLost(every(func(e ending) string {
		return onlyIf(e.status != 0, fmt.Sprint("every response has status ", e.status))
	}))
}

func fromUpstream() fact {
	return unlessLost(every(func(e ending) string {
		return onlyIf(e.source == record.FromUpstream, "every response came from the upstream")
	}))
}

// gotThrough is what shows that requests were served as healthy ones are.
func (r *entry) gotThrough() fact {
	if r.trials == nil {
		return fromUpstream()
	}
	return func(sim *simulation) string { return onlyIf(sim.hits > 0 && status()(sim) != "", received(sim)) }
}

func cutOff() fact {
	return unlessLost(every(func(e ending) string { return onlyIf(e.limit > 0, "no response came from the upstream") }))
}

func fromFallback() fact {
	return every(func(e ending) string {
		return onlyIf(e.source == record.FromFallback, "every response came from the fallback")
	})
}

func endedBy(enders ...record.Ender) fact {
	return unlessLost(every(func(e ending) string {
		return onlyIf(slices.Contains(enders, e.by), "every request was ended by the "+e.by.String())
	}))
}

// endedInTime bounds the latest request's time by that of the slowest simulation. It sets no lower bound:
// a call ends a few milliseconds after its timeout, and any stall would leave that undecided.
func (sc *script) endedInTime() fact {
	var most time.Duration
	for _, sim := range sc.simulations {
		for _, e := range sim.endings {
			most = max(most, e.took)
		}
	}
	return unlessLost(stated("every response took less than " + span(most+2*survey.Margin(most))))
}

func stated(text string) fact { return func(*simulation) string { return text } }

func onlyIf(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}
