package reports

import (
	"slices"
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
		{"slower in a stall", base, stalled(8 * time.Second), record.Inconclusive, []string{"not judged: the machine stalled for 8s"}},
		{"slower than a stall explains", base, stalled(400 * ms), record.Failed, []string{"1 worse"}},
		{"one slow request", timed(1, 20*ms), timed(1, time.Second), record.Inconclusive, []string{"not judged: too few requests"}},
		{"one quick request", timed(1, time.Second), timed(1, 20*ms), record.Passed, []string{"not judged: too few requests"}},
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

func TestCompareSeesAnswersChange(t *testing.T) {
	answer := func(count, status int, by record.Ender, latency time.Duration) []record.Request {
		return slices.Repeat([]record.Request{{Status: status, EndedBy: by, Latency: latency}}, count)
	}
	run := func(requests ...[]record.Request) string {
		s := newSample(t, "").plan("a", nil, "load")
		start := s.begin()
		s.load(0, 0, 0)
		for _, request := range slices.Concat(requests...) {
			request.Due = start
			s.send(request)
		}
		s.step(0, time.Second, passed)
		s.write(record.ScenarioEnd{Scenario: 1, At: s.now, Verdict: record.Passed})
		return s.end()
	}
	ok := func(count int) []record.Request { return answer(count, 200, record.ByUpstream, ms) }
	const allLost = "requests not served in step 1: 0% → 100%"
	for name, c := range map[string]struct {
		old, new string
		want     record.Verdict
		says     string
	}{
		"a quick fallback":   {run(ok(1)), run([]record.Request{{Status: 200, EndedBy: record.ByOpenBreaker, Source: record.FromFallback}}), record.Failed, allLost},
		"the upstream's 401": {run(ok(5)), run(answer(5, 401, record.ByUpstream, ms)), record.Failed, allLost},
		"anybody's 401":      {run(ok(100)), run(answer(100, 401, record.ByUnknown, ms)), record.Failed, allLost},
		"a login page":       {run(ok(5)), run(answer(5, 302, record.ByGateway, ms)), record.Failed, allLost},
		"a slow 429":         {run(ok(5)), run(answer(5, 429, record.ByRateLimiter, time.Second)), record.Failed, "p50 of step 1: 1ms → 1s"},
		"half of ten":        {run(ok(10)), run(ok(5), answer(5, 500, record.ByUpstream, ms)), record.Failed, "0% → 50%"},
		"one of three":       {run(ok(3)), run(ok(2), answer(1, 500, record.ByUpstream, ms)), record.Inconclusive, "too few requests"},
		"a slower rejection": {run(answer(5, 503, record.ByOpenBreaker, ms)), run(answer(5, 503, record.ByTimeLimiter, time.Second)), record.Failed, "p50 of step 1:"},
		"another error":      {run(answer(5, 503, record.ByUpstream, ms)), run(answer(5, 401, record.ByUpstream, ms)), record.Inconclusive, "answers in step 1: 503 → 401"},
		"another success":    {run(ok(5)), run(answer(5, 204, record.ByUpstream, ms)), record.Passed, "answers in step 1: 200 → 204"},
		"a slow third":       {run(ok(60)), run(ok(40), answer(20, 200, record.ByUpstream, 5*time.Second)), record.Inconclusive, "p90 of step 1"},
		"a slow new kind":    {run(ok(200)), run(ok(170), answer(30, 504, record.ByTimeLimiter, 5*time.Second)), record.Failed, "p90 of step 1:"},
	} {
		comparison, err := Compare(t.Context(), CompareOptions{Old: c.old, New: c.new, Tolerance: 50, Slack: 100 * ms})
		var text strings.Builder
		if err != nil || comparison.WriteText(&text) != nil || comparison.Verdict != c.want {
			t.Errorf("%s: %s, %v; want %s:\n%s", name, comparison.Verdict, err, c.want, &text)
		}
		wantAll(t, name, text.String(), c.says)
	}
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
	quickRecovery := run(20*ms, 9990*ms)
	for after, want := range map[string]record.Verdict{run(ms, 9990*ms): record.Passed, run(20*ms, 15*time.Second): record.Failed} {
		if got, err := Compare(t.Context(), CompareOptions{Old: quickRecovery, New: after, Tolerance: 50, Slack: 100 * ms}); err != nil || got.Verdict != want {
			t.Errorf("%+v, %v; want %s", got.result.Changes, err, want)
		}
	}
}
