package tune

import (
	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/tune/odds"
)

// review warns of what the figures alone would not make plain.
func (s *subject) review(a Assessment, t Traffic) {
	g, b := &s.guard, s.breaker
	for _, blind := range []string{s.blindToErrors(), s.blindToHangs()} {
		if blind != "" {
			s.warn("%s", blind)
		}
	}
	if g.TimeBased && !a.Errors.Opens && g.books[errored] == model.Failure {
		s.warn("at this rate a window of %ds never holds the minimum of %d calls, so the breaker cannot open", g.WindowSize, g.MinimumCalls)
	}
	if a.HealthyCallsTimedOut > mostTimedOut && g.play(hanging).end == timeLimited {
		s.warn("the time limit of %s (%s) cuts %s of healthy calls", format(g.timeLimit), b.TimeLimit.Origin, percent(a.HealthyCallsTimedOut))
	}
	if a.HealthyCallsOverBulkhead > 0 {
		s.warn("the bulkhead of %d calls (%s) turns away %s of healthy calls", g.bulkhead, b.MaxConcurrentCalls.Origin, percent(a.HealthyCallsOverBulkhead))
	}
	if a.Early > mostEarly && a.seconds() > 100*g.windowTime(t.Rate).Seconds() {
		s.warn("after each start and recovery, it has a chance of %s to trip before its window has filled; raise minimum-number-of-calls", percent(a.Early))
	}
	if g.TimeBased {
		s.assume("Every second books the same number of calls. Uneven seconds make false trips more frequent, most of all at low rates.")
	}
	if g.Randomization > 0 {
		s.assume("The randomized wait is taken at its mean, and may differ by %s.", percent(g.Randomization))
	}
}

func (t Traffic) assumptions() []string {
	failures, latency := "Each attempt fails by itself; --burst makes failures come in runs.", "Latency is log-normal, for failures too."
	if t.bursty() {
		failures = "Failed calls, timeouts too, come in runs of random length, which outlast retries."
	}
	if t.Latency.P99 == 0 {
		latency = "Answers take no time; --latency brings in slow calls and timeouts."
	} else if t.Latency.sigma() == 0 {
		latency = "Every answer takes the same time."
	}
	return append(append([]string{}, t.Notes...), "Requests reach one instance, evenly spaced. "+latency, failures,
		"An outage hits every call, and starts with a window of successes. It is over by the first probe.")
}

// reviewChange warns of what a proposal costs besides the goals.
func (s *subject) reviewChange(g *guard, t Traffic) {
	if g.timeLimit < s.guard.timeLimit && t.Latency.P99 == 0 {
		s.warn("the shorter time limit may cut healthy calls; give --latency to have that weighed")
	}
	if g.FailureRate > max(s.guard.FailureRate, 50) {
		calls := odds.ToTrip(g.Settings, odds.Calls{Failed: 0.5, Rate: t.Rate}, odds.Quick).Calls
		s.warn("the goals are about outages that hit every call; at the proposed %v%%, a service that fails half its calls trips it %s", g.FailureRate, every(calls/t.Rate))
	}
}
