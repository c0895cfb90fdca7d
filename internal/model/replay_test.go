package model

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

func TestReplayVerdicts(t *testing.T) {
	const limit = "resilience4j.timelimiter.instances.aiCB.timeout-duration: "
	route := func(id string) func(*recording) { return func(r *recording) { r.Traffic[0].Routes[0] = id } }
	first := func(change func(*record.Request)) func(*recording) {
		return func(r *recording) { change(&r.requests[0]) }
	}
	hangUp := func(after time.Duration) func(*recording) {
		return func(r *recording) {
			q := &r.requests[0]
			q.Latency, q.Status, q.Break, q.EndedBy, q.Source = after, 0, record.BreakHangUp, record.ByClient, record.FromUnknown
			r.Final = Reading{State: Closed}
		}
	}
	// unseen makes the first request one that no mock received.
	unseen := func(routeID string, by record.Ender, source record.Source, booked int64) func(*recording) {
		return func(r *recording) {
			q := &r.requests[0]
			q.Attempts, q.EndedBy, q.Source, r.hits = 0, by, source, r.hits[1:]
			r.Traffic[0].Routes[0], r.Final.Calls = routeID, booked
		}
	}
	for _, test := range []struct {
		name, calls string
		// running is how the gateway differs from its config, and meant what both have besides.
		running, meant []string
		damage         func(*recording)
		verdict        record.Verdict
		says           string
	}{
		{name: "a whole episode", calls: "SSSFFS...TF...SS", verdict: record.Passed,
			says: "it did on 10 of 10, and went CLOSED, OPEN, HALF_OPEN, OPEN, HALF_OPEN, CLOSED"},
		{name: "opens late", calls: "SSSFFF", running: []string{"failure-rate-threshold: 50"}, verdict: record.Failed,
			says: "request 6 of step 3 (GET /ai) is rejected: the breaker has been OPEN"},
		{name: "never opens", calls: "SSSFF", running: []string{"failure-rate-threshold: 50"}, verdict: record.Failed,
			says: "it goes OPEN on request 5 of step 3 (GET /ai), with 2 failed and 0 slow among 5 in its window | it stayed CLOSED"},
		{name: "opens early", calls: "FFFFF", running: []string{"minimum-number-of-calls: 4"}, verdict: record.Failed,
			says: "request 5 of step 3 (GET /ai) is let through: the breaker is CLOSED, with 4 failed and 0 slow among 4 in its window | it was rejected"},
		{name: "short wait", calls: "FFFFF..S", running: []string{"wait-duration-in-open-state: 1s"}, verdict: record.Failed,
			says: "request 6 of step 3 (GET /ai) is rejected: the breaker has been OPEN for 2.02s, and its wait is 3s"},
		{name: "long wait", calls: "FFFFF....S", running: []string{"wait-duration-in-open-state: 5s"}, verdict: record.Failed,
			says: "request 6 of step 3 (GET /ai) is let through"},
		{name: "a randomized wait", calls: "FFFFF..S", running: []string{"wait-duration-in-open-state: 1600ms"},
			meant: []string{"enable-randomized-wait: true"}, verdict: record.Passed},
		{name: "an early timer", calls: "FFFFF....S", running: []string{"wait-duration-in-open-state: 1s"},
			meant: []string{"automatic-transition-from-open-to-half-open-enabled: true"}, verdict: record.Failed, says: "by its timer, after 3s | it did so 1.999s earlier"},
		{name: "a larger window", calls: "SSSSSS", running: []string{"sliding-window-size: 6"}, verdict: record.Failed,
			says: "among 5 in its window and 0 rejected | it is CLOSED, with 0 failed and 0 slow among 6"},
		{name: "another slow threshold", calls: "L", running: []string{"slow-call-duration-threshold: 1s"}, verdict: record.Failed, says: "1 slow"},
		{name: "a short time limit", calls: "ST", running: []string{limit + "1s"}, verdict: record.Failed,
			says: "request 2 of step 3 (GET /ai) is given 2s | it was ended by the time limiter after 1s"},
		{name: "an answer past the time limit", calls: "S", verdict: record.Failed, says: "times out after 2s | the upstream answered 200 after 4s",
			damage: func(r *recording) { r.hits[0].Delay = 4 * time.Second }},
		{name: "a listed status passed on", calls: "F", verdict: record.Failed, says: "statusCodes has 500",
			damage: first(func(q *record.Request) { q.Status, q.Source = 500, record.FromUpstream })},
		{name: "an unlisted status held back", calls: "F", verdict: record.Failed, says: "statusCodes lacks 502",
			damage: func(r *recording) { r.hits[0].Status = 502 }},
		{name: "a hang-up books nothing", calls: "T", damage: hangUp(500 * ms), verdict: record.Passed},
		{name: "a refused connection", calls: "F", damage: unseen("ai", record.ByConnectionFault, record.FromFallback, 1), verdict: record.Passed},
		{name: "no instance", calls: "F", damage: unseen("ai", record.ByLoadBalancer, record.FromFallback, 1), verdict: record.Passed},
		{name: "a full bulkhead that is not on the list", calls: "F", meant: []string{"record-exceptions: [java.io.IOException]"},
			damage: unseen("ai", record.ByBulkhead, record.FromFallback, 1), verdict: record.Failed, says: "with 0 failed"},
		{name: "a real service's success", calls: "S", damage: unseen("ai", record.ByUpstream, record.FromUpstream, 1), verdict: record.Passed},
		{name: "a real service's failure", calls: "F", damage: unseen("ai", record.ByUpstream, record.FromFallback, 1), verdict: record.Passed},
		{name: "a rate limiter outside", calls: "SS", damage: unseen("limited-outside", record.ByRateLimiter, record.FromGateway, 1), verdict: record.Passed},
		{name: "a rate limiter inside", calls: "SS", damage: unseen("limited-inside", record.ByRateLimiter, record.FromGateway, 2), verdict: record.Passed},
		{name: "another route's calls", calls: "S", damage: route("open"), verdict: record.Failed, says: "no request went through it"},

		{name: "a difference on an unknown clock", calls: "SSSSSS", running: []string{"sliding-window-size: 6"}, verdict: record.Inconclusive,
			damage: func(r *recording) { r.ClockUnknown = true }, says: "clock could not be measured"},
		{name: "a difference on a distant clock", calls: "SSSSSS", running: []string{"sliding-window-size: 6"}, verdict: record.Inconclusive,
			damage: func(r *recording) { r.ClockUncertainty = 200 * ms }, says: "only to within 200ms"},
		{name: "a hang-up at the limit", calls: "T", damage: hangUp(1900 * ms), verdict: record.Inconclusive, says: "too near the timeout of 2s"},
		{name: "a long time limit", calls: "T", running: []string{limit + "5s"}, verdict: record.Inconclusive, says: "its limit is not 2s"},
		{name: "an unknown route", calls: "S", damage: route(""), verdict: record.Inconclusive, says: "which route"},
		{name: "a retry outside", calls: "S", damage: route("retried"), verdict: record.Inconclusive, says: "Retry filter outside"},
		{name: "stacked breakers", calls: "S", damage: route("stacked"), verdict: record.Inconclusive, says: "more than one breaker"},
		{name: "a predicate in Java", calls: "SF", meant: []string{"ignore-exception-predicate: a.B"}, verdict: record.Inconclusive,
			says: "it did up to request 2"},
		{name: "an unset placeholder", calls: "S", verdict: record.Inconclusive, says: "sliding-window-size is not known",
			running: []string{"sliding-window-size: 5"}, meant: []string{"sliding-window-size: ${SIZE}"}},
		{name: "a setting that is left out", calls: "S", meant: []string{"transition-to-state-after-wait-duration: CLOSED"},
			verdict: record.Inconclusive, says: "which instances.aiCB sets"},
		{name: "an unknown ender", calls: "FS", verdict: record.Inconclusive, says: "who ended it",
			damage: first(func(q *record.Request) { q.EndedBy = record.ByUnknown })},
		{name: "a difference before a gap", calls: "SSSFF.F", running: []string{"failure-rate-threshold: 100"}, verdict: record.Failed,
			damage: func(r *recording) { r.requests[5].EndedBy = record.ByUnknown }},
		{name: "a refusal beside a rejection", calls: "FF", verdict: record.Inconclusive, says: "Refused and rejected requests overlap",
			damage: func(r *recording) {
				refused, rejected := &r.requests[0], &r.requests[1]
				refused.Attempts, refused.EndedBy, refused.Latency = 0, record.ByConnectionFault, 20*ms+100*time.Microsecond
				rejected.Attempts, rejected.EndedBy, r.hits = 0, record.ByOpenBreaker, nil
				r.ReadFrom, r.ReadTo = time.Second, time.Second
			}},
		{name: "lost hits", calls: "SS", damage: func(r *recording) { r.hits = r.hits[:1] }, verdict: record.Inconclusive, says: "missing from the record"},
		{name: "a call in flight", calls: "SS", damage: func(r *recording) { r.requests = r.requests[:1] }, verdict: record.Inconclusive, says: "the load stops"},
		{name: "a reading too early", calls: "S.S", damage: func(r *recording) { r.ReadFrom, r.ReadTo = 500*ms, 501*ms }, verdict: record.Inconclusive,
			says: "after the breaker was read"},
		{name: "a lost transition", calls: "FFFFF", damage: func(r *recording) { r.Transitions[1].Inferred = true }, verdict: record.Inconclusive, says: "lost"},
	} {
		t.Run(test.name, func(t *testing.T) {
			running := configWith(t, append(test.meant, test.running...)...)
			r := simulate(t, running, oneByOne(test.calls), 1000, rand.New(rand.NewPCG(1, 2)))
			if test.damage != nil {
				test.damage(r)
			}
			result := r.replay(configWith(t, test.meant...))
			if text := result.Expected + " | " + result.Observed + " | " + result.Cause; result.Verdict != test.verdict || !strings.Contains(text, test.says) {
				t.Errorf("got %s: %s\nwant %s: %s", result.Verdict, text, test.verdict, test.says)
			}
		})
	}
}

func TestReplayNeedsAConfig(t *testing.T) {
	if result := Replay(History{Breaker: "aiCB"}); result.Verdict != record.Inconclusive || !strings.Contains(result.Cause, "under config") {
		t.Errorf("got %+v", result)
	}
}
