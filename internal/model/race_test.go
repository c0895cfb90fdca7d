package model

import (
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Two probes succeed and close the breaker. A third fails, and no window ever shows it.
func TestACallThatEndsDuringAChangeOfStateIsBookedInTheOldWindow(t *testing.T) {
	config := configWith(t, "minimum-number-of-calls: 2", "permitted-number-of-calls-in-half-open-state: 4", "failure-rate-threshold: 30")
	const probing = 4 * time.Second
	for name, c := range map[string]struct {
		failsAfter time.Duration
		want       record.Verdict
	}{
		"while the second is ending": {0, record.Passed},
		"after the second has ended": {400 * ms, record.Failed},
	} {
		r := &recording{History: History{
			App: "gateway", Breaker: "aiCB", ReadFrom: 5 * time.Second, ReadTo: 5*time.Second + ms, Final: Reading{State: Closed},
			Traffic: []Traffic{{record.Traffic{ID: 1, Targets: []string{"GET /ai"}, Services: []string{"ai-service"}}, []string{"ai"}}},
			Transitions: []record.Transition{
				{At: 120 * ms, From: "CLOSED", To: "OPEN"}, {At: probing, From: "OPEN", To: "HALF_OPEN"}, {At: probing + 3*ms, From: "HALF_OPEN", To: "CLOSED"},
			},
		}}
		for seq, a := range []arrival{{100 * ms, 0, 500}, {120 * ms, 0, 500}, {probing, 0, 200}, {probing, 0, 200}, {probing, c.failsAfter, 500}} {
			request := record.Request{Seq: int64(seq), Due: a.at, Latency: a.delay + 5*ms, Status: 200, Attempts: 1, EndedBy: record.ByUpstream, Source: record.FromUpstream}
			if a.status == 500 {
				request.Status, request.Source = 503, record.FromFallback
			}
			r.requests = append(r.requests, request)
			r.hits = append(r.hits, record.Hit{At: a.at + ms, Traffic: 1, Seq: int64(seq), Status: a.status, Delay: a.delay})
		}
		if got := r.replay(config); got.Verdict != c.want {
			t.Errorf("%s: %+v, want %s", name, got, c.want)
		}
	}
}
