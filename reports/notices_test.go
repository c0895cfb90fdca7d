package reports

import (
	"fmt"
	"html"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/reports/record"
)

var htmlTag = regexp.MustCompile(`<[^>]*>`)

// forPeople gives the text that a reader sees in each report.
func (s Summary) forPeople(t *testing.T) map[string]string {
	t.Helper()
	return map[string]string{
		"the summary":  s.text(t),
		"the page":     html.UnescapeString(htmlTag.ReplaceAllString(s.file(t, pageName), "")),
		"the Markdown": strings.ReplaceAll(s.file(t, "summary.md"), `\`, ""),
	}
}

func TestRefusalsAndNotesAreToldOnce(t *testing.T) {
	note := record.Note{Text: "the probe could not attach: " + strings.Repeat("a long reason, ", 20) + "and its end"}
	first, second := greenRun(t, "1/2"), greenRun(t, "2/2")
	first.write(note, note,
		record.Refusal{App: "gateway", Address: "zipkin:9411", Count: 2},
		record.Refusal{Scenario: 1, App: "gateway", Address: "zipkin:9411", Count: 3},
		record.Refusal{Scenario: 1, App: "orders", Address: "zipkin:9411", Count: 1},
		record.Refusal{Scenario: 1, App: "orders", Address: "db:5432", Count: 1})
	second.write(note, record.Refusal{Scenario: 1, App: "gateway", Address: "zipkin:9411", Count: 1000})
	summary := draw(t, first.end(), second.end())

	for what, text := range summary.forPeople(t) {
		for _, want := range []string{
			"gateway and orders tried to connect to zipkin:9411 (1,006 times, first while starting or warming up)",
			"orders tried to connect to db:5432 in ai.feature:10", "zipkin:9411",
			"to a mock's addresses or, if load may reach it, to a service with real: true", note.Text,
		} {
			if count := strings.Count(text, want); count != 1 {
				t.Errorf("%s has %q %d times", what, want, count)
			}
		}
	}
	got := gjson.Get(summary.file(t, "summary.json"), `[verdict,notes.#,refusals.#.[address,apps,count]]|@ugly`).Raw
	if want := `["passed",1,[["db:5432",["orders"],1],["zipkin:9411",["gateway","orders"],1006]]]`; got != want {
		t.Errorf("summary.json has %s, want %s", got, want)
	}
	wantAll(t, "summary.json", summary.file(t, "summary.json"), note.Text, "real: true")
	for what, text := range draw(t, greenRun(t, "").end()).forPeople(t) {
		if strings.Contains(text, "real: true") {
			t.Errorf("%s has a remedy with nothing refused", what)
		}
	}
}

func TestOnlyJSONListsEveryOneOfManyRefusals(t *testing.T) {
	s := greenRun(t, "")
	for port := range 60 {
		s.write(record.Refusal{App: "gateway", Address: fmt.Sprint("db:", 5000+port), Count: 1})
	}
	summary := draw(t, s.end())
	for what, text := range summary.forPeople(t) {
		wantAll(t, what, text, "db:5049", "10 more, which summary.json lists")
	}
	if count := gjson.Get(summary.file(t, "summary.json"), "refusals.#").Int(); count != 60 {
		t.Errorf("summary.json has %d refusals", count)
	}
}

func TestAStepShowsItsLastReadings(t *testing.T) {
	s := newSample(t, "").plan("polls", nil, "the breaker opens", "the metric rises", "no reading")
	start := s.begin()
	for i, state := range []string{"CLOSED", "CLOSED", "CLOSED", "OPEN", "CLOSED"} {
		s.now = start + 100*ms*(1<<i)
		s.write(record.Reading{Scenario: 1, At: s.now, App: "gateway", Source: "actuator", Name: "breaker aiCB", Text: state,
			Values: map[string]float64{"rate": 49.999, "mean": math.NaN()}})
	}
	for i := range 1000 {
		s.write(record.Reading{Scenario: 1, Step: 1, At: s.now, Source: "probe", Name: "calls", Values: map[string]float64{"sum": float64(i)}})
	}
	page := draw(t, s.end()).forPeople(t)["the page"]
	_, steps, _ := strings.Cut(strings.Join(strings.Fields(page), " "), "the breaker opens")
	wantAll(t, "the steps", steps,
		"400ms breaker aiCB CLOSED mean NaN, rate 49.999 actuator of gateway, read 3 times "+
			"800ms breaker aiCB OPEN mean NaN, rate 49.999 actuator of gateway "+
			"1.6s breaker aiCB CLOSED mean NaN, rate 49.999 actuator of gateway 2Then the metric rises 992 earlier readings",
		"in the record 1.6s calls sum 992 probe", "sum 999 probe 3Then no reading")
}

func TestAFailureComesWithWhatItsStepRead(t *testing.T) {
	s := newSample(t, "").steady("passes", record.Passed, 5, ms).steady("fails", record.Failed, 5, ms)
	reading := record.Reading{Scenario: 2, Step: 1, At: s.now, App: "gateway", Source: "actuator", Name: "breaker aiCB", Text: "CLOSED",
		Values: map[string]float64{"failure rate": 40, "mean": math.NaN()}}
	s.write(reading, reading, record.Refusal{App: "gateway", Address: "auth:8080", Count: 1}, record.Note{Text: "a note"})
	summary := draw(t, s.end())

	const read = "breaker aiCB: CLOSED, failure rate 40, mean NaN (actuator of gateway, read 2 times)"
	for what, text := range summary.forPeople(t) {
		wantAll(t, what, text, read)
	}
	passes, fails, _ := strings.Cut(summary.file(t, "junit.xml"), `name="fails"`)
	wantAll(t, "the failed case", fails, read, "auth:8080 while starting", "real: true", "a note")
	if strings.Contains(passes, "auth:8080") {
		t.Errorf("a case that passed has the refusal:\n%s", passes)
	}
	got := gjson.Get(summary.file(t, "summary.json"), "scenarios.1.steps.1.readings|@ugly").Raw
	want := `[{"atMs":6,"app":"gateway","source":"actuator","name":"breaker aiCB","text":"CLOSED","values":{"failure rate":40,"mean":null},"times":2}]`
	if got != want {
		t.Errorf("summary.json has %s, want %s", got, want)
	}
}

func TestAReadingOfNoStepIsDamage(t *testing.T) {
	s := greenRun(t, "")
	s.write(record.Reading{Scenario: 1, Step: 2})
	if _, err := Draw(t.Context(), Options{Runs: []string{s.end()}, Out: t.TempDir()}); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestRecordsOfBothVersionsAreDrawnComparedAndExported(t *testing.T) {
	const one, two = "record/testdata/version-1", "record/testdata/version-2"
	wantAll(t, "the page of version 2", draw(t, two).forPeople(t)["the page"], "auth-token:8080 (3 times", "native transport", "failure rate 62.5")
	var exports [2]strings.Builder
	for i, dir := range []string{one, two} {
		if summary := draw(t, dir); summary.Failed != 1 {
			t.Errorf("%s: %+v", dir, summary)
		}
		if err := Export(t.Context(), &exports[i], ExportOptions{Runs: []string{dir}}); err != nil {
			t.Fatal(err)
		}
	}
	if exports[0].String() != exports[1].String() {
		t.Errorf("the same requests are exported as\n%sand as\n%s", &exports[0], &exports[1])
	}
	// Both runs were interrupted.
	comparison, err := Compare(t.Context(), CompareOptions{Old: one, New: two})
	if err != nil || comparison.Verdict != record.Inconclusive || comparison.failing != 1 {
		t.Errorf("%+v, %v", comparison, err)
	}
}
