package reports

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

var (
	opened       = findings.Breaker{Name: "aiCB", Opened: true, Scenario: 1}
	unopened     = findings.Breaker{Name: "idleCB", Reason: "no request called it"}
	readAsNote   = findings.Finding{ID: "default-bulkhead", Severity: "note", Message: "no bulkhead is set", Fix: "a.b: 500", Places: []findings.Place{{File: "application.yml", Line: 3}}}
	provedMethod = findings.Finding{
		ID: "fallback-method", Severity: "warning", Message: "the fallback takes only POST", Fix: "# map it for every method", Proved: true, Scenario: 1,
		Places: []findings.Place{{File: "Fallback.java", Line: 12}}, Entries: []string{"ai"},
	}
)

func checkRun(t *testing.T, report findings.Report) string {
	s := newSample(t, "").probe()
	report.Keep = "breakertest init ."
	report.Entries = append(report.Entries,
		findings.Entry{Name: "ai", Calls: []findings.Call{{Upstream: "ai-service", Breakers: []string{"aiCB"}}}},
		findings.Entry{Name: "GET /api/owners/{ownerId}/visits", Endpoint: true, Calls: []findings.Call{{Upstream: "users"}}})
	s.write(record.Check{Report: report})
	return s.end()
}

func TestACheckPassesOnlyIfEveryBreakerOpenedAndNothingWarns(t *testing.T) {
	for name, c := range map[string]struct {
		report findings.Report
		want   record.Verdict
	}{
		"a note":      {findings.Report{Findings: []findings.Finding{readAsNote}, Breakers: []findings.Breaker{opened}}, record.Passed},
		"a warning":   {findings.Report{Findings: []findings.Finding{provedMethod}, Breakers: []findings.Breaker{opened, unopened}}, record.Failed},
		"an idle one": {findings.Report{Breakers: []findings.Breaker{opened, unopened}}, record.Inconclusive},
		"no breaker":  {findings.Report{}, record.Inconclusive},
		"a blocked way": {
			findings.Report{Breakers: []findings.Breaker{opened}, Entries: []findings.Entry{{Name: "orders", Obstacle: "401", MayHideBreaker: true}}}, record.Inconclusive,
		},
	} {
		summary := draw(t, checkRun(t, c.report))
		green := strings.Contains(summary.file(t, "junit.xml"), `<testsuites name="breakertest" tests="1" failures="0" errors="0"`)
		if summary.Verdict != c.want || green != (c.want == record.Passed) {
			t.Errorf("%s: %s, and green in JUnit: %v; want %s", name, summary.Verdict, green, c.want)
		}
	}
}

func TestEveryFormatCarriesTheFindings(t *testing.T) {
	summary := draw(t, checkRun(t, findings.Report{Findings: []findings.Finding{provedMethod, readAsNote}, Breakers: []findings.Breaker{opened, unopened}}))
	var text strings.Builder
	testenv.Check(t, summary.WriteText(&text))
	const proof = "GET /api/ai/chat, while ai-service answers in turn: 200, 200, 200, 500, 500, 200, got 200 in 12ms"
	for _, name := range []string{"", "summary.json", "summary.md", "findings.sarif", "junit.xml", pageName} {
		got := text.String()
		if name != "" {
			got = summary.file(t, name)
		}
		for _, want := range []string{"fallback-method", "he fallback takes only POST", proof, "Fallback.java", "map it for every method"} {
			if !strings.Contains(got, want) {
				t.Errorf("%q lacks %q", name, want)
			}
		}
	}
	for _, want := range []string{"only read from the config", "not opened  idleCB: no request called it", "1 warning, 1 note; 1 of 2 breakers opened", "breakertest init ."} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the text lacks %q:\n%s", want, &text)
		}
	}
	got := gjson.Get(summary.file(t, "summary.json"), `[findings.#.proved,findings.0.link,coverage.breakers.aiCB.opened,coverage.breakers.idleCB.opened]`).Raw
	if want := `[[true,false],"report.html#aicb--a-probe-closes-it",true,false]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestARunNamesEachCauseAndEachTrapOnce(t *testing.T) {
	s := newSample(t, "").steady("first", record.Failed, 1, ms).steady("second", record.Failed, 1, ms).steady("a 500 is a success", record.Passed, 1, ms, "@trap")
	for range 2 {
		s.id++
		s.write(record.Scenario{ID: s.id, Name: "generated", File: "g.feature", Line: s.id, Tags: []string{"@trap"}, Description: "Trap (shared-breaker): two routes\nshare one."},
			record.ScenarioStart{Scenario: s.id}, record.ScenarioEnd{Scenario: s.id, Verdict: record.Passed})
	}
	var text strings.Builder
	testenv.Check(t, draw(t, s.end()).WriteText(&text))
	for _, want := range []string{"500 is not counted", "1 more, with the same cause\n            | ai.feature:22 second", "- a 500 is a success (ai.feature:30)", "- two routes share one [shared-breaker] (g.feature:4 and 1 more)"} {
		if strings.Count(text.String(), want) != 1 {
			t.Errorf("want %q once:\n%s", want, &text)
		}
	}
}

func TestOnlyCallsThatFailAreCallsToTheFailingService(t *testing.T) {
	s := newSample(t, "")
	start := s.plan("mixed", nil, "I send requests").begin()
	s.load(0, 0, 0)
	s.write(record.Fault{Scenario: s.id, At: start + 10*ms, Service: "ai-service", Text: "answers at random"}, record.Limit{Scenario: s.id, Label: "time limit", Value: 1000 * ms},
		record.Hits{Scenario: s.id, Service: "ai-service", Items: []record.Hit{
			{At: start + 20*ms, Status: 200}, {At: start + 20*ms, Status: 200, Delay: 500 * ms},
			{At: start + 20*ms, Status: 500}, {At: start + 20*ms, Status: 200, Delay: 2000 * ms}, {At: start + 20*ms, Reply: record.ReplyReset},
		}})
	s.send(record.Request{Due: start + 9*ms, Latency: 3 * ms, Status: 503, EndedBy: record.ByConnectionFault})
	s.step(0, 50*ms, passed)
	s.write(record.ScenarioEnd{Scenario: s.id, At: s.now, Verdict: record.Passed})
	if got := gjson.Get(draw(t, s.end()).file(t, "summary.json"), `scenarios.0.figures.#(measure=="calls to the failing service").value`).Int(); got != 4 {
		t.Errorf("got %d calls, want 4", got)
	}
}
