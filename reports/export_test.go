package reports

import (
	"bytes"
	"io"
	"maps"
	"testing"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/breakertest/breakertest/reports/record"
)

func TestVegetaReadsAnExport(t *testing.T) {
	s := newSample(t, "").outage(100, 400*ms).probe()
	s.send(record.Request{Seq: 1, Due: s.now, Status: 200, Break: record.BreakConnection, Error: "unexpected EOF"})
	dir := s.end()
	for scenario, want := range map[string]map[string]int{
		"":              {"200": 1003, "418": 1, "503": 1000, "500": 2, "0": 1},
		"probe":         {"200": 4, "500": 2, "0": 1},
		"ai.feature:10": {"200": 999, "418": 1, "503": 1000},
	} {
		var export bytes.Buffer
		if err := Export(t.Context(), &export, ExportOptions{Runs: []string{dir}, Scenario: scenario}); err != nil {
			t.Fatal(err)
		}
		var metrics vegeta.Metrics
		decoder := vegeta.DecoderFor(&export)
		for result := new(vegeta.Result); decoder.Decode(result) == nil; result = new(vegeta.Result) {
			metrics.Add(result)
			if result.URL != "http://127.0.0.1:1/api/ai/chat" {
				t.Fatalf("%+v", result)
			}
		}
		if metrics.Close(); !maps.Equal(metrics.StatusCodes, want) || scenario != "probe" && metrics.Latencies.Max != slowest {
			t.Errorf("scenario %q: statuses %v, max %v", scenario, metrics.StatusCodes, metrics.Latencies.Max)
		}
	}
	if Export(t.Context(), io.Discard, ExportOptions{Runs: []string{dir}, Scenario: "no such"}) == nil {
		t.Error("an empty export was no error")
	}
}
