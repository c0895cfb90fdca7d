package judge

import (
	"fmt"

	"github.com/breakertest/breakertest/reports/record"
)

// gaps counts the requests that got no whole response. Such a request is not slow, has no status 500
// and leaks no secret, so it must not vouch for a claim that says so.
type gaps struct {
	total, whole int64
	// missing have no whole response and are not what the claim counts. broken are what it counts.
	missing, broken int64
	outcomes        descriptions
}

func (g *gaps) add(r record.Request, counted bool) {
	g.total++
	switch {
	case whole(r):
		g.whole++
	case r.Error == InFlight:
	case counted:
		g.broken++
	default:
		g.missing++
		g.outcomes.add(Outcome(r))
	}
}

// limit withdraws a pass that rests on no whole response, and warns of one that lacks some.
func (g *gaps) limit(f Finding) Finding {
	switch {
	case f.Verdict == record.Passed && g.whole == 0:
		return f.Undecided("No request got a whole response, so there is nothing that could make this untrue; " +
			"let clients wait for the answer, or say what did happen, as in: every request was ended by the client.")
	case g.missing > 0:
		return g.warn(f)
	}
	return f
}

func (g *gaps) warn(f Finding) Finding {
	if f.Verdict == record.Passed {
		f.Warning = fmt.Sprintf("%d of %s got no whole response, so this step says nothing of them (%s)", g.missing, Plural(g.total, "request"), &g.outcomes)
	}
	return f
}

func (g *gaps) warnOfBrokenBodies(f Finding) Finding {
	if f.Verdict == record.Passed && g.broken > 0 {
		f.Warning = fmt.Sprintf("%d of %s had this status, and then the body broke off; "+
			"if that is meant, add the step: Then at least 1 response has a broken body", g.broken, Plural(g.total, "response"))
	}
	return f
}
