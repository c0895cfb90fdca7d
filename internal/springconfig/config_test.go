package springconfig

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/breakertest/breakertest/internal/properties"
)

// tryLoad reads a folder given as a txtar archive, or as the text of its application.yml.
func tryLoad(files string, options Options) (*Config, error) {
	if !strings.HasPrefix(files, "-- ") {
		files = "-- application.yml --\n" + files
	}
	fsys := fstest.MapFS{}
	for _, file := range txtar.Parse([]byte(files)).Files {
		fsys[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	if options.FS = fsys; options.Paths == nil {
		options.Paths = []string{"."}
	}
	return Load(options)
}

func load(t testing.TB, files string, options Options) *Config {
	t.Helper()
	config, err := tryLoad(files, options)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func names(definitions []Definition) string {
	var all []string
	for _, d := range definitions {
		all = append(all, d.Name)
	}
	return strings.Join(all, " ")
}

const gatewayYAML = `spring.cloud.gateway:
  httpclient.response-timeout: 2s
  default-filters: [SaveSession, "Retry=2"]
  routes:
    - id: ai
      uri: ${AI_URL:lb://ai}
      predicates: Path=/ai/**
      filters:
        - name: CircuitBreaker
          args: {name: aiCB, fallbackUri: "forward:/f", statusCodes: [500, BAD_GATEWAY]}
        - RewritePath=/ai/(?<rest>.*), /${rest}
      metadata: {response-timeout: 1500}
    - id: first
      order: -1
      uri: ${FIRST_URL}
      predicates: [Path=/first]
resilience4j.circuitbreaker:
  configs.default: {minimumNumberOfCalls: 5}
  instances.aiCB: {sliding_window_size: 5}
`

func TestLoadResolvesRoutesAndBreakers(t *testing.T) {
	c := load(t, gatewayYAML, Options{})
	equal(t, "flaws", c.Flaws, nil)
	equal(t, "first route", c.Routes[0].ID, "first")
	equal(t, "unset uri", c.Routes[0].URI, Setting[string]{Value: "${FIRST_URL}",
		Origin: Origin{File: "application.yml", Line: 15, Doubt: "${FIRST_URL} is not set"}})
	equal(t, "global timeout", c.Routes[0].ResponseTimeout.Value, 2*time.Second)

	ai, _ := c.Route("ai")
	equal(t, "filters", names(ai.Filters), "SaveSession CircuitBreaker Retry RewritePath")
	equal(t, "a rewrite's group is known", ai.Filters[3].Known, true)
	equal(t, "uri", ai.URI.Value, "lb://ai")
	equal(t, "uri origin", ai.URI.Origin.String(), "application.yml:6, unless AI_URL is set")
	guard := ai.Breakers[0]
	equal(t, "status codes", guard.StatusCodes.Value, []int{500, 502})
	total, attempts := ai.TimeForAttempts(guard)
	equal(t, "attempts", attempts, 3)
	equal(t, "time for attempts", total, 4500*time.Millisecond)
	equal(t, "window", guard.Breaker.WindowSize.Value, 5)
	equal(t, "minimum origin", guard.Breaker.MinimumCalls.Origin.String(), "application.yml:18, inherited from configs.default")
	equal(t, "time limit", guard.Breaker.TimeLimit, Duration{Value: time.Second, Known: true})
}

func TestRawRoutesCanBeWrittenBack(t *testing.T) {
	c := load(t, gatewayYAML, Options{})
	raw := c.RawRoutes()
	equal(t, "placeholder kept", raw[0][1].Value, "${AI_URL:lb://ai}")
	var overlay strings.Builder
	for _, property := range raw[0] {
		overlay.WriteString(c.Prefix + ".routes[0]." + property.Key + ": '" + property.Value + "'\n")
	}
	again := load(t, gatewayYAML, Options{Overlays: []string{overlay.String()}})
	equal(t, "routes after the list is replaced", len(again.Routes), 1)
	equal(t, "filters", names(again.Routes[0].Filters), names(c.Routes[1].Filters))
	equal(t, "status codes", again.Routes[0].Breakers[0].StatusCodes.Value, []int{500, 502})
	equal(t, "timeout", again.Routes[0].ResponseTimeout.Value, 1500*time.Millisecond)
}

func TestAVariableMaySpellASettingWithUnderscores(t *testing.T) {
	c := load(t, "a.timeout-duration: 1", Options{Env: map[string]string{"A_TIMEOUT_DURATION": "2"}})
	got, _ := c.Lookup("a.timeoutDuration")
	equal(t, "value", got.Value, "2")
}

func TestCyclesAndExcessAreRefusedWithPlaceAndCause(t *testing.T) {
	chain := "resilience4j.bulkhead.configs:\n  c0: {max-concurrent-calls: 1}\n"
	for i := 1; i <= properties.MaxDepth+1; i++ {
		chain += fmt.Sprintf("  c%d: {base-config: c%d}\n", i, i-1)
	}
	for _, test := range []struct{ files, want string }{
		{"spring.cloud.gateway:\n  default-filters: " + strings.Repeat("A,", 1001) + "\n  routes: [" + strings.Repeat("{id: a},", 1000) + "]", "the default filters of 1000 routes"},
		{chain, "base-config chain past the limit"},
		{"resilience4j.circuitbreaker.configs:\n  a.base-config: b\n  b.base-config: a\n", "application.yml:2: base-config cycle in resilience4j.circuitbreaker: configs.a -> configs.b -> configs.a"},
		{"resilience4j.timelimiter.configs:\n  default.base-config: a\n  a.timeout-duration: 1s\n", "configs.default -> configs.a -> configs.default"},
	} {
		if _, err := tryLoad(test.files, Options{}); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.60q gives %v, want %q", test.files, err, test.want)
		}
	}
}
