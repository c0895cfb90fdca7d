package explain

import (
	"slices"
	"testing"

	"github.com/breakertest/breakertest/internal/springconfig"
)

func explainText(t *testing.T, yaml string) Explanation {
	t.Helper()
	config, err := springconfig.Load(springconfig.Options{Overlays: []string{yaml}})
	if err != nil {
		t.Fatal(err)
	}
	return Of(config)
}

func TestSentences(t *testing.T) {
	for _, test := range []struct{ settings, want string }{
		{"slidingWindowSize: 5, failureRateThreshold: 40", "opens at 2 failures in the last 5 calls, and not before call 5"},
		{"slidingWindowSize: 10, minimumNumberOfCalls: 5", "opens at 5 failures in the last 10 calls, and not before call 5 (3 of the first 5 are enough)"},
		{"slidingWindowType: TIME_BASED, slidingWindowSize: 10", "opens when 50% of the calls in the last 10 seconds fail, and there are at least 100"},
		{"slidingWindowSize: 5, slowCallRateThreshold: 80, slowCallDurationThreshold: 5s", "also opens at 4 calls slower than 5s in the last 5"},
		{"slidingWindowSize: '${SIZE}'", "when it opens is unknown"},
		{"waitDurationInOpenState: 2s, enableExponentialBackoff: true, automaticTransitionFromOpenToHalfOpenEnabled: true",
			"stays open for 2s, and 1.5 times as long after each failed recovery, then turns half-open by itself"},
		{"waitDurationInOpenState: 2s, enableRandomizedWait: true", "stays open for 1s to 3001ms, at random, then turns half-open on the next call"},
		{"minimumNumberOfCalls: 5", "closes after 5 probes, unless 3 of them fail"},
		{"permittedNumberOfCallsInHalfOpenState: 1", "closes if 1 probe succeeds"},
	} {
		if got := explainText(t, "resilience4j.circuitbreaker.instances.a: {"+test.settings+"}").Sentences["a"]; !slices.Contains(got, test.want) {
			t.Errorf("%s gives %q, want %q among them", test.settings, got, test.want)
		}
	}
}

func TestLadderMarksTheTimeoutThatFiresFirst(t *testing.T) {
	for _, test := range []struct{ response, limit, want string }{
		{"999", "1s", "response timeout"},
		{"1000", "1s", "time limit"},
		{"-1", "9s", "time limit"},
		{"'${UNSET}'", "1s", ""},
	} {
		e := explainText(t, `spring.cloud.gateway.routes:
  - {id: a, uri: "lb://a", predicates: Path=/a, filters: [CircuitBreaker], metadata: {response-timeout: `+test.response+`}}
resilience4j.timelimiter.instances.a.timeout-duration: `+test.limit)
		got := ""
		for _, rung := range e.Routes[0].Ladder {
			if rung.FiresFirst {
				got += rung.Name
			}
		}
		if got != test.want {
			t.Errorf("with %s and %s, %q fires first, want %q", test.response, test.limit, got, test.want)
		}
	}
}

func TestAnOverridableValueIsNullBesideWhatTheFilesGive(t *testing.T) {
	limit := explainText(t, "spring.config.import: 'configserver:'").Defaults["timeout-duration"]
	if limit.Value != nil || string(limit.InFiles) != "1000" || limit.Origin != "unknown: may be set by a config server (overlay:1)" {
		t.Errorf("got %+v", limit)
	}
}
