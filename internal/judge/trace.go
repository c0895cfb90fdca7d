package judge

import (
	"fmt"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Spent is how long a request was in one place, as far as the evidence bounds that.
type Spent struct {
	Request     record.Request
	Place       string
	Least, Most time.Duration
	// Reached says that the request was seen there, however briefly.
	Reached bool
	// Account says where all of its time went, if that is known.
	Account string
}

// Judge takes a bound in nanoseconds, and the reason to give if the evidence cannot decide.
func (s Spent) Judge(bound Bound, expected, doubt string) Finding {
	f := Finding{Verdict: bound.decide(float64(s.Least), float64(s.Most)), Expected: expected}
	spent := Brief(s.Least).String()
	if f.Verdict == record.Inconclusive {
		spent, f.Cause = fmt.Sprintf("from %s to %s", spent, Brief(s.Most)), doubt
	} else if bound.Holds(float64(s.Least)) != bound.Holds(float64(Brief(s.Least))) {
		// Rounded, it would seem to say the opposite.
		spent = s.Least.Round(time.Microsecond).String()
	}
	f.Observed = fmt.Sprintf("request %d spent %s of its %s in %s", s.Request.Seq+1, spent, Brief(s.Request.Latency), s.Place)
	if Abandoned(s.Request) {
		return f.Undecided("The harness gave up on that request, so it might have taken longer.")
	}
	if f.Verdict == record.Passed && !s.Reached {
		f.Warning = fmt.Sprintf("nothing shows that the slowest request reached %s at all", s.Place)
	}
	if f.Verdict == record.Failed && s.Account != "" {
		f.Cause = "It spent " + s.Account + "."
	}
	return f
}

// EveryTrace claims that each request's trace has something. Where evidence says neither, the claim stays open, for the reason in doubt.
func EveryTrace(requests Requests, expected, doubt string, evidence func(record.Request) (has, lacks bool)) Finding {
	var total, lacking, open int64
	var first *record.Request
	for r := range requests {
		total++
		switch has, lacks := evidence(r); {
		case has:
		case lacks:
			if lacking++; first == nil || r.Seq < first.Seq {
				first = new(r)
			}
		default:
			open++
		}
	}
	switch {
	case total == 0:
		return nothingToJudge(expected, "no such request")
	case lacking > 0:
		f := That(false, expected, fmt.Sprintf("%d of %s had none; the first got %s", lacking, Plural(total, "trace"), Outcome(*first)))
		if f.Against = first; first.EndedBy != record.ByUnknown {
			f.Observed += ", and was ended by the " + first.EndedBy.String()
		}
		return f
	case open > 0:
		return That(false, expected, fmt.Sprintf("%d of %s had one", total-open, Plural(total, "trace"))).Undecided(doubt)
	}
	return That(true, expected, fmt.Sprintf("%d of %s had one", total, Plural(total, "trace")))
}
