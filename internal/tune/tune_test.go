package tune

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/breakertest/breakertest/internal/generate"
	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/tune/odds"
)

const (
	ms        = time.Millisecond
	filter    = "{name: CircuitBreaker, args: {name: b, statusCodes: [500]}}"
	twoOfFive = "sliding-window-size: 5, failure-rate-threshold: 40, wait-duration-in-open-state: 30s, permitted-number-of-calls-in-half-open-state: 1"
	roomy     = "resilience4j.bulkhead.instances.b.max-concurrent-calls: 100000\n"
)

func gateway(filters, settings string) string {
	return fmt.Sprintf("spring.cloud.gateway.server.webflux.routes: [{id: r, uri: 'lb://up', predicates: [Path=/r], filters: [%s]}]\n"+
		"resilience4j.circuitbreaker.instances.b: {%s}\n", filters, settings)
}

func limit(d string) string {
	return "resilience4j.timelimiter.instances.b.timeout-duration: " + d + "\n"
}

func question(t testing.TB, yaml string, traffic Traffic) Question {
	t.Helper()
	load := func(overlay string) (*springconfig.Config, error) {
		return springconfig.Load(springconfig.Options{FS: fstest.MapFS{"application.yml": {Data: []byte(yaml)}}, Paths: []string{"application.yml"}, Overlays: []string{overlay}})
	}
	config, err := load("")
	if err != nil {
		t.Fatal(err)
	}
	return Question{Config: config, Reload: load, Locate: generate.FromFiles(nil, nil, config).Target, Breaker: "b", Traffic: traffic, Failure: 500}
}

func ask(t testing.TB, q Question) *Answer {
	t.Helper()
	a, err := Ask(q)
	if err == nil {
		err = errors.Join(a.WriteJSON(io.Discard), a.writeChart(io.Discard))
	}
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func near(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*want) {
		t.Errorf("%s is %.6g, want %.6g", what, got, want)
	}
}

func TestTwoOfFive(t *testing.T) {
	t.Parallel()
	a := ask(t, question(t, gateway(filter, twoOfFive)+limit("30s")+roomy, Traffic{Rate: 50, Failures: 0.02})).Current
	near(t, "calls to a trip", *a.Calls, 694.07, 1e-5)
	near(t, "seconds to a trip", *a.Seconds, 13.881, 1e-4)
	near(t, "the share lost", a.HealthyCallsLost, 30/0.98/(30/0.98+13.881), 0.005)
	near(t, "seconds to open on a hang", a.Hang.SecondsToOpen.Mean, 30.03, 1e-4)
	near(t, "calls to the hanging service", a.Hang.CallsToService.Mean, 1502, 0)
	near(t, "calls to the failing service", a.Errors.CallsToService.Mean, 2, 0)
	near(t, "seconds to recover", a.Errors.SecondsToRecover.Mean, 30/0.98, 0.015)
}

// Any failure opens these breakers, so the mean number of calls is one over the chance of a failed call.
func TestWhatCountsAsAFailure(t *testing.T) {
	const anyFailure = "sliding-window-size: 1, minimum-number-of-calls: 1"
	// A p99 of 1s puts one call in a hundred past the hidden time limit.
	tail := Latency{100 * ms, time.Second}
	for name, c := range map[string]struct {
		yaml           string
		traffic        Traffic
		failure        Failure
		calls, seconds float64
	}{
		"the hidden time limit":  {gateway(filter, anyFailure), Traffic{Failures: 0.1, Latency: tail}, 500, 1 / (0.01 + 0.099), 0},
		"an uncounted status":    {gateway(filter, anyFailure), Traffic{Failures: 0.1, Latency: tail}, 503, 100, 0},
		"slow calls":             {gateway(filter, anyFailure+", slow-call-duration-threshold: 1s") + limit("1h"), Traffic{Latency: tail}, 500, 100, 0},
		"ignored timeouts":       {gateway(filter, anyFailure+", ignore-exceptions: [java.util.concurrent.TimeoutException]"), Traffic{Failures: 0.1, Latency: tail}, 500, 10, 10 / 0.99},
		"retries inside":         {gateway(filter+", Retry=2", anyFailure), Traffic{Failures: 0.1}, 500, 1000, 0},
		"a burst outlasts them":  {gateway(filter+", Retry=2", anyFailure), Traffic{Failures: 0.1, Burst: 5}, 500, 1 + 0.9*45, 0},
		"retries outside":        {gateway("Retry=2, "+filter, anyFailure), Traffic{Failures: 0.1}, Reset, 10, 10 / 1.11},
		"counts that are booked": {gateway(filter+", Retry=2", anyFailure), Traffic{Failures: 0.1, Latency: tail, Booked: true}, 500, 10, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.traffic.Rate = 1
			q := question(t, c.yaml, c.traffic)
			q.Failure = c.failure
			a := ask(t, q).Current
			near(t, "calls", *a.Calls, c.calls, 1e-6)
			near(t, "seconds", *a.Seconds, cmp.Or(c.seconds, c.calls), 1e-6)
		})
	}
}

func TestBookingsAgreeWithPlayedCalls(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(millis ...time.Duration) time.Duration { return millis[random.IntN(len(millis))] * ms }
	for range 25 {
		g := guard{
			Settings: model.Settings{SlowAfter: pick(150, 400, 1000, 60_000)}, timeLimit: pick(0, 500, 1000, 3000), responseTimeout: pick(0, 0, 250, 400),
			books:  [endings]model.Outcome{errored: model.Failure, responseTimedOut: model.Outcome(random.IntN(3)), timeLimited: model.Failure},
			inside: retry{retries: random.IntN(4), on: [endings]bool{errored: true, responseTimedOut: random.IntN(2) == 0}, firstBackoff: pick(0, 70), factor: 2, timeout: pick(0, 0, 600)},
		}
		traffic := Traffic{Rate: 1, Failures: random.Float64() * 0.7, Latency: Latency{130 * ms, pick(130, 300, 2000)}}
		s := newSimulator(&g, traffic, random)
		var booked, failed, slow, both float64
		for range 30_000 {
			if c := g.play(s.healthy); g.books[c.end] != model.Ignored {
				isFailed, isSlow := map[bool]float64{true: 1}[g.books[c.end] == model.Failure], map[bool]float64{true: 1}[g.slow(c)]
				booked, failed, slow, both = booked+1, failed+isFailed, slow+isSlow, both+isFailed*isSlow
			}
		}
		b := g.bookings(traffic)
		for _, pair := range [][2]float64{{b.Failed, failed / booked}, {b.Slow, slow / booked}, {b.FailedAndSlow, both / booked}} {
			if !(math.Abs(pair[0]-pair[1]) <= 4*math.Sqrt(pair[0]/booked)+1e-4) {
				t.Errorf("%+v under %+v: worked out %+v, and played %v of them", g, traffic, b, pair[1])
			}
		}
	}
}

func TestOutages(t *testing.T) {
	t.Parallel()
	traffic := Traffic{Rate: 50}
	hidden := ask(t, question(t, gateway(filter, twoOfFive)+limit("30s"), traffic)).Current
	near(t, "a hang behind the default bulkhead", hidden.Hang.SecondsToOpen.Mean, 26.5/50, 0.01)
	near(t, "calls that the bulkhead lets through", hidden.Hang.CallsToService.Mean, 25, 0)

	// The window holds 9.5s of calls on average, and none is booked during the first 2s of a hang.
	timed := ask(t, question(t, gateway(filter+", Retry=2", "sliding-window-type: TIME_BASED, sliding-window-size: 10")+limit("2s")+roomy, traffic)).Current
	near(t, "errors in a time window", timed.Errors.SecondsToOpen.Mean, 4.7, 0.03)
	near(t, "their attempts", timed.Errors.CallsToService.Mean, 3*50*4.7, 0.03)
	near(t, "a hang in a time window", timed.Hang.SecondsToOpen.Mean, 2+3.7, 0.03)
}

func TestWarnings(t *testing.T) {
	for want, c := range map[string]struct {
		yaml    string
		traffic Traffic
	}{
		"add it to the filter's statusCodes":       {gateway("CircuitBreaker=b", twoOfFive), Traffic{Rate: 5}},
		"never holds the minimum of 100 calls":     {gateway(filter, "sliding-window-type: TIME_BASED, sliding-window-size: 10"), Traffic{Rate: 5}},
		"cuts 11.2% of healthy calls":              {gateway(filter, twoOfFive), Traffic{Rate: 5, Latency: Latency{300 * ms, 3 * time.Second}}},
		"the bulkhead of 25 calls":                 {gateway(filter, twoOfFive), Traffic{Rate: 100, Latency: Latency{300 * ms, 600 * ms}}},
		"to trip before its window has filled":     {gateway(filter, "minimum-number-of-calls: 2"), Traffic{Rate: 5, Failures: 0.05}},
		"a timeout is not booked as a failure, so": {gateway(filter, twoOfFive+", record-exceptions: [java.io.IOException]"), Traffic{Rate: 5}},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			if got := strings.Join(ask(t, question(t, c.yaml, c.traffic)).Warnings, "\n"); !strings.Contains(got, want) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestProposalTakesEffectAndMeetsTheGoals(t *testing.T) {
	route := "spring.cloud.gateway.server.webflux.routes: [{id: r, uri: 'lb://up', predicates: [Path=/r], filters: [{name: CircuitBreaker, args: {name: %s, statusCodes: [500]}}]}]\n"
	for name, yaml := range map[string]string{
		"b":      "resilience4j.circuitbreaker.configs.b: {" + twoOfFive + ", max-wait-duration-in-half-open-state: 9s}\n",
		"old":    "resilience4j.circuitbreaker.backends.old: {" + twoOfFive + "}\n",
		"a.b#c":  "resilience4j.circuitbreaker.configs.default: {" + twoOfFive + "}\n",
		"timely": "resilience4j.circuitbreaker.instances.timely: {sliding-window-type: TIME_BASED, sliding-window-size: 60}\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := question(t, fmt.Sprintf(route, "'"+name+"'")+yaml, Traffic{Rate: 10, Failures: 0.02})
			q.Breaker, q.Goals = name, Goals{year, 5}
			a := ask(t, q)
			if a.Verdict != MetByChange || a.Feature == "" {
				t.Fatal(a.Text())
			}
			q.Config, _ = q.Reload(a.Proposed.YAML)
			if after := ask(t, q); after.Verdict != Met || after.Current.guard != a.Proposed.guard {
				t.Errorf("with\n%s\nit gives\n%s", a.Proposed.YAML, after.Text())
			}
		})
	}
}

// Every window of up to 10 calls, with every threshold, is tried by the exact chain.
func TestProposalIsTheSmallest(t *testing.T) {
	t.Parallel()
	q := question(t, gateway(filter, twoOfFive), Traffic{Rate: 10, Failures: 0.02})
	q.Goals = Goals{SecondsToFalseTrip: hour}
	a := ask(t, q)
	_, proposed := difference(&a.Current.guard, &a.Proposed.guard)
	for _, size := range roundCounts[:7] {
		for _, threshold := range []float32{20, 40, 60, 80, 100} {
			g := a.Current.guard
			g.WindowSize, g.FailureRate = size, threshold
			changes, distance := difference(&a.Current.guard, &g)
			if changes == 1 && distance < proposed && odds.ToTrip(g.Settings, odds.Calls{Failed: 0.02}, odds.Full).Calls/10 >= hour {
				t.Errorf("%s is a smaller change than %s", g.summary(), a.Proposed.guard.summary())
			}
		}
	}
	if len(a.Proposed.Changes) != 1 {
		t.Errorf("got %+v, want one change", a.Proposed.Changes)
	}
}

func TestParsing(t *testing.T) {
	for text, want := range map[string]float64{"1/month": month, "2/day": day / 2, "1/10years": 10 * year, "1/30d": month, "0.5 / Week": 14 * day, "1/s": 1, "0/day": 0, "1/0d": 0, "1/ms": 0, "monthly": 0} {
		if got, err := ParseFrequency(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s gives %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"2", "0.02", "101%", "-1%", "NaN%", "%"} {
		if _, err := ParseShare(text); err == nil {
			t.Errorf("%s was taken as a share", text)
		}
	}
}

var benchmarks = map[string]struct {
	yaml    string
	traffic Traffic
}{
	"2 of 5":           {gateway(filter, twoOfFive) + limit("30s") + roomy, Traffic{Rate: 50, Failures: 0.02, Latency: Latency{300 * ms, 3000 * ms}}},
	"1,000 calls":      {gateway(filter, "sliding-window-size: 1000, minimum-number-of-calls: 1000"), Traffic{Rate: 50, Failures: 0.46}},
	"60s, bursts":      {gateway(filter, "sliding-window-type: TIME_BASED, sliding-window-size: 60, failure-rate-threshold: 20"), Traffic{Rate: 50, Failures: 0.05, Burst: 20}},
	"retries, default": {gateway(filter+", Retry=3", "slow-call-duration-threshold: 500ms, slow-call-rate-threshold: 50"), Traffic{Rate: 50, Failures: 0.1, Latency: Latency{300 * ms, 3000 * ms}}},
	"5,000 a second":   {gateway(filter, twoOfFive) + limit("30s") + roomy, Traffic{Rate: 5000, Failures: 0.02, Latency: Latency{30 * ms, 300 * ms}}},
}

func BenchmarkAsk(b *testing.B) {
	for kind, goals := range map[string]Goals{"answer": {}, "search": {month, 10}, "no way": {1000 * year, 0.05}} {
		for name, c := range benchmarks {
			b.Run(kind+"/"+name, func(b *testing.B) {
				q := question(b, c.yaml, c.traffic)
				for q.Goals = goals; b.Loop(); {
					ask(b, q)
				}
			})
		}
	}
}
