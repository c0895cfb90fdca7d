package steps

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

func TestEveryAssertionCanFailOnTheRealGateway(t *testing.T) {
	testenv.Slow(t)
	testenv.Java(t)
	out := t.TempDir()
	if _, err := Run(t.Context(), Options{Reference: true, Runtime: "process", Paths: []string{"testdata/untrue.feature"}, Out: out, Output: io.Discard}); err != nil {
		t.Fatal(err)
	}
	results := resultsIn(t, out)
	for name, result := range results {
		if result.verdict != record.Failed || result.last.Step != 3 || result.last.Expected == "" || result.last.Observed == "" {
			t.Errorf("%s: %s, at %+v", name, result.verdict, result.last)
		}
	}
	if len(results) < 40 {
		t.Errorf("only %d claims were tried", len(results))
	}
}

func TestAPassThatProvesLittleGetsAWarning(t *testing.T) {
	testenv.Slow(t)
	testenv.Java(t)
	options := Options{Reference: true, Runtime: "process", Paths: []string{"testdata/hollow.feature"}, Out: t.TempDir(), Output: io.Discard}
	results := wantResults(t, options, record.Passed, nil)
	for name, want := range map[string][]string{
		"no assertion":           {"hollow.feature:5: this scenario asserts nothing"},
		"mistyped path":          {`:9: no request met this fault, as "ai-service" received only (5 × GET /api/ai/chat)`},
		"wrong mock":             {`received none; if that is meant, add the step: Then "user-service" received 0 requests`},
		"no traffic":             {":20: no request met this fault, as the scenario sends none"},
		"meant to be missed":     nil,
		"met on an escaped path": nil,
		"one is met":             nil,
		"neither is met":         {":37: no request met", ":38: no request met"},
	} {
		if got := results[name]; got.verdict != record.Passed || !slices.EqualFunc(got.warnings, want, strings.Contains) {
			t.Errorf("%s: %s with warnings %q, want %q", name, got.verdict, got.warnings, want)
		}
	}
}

func TestWithoutTheProbeARunSaysSoAndReadsTheActuator(t *testing.T) {
	testenv.Slow(t)
	testenv.Java(t)
	t.Setenv("BREAKERTEST_PROBE", "off")
	var output strings.Builder
	out := t.TempDir()
	testenv.Must(Run(t.Context(), Options{Reference: true, Runtime: "process", Paths: []string{"testdata/unprobed.feature"}, Out: out, Output: &output}))(t)
	results := resultsIn(t, out)
	if results["its actuator shows the breaker"].verdict != record.Passed || results["it is not fenced in"].verdict != record.Failed ||
		!strings.Contains(output.String(), "The probe is not in the gateway: BREAKERTEST_PROBE is off") {
		t.Errorf("got %+v, and:\n%s", results, &output)
	}
}
