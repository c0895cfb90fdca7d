package generate

import (
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/reports/record"
)

// fact gives the text of a Then step that holds in a world, or "" if none is sure to.
type fact func(*world) string

func (g *guard) fact(describe func(model.Reading) string) fact {
	return func(w *world) string {
		if text := describe(w.read(g)); text != "" && w.lost == "" {
			return "breaker " + quote(g.Name) + " " + text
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

// namesLimit has a failing scenario show the time limit that is really in force.
func (g *guard) namesLimit() fact {
	return func(w *world) string {
		last := w.endings[len(w.endings)-1]
		return g.fact(func(r model.Reading) string {
			return onlyIf(r.Failed > 0 && last.by == record.ByTimeLimiter, fmt.Sprintf(`last failed with "within %dms"`, last.limit.Milliseconds()))
		})(w)
	}
}

func received(w *world) string {
	return onlyIf(w.lost == "", quote(w.route.mock)+" received "+plural(w.hits, "request"))
}

func receivedNone(w *world) string { return onlyIf(w.hits == 0, received(w)) }

// every says one thing of all the latest step's responses.
func every(describe func(ending) string) fact {
	return func(w *world) string {
		text := describe(w.endings[0])
		return onlyIf(!slices.ContainsFunc(w.endings, func(e ending) bool { return describe(e) != text }), text)
	}
}

// unlessLost is for what a further attempt by a Retry filter could change.
func unlessLost(f fact) fact {
	return func(w *world) string { return onlyIf(w.lost == "", f(w)) }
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

// tookAsLong brackets the time that the latest request takes in the quickest and the slowest world.
func (t *trial) tookAsLong() fact {
	var times []time.Duration
	for _, w := range t.worlds {
		for _, e := range w.endings {
			times = append(times, e.took)
		}
	}
	return unlessLost(func(*world) string {
		least, most := slices.Min(times), slices.Max(times)
		return fmt.Sprintf("every response took between %s and %s", span(least), span(most+2*margin(most)))
	})
}

func stated(text string) fact { return func(*world) string { return text } }

func onlyIf(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}
