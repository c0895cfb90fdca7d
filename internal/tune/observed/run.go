// Package observed reads a breaker's traffic from a saved run, or from production's metrics.
package observed

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/replica"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/tune"
	"github.com/breakertest/breakertest/reports/record"
)

// fewestCalls is the least that a failure rate and a latency are taken from.
const fewestCalls = 20

// tally sums up the breaker of one app or replica in one scenario.
type tally struct {
	app                                    string
	scenario                               int
	requests, failed, failedRuns, timedOut int
	lastFailed                             bool
	first, last                            time.Duration
	// took counts the booked calls by their time, rounded to three digits so that memory stays flat.
	took   map[time.Duration]int
	booked int
}

func (t *tally) add(event record.BreakerEvent) {
	booked, failed := event.Type == "SUCCESS" || event.Type == "ERROR", event.Type == "ERROR"
	if !booked && event.Type != "IGNORED_ERROR" && event.Type != "NOT_PERMITTED" {
		return
	}
	began := event.At - event.Took
	if t.requests++; t.requests == 1 {
		t.first = began
	}
	if t.first, t.last = min(t.first, began), max(t.last, began); !booked {
		return
	}
	t.booked++
	t.took[event.Took.Round(time.Duration(math.Pow10(max(int(math.Log10(float64(max(event.Took, 1))))-2, 0))))]++
	if failed {
		t.failed++
		if !t.lastFailed {
			t.failedRuns++
		}
		if strings.Contains(event.Error, "TimeoutException") {
			t.timedOut++
		}
	}
	t.lastFailed = failed
}

func (t *tally) quantile(share float64) (took time.Duration) {
	seen := 0
	for _, took = range slices.Sorted(maps.Keys(t.took)) {
		if seen += t.took[took]; float64(seen) >= share*float64(t.booked) {
			break
		}
	}
	return took
}

// InRun takes the traffic of the scenario in which the breaker booked the most calls.
func InRun(dir, breaker string) (tune.Traffic, error) {
	type place struct {
		scenario int
		app      string
	}
	tallies, titles, names := map[place]*tally{}, map[int]string{}, map[string]bool{}
	busiest := &tally{}
	for entry, err := range record.Read(dir) {
		if err != nil {
			return tune.Traffic{}, err
		}
		switch e := entry.(type) {
		case record.Scenario:
			titles[e.ID] = e.Name
		case record.BreakerEvents:
			for _, event := range e.Items {
				if names[event.Breaker] = true; event.Breaker != breaker {
					continue
				}
				at := place{e.Scenario, e.App}
				if tallies[at] == nil {
					tallies[at] = &tally{app: e.App, scenario: e.Scenario, took: map[time.Duration]int{}}
				}
				if tallies[at].add(event); tallies[at].booked > busiest.booked {
					busiest = tallies[at]
				}
			}
		}
	}
	if !names[breaker] {
		return tune.Traffic{}, notFound(dir, breaker, names, "name a run that sent it load")
	}
	if busiest.booked < fewestCalls {
		return tune.Traffic{}, fmt.Errorf("%s: no scenario has more than %d calls of %s, and it takes %d; name a run that sent it load", dir, busiest.booked, breaker, fewestCalls)
	}
	return busiest.traffic(titles[busiest.scenario]), nil
}

func (t *tally) traffic(title string) tune.Traffic {
	calls, failed := float64(t.booked), float64(t.failed)
	traffic := tune.Traffic{Booked: true, Failures: failed / calls, Latency: tune.LatencyThrough(t.quantile(0.5), t.quantile(0.99), 0.01)}
	if t.last > t.first {
		traffic.Rate = float64(t.requests-1) / (t.last - t.first).Seconds()
	}
	// A p99 that a timeout cut short says less than the share that it cut.
	if cut := float64(t.timedOut) / calls; cut >= 0.01 {
		traffic.Latency = tune.LatencyThrough(t.quantile(0.5), t.quantile(1-cut/2), cut)
	}
	// Failures count as bursts when there are three standard deviations fewer runs than chance would give.
	expected := failed * (1 - traffic.Failures)
	if float64(t.failedRuns) < expected-3*expected/math.Sqrt(calls)-1 {
		traffic.Burst = failed / float64(t.failedRuns)
	}
	traffic.Notes = []string{fmt.Sprintf("The traffic is that of the scenario %q: %s.", title, counted(failed, calls))}
	if replica.App(t.app) != t.app {
		traffic.Notes = append(traffic.Notes, fmt.Sprintf("A breaker sees only the calls of its own replica, and these are of the busiest, %s.", t.app))
	}
	if traffic.Latency.P99 == 0 {
		traffic.Notes = append(traffic.Notes, "The run had no probe, so it does not show how long calls took.")
	}
	return traffic
}

// counted gives a failure rate's own uncertainty, which a rare trip multiplies many times over.
func counted(failed, calls float64) string {
	const z = 1.96
	centre := (failed + z*z/2) / (calls + z*z)
	half := z * math.Sqrt(failed*(calls-failed)/calls+z*z/4) / (calls + z*z)
	return fmt.Sprintf("%.0f of %.0f calls failed, so the true share is likely %.3g%% to %.3g%%", failed, calls, 100*max(centre-half, 0)*min(failed, 1), 100*(centre+half))
}

func notFound(source, breaker string, names map[string]bool, remedy string) error {
	known := slices.Sorted(maps.Keys(names))
	if nearest, ok := springconfig.Nearest(breaker, known); ok {
		return fmt.Errorf("%s has no calls of a breaker %q; did you mean %q?", source, breaker, nearest)
	}
	return fmt.Errorf("%s has no calls of a breaker %q (it has: %s); %s", source, breaker, cmp.Or(strings.Join(known[:min(len(known), 12)], ", "), "none"), remedy)
}
