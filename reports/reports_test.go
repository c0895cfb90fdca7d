package reports

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/reports/record"
)

func (s Summary) file(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(filepath.Dir(s.Page), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (s Summary) text(t testing.TB) string {
	t.Helper()
	var text strings.Builder
	if err := s.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func wantAll(t *testing.T, what, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%.3000s", what, want, text)
		}
	}
}

// junitAsRead is the part of JUnit that CI servers go by.
type junitAsRead struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Cases    []struct {
		Name    string   `xml:"name,attr"`
		Failure []string `xml:"failure"`
		Error   []string `xml:"error"`
	} `xml:"testsuite>testcase"`
}

func (s Summary) junit(t *testing.T) junitAsRead {
	t.Helper()
	var read junitAsRead
	if err := xml.Unmarshal([]byte(s.file(t, "junit.xml")), &read); err != nil {
		t.Fatal(err)
	}
	failures, errors := 0, 0
	for _, c := range read.Cases {
		failures, errors = failures+len(c.Failure), errors+len(c.Error)
	}
	if read.Tests != len(read.Cases) || read.Failures != failures || read.Errors != errors {
		t.Errorf("JUnit's counts do not match its cases: %+v", read)
	}
	return read
}

func greenRun(t *testing.T, shard string) *sample {
	return newSample(t, shard).steady("green", record.Passed, 1, ms)
}

func TestOnlyACompleteGreenRunPasses(t *testing.T) {
	endWith := func(s *sample, entries ...record.Entry) []string { s.write(entries...); return []string{s.dir} }
	halfway := func() *sample {
		s := greenRun(t, "").plan("cut", nil, "I wait 1s")
		s.write(record.StepStart{Scenario: s.id, At: s.begin()})
		return s
	}
	for _, c := range []struct {
		name string
		runs []string
		want record.Verdict
		says string
	}{
		{"green", []string{greenRun(t, "").end()}, record.Passed, "1 passed"},
		{"all shards, one empty", []string{greenRun(t, "2/3").end(), greenRun(t, "1/3").end(), newSample(t, "3/3").end()}, record.Passed, "2 passed"},
		{"a trap", []string{newSample(t, "").steady("a", record.Passed, 1, ms, "@trap").end()}, record.Passed, "trap scenario passed"},
		{"a failure", []string{greenRun(t, "").steady("a", record.Failed, 1, ms).end()}, record.Failed, "1 failed, 1 passed"},
		{"a failure, then killed", []string{greenRun(t, "").steady("a", record.Failed, 1, ms).dir}, record.Failed, "was killed"},
		{"a failed step in a passed scenario", endWith(halfway(), record.StepEnd{Scenario: 2, Verdict: record.Failed},
			record.ScenarioEnd{Scenario: 2, Verdict: record.Passed}, record.RunEnd{}), record.Failed, "1 failed"},
		{"inconclusive", []string{greenRun(t, "").steady("a", record.Inconclusive, 1, ms).end()}, record.Inconclusive, "1 inconclusive"},
		{"an unknown verdict", []string{greenRun(t, "").steady("a", "fine", 1, ms).end()}, record.Inconclusive, "1 inconclusive"},
		{"killed between scenarios", []string{greenRun(t, "").dir}, record.Inconclusive, "was killed"},
		{"killed in a step", []string{halfway().dir}, record.Inconclusive, "ends in the middle of this scenario"},
		{"interrupted", endWith(greenRun(t, ""), record.RunEnd{Interrupted: true}), record.Inconclusive, "was interrupted"},
		{"stopped", endWith(greenRun(t, ""), record.RunEnd{Problem: "no space"}), record.Inconclusive, "stopped early: no space"},
		{"never ran", []string{greenRun(t, "").plan("a", nil, "a step").end()}, record.Inconclusive, "1 scenario never ran"},
		{"nothing planned", []string{newSample(t, "").end()}, record.Inconclusive, "no scenario was planned"},
		{"a missing shard", []string{greenRun(t, "1/3").end(), greenRun(t, "3/3").end()}, record.Inconclusive, "shard 2 of 3 is missing"},
		{"a shard twice", []string{greenRun(t, "1/2").end(), greenRun(t, "1/2").end()}, record.Inconclusive, "shard 2 of 2 is missing"},
		{"shards of unlike splits", []string{greenRun(t, "1/2").end(), greenRun(t, "2/3").end()}, record.Inconclusive, "shards 1, 3 of 3 are missing"},
	} {
		t.Run(c.name, func(t *testing.T) {
			summary := draw(t, c.runs...)
			if summary.Verdict != c.want {
				t.Errorf("verdict %s, want %s", summary.Verdict, c.want)
			}
			wantAll(t, "the summary", summary.text(t), strings.ToUpper(string(c.want))+": ", c.says)
			wantAll(t, "the page", summary.file(t, "report.html"), `<span id="verdict">`+string(c.want), c.says)
			wantAll(t, "the Markdown", summary.file(t, "summary.md"), "breakertest: "+string(c.want), c.says)
			if got := gjson.Get(summary.file(t, "summary.json"), "verdict").Str; got != string(c.want) {
				t.Errorf("JSON verdict %s", got)
			}
			if read := summary.junit(t); (read.Failures > 0) != (c.want == record.Failed) || (read.Failures+read.Errors == 0) != (c.want == record.Passed) {
				t.Errorf("JUnit has %d failures and %d errors", read.Failures, read.Errors)
			}
		})
	}
}

func TestAShardIsJudgedAloneOnlyWhenAsked(t *testing.T) {
	summary, err := Draw(t.Context(), Options{Runs: []string{greenRun(t, "1/2").end()}, Out: t.TempDir(), OwnShard: true})
	if err != nil || summary.Verdict != record.Passed {
		t.Errorf("%s, %v", summary.Verdict, err)
	}
}

func TestEveryFormatExplainsAFailure(t *testing.T) {
	summary := draw(t, greenRun(t, "").steady("green", record.Failed, 5, ms).end())
	facts := []string{"ai.feature:22", "aiCB is OPEN", "aiCB is CLOSED", "500 is not counted", "breakertest run ai.feature:20"}
	wantAll(t, "the summary", summary.text(t), facts...)
	for _, name := range []string{"report.html", "junit.xml", "summary.md"} {
		wantAll(t, name, summary.file(t, name), facts...)
	}
	if cases := summary.junit(t).Cases; cases[0].Name != "green" || cases[1].Name != "green #2" {
		t.Errorf("scenarios of one name are not told apart: %+v", cases)
	}
}

func TestEveryFormatShowsAWarningAndStillPasses(t *testing.T) {
	const warning = "ai.feature:3: no request met this fault"
	run := newSample(t, "")
	for range 2 {
		run.plan("hollow", nil).begin()
		run.write(record.ScenarioEnd{Scenario: run.id, At: run.now, Verdict: record.Passed, Warnings: []string{warning}})
	}
	summary := draw(t, run.end())
	if text := summary.text(t); summary.Verdict != record.Passed || strings.Count(text, warning) != 1 {
		t.Errorf("want a pass with the warning once:\n%s", text)
	}
	for _, name := range []string{"junit.xml", "summary.json", "summary.md", pageName} {
		wantAll(t, name, summary.file(t, name), warning)
	}
}

func TestFiguresAndTablesUseEveryRequest(t *testing.T) {
	scenario := gjson.Get(draw(t, newSample(t, "").outage(1000, 400*ms).end()).file(t, "summary.json"), "scenarios.0")
	for path, want := range map[string]float64{
		`figures.#(measure=="time to open").value`:                 400,
		`figures.#(measure=="calls to the failing service").value`: 2 * 400,
		`figures.#(measure=="time to recover").value`:              3000,
		`figures.#(measure=="retry amplification").value`:          10_800.0 / 10_400,
		`outcomes.#(endedBy=="open breaker").count`:                9600,
		`outcomes.#(status==418).count`:                            1,
		`latency.count`:                                            20_000,
		`latency.maxMs`:                                            9000,
		`steps.0.latency.minMs`:                                    0.02,
		`transitions.0.atMs`:                                       5400,
	} {
		if got := scenario.Get(path).Num; got != want {
			t.Errorf("%s is %v, want %v", path, got, want)
		}
	}
}

func TestFiguresFollowEachFault(t *testing.T) {
	s := newSample(t, "").plan("faults", nil, "load")
	start := s.begin()
	at := func(n time.Duration) time.Duration { return start + n*ms }
	fault := func(n time.Duration, path, text string) record.Fault {
		return record.Fault{Scenario: 1, At: at(n), Service: "ai-service", Path: path, Text: text, Healthy: text == "is healthy"}
	}
	s.load(0, 0, 0)
	s.write(fault(0, "/other/**", "hangs"), fault(100, "", "is healthy"), fault(200, "", "is down"), fault(300, "", "is healthy"),
		s.transition(at(250), "CLOSED", "OPEN"), record.Transition{Scenario: 1, At: at(220), App: "gateway", Breaker: "userCB", From: "CLOSED", To: "OPEN"},
		record.Hits{Scenario: 1, Service: "ai-service", Items: []record.Hit{{At: at(1), Path: "/other/a/b?c", Reply: record.ReplyHang}, {At: at(2), Path: "/otherwise", Reply: record.ReplyHang}}})
	s.send(record.Request{Due: at(120), Latency: 5 * ms, Status: 200, EndedBy: record.ByUpstream},
		record.Request{Due: at(210), Status: 503, EndedBy: record.ByConnectionFault}, record.Request{Due: at(260), Status: 503, EndedBy: record.ByOpenBreaker})
	s.step(0, time.Second, passed)
	s.write(record.ScenarioEnd{Scenario: 1, At: s.now, Verdict: record.Passed})

	var got []string
	for _, figure := range draw(t, s.end()).story.Scenarios[0].Figures {
		got = append(got, string(figure.Measure)+" "+figure.Text()+": "+figure.Of)
	}
	if want := []string{
		"calls to the failing service 1: while ai-service /other/** hangs",
		"time to recover 25ms: first good answer, after ai-service is healthy",
		"time to open 50ms: aiCB, after ai-service is down",
		"calls to the failing service 1: while ai-service is down",
		"time to recover over 700ms: aiCB closed, after ai-service is healthy",
	}; !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestThinningKeepsExtremesAndRareOutcomes(t *testing.T) {
	scenario := draw(t, newSample(t, "").outage(2500, 400*ms).end()).story.Scenarios[0]
	if len(scenario.Points) > 13_000 || len(scenario.Points) < 3000 {
		t.Errorf("%d points for %d requests", len(scenario.Points), scenario.Requests)
	}
	for _, outcome := range scenario.Outcomes {
		var weight int64
		var latencies []time.Duration
		for _, point := range scenario.Points {
			if point.Outcome == outcome {
				weight, latencies = weight+point.Weight, append(latencies, point.Latency)
			}
		}
		if weight != outcome.Count || slices.Min(latencies) != outcome.Min || slices.Max(latencies) != outcome.Max {
			t.Errorf("%s: points stand for %d requests from %v to %v, of %+v", outcome.Label(), weight, slices.Min(latencies), slices.Max(latencies), outcome.Percentiles)
		}
	}
}

const hostile = "<img src=x onerror=alert(1)></script><!-- ]]> & \"'\x1b]0;title\a\x00\xff\u202e | [a](b) `c`\n```\n::error::x 서비스"

// hostileRun has the same awkward text wherever a user's text can go.
func hostileRun(t *testing.T) string {
	s := newSample(t, "")
	s.id, s.traffic, s.now = 1, 1, time.Second
	s.write(
		record.Scenario{ID: 1, Feature: hostile, Name: hostile, Description: hostile, File: hostile, Tags: []string{hostile}, Rerun: hostile,
			Steps: []record.Step{{Keyword: hostile, Text: hostile, DocString: hostile}}},
		record.ScenarioStart{Scenario: 1, Profiles: []string{hostile}, Overlays: []string{hostile}, Versions: map[string]string{hostile: hostile}},
		record.StepStart{Scenario: 1},
		record.Fault{Scenario: 1, Service: hostile, Path: hostile, Text: hostile},
		record.Limit{Scenario: 1, Label: hostile, Value: ms},
		record.Transition{Scenario: 1, At: ms, App: hostile, Breaker: hostile, From: hostile, To: hostile},
		record.Traffic{ID: 1, Scenario: 1, Targets: []string{hostile}},
		record.Requests{Scenario: 1, Traffic: 1, Items: []record.Request{{Latency: 900 * ms, Status: 200, Body: hostile, Header: hostile}}},
		record.Hits{Scenario: 1, Service: hostile, Items: []record.Hit{{Path: hostile}}},
		record.Reading{Scenario: 1, App: hostile, Source: hostile, Name: hostile, Text: hostile, Values: map[string]float64{hostile: 1}},
		record.Refusal{Scenario: 1, App: hostile, Address: hostile, Count: 1},
		record.Note{Text: hostile},
		record.TrafficEnd{Traffic: 1, Shortfall: hostile},
		record.StepEnd{Scenario: 1, At: s.now, Verdict: record.Failed, Expected: hostile, Observed: hostile, Cause: hostile},
		record.ScenarioEnd{Scenario: 1, At: s.now, Verdict: record.Failed, Problem: hostile, Warnings: []string{hostile}, Logs: map[string]string{hostile: hostile}},
		record.RunEnd{At: s.now, Problem: hostile},
	)
	return s.dir
}

func wantPlainLines(t *testing.T, what, text string) {
	t.Helper()
	if strings.ContainsAny(text, "\x1b\a\x00\u202e") {
		t.Errorf("%s has a control character: %q", what, text)
	}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			t.Errorf("%s has a line that a CI runner would obey: %q", what, line)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	summary := draw(t, hostileRun(t))
	wantPlainLines(t, "the summary", summary.text(t))
	if name := summary.junit(t).Cases[0].Name; !strings.HasPrefix(name, "<img src=x") || !strings.HasSuffix(name, "서비스") {
		t.Errorf("JUnit name %q", name)
	}
	if !json.Valid([]byte(summary.file(t, "summary.json"))) {
		t.Error("summary.json is not valid")
	}
	markdown := summary.file(t, "summary.md")
	wantPlainLines(t, "the Markdown", markdown)
	parts := strings.Split(markdown, "\n```")
	if len(parts) != 3 {
		t.Fatalf("the text opened or closed a fence:\n%s", markdown)
	}
	for _, markup := range []string{"<img", "<!--", "[a](b)", "`c`", " | [a", "\n::"} {
		if strings.Contains(parts[0]+parts[2], markup) {
			t.Errorf("the Markdown has %q outside its fence:\n%s", markup, markdown)
		}
	}
}

func TestUnusableRecordsGetAClearError(t *testing.T) {
	stray := greenRun(t, "")
	stray.write(record.StepEnd{Scenario: 1, Step: 9})
	twice := greenRun(t, "").end()
	for want, runs := range map[string][]string{
		"does not fit those before it": {stray.end()},
		"hold the same run":            {twice, twice},
		"holds no run.record":          {twice, t.TempDir()},
		"at least one run":             nil,
	} {
		if _, err := Draw(t.Context(), Options{Runs: runs, Out: t.TempDir()}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestClearRemovesOnlyTheReport(t *testing.T) {
	dir := greenRun(t, "").end()
	if _, err := Draw(t.Context(), Options{Runs: []string{dir}, Out: dir}); err != nil {
		t.Fatal(err)
	}
	err := Clear(dir)
	if left, _ := os.ReadDir(dir); err != nil || len(left) != 1 || left[0].Name() != record.FileName {
		t.Errorf("left %v, %v", left, err)
	}
}

func TestAVersion1RecordStillDraws(t *testing.T) {
	wantAll(t, "the summary", draw(t, "record/testdata/version-1").text(t), "FAILED opens", "a.feature:4", "2 requests", "stopped early: stopped")
}

func TestThePageHidesSecretsInBodies(t *testing.T) {
	s := greenRun(t, "")
	s.send(record.Request{Due: s.now, Status: 200, Body: `{"user":"visible","access_token":"` + strings.Repeat("issued", 100) + `"}`})
	if page := draw(t, s.end()).file(t, "report.html"); !strings.Contains(page, `\"visible\"`) || strings.Contains(page, "issued") {
		t.Error("the page lacks the body, or shows its token")
	}
}

func TestFanningOutIsNoRetry(t *testing.T) {
	s := greenRun(t, "")
	s.write(record.Hits{Scenario: 1, Service: "place-service", Items: []record.Hit{{Traffic: 1}, {Traffic: 1}, {Traffic: 1}, {}}})
	if got := gjson.Get(draw(t, s.end()).file(t, "summary.json"), "scenarios.0.figures.#.value").Raw; got != "[1,3]" {
		t.Errorf("amplification by service is %s, want [1,3]", got)
	}
}
