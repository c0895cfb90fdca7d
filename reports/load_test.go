package reports

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

// loadTest has a mix of 1,000 requests in two stages, of which every twentieth is a chat, and then a search for capacity.
func loadTest(t *testing.T, chat time.Duration, reached float64) string {
	s := newSample(t, "").plan("release", nil, "I send the mix in stages:", "I raise the rate")
	start := s.begin()
	s.traffic++
	mix := record.Traffic{ID: 1, Scenario: 1, At: start, Duration: 6 * time.Second, Stages: []record.Stage{{Rate: 200, Over: 2 * time.Second}, {Rate: 200, Over: 4 * time.Second}}}
	for range 19 {
		mix.Targets, mix.Names = append(mix.Targets, "GET /users/{id}"), append(mix.Names, "users")
	}
	mix.Targets, mix.Names = append(mix.Targets, "POST /chat"), append(mix.Names, "<chat>")
	s.write(mix)
	requests := make([]record.Request, 1000)
	for seq := range requests {
		requests[seq] = record.Request{Seq: int64(seq), Due: start + time.Duration(seq)*6*ms, Latency: 5 * ms, Status: 200, EndedBy: record.ByUpstream, Source: record.FromUpstream}
		if seq%20 == 19 {
			requests[seq].Latency = chat
		}
	}
	requests[999].Source = record.FromFallback
	s.send(requests...)
	s.step(0, 8*time.Second, passed)
	s.step(1, time.Second, passed)
	s.write(record.Capacity{Scenario: 1, Step: 1, Percentile: 99, Limit: 100 * ms, Reached: reached, GaveWay: "at 3000 per second, latency gave way", Levels: []record.Level{
		{Rate: reached, Verdict: record.Passed, Median: ms, Latency: 9 * ms}, {Rate: 3000, Verdict: record.Failed, Median: 80 * ms, Latency: 900 * ms},
	}}, record.ScenarioEnd{Scenario: 1, At: s.now, Verdict: record.Passed})
	return s.end()
}

func TestAMixIsToldByRequestAndByStage(t *testing.T) {
	summary := draw(t, loadTest(t, 2*time.Second, 2900))
	steps := gjson.Get(summary.file(t, "summary.json"), "scenarios.0.steps")
	for path, want := range map[string]string{
		"0.requests.#.name": `["users","<chat>"]`, "0.requests.#.count": "[950,50]", "0.requests.#.p95Ms": "[5,2000]", "0.requests.#.failed": "[0,1]",
		"0.stages.#.count": "[200,800]", "0.stages.0.perSecond": "100", "1.capacity.reached": "2900", "0.latency.p95Ms": "5",
	} {
		if got := steps.Get(path).Raw; got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestCompareSeesOneRequestOfAMixAndALossOfCapacity(t *testing.T) {
	old := loadTest(t, 5*ms, 2900)
	for says, now := range map[string]string{"p50 of <chat> in step 1": loadTest(t, 2*time.Second, 2900), "rate reached in step 2": loadTest(t, 5*ms, 1000)} {
		comparison := testenv.Must(Compare(t.Context(), CompareOptions{Old: old, New: now, Tolerance: 50, Slack: 100 * ms}))(t)
		var text strings.Builder
		if testenv.Check(t, comparison.WriteText(&text)); comparison.Verdict != record.Failed || !strings.Contains(text.String(), says) || strings.Contains(text.String(), "users") {
			t.Errorf("%s, want a failure with %q:\n%s", comparison.Verdict, says, &text)
		}
	}
}
