package model

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// inCode leaves the replay only the breaker's own events.
func inCode(r *recording) *recording {
	r.App, r.InCode, r.Reactive = "gateway", true, true
	r.Events = values(
		record.BreakerEvents{App: "other", Items: []record.BreakerEvent{{Breaker: "aiCB", Type: "ERROR"}}},
		record.BreakerEvents{App: "gateway", Items: append(r.told, record.BreakerEvent{Breaker: "userCB", Type: "ERROR"})},
	)
	return r
}

func TestABreakersOwnAccountIsNeverFailed(t *testing.T) {
	passed := 0
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		changes := randomChanges(random)
		config := configWith(t, changes...)
		gap := []time.Duration{3 * ms, 30 * ms, 300 * ms}[seed%3]
		switch result := inCode(simulate(t, config, randomArrivals(random, 40, gap), 5*ms, random)).replay(config); result.Verdict {
		case record.Passed:
			passed++
		case record.Failed:
			t.Errorf("seed %d, %q: %+v", seed, changes, result)
		}
	}
	// The rest have a probe that timed out, whose early release leaves no event.
	if passed < 90 {
		t.Errorf("only %d of 100 histories could be replayed", passed)
	}
}

func TestReplayOfABreakersOwnAccount(t *testing.T) {
	for _, test := range []struct {
		name, calls string
		running     []string
		verdict     record.Verdict
		says        string
	}{
		{"a whole episode", "SSSFFS....SS", nil, record.Passed, "it did on 8 of 8, and went CLOSED, OPEN, HALF_OPEN, CLOSED, going by its own events"},
		{"never opens", "SSSFF", []string{"failure-rate-threshold: 50"}, record.Failed, "it stayed CLOSED"},
		{"opens early", "SFFF", []string{"minimum-number-of-calls: 3"}, record.Failed, "it was rejected"},
		{"wakes early", "SSSFF.S", []string{"wait-duration-in-open-state: 500ms"}, record.Failed, "it was let through"},
		{"no calls", "", nil, record.Failed, "no request went through it"},
	} {
		r := simulate(t, configWith(t, test.running...), oneByOne(test.calls), ms, rand.New(rand.NewPCG(1, 0)))
		if result := inCode(r).replay(configWith(t)); result.Verdict != test.verdict || !strings.Contains(result.Observed, test.says) {
			t.Errorf("%s: %+v, want %s with %q", test.name, result, test.verdict, test.says)
		}
	}
}

func TestAWayInCodeCannotBeReplayedWithoutEvents(t *testing.T) {
	config := configWith(t)
	r := simulate(t, config, oneByOne("SS"), ms, rand.New(rand.NewPCG(1, 0)))
	r.InCode = true
	if result := r.replay(config); result.Verdict != record.Inconclusive {
		t.Errorf("got %+v", result)
	}
}
