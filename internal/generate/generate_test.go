package generate

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/springconfig"
)

const (
	withFallback = "{name: CircuitBreaker, args: {name: cb, fallbackUri: 'forward:/sorry', statusCodes: 500}}"
	small        = "sliding-window-size: 4, minimum-number-of-calls: 3, wait-duration-in-open-state: 5s, permitted-number-of-calls-in-half-open-state: 2"
)

// gateway is a config with one route to lb://svc. Its parts are in YAML's flow style.
type gateway struct{ filters, route, breaker, more string }

func (g gateway) yaml() string {
	return fmt.Sprintf(`spring.cloud.gateway.server.webflux.routes:
  - {id: r, uri: 'lb://svc', predicates: ['Path=/r/**'], filters: [%s], %s}
%s
resilience4j.circuitbreaker.configs.default: {%s}
resilience4j.circuitbreaker.instances.cb: {%s}
resilience4j.timelimiter.configs.default.timeout-duration: 3s
`, g.filters, g.route, g.more, small, g.breaker)
}

func generateFrom(t interface{ Fatal(...any) }, folder, text string) Result {
	name := folder + "/application.yml"
	config, err := springconfig.Load(springconfig.Options{FS: fstest.MapFS{name: {Data: []byte(text)}}, Paths: []string{name}})
	if err != nil {
		t.Fatal(err)
	}
	return Features(Options{Config: config, MockOf: func(r springconfig.Route) (string, error) {
		return strings.TrimPrefix(r.URI.Value, "lb://"), nil
	}})
}

func scenariosOf(t interface{ Fatal(...any) }, result Result) []plan.ParsedScenario {
	files := fstest.MapFS{}
	for _, feature := range result.Features {
		files["f/"+feature.FileName] = &fstest.MapFile{Data: []byte(result.sealed(feature.FileName, feature.Text))}
	}
	scenarios, err := plan.Load(plan.Options{FS: files, Paths: []string{"f"}})
	if err != nil {
		t.Fatal(err, result.Skips)
	}
	return scenarios
}

// inShort gives a scenario's tags and steps, without the words that all of them repeat.
func inShort(s plan.ParsedScenario) string {
	parts := []string{strings.Join(s.Tags, " ")}
	for _, step := range s.Steps[1:] {
		parts = append(parts, step.Text)
	}
	return strings.NewReplacer(`breaker "cb" `, "", `"svc" `, "", ` to "GET /r/probe"`, "", " in its window", "", "I send ", "", "@generated", "").
		Replace(strings.Join(parts, "; "))
}

func TestScenarios(t *testing.T) {
	const timeout = "metadata: {response-timeout: 1000}"
	for _, test := range []struct {
		gateway
		name, want string
	}{
		{gateway{filters: withFallback}, "cb opens at 2 failures in 4 calls, and not before",
			"answers 200; 3 requests; answers 500; 1 request; is CLOSED; has 1 failure among 4 calls; 1 request; is OPEN; has 2 failures among 4 calls"},
		{gateway{filters: withFallback}, "cb needs 3 calls before it opens, even if all of them fail", "2 requests; is CLOSED; has 2 failures among 2 calls; 1 request; is OPEN"},
		{gateway{filters: withFallback}, "cb stays open for 5s, then closes after 2 good probes",
			"I wait 3.5s; answers 200; 1 request; received 0 requests; is OPEN; I wait 1.6s; 1 request; is HALF_OPEN; 1 request; every response came from the upstream; is CLOSED"},
		{gateway{filters: withFallback}, "A timeout counts as a failure for cb", `last failed with "within 3000ms"`},
		{gateway{filters: withFallback, route: "metadata: {response-timeout: 1100}"}, "A timeout counts as a failure for cb", `last failed with "timeout: PT1.1S"`},
		{gateway{filters: withFallback}, "The fallback answers a POST", `"POST /r/probe"; no response has status 404; no response has status 405; every response came from the fallback`},
		{gateway{filters: "CircuitBreaker=cb"}, "While cb is open, no request reaches svc", "resets connections; 3 requests; is OPEN; answers 200; 3 requests; received 0 requests"},
		{gateway{filters: "CircuitBreaker=cb"}, "Status 503 counts as a success for cb", "@trap; answers 503; 1 request; has 0 failures among 1 call"},
		{gateway{filters: withFallback, breaker: "failure-rate-threshold: 100, sliding-window-type: TIME_BASED, sliding-window-size: 60"},
			"cb opens at 3 failures in 3 calls, and not before", "; answers 500; 2 requests; is CLOSED"},
		{gateway{filters: withFallback, breaker: "wait-duration-in-open-state: 1m"}, "cb opens again after 1 failure in 2 probes", "@slow"},
		{gateway{filters: withFallback, breaker: "wait-duration-in-open-state: 10"}, "cb stays open for 10ms, then closes after 2 good probes", "@trap"},
		{gateway{filters: withFallback, breaker: "wait-duration-in-open-state: 2s, enable-exponential-backoff: true, exponential-backoff-multiplier: 3"},
			"cb opens again after 1 failure in 2 probes, this time for 6s", "I wait 4.5s; answers 200; 1 request; received 0 requests"},
		{gateway{filters: withFallback, breaker: "wait-duration-in-open-state: 6s, enable-randomized-wait: true"},
			"cb stays open for 3s to 9s, then closes after 2 good probes", "I wait 1.5s"},
		{gateway{filters: withFallback, breaker: "wait-duration-in-open-state: 200ms, automatic-transition-from-open-to-half-open-enabled: true"},
			"cb opens at 2 failures in 4 calls, and not before", "1 request; I wait 300ms; becomes HALF_OPEN within 1s"},
		{gateway{filters: withFallback, breaker: "slow-call-duration-threshold: 1s, slow-call-rate-threshold: 75"},
			"cb opens when 3 of 4 calls take longer than 1s, though none fails", "answers 200 after 1.1s; 2 requests at once; is CLOSED; has 2 slow calls; 1 request"},
		{gateway{filters: withFallback, breaker: "ignore-exceptions: java.io.IOException"}, "A reset connection is not counted by cb", "has 0 failures among 0 calls"},
		{gateway{filters: withFallback, route: timeout, breaker: "record-exceptions: java.io.IOException"}, "A timeout counts as a success for cb", "@trap; hangs"},
		{gateway{filters: withFallback, route: "metadata: {response-timeout: 1s}"}, "An answer just outside the time limit of 3s is cut off", "@trap"},
		{gateway{filters: withFallback + ", Retry=1", route: timeout}, "An answer just outside the response timeout of 1s is cut off",
			"no response came from the upstream; every request was ended by the response timeout; received 2 requests"},
		{gateway{filters: withFallback + ", Retry=2"}, "Status 500 counts as a failure for cb, after 3 attempts", "has 1 failure among 1 call; received 3 requests"},
		{gateway{filters: "Retry=2, CircuitBreaker=cb"}, "Status 500 counts as a success for cb, after 3 attempts", "has 0 failures among 3 calls"},
		{gateway{filters: "Retry=2, " + withFallback}, "cb opens at 2 failures in 4 calls, and not before", `3 requests to "POST /r/probe"`},
		{gateway{filters: "Retry=2, " + withFallback}, "The fallback answers a GET", "@trap"},
		{gateway{filters: "CircuitBreaker=outer, " + withFallback}, "A reset connection counts as a success for outer, but counts as a failure for cb", `"outer" has 0 failures among 1 call`},
		{gateway{filters: "CircuitBreaker=outer, " + withFallback}, "outer opens when calls outlast its time limit of 3s",
			`hangs; 6 requests per second for 1s; breaker "outer" becomes OPEN within 1s`},
		{gateway{filters: withFallback + ", {name: RequestRateLimiter, args: {redis-rate-limiter: {replenishRate: 4, burstCapacity: 8}}}"},
			"The route has its breaker", "requests are sent 300ms apart"},
		{gateway{filters: withFallback, more: "  - {id: s, uri: 'lb://other', predicates: [Path=/s], filters: [CircuitBreaker=cb]}"},
			"Failures here open cb for route r too", `@trap; "other" resets connections; 3 requests to "GET /s"; is OPEN; 1 request; received 0 requests`},
	} {
		var names []string
		found := false
		for _, s := range scenariosOf(t, generateFrom(t, "app", test.yaml())) {
			if names = append(names, s.Name); s.Name == test.name {
				if found = true; !strings.Contains(inShort(s), test.want) {
					t.Errorf("%s\n got %s\nwant %s", s.Name, inShort(s), test.want)
				}
			}
		}
		if !found {
			t.Errorf("%+v has no scenario %q, only:\n%s", test.gateway, test.name, strings.Join(names, "\n"))
		}
	}
}

func TestASoundConfigHasNoTrapsAndNoSkips(t *testing.T) {
	result := generateFrom(t, "app", gateway{filters: withFallback}.yaml())
	if result.Features[0].Traps > 0 || len(result.Skips) > 0 {
		t.Errorf("skips: %v\n%s", result.Skips, result.Features[0].Text)
	}
}

func TestSkipsHaveAReason(t *testing.T) {
	for want, g := range map[string]gateway{
		"route r: it has no CircuitBreaker filter":              {},
		"route r: its SetStatus filter (app/application.yml:2":  {filters: withFallback + ", SetStatus=200"},
		"route r: each call passes cb twice":                    {filters: withFallback + ", CircuitBreaker=cb"},
		"route r: the rate of its rate limiter is not in":       {filters: withFallback + ", RequestRateLimiter"},
		"route r: a setting of cb is not known":                 {filters: withFallback, breaker: "sliding-window-size: '${SIZE}'"},
		`route r: a step cannot hold the name "a\"b"`:           {filters: `'CircuitBreaker=a"b'`},
		`route r: its fallback is the route "s"`:                {filters: withFallback, more: "  - {id: s, uri: 'lb://svc', predicates: [Path=/sorry]}"},
		`route s: the earlier route "r" takes its requests`:     {more: "  - {id: s, uri: 'lb://svc', predicates: [Path=/r/s], filters: [CircuitBreaker=cb]}"},
		"route r: an earlier route has the same id":             {more: "  - {id: r, uri: 'lb://svc', predicates: [Path=/s], filters: [CircuitBreaker=cb]}"},
		"(breaker outer) on route r: the fallback of cb, which": {filters: "CircuitBreaker=outer, " + withFallback, route: "metadata: {response-timeout: 1000}"},
		"shielding (breaker cb) on route r: the result would":   {filters: withFallback, breaker: "wait-duration-in-open-state: 100ms"},
		"closing, reopening (breaker cb) on route r: it would":  {filters: withFallback, breaker: "wait-duration-in-open-state: 1h"},
		"the config doesn't tell whether cb counts":             {filters: withFallback, breaker: "record-failure-predicate: my.Predicate"},
		`the filter "Tenant" lets the requests through`:         {filters: "Tenant, " + withFallback},
	} {
		result := generateFrom(t, "app", g.yaml())
		changes, _ := result.Plan(t.TempDir())
		if summary := result.Summary(changes); !strings.Contains(summary, want) {
			t.Errorf("the summary lacks %q:\n%s", want, summary)
		}
	}
}

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	taken, seen := map[string]bool{}, map[string]bool{}
	for _, id := range []string{"a/b", "a-b", "A-B", "../..", ".", strings.Repeat("x", 300), strings.Repeat("x", 301)} {
		name := strings.ToLower(fileName(id, "", taken))
		if seen[name] || strings.HasPrefix(name, ".") || strings.Contains(name, "/") || len(name) > 100 {
			t.Errorf("route %q gets the file %q", id, name)
		}
		seen[name] = true
	}
}

func TestAnyConfigGivesTheSameValidGherkinFromAnyFolder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(most int, options ...string) string {
			return strings.Join(rapid.SliceOfNDistinct(rapid.SampledFrom(options), 0, most, func(s string) string { return s[:9] }).Draw(t, "parts"), ", ")
		}
		filters := rapid.Permutation([]string{withFallback, pick(1, "CircuitBreaker=two", "{name: CircuitBreaker, args: {statusCodes: 503, resumeWithoutError: true}}"),
			pick(1, "Retry=2  ", "{name: Retry, args: {methods: 'GET,POST', backoff: {firstBackoff: 200ms}}}")}).Draw(t, "filters")
		g := gateway{
			filters: strings.Trim(strings.ReplaceAll(strings.Join(filters, ", "), ", , ", ", "), ", "),
			route:   pick(1, "metadata: {response-timeout: 50}", "metadata: {response-timeout: 3000}", "metadata: {response-timeout: 9000}"),
			breaker: pick(4, "sliding-window-size: 1", "sliding-window-type: TIME_BASED", "failure-rate-threshold: 100", "failure-rate-threshold: 1",
				"wait-duration-in-open-state: 1", "automatic-transition-from-open-to-half-open-enabled: true", "slow-call-duration-threshold: 100ms",
				"max-wait-duration-in-half-open-state: 1s", "record-exceptions: java.net.ConnectException", "permitted-number-of-calls-in-half-open-state: 9"),
		}
		result, again := generateFrom(t, "here", g.yaml()), generateFrom(t, "some/where/else", g.yaml())
		scenarios := scenariosOf(t, result)
		if feature := result.Features[0]; feature.Text != again.Features[0].Text || feature.Scenarios != len(scenarios) {
			t.Fatalf("%d scenarios were counted, %d read:\n%s\n%s", feature.Scenarios, len(scenarios), feature.Text, again.Features[0].Text)
		}
		for _, s := range scenarios {
			if !s.HasTag("@generated") || !strings.Contains(s.Source, "\nThen ") {
				t.Fatalf("a scenario is not tagged or asserts nothing:\n%s", s.Source)
			}
		}
	})
}
