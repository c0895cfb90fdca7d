package springconfig

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestInheritanceDiffersByRelease(t *testing.T) {
	const yaml = `resilience4j.circuitbreaker:
  configs:
    default: {sliding-window-size: 10, register-health-indicator: true}
    shared: {failure-rate-threshold: 30}
    chained: {base-config: default}
    lazy: {failure-rate-threshold: 20}
  instances:
    onShared: {base-config: shared}
    shared: {minimum-number-of-calls: 1}
    onChained: {base-config: chained}
`
	for name, want := range map[string][2][2]float64{
		"onShared":  {{10, 30}, {100, 30}},
		"shared":    {{10, 50}, {100, 30}},
		"onChained": {{10, 50}, {10, 50}},
		"lazy":      {{10, 20}, {100, 20}},
		"nobody":    {{10, 50}, {10, 50}},
	} {
		for i, release := range []string{"2025.0", "2025.1"} {
			b := load(t, yaml, Options{SpringCloud: release}).Breaker(name)
			equal(t, name+" on "+release, [2]float64{float64(b.WindowSize.Value), b.FailureRate.Value}, want[i])
			equal(t, name+"'s health indicator", b.HealthIndicator.Value, true)
		}
	}
}

func TestBackoffCountsOnlyBesideTheWait(t *testing.T) {
	c := load(t, `resilience4j.circuitbreaker:
  configs.default: {wait-duration-in-open-state: 2s, enable-exponential-backoff: true, exponential-backoff-multiplier: 3, exponential-max-wait-duration-in-open-state: 10s}
  instances:
    ownWait: {wait-duration-in-open-state: 1s}
    ownFlag: {enable-exponential-backoff: false}
`, Options{})
	for name, want := range map[string][3]time.Duration{"other": {2, 6, 10}, "ownWait": {1, 1, 1}, "ownFlag": {2, 6, 10}} {
		for i, seconds := range want {
			wait, _ := c.Breaker(name).Wait(i + 1)
			equal(t, name, wait, seconds*time.Second)
		}
	}
}

func TestSwitchesRemoveTheLimits(t *testing.T) {
	c := load(t, `spring.cloud.circuitbreaker:
  resilience4j: {disable-time-limiter: true, disable-time-limiter-map.kept: false}
  bulkhead.resilience4j.enabled: false
`, Options{})
	equal(t, "time limit", c.Breaker("any").TimeLimit.Value, 0)
	equal(t, "kept time limit", c.Breaker("kept").TimeLimit.Value, time.Second)
	equal(t, "bulkhead", c.Breaker("any").MaxConcurrentCalls.Value, 0)
	equal(t, "bulkhead of 2025.0", load(t, "", Options{}).Breaker("any").MaxConcurrentCalls.Value, 25)
	equal(t, "bulkhead of 2024.0", load(t, "", Options{SpringCloud: "2024.0"}).Breaker("any").MaxConcurrentCalls.Value, 0)
}

func TestOutcomesAreBookedByTheExceptionLists(t *testing.T) {
	const f, s, i, u = BookedFailure, BookedSuccess, BookedIgnored, BookedUnknown
	for settings, want := range map[string][6]Booking{
		"sliding-window-size: 5": {f, s, f, f, f, f},
		"record-exceptions: [java.io.IOException, java.util.concurrent.TimeoutException]": {s, s, f, s, f, f},
		"record-exceptions: java.net.SocketException":                                     {s, s, s, s, f, u},
		"ignore-exceptions: java.lang.RuntimeException":                                   {i, s, f, i, f, f},
		"record-exceptions: java.io.IOException, record-failure-predicate: a.B":           {u, s, u, u, f, f},
		"ignore-exception-predicate: a.B":                                                 {u, s, u, u, u, u},
		"record-exceptions: '${UNSET}'":                                                   {u, s, u, u, u, u},
	} {
		g := load(t, `spring.cloud.gateway.routes:
  - {id: a, uri: "lb://a", predicates: Path=/a, filters: [{name: CircuitBreaker, args: {statusCodes: 500}}]}
resilience4j.circuitbreaker.instances.a: {`+settings+"}", Options{}).Routes[0].Breakers[0]
		equal(t, settings, [6]Booking{g.BookStatus(500), g.BookStatus(502), g.Book(TimeLimiterFired), g.Book(ResponseTimedOut), g.Book(Refused), g.Book(Reset)}, want)
	}
}

func TestMetadataTimeouts(t *testing.T) {
	for metadata, want := range map[string]time.Duration{
		"response-timeout: 1500": 1500, "response-timeout: '1500'": 1500, "response-timeout: 1500.9": 1500,
		"response-timeout: 1s": 7000, "responseTimeout: 1500": 7000, "response-timeout: -1": 0,
	} {
		route := load(t, `spring.cloud.gateway:
  httpclient.response-timeout: 7s
  routes: [{id: a, uri: "lb://a", predicates: Path=/a, metadata: {`+metadata+"}}]", Options{}).Routes[0]
		equal(t, metadata, route.ResponseTimeout.Value, want*time.Millisecond)
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"10": 10 * time.Millisecond, "+5S": 5 * time.Second, "2d": 48 * time.Hour, "3us": 3000, "PT1M0,5S": 60500 * time.Millisecond,
		"P1DT1H": 25 * time.Hour, "-PT0.5S": -500 * time.Millisecond, "PT-0.5S": -500 * time.Millisecond, "9223372036854775807d": longest,
	} {
		if got, ok := parseDuration(text); !ok || got != want {
			t.Errorf("%s = %v, %v; want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"1.5s", "1m30s", "5 s", "5s ", "5sec", "1w", "P", "PT", "P1DT", "PT1.5M", "s", ""} {
		if got, ok := parseDuration(text); ok {
			t.Errorf("%q = %v, want a refusal", text, got)
		}
	}
}

func TestCallsToReachIsTheLeastCountThatOpens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		threshold, total := rapid.Float64Range(1, 100).Draw(t, "threshold"), rapid.IntRange(1, 100_000).Draw(t, "total")
		opens := func(count int) bool { return float32(count)*100/float32(total) >= float32(threshold) }
		if count := CallsToReach(threshold, total); !opens(count) || opens(count-1) {
			t.Fatalf("got %d", count)
		}
	})
}
