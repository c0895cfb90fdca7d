package judge

import (
	"fmt"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Stalls are the stretches in which the machine was starved of CPU, oldest first.
type Stalls []record.Stall

// Within adds up the stalled time between two moments.
func (s Stalls) Within(from, to time.Duration) time.Duration {
	var total time.Duration
	for i := len(s) - 1; i >= 0 && s[i].At+s[i].Length > from; i-- {
		total += max(0, min(to, s[i].At+s[i].Length)-max(from, s[i].At))
	}
	return min(total, to-from)
}

// least is the shortest that a request can have taken, were the harness never late.
func (s Stalls) least(r record.Request) time.Duration {
	return r.Latency - r.Lag - s.Within(sent(r), ended(r))
}

// awaited is how long the client certainly waited. A stall in the middle of a request cannot
// make a timeout seem to fire later than it did; only one at its sending or its end can.
func (s Stalls) awaited(r record.Request) time.Duration {
	from, to := sent(r), ended(r)
	for i := len(s) - 1; i >= 0 && s[i].At+s[i].Length > sent(r); i-- {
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
