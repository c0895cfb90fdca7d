package steps

import (
	"io"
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
