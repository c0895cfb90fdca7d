package judge

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Stalls are the stretches in which the machine was starved of CPU, oldest first.
type Stalls []record.Stall

// Within adds up the stalled time between two moments.
func (s Stalls) Within(from, to time.Duration) time.Duration {
	var total time.Duration
	for i := s.before(to) - 1; i >= 0 && s[i].At+s[i].Length > from; i-- {
		total += max(0, min(to, s[i].At+s[i].Length)-max(from, s[i].At))
	}
	return min(total, to-from)
}

// before counts the stalls that began by a moment.
func (s Stalls) before(moment time.Duration) int {
	return sort.Search(len(s), func(i int) bool { return s[i].At > moment })
}

// Own are the stalls of the harness itself.
func (s Stalls) Own() Stalls {
	return slices.DeleteFunc(slices.Clone(s), func(stall record.Stall) bool { return !stall.Own })
}

// least is the shortest that a request can have taken, were the harness never late.
func (s Stalls) least(r record.Request) time.Duration {
	return r.Latency - r.Lag - s.Within(sent(r), ended(r))
}

// awaited is how long the client certainly waited. A stall in the middle of a request cannot
// make a timeout seem to fire later than it did; only one at its sending or its end can.
func (s Stalls) awaited(r record.Request) time.Duration {
	from, to := sent(r), ended(r)
	for i := s.before(to) - 1; i >= 0 && s[i].At+s[i].Length > sent(r); i-- {
		if stall := s[i]; stall.Own && stall.At <= sent(r) {
			from = stall.At + stall.Length
		} else if stall.Own && stall.At < to && to <= stall.At+stall.Length {
			to = stall.At
		}
	}
	return max(0, to-from)
}

func sent(r record.Request) time.Duration  { return r.Due + r.Lag }
func ended(r record.Request) time.Duration { return r.Due + r.Latency }

// UnlessStarved withdraws the failure of a wait when the machine was starved for a good part of it.
func (f Finding) UnlessStarved(stalls Stalls, began, limit time.Duration) Finding {
	if stalled := stalls.Within(began, began+limit); f.Verdict == record.Failed && stalled > limit/2 {
		return f.Undecided(fmt.Sprintf("The machine was starved of CPU for %s of the %s; free it, or allow longer.", Brief(stalled), limit))
	}
	return f
}

// material is the smallest margin that a scenario can be expected to leave.
const material = 250 * time.Millisecond

// UnlessDisturbed withdraws a failure that the machine may have caused between two moments, by
// moving a call across a timeout, an open wait or another call. needlessTimeouts is how many calls timed
// out although their mock answered in good time.
func (f Finding) UnlessDisturbed(stalls Stalls, from, to time.Duration, needlessTimeouts int) Finding {
	const remedy = " Free the machine and run again."
	// A busy machine stalls often and briefly. Only a standstill counts without further evidence.
	standstills := slices.DeleteFunc(slices.Clone(stalls), func(stall record.Stall) bool { return !stall.Own || stall.Length < material })
	switch starved, still := stalls.Within(from, to), standstills.Within(from, to); {
	case f.Verdict != record.Failed:
	case needlessTimeouts > 0 && starved >= material:
		return f.Undecided(fmt.Sprintf("The machine was starved of CPU for %s, and %s timed out although the mock answered in good time.",
			Brief(starved), Plural(needlessTimeouts, "request")) + remedy)
	case still >= max(material, (to-from)/20):
		return f.Undecided(fmt.Sprintf("The machine stood still for %s of the %s since the first request, while timeouts and waits ran on.",
			Brief(still), Brief(to-from)) + remedy)
	}
	return f
}

// With gives the stretches in which either these or any of the others, which may overlap, stalled.
func (s Stalls) With(others []record.Stall) Stalls {
	all := slices.Concat(s, others)
	slices.SortFunc(all, func(a, b record.Stall) int { return cmp.Compare(a.At, b.At) })
	var merged Stalls
	for _, stall := range all {
		if last := len(merged) - 1; last >= 0 && stall.At <= merged[last].At+merged[last].Length {
			merged[last].Length = max(merged[last].Length, stall.At+stall.Length-merged[last].At)
		} else {
			merged = append(merged, stall)
		}
	}
	return merged
}
