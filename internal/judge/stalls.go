package judge

import (
	"fmt"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Stalls are the stretches in which the harness was kept from running, oldest first.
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

func sent(r record.Request) time.Duration  { return r.Due + r.Lag }
func ended(r record.Request) time.Duration { return r.Due + r.Latency }

// UnlessStarved withdraws the failure of a wait when the machine was starved for a good part of it.
func (f Finding) UnlessStarved(stalls Stalls, began, limit time.Duration) Finding {
	if stalled := stalls.Within(began, began+limit); f.Verdict == record.Failed && stalled > limit/2 {
		return f.Undecided(fmt.Sprintf("The machine was starved of CPU for %s of the %s; free it, or allow longer.", Brief(stalled), limit))
	}
	return f
}
