package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

const sample = `@suite
Feature: breakers
  When a breaker opens, callers get the fallback.

  Background:
    Given the gateway is running

  @slow
  Scenario: plain
    The breaker stays closed
    when nothing fails.

    When requests carry body:
      """
      a: 1
        b: \"\"\"
      """

  @ruled
  Rule: statuses
    Background:
      Given "ai" is healthy

    Scenario Outline: answers
      Then every response has status <status>

      Examples:
        | status |
        | 500    |
      @rare
      Examples:
        | status |
        | <502>  |
        | 503    |
`

func load(text string, options Options) ([]ParsedScenario, error) {
	options.FS = fstest.MapFS{"f/a.feature": {Data: []byte(text)}}
	if options.Paths == nil {
		options.Paths = []string{"f"}
	}
	return Load(options)
}

func mustLoad(t *testing.T, text string, options Options) []ParsedScenario {
	t.Helper()
	scenarios, err := load(text, options)
	if err != nil {
		t.Fatal(err)
	}
	return scenarios
}

func linesOf(scenarios []ParsedScenario) []int {
	var lines []int
	for _, scenario := range scenarios {
		lines = append(lines, scenario.Line)
	}
	return lines
}

func TestRulesBackgroundsAndOutlinesAreWrittenOut(t *testing.T) {
	scenarios := mustLoad(t, sample, Options{})
	if got := scenarios[0].Steps[1].DocString; got != "a: 1\n  b: \"\"\"" {
		t.Errorf("doc string = %q", got)
	}
	if got := scenarios[0].Description; got != "The breaker stays closed\nwhen nothing fails." {
		t.Errorf("description = %q", got)
	}
	got := scenarios[2]
	if g := got.Gherkin; g.Keyword != "Scenario Outline" || g.Inherited != 2 || g.Background.Line != 5 || !slices.Equal(g.FeatureTags, []string{"@suite"}) {
		t.Errorf("its place in the file = %+v", g)
	}
	got.Source, got.Gherkin = "", record.Gherkin{}
	want := ParsedScenario{Feature: "breakers", Name: "answers (<502>)", File: "f/a.feature", Line: 33,
		Tags: []string{"@suite", "@ruled", "@rare"}, Inherited: 2, SetsScene: []bool{true, true, false}, Kinds: []Kind{Given, Given, Then},
		Steps: []record.Step{
			{Keyword: "Given", Text: "the gateway is running", Line: 6},
			{Keyword: "Given", Text: `"ai" is healthy`, Line: 22},
			{Keyword: "Then", Text: "every response has status <502>", Line: 25},
		}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

const french = "# language: fr\nFonctionnalité: f\n Plan du scénario: s <n>\n  Soit a <n>\n  Lorsqu'il b\n  Exemples:\n  | n |\n  | 1 |\n"

func TestSourceHoldsExactlyThePlannedScenario(t *testing.T) {
	for _, scenario := range append(mustLoad(t, sample, Options{}), mustLoad(t, french, Options{})...) {
		again := mustLoad(t, scenario.Source, Options{})
		same := func(a, b record.Step) bool { a.Line = b.Line; return a == b }
		if len(again) != 1 || again[0].Name != scenario.Name || !slices.Equal(again[0].Tags, scenario.Tags) || !slices.EqualFunc(again[0].Steps, scenario.Steps, same) {
			t.Errorf("%+v\nreads back as %+v", scenario, again)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	want := mustLoad(t, sample, Options{})
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, text := range map[string]string{"BOM": "\ufeff" + sample, "CRLF": crlf, "UTF-16": utf16, "no last newline": strings.TrimSpace(sample)} {
		if got := mustLoad(t, text, Options{}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestLinesSelect(t *testing.T) {
	all := []int{9, 29, 33, 34}
	for suffix, want := range map[string][]int{
		"2": all, "6": all, "8": {9}, "9": {9}, "13": {9}, "17": {9}, "20": all[1:], "22": all[1:], "24": all[1:], "25": all[1:],
		"27": {29}, "29": {29}, "30": {33, 34}, "32": {33, 34}, "34": {34}, "34:9": {9, 34},
	} {
		if got := linesOf(mustLoad(t, sample, Options{Paths: []string{"./f/a.feature:" + suffix}})); !slices.Equal(got, want) {
			t.Errorf(":%s selects %v, want %v", suffix, got, want)
		}
	}
	if got := linesOf(mustLoad(t, sample, Options{Paths: []string{"f/a.feature:9", "f/", "f/a.feature"}})); !slices.Equal(got, all) {
		t.Errorf("overlapping paths select %v", got)
	}
}

func TestTagsSelect(t *testing.T) {
	for filter, want := range map[string][]int{
		"not @slow": {29, 33, 34}, "~@slow": {29, 33, 34}, "slow": {9}, "not @absent": {9, 29, 33, 34},
		"@suite and (@slow or @rare)": {9, 33, 34}, "@ruled && ~@rare": {29}, "@slow,@ruled&&@rare": {9, 33, 34},
		"not @slow and not @rare": {29}, "not(@slow or @rare)": {29}, "@rare and @slow or @slow": {9},
	} {
		if got := linesOf(mustLoad(t, sample, Options{Tags: filter})); !slices.Equal(got, want) {
			t.Errorf("%q selects %v, want %v", filter, got, want)
		}
	}
	for _, filter := range []string{"@a &&", "not", "(@a", "@a)", "@a @b", "and @a", "()", "@a & @b", "not @a@b", "~@"} {
		_, err := load(sample, Options{Tags: filter})
		testenv.WantError(t, err, "cannot be read", `like "not @slow"`)
	}
}

func TestSelectingNothingIsRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"their tags are @rare, @ruled, @slow, @suite":         {Tags: "@slwo"},
		"f/a.feature:7: no scenario is on this line":          {Paths: []string{"f", "f/a.feature:7"}},
		"the nearest is f/a.feature:34":                       {Paths: []string{"f/a.feature:99"}},
		`f/a.feature:9: the tag filter "not @slow" leaves`:    {Paths: []string{"f/a.feature:9:29"}, Tags: "not @slow"},
		"f/a.featur: no such file or folder; did you mean f/": {Paths: []string{"f/a.featur:3"}},
		"a line number needs a file":                          {Paths: []string{"f:3"}},
		"no features were named":                              {Paths: []string{}},
	} {
		_, err := load(sample, options)
		testenv.WantError(t, err, want)
	}
	_, err := Load(Options{Paths: []string{t.TempDir()}})
	testenv.WantError(t, err, "holds no .feature file")
}

func TestWhatWouldRunLessThanWrittenIsRefused(t *testing.T) {
	const head, good = "Feature: f\n", "Scenario: good\nGiven a\n"
	const outline = head + "Scenario Outline: o\nGiven a <x>\n"
	for _, test := range []struct {
		text string
		line int
		want string
	}{
		{"# nothing\n", 1, `no "Feature:"`},
		{head, 1, "has no scenario"},
		{"Featur: f\n", 1, `did you mean "Feature:"`},
		{good, 1, `expected "Feature:"`},
		{"# language: xx\n" + head, 1, "no such language"},
		{head + good + "Tehn b\n", 4, `did you mean "Then"`},
		{head + good + "\u00a0Then b\n", 4, "U+00A0 (no-break space)"},
		{head + good + "Scenario two\n", 4, `did you mean "Scenario:"`},
		{head + good + "Scenario outline: two\n", 4, `did you mean "Scenario Outline:"`},
		{head + good + "\"\"\"\nx\nThen b\n", 4, "never closed"},
		{head + good + "@last", 4, "the file ends"},
		{head + "@a b\n" + good, 2, "cannot hold a space"},
		{head + "Scenario: caf\xe9\n", 2, "UTF-8"},
		{head + "Background:\nGiven a\nScenario: s\n", 4, "has no steps"},
		{head + "Scenario: s\n# note\nGivn a\nThen b\n", 4, `exactly "Given"`},
		{head + "Scenario: s\nSome prose.\ngiven a\nThen b\n", 4, `exactly "Given"`},
		{head + "Scenario: s\nGiven: a\nThen b\n", 3, `exactly "Given"`},
		{head + "Background:\nNad a\n" + good, 3, `exactly "And"`},
		{head + "Scenario: s\nthe load stops\nThen b\n", 3, "start it with Given"},
		{head + "Scenario: s\nSuppose the load stops\nThen b\n", 3, "start it with Given"},
		{head + "Scenario: s\nSuppose a:\n\"\"\"\nx\n\"\"\"\nThen b\n", 4, "belongs below a step"},
		{head + "Scenaro: lost\nGiven a\n" + good, 2, `did you mean "Scenario:"`},
		{head + "Background\nGiven a\n" + good, 2, `did you mean "Background:"`},
		{head + "Test: lost\nGiven a\nThen b\n" + good, 3, `below a "Scenario:"`},
		{head + good + "Rule: r\nBackground:\nGiven a\n", 5, "would never run"},
		{head + good + "| x |\n| 1 | 2\n", 5, "end the row with |"},
		{outline, 2, `no "Examples:"`},
		{outline + "Examples:\n| x |\n", 4, "no rows"},
		{outline + "Examples:\nThen b\n| x |\n| 1 |\n", 5, "before any Examples"},
		{outline + "Examples:\n| y |\n| 1 |\n", 3, "<x> is not a column of the Examples on line 5, which has y"},
		{outline + "\"\"\"\nk: <z>\n\"\"\"\nExamples:\n| x |\n| 1 |\n", 3, "<z> is not a column"},
		{outline + "Examples:\n| x | x |\n| 1 | 2 |\n", 5, "two columns"},
		{outline + "Examples:\n| x |\n| 1 | 2\n", 6, "end the row with |"},
		{outline + "Examples:\n| x |\n| 1 | 2 |\n", 6, "number of cells"},
		{outline + "Examples:\n| x |\n| 1\\nThen b |\n", 6, "line break"},
		{head + "Background:\nGiven <x>\nScenario: o\nGiven a\nExamples:\n| x |\n| 1 |\n", 3, "in a Background"},
		{head + good + "And " + strings.Repeat("a", MaxLineBytes), 4, "at most 60000 bytes"},
		{outline + "And <x><x>\nExamples:\n| x |\n|" + strings.Repeat("a", 40_000) + "|\n", 7, "longer than 60000 bytes"},
	} {
		_, err := load(test.text, Options{Defined: func(text string) bool { return text == "the load stops" }})
		testenv.WantError(t, err, fmt.Sprintf("f/a.feature:%d: ", test.line), test.want)
	}
}

func TestProseAndMarkupAreLeftAlone(t *testing.T) {
	mustLoad(t, `Feature: f
  Given a window of five, two failures are 40%.
  When the breaker opens, and
  Then closes, all is well.
  Examples: a hang, a reset
  * one point
  * another

  Scenario Outline: s
    They wait, and
    then they give up.
    Rules differ by route

    Given <a b>
      """
      <user><name><a b></name><br/></user> /(?<segment>.*)
      """
    Examples:
      | a b | why |
      | 1   | doc | # a comment
`, Options{})
}

func TestSizeLimits(t *testing.T) {
	_, err := load(strings.Repeat("#\n", MaxFileLines), Options{})
	testenv.WantError(t, err, "at most 1 MiB and 10000 lines")
	_, err = load(strings.Repeat("#", MaxFileBytes+1), Options{})
	testenv.WantError(t, err, "at most 1 MiB")
	_, err = load("Feature: f\nScenario: s\nGiven "+strings.Repeat("a", 50_000)+"\nExamples:\n"+strings.Repeat("|x|\n", 400), Options{})
	testenv.WantError(t, err, "larger than 16 MiB")
}

func TestLinkedFoldersAreFollowedOnce(t *testing.T) {
	root, elsewhere := t.TempDir(), t.TempDir()
	for _, err := range []error{
		os.WriteFile(filepath.Join(elsewhere, "a.feature"), []byte(french), 0o600),
		os.WriteFile(filepath.Join(root, "._a.feature"), []byte{0}, 0o600),
		os.Symlink(elsewhere, filepath.Join(root, "linked")),
		os.Symlink(root, filepath.Join(elsewhere, "loop")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if scenarios, err := Load(Options{Paths: []string{root, elsewhere}}); err != nil || len(scenarios) != 1 {
		t.Errorf("got %d scenarios, %v", len(scenarios), err)
	}
}

func TestAnyOrderOfLinesLoadsOrNamesALine(t *testing.T) {
	pool := strings.Split(sample+"# language: de\n|\nGivn a", "\n")
	rapid.Check(t, func(t *rapid.T) {
		lines := strings.Split(sample, "\n")
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			lines[rapid.IntRange(0, len(lines)-1).Draw(t, "at")] = rapid.SampledFrom(pool).Draw(t, "line")
		}
		scenarios, err := load(strings.Join(lines, "\n"), Options{})
		if err == nil && len(scenarios) == 0 || err != nil && !strings.HasPrefix(err.Error(), "f/a.feature:") {
			t.Fatalf("got %d scenarios, %v", len(scenarios), err)
		}
	})
}

func TestNearestLooksPastNamesAndNumbers(t *testing.T) {
	examples := []string{`"X" hangs`, `breaker "B" is OPEN`, `I send 4 requests to "GET /p"`, `I wait 2s`}
	for text, want := range map[string]int{`"a-very-long-service-name" hang`: 0, `braker "I send requests" is open`: 1, `I sent 12000 request to "POST /api/x"`: 2} {
		if got := Nearest(text, examples); got != examples[want] {
			t.Errorf("Nearest(%q) = %q", text, got)
		}
	}
}
