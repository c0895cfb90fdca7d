package steps

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

var untrue = Options{Reference: true, Runtime: "process", Paths: []string{"testdata/untrue.feature"}, Output: io.Discard}

func TestEveryAssertionHasAClaimThatMustFail(t *testing.T) {
	options := untrue
	options.DryRun, options.Tags, options.Paths = true, "@untrue", []string{"testdata"}
	_, scenarios, err := options.plan(t.Context())
	testenv.Check(t, err)
	for _, sentence := range builtIn().sentences {
		tried := slices.ContainsFunc(scenarios, func(s *runner.BoundScenario) bool { return sentence.Pattern.MatchString(s.Steps[len(s.Steps)-1].Text) })
		if sentence.Asserts && !tried {
			t.Errorf("no scenario of %s ends in a step like: %s", untrue.Paths[0], sentence.Example)
		}
	}
}

func TestEveryAssertionCanFailOnTheRealGateway(t *testing.T) {
	testenv.Slow(t)
	testenv.Java(t)
	options := untrue
	options.Out, options.Parallel = t.TempDir(), 2
	_, scenarios, err := options.plan(t.Context())
	testenv.Check(t, err)
	results := wantResults(t, options, record.Failed, nil)
	for _, s := range scenarios {
		if got := results[s.Name]; got.verdict != record.Failed || got.last.Step != len(s.Steps)-1 || got.last.Expected == "" || got.last.Observed == "" {
			t.Errorf("%s: %s, at %+v", s.Name, got.verdict, got.last)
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
