package judge

import (
	"slices"
	"testing"

	"github.com/breakertest/breakertest/reports/record"
)

func TestReceivedRequestTakesAPathWithOrWithoutEscapes(t *testing.T) {
	hits := slices.Values([]record.Hit{{Method: "GET", Path: "/%EC%84%9C?q=1"}})
	for path, want := range map[string]record.Verdict{
		"/서": record.Passed, "/서?q=1": record.Passed, "/%EC%84%9C": record.Passed, "/%EC%84%9C?q=1": record.Passed,
		"/비": record.Failed, "/%EC%84%9C?q=2": record.Failed,
	} {
		wantVerdict(t, path, ReceivedRequest(hits, "GET", path, unmasked{}), want)
	}
}
