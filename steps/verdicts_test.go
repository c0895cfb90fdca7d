package steps

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

// A scenario's first tag is its verdict. Its description has a part of each warning, or else of its explanation, whose end is written $.
func TestVerdictsAndWarningsOnTheRealGateway(t *testing.T) {
	testenv.Slow(t)
	testenv.Java(t)
	out := t.TempDir()
	testenv.Must(Run(t.Context(), Options{
		Reference: true, Boot: os.Getenv("BREAKERTEST_BOOT"), Runtime: "process", Paths: []string{"testdata/verdicts"}, Parallel: 2, Out: out, Output: io.Discard,
	}))(t)
	results := resultsIn(t, out)
	for entry, err := range record.Read(out) {
		testenv.Check(t, err)
		planned, is := entry.(record.Scenario)
		if !is {
			continue
		}
		got := results[planned.Name]
		says := got.warnings
		if got.verdict != record.Passed {
			says = []string{got.last.Expected + " " + got.last.Observed + " " + got.last.Cause + "$"}
		}
		want := strings.FieldsFunc(planned.Description, func(r rune) bool { return r == '\n' })
		if "@"+string(got.verdict) != planned.Tags[0] || !slices.EqualFunc(says, want, strings.Contains) {
			t.Errorf("%s:%d: %s with %q, want %s with %q", planned.File, planned.Line, got.verdict, says, planned.Tags[0], want)
		}
	}
}
