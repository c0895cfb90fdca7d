package reports

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/reports/record"
)

func TestCucumberJSONFailsWhateverDidNotPass(t *testing.T) {
	run := greenRun(t, "1/3").steady("green", record.Inconclusive, 1, ms)
	run.plan("warned", nil, "a").begin()
	run.step(0, ms, passed)
	run.write(record.ScenarioEnd{Scenario: run.id, At: run.now, Verdict: record.Inconclusive, Problem: "the run is strict"})
	run.plan("never ran", nil, "a", "b")
	report := draw(t, run.end(), greenRun(t, "2/3").end()).file(t, "cucumber.json")

	for path, want := range map[string]string{
		`#.uri`:             `["ai.feature","breakertest"]`,
		`0.elements.#.name`: `["green","green","green","warned","never ran"]`,
		`0.elements.#.steps.#(result.status=="failed")#.line`: `[[],[],[22],[31],[42]]`,
		`0.elements.1.id`:                    "breakertest-aicb;green;;2",
		`1.elements.0.steps.0.result.status`: "failed",
	} {
		if got := gjson.Get(report, path).String(); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	wantAll(t, "the error", gjson.Get(report, "0.elements.3.steps.0.result.error_message").String(), "inconclusive", "the run is strict")
}

func TestCucumberRowsUndoATablesEscapes(t *testing.T) {
	want := []cucumberRow{{[]string{`a|b`, `c\`, "", "d\ne", `\n`}}}
	if got := cucumberRows(`| a\|b | c\\ |  | d\ne | \\n |`); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnotherCucumbersJSONIsNotOverwritten(t *testing.T) {
	options := Options{Runs: []string{greenRun(t, "").end()}, Out: t.TempDir()}
	for range 2 {
		if _, err := Draw(t.Context(), options); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(options.Out, "cucumber.json"), []byte("[\n {\n \"id\": \"shop\"}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Draw(t.Context(), options); err == nil {
		t.Error("it was overwritten")
	}
}
