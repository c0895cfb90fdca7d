package reports

import (
	"strings"
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

func TestCompare(t *testing.T) {
	one := func(verdict record.Verdict, count int, latency time.Duration) *sample {
		return newSample(t, "").steady("a", verdict, count, latency)
	}
	timed := func(count int, latency time.Duration) string { return one(record.Passed, count, latency).end() }
	stalled := func(length time.Duration) string {
		s := one(record.Passed, 50, 300*ms)
		s.write(record.Stall{At: 2 * time.Second, Length: length})
		return s.end()
	}
	outage := func(toOpen time.Duration) string { return newSample(t, "").outage(100, toOpen).end() }
	base := timed(50, 20*ms)

	for _, c := range []struct {
		name, old, new string
		want           record.Verdict
		says           []string
	}{
		{"itself", base, base, record.Passed, []string{"0 worse and 0 better"}},
		{"at the tolerance", base, timed(50, 130*ms), record.Passed, []string{"0 worse"}},
		{"past the tolerance", base, timed(50, 131*ms), record.Failed, []string{"p50 of step 1 (upstream → 200)", "20ms", "131ms"}},
		{"faster", timed(50, 300*ms), base, record.Passed, []string{"0 worse and 1 better"}},
		{"slower in a stall", base, stalled(8 * time.Second), record.Passed, []string{"not judged: the machine stalled for 8s"}},
		{"slower than a stall explains", base, stalled(400 * ms), record.Failed, []string{"1 worse"}},
		{"one slow request", timed(1, 20*ms), timed(1, time.Second), record.Passed, []string{"not judged: too few requests"}},
		{"three slow requests", timed(3, 20*ms), timed(3, time.Second), record.Failed, []string{"1 worse"}},
		{"a new failure", base, one(record.Failed, 50, 20*ms).end(), record.Failed, []string{"verdict", "passed", "failed"}},
		{"an old failure", one(record.Failed, 1, ms).end(), one(record.Failed, 1, ms).end(), record.Passed, []string{"1 scenario failed in the new run"}},
		{"a repair", one(record.Failed, 1, ms).end(), base, record.Passed, []string{"1 better"}},
		{"an added failure", base, one(record.Passed, 1, ms).steady("b", record.Failed, 1, ms).end(), record.Failed, []string{"absent"}},
		{"moved", base, greenRun(t, "").steady("a", record.Passed, 50, 20*ms).end(), record.Passed, []string{"of 1 scenario", "absent"}},
		{"now inconclusive", base, one(record.Inconclusive, 50, time.Second).end(), record.Inconclusive, []string{"1 scenario ended inconclusive"}},
		{"now killed", base, one(record.Passed, 50, 20*ms).dir, record.Inconclusive, []string{"was killed"}},
		{"now one shard", greenRun(t, "").end(), greenRun(t, "1/2").end(), record.Inconclusive, []string{"shard 2 of 2 is missing"}},
		{"shard against shard", greenRun(t, "1/2").end(), greenRun(t, "1/2").end(), record.Passed, []string{"0 worse"}},
		{"opens a little later", outage(100 * ms), outage(300 * ms), record.Passed, []string{"0 worse"}},
		{"opens much later", outage(100 * ms), outage(6 * time.Second), record.Failed, []string{"time to open", "calls to the failing service", "retry amplification"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			comparison, err := Compare(t.Context(), CompareOptions{Old: c.old, New: c.new, Tolerance: 50, Slack: 100 * ms})
			if err != nil {
				t.Fatal(err)
			}
			var text, markdown strings.Builder
			if comparison.WriteText(&text) != nil || comparison.WriteMarkdown(&markdown) != nil || comparison.Verdict != c.want {
				t.Errorf("verdict %s, want %s:\n%s", comparison.Verdict, c.want, &text)
			}
			wantAll(t, "the text", text.String(), c.says...)
			wantAll(t, "the Markdown", markdown.String(), c.says...)
		})
	}

	if _, err := Compare(t.Context(), CompareOptions{Old: base, New: greenRun(t, "").end()}); err == nil || !strings.Contains(err.Error(), "no scenario in common") {
		t.Errorf("unrelated runs: %v", err)
	}
}

func TestCompareSeesAnswersTurnIntoFastFallbacks(t *testing.T) {
	run := func(request record.Request) string {
		s := newSample(t, "").plan("a", nil, "load")
		request.Due = s.begin()
		s.load(0, 0, 0)
		for range 100 {
			s.send(request)
		}
		s.step(0, time.Second, passed)
		s.write(record.ScenarioEnd{Scenario: 1, At: s.now, Verdict: record.Passed})
		return s.end()
	}
	comparison, err := Compare(t.Context(), CompareOptions{
		Old: run(record.Request{Latency: 50 * ms, Status: 200, EndedBy: record.ByUpstream}),
		New: run(record.Request{Latency: ms, Status: 200, EndedBy: record.ByOpenBreaker, Source: record.FromFallback}),
	})
	var text strings.Builder
	if err != nil || comparison.WriteText(&text) != nil || comparison.Verdict != record.Failed {
		t.Errorf("%s, %v", comparison.Verdict, err)
	}
	wantAll(t, "the text", text.String(), "requests not served in step 1: 0% → 100%")
}

func TestCompareAllowsForAProbeThatJustMissesTheHealing(t *testing.T) {
	// The service heals after 10s. The breaker opens, and is probed after each wait until then.
	run := func(opens, wait time.Duration) string {
		s := newSample(t, "").plan("a", nil, "load")
		start := s.begin()
		healed := start + 10*time.Second
		s.load(0, 0, 0)
		s.send(record.Request{Due: start, Status: 503})
		s.write(record.Fault{Scenario: 1, At: start, Service: "ai-service", Text: "hangs"},
			record.Fault{Scenario: 1, At: healed, Service: "ai-service", Text: "is healthy", Healthy: true})
		for at, from := start+opens, "CLOSED"; ; at, from = at+wait, "HALF_OPEN" {
			if at > healed {
				s.write(s.transition(at, from, "CLOSED"))
				break
			}
			s.write(s.transition(at, from, "OPEN"), s.transition(at+wait, "OPEN", "HALF_OPEN"))
		}
		s.step(0, time.Minute, passed)
		s.write(record.ScenarioEnd{Scenario: 1, At: s.now, Verdict: record.Passed})
		return s.end()
	}
	lucky := run(20*ms, 9990*ms)
	for after, want := range map[string]record.Verdict{run(ms, 9990*ms): record.Passed, run(20*ms, 15*time.Second): record.Failed} {
		if got, err := Compare(t.Context(), CompareOptions{Old: lucky, New: after, Tolerance: 50, Slack: 100 * ms}); err != nil || got.Verdict != want {
			t.Errorf("%+v, %v; want %s", got.result.Changes, err, want)
		}
	}
}
