package steps

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cucumber/godog"
	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

type userKey struct{}

func echoUser(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.URL.Path, " for ", r.Header.Get("X-User"))
}

func cucumberJSON(t *testing.T, options Options) string {
	t.Helper()
	return string(testenv.Must(os.ReadFile(filepath.Join(options.Out, "cucumber.json")))(t))
}

func TestAGodogSuiteRunsBesideOurSteps(t *testing.T) {
	options := plainTarget(t, `
  In short I have 3 apples to eat

Background:
  Given I have 2 apples
@fruit
Scenario Outline: <n> more
  And I have <n> apples
  And these accounts:
    | name | password       |
    | a\|b | hunter2hunter2 |
  And the note:
    """text
    keep <n>
    """
  When I send 1 request to "GET /p/$user"
  Then all responses have status 200 in the whole scenario
  And every response has a body containing "/p/ann for ann"
  And our own step sees the user
  And there are <sum> apples and 1 response
  Examples:
    | n | sum |
    | 1 | 3   |
    | 5 | 7   |
`, echoUser)
	var heard []string
	options.Strict = true
	options.Steps = func(v *Vocabulary) {
		v.Step(`our own step sees the user`, func(ctx context.Context, _ *Scenario, _ []string) error {
			if ctx.Value(userKey{}) != "ann" {
				return errors.New("no user")
			}
			return nil
		})
	}
	options.ScenarioInitializer = func(sc *godog.ScenarioContext) {
		apples := 0
		sc.Before(func(ctx context.Context, s *godog.Scenario) (context.Context, error) {
			heard = append(heard, s.Name+s.Tags[0].Name)
			ScenarioFrom(ctx).SetHeader("X-User", "ann")
			return context.WithValue(ctx, userKey{}, "ann"), nil
		})
		sc.StepContext().Before(func(ctx context.Context, step *godog.Step) (context.Context, error) {
			step.Text = strings.ReplaceAll(step.Text, "$user", "ann")
			return ctx, nil
		})
		sc.StepContext().After(func(ctx context.Context, step *godog.Step, status godog.StepResultStatus, _ error) (context.Context, error) {
			heard = append(heard, step.Text+": "+status.String())
			return ctx, nil
		})
		sc.After(func(ctx context.Context, _ *godog.Scenario, _ error) (context.Context, error) {
			return godog.Attach(ctx, godog.Attachment{FileName: "log", MediaType: "text/plain", Body: []byte("with hunter2hunter2")}), nil
		})
		sc.Given(`I have (\d+) apples`, func(n int) { apples += n })
		sc.Step(`^these accounts:$`, func(table *godog.Table) { heard = append(heard, table.Rows[1].Cells[0].Value) })
		sc.Step(`^the note:$`, func(note *godog.DocString) { heard = append(heard, note.MediaType+" "+note.Content) })
		sc.Then(`^there are (\d+) apples and (\d+) response$`, func(ctx context.Context, n, responses int) error {
			got, err := ScenarioFrom(ctx).Responses(ctx)
			if apples != n || len(got) != responses {
				return fmt.Errorf("%d apples and %d responses", apples, len(got))
			}
			return err
		})
	}
	options.DryRun = true
	if verdict, err := Run(t.Context(), options); verdict != record.Passed || heard != nil {
		t.Fatalf("a dry run is %s with %v, and called %q", verdict, err, heard)
	}
	options.DryRun = false
	wantResults(t, options, record.Passed, map[string]record.Verdict{"1 more": record.Passed, "5 more": record.Passed})
	for _, want := range []string{"5 more@fruit", "a|b", "text keep 5", "all responses have status 200 in the whole scenario: passed"} {
		if !slices.Contains(heard, want) {
			t.Errorf("the suite did not hear %q among %q", want, heard)
		}
	}

	report := cucumberJSON(t, options)
	for path, want := range map[string]string{
		`#`: "1", `0.description`: "In short I have 3 apples to eat",
		`0.elements.#.type`:                           `["background","scenario","background","scenario"]`,
		`0.elements.2.steps.#.name`:                   `["I have 2 apples"]`,
		`0.elements.3.[keyword,name,line]`:            `["Scenario Outline","5 more",25]`,
		`0.elements.3.steps.1.rows.1.cells.0`:         "a|b",
		`0.elements.3.steps.2.doc_string|@ugly`:       `{"value":"keep 5","content_type":"text","line":14}`,
		`0.elements.3.steps.4.name`:                   "all responses have status 200 in the whole scenario",
		`0.elements.3.steps.7.embeddings.#.name`:      `["log"]`,
		`0.elements.3.steps.7.embeddings.0.mime_type`: "text/plain",
	} {
		if got := gjson.Get(report, path).String(); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	for entry, err := range record.Read(options.Out) {
		if err != nil {
			t.Fatal(err)
		}
		if end, is := entry.(record.ScenarioEnd); is {
			report += string(end.Attachments[0].Body)
		}
	}
	if strings.Contains(report, "hunter2") {
		t.Errorf("a password from a table is kept:\n%s", report)
	}
}

func TestNothingThatGoesWrongInAGodogSuitePasses(t *testing.T) {
	troubles := map[string]func(context.Context) error{
		"error":     func(context.Context) error { return errors.New("no") },
		"panic":     func(context.Context) error { panic("no") },
		"pending":   func(context.Context) error { return godog.ErrPending },
		"skip":      func(context.Context) error { return godog.ErrSkip },
		"undefined": func(context.Context) error { return godog.ErrUndefined },
		"undecided": func(context.Context) error { return ErrInconclusive },
		"T.Fail":    func(ctx context.Context) error { godog.T(ctx).Fail(); return nil },
		"T.FailNow": func(ctx context.Context) error { godog.T(ctx).FailNow(); return nil },
		"T.SkipNow": func(ctx context.Context) error { godog.T(ctx).SkipNow(); return nil },
		"Goexit":    func(context.Context) error { runtime.Goexit(); return nil },
		"ignored":   func(ctx context.Context) error { _, _ = ScenarioFrom(ctx).Received(ctx, "nobody"); return nil },
	}
	feature := "Scenario: sound\nThen it works\nAnd it nests\n"
	for trouble := range troubles {
		for _, place := range []string{"step", "nested", "Before", "BeforeStep", "AfterStep", "After"} {
			feature += fmt.Sprintf("Scenario: %s %s\nThen it %s\n", place, trouble, map[bool]string{true: "nests", false: "works"}[place == "nested"])
		}
	}
	options := plainTarget(t, feature, answerOK)
	options.ScenarioInitializer = func(sc *godog.ScenarioContext) {
		var name string
		at := func(ctx context.Context, places ...string) error {
			if place, trouble, _ := strings.Cut(name, " "); slices.Contains(places, place) {
				return troubles[trouble](ctx)
			}
			return nil
		}
		sc.Before(func(ctx context.Context, s *godog.Scenario) (context.Context, error) {
			name = s.Name
			return ctx, at(ctx, "Before")
		})
		sc.After(func(ctx context.Context, _ *godog.Scenario, _ error) (context.Context, error) {
			return ctx, at(ctx, "After")
		})
		sc.StepContext().Before(func(ctx context.Context, _ *godog.Step) (context.Context, error) { return ctx, at(ctx, "BeforeStep") })
		sc.StepContext().After(func(ctx context.Context, _ *godog.Step, _ godog.StepResultStatus, _ error) (context.Context, error) {
			return ctx, at(ctx, "AfterStep")
		})
		sc.Step(`^it works$`, func(ctx context.Context) error { return at(ctx, "step", "nested") })
		sc.Step(`^it nests$`, func() godog.Steps { return godog.Steps{"it works"} })
	}
	results := wantResults(t, options, record.Failed, map[string]record.Verdict{
		"sound": record.Passed, "step error": record.Failed, "step T.Fail": record.Failed, "After T.Fail": record.Failed, "After error": record.Failed,
		"step pending": record.Inconclusive, "Before skip": record.Inconclusive, "step undecided": record.Inconclusive,
		"nested pending": record.Inconclusive, "nested undecided": record.Inconclusive,
	})
	report := cucumberJSON(t, options)
	for name, result := range results {
		shown := gjson.Get(report, fmt.Sprintf(`0.elements.#(name==%q).steps.0.result.status`, name)).String()
		if name != "sound" && (result.verdict != record.Failed && result.verdict != record.Inconclusive || shown != "failed") {
			t.Errorf("%s is %q, and shown as %q", name, result.verdict, shown)
		}
	}
}

func TestNestedStepsMayBeOurs(t *testing.T) {
	options := plainTarget(t, `
Scenario: passes
  Given "it" means [the gateway is running]
  And requests carry header "X-User" with value "bob"
  When "it" means [I send 2 requests to "GET /p/a"]
  Then every response has a body containing "/p/a for bob"
  And "it" means [all responses have status 200 for "GET /p/a"]
Scenario: fails
  When I send 1 request to "GET /p/a"
  Then "it" means [every response has status 500]
Scenario: no traffic after all
  When "it" means [I wait 1ms]
  Then no response has status 500
Scenario: undefined
  Then "it" means [nothing at all]
Scenario: another system
  Given "it" means [the gateway is running with profile "x"]
`, echoUser)
	options.Strict = true
	options.ScenarioInitializer = func(sc *godog.ScenarioContext) {
		sc.Step(`^"it" means \[(.*)\]$`, func(step string) godog.Steps { return godog.Steps{step} })
	}
	results := wantResults(t, options, record.Failed, map[string]record.Verdict{
		"passes": record.Passed, "fails": record.Failed,
		"no traffic after all": record.Inconclusive, "undefined": record.Inconclusive, "another system": record.Inconclusive,
	})
	if expected := results["fails"].last.Expected; !strings.Contains(expected, "500") || strings.Contains(expected, "means") {
		t.Errorf("the evidence of the nested step is lost: %q", expected)
	}
}

func TestAGodogSuiteIsCheckedBeforeTheStart(t *testing.T) {
	suite := func(sc *godog.ScenarioContext) {
		sc.Given(`^the shop is open$`, func() {})
		sc.Step(`^I buy (\w+)$`, func() {})
		sc.Step(`^I buy milk$`, func() {})
		sc.Step(`^I wait 1s$`, func() {})
	}
	for step, want := range map[string]string{
		"Given the shop is opened": "nearest sentence is: the shop is open",
		"Then the shop is open":    "is defined only for Given",
		"When I buy milk":          "and ^I buy milk$ (godog_test.go:",
		"When I wait 1s":           "ambiguous",
		"When I sleep 1 second":    "ambiguous",
	} {
		options := plainTarget(t, "Scenario: S\n"+step, answerOK)
		options.ScenarioInitializer = suite
		if _, err := Run(t.Context(), options); err == nil || !strings.HasPrefix(err.Error(), "a.feature:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 3 and %q", step, err, want)
		}
	}
	options := plainTarget(t, "Scenario: S\nWhen I wait 1s", answerOK)
	options.ScenarioInitializer = func(sc *godog.ScenarioContext) { sc.Step(`(`, func() {}) }
	if _, err := Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), "ScenarioInitializer panicked") {
		t.Errorf("a bad pattern gives %v", err)
	}
}

func TestOnlyAGodogThenStepJudgesTraffic(t *testing.T) {
	const send = "When I send 1 request to \"GET /p/\"\n"
	options := plainTarget(t, "Scenario: judged\n"+send+"Then it is so\nScenario: alone\nWhen it is so\n"+
		"Scenario: before\nGiven it is so\n"+send+"Scenario: after\n"+send+"And it is so\nScenario: only hooked\n"+send, answerOK)
	options.Strict = true
	options.ScenarioInitializer = func(sc *godog.ScenarioContext) {
		sc.Before(func(ctx context.Context, _ *godog.Scenario) (context.Context, error) { return ctx, nil })
		sc.Step(`^it is so$`, func() {})
	}
	wantResults(t, options, record.Inconclusive, map[string]record.Verdict{
		"judged": record.Passed, "alone": record.Passed, "before": record.Inconclusive, "after": record.Inconclusive, "only hooked": record.Inconclusive,
	})
}

func TestOwnStepsTakeTablesAndDocStrings(t *testing.T) {
	options := plainTarget(t, "Scenario: table\nThen it reads\n|a|b|\n|1|2|\nScenario: text\nThen it reads\n\"\"\"\nhi\n\"\"\"\nScenario: unread\nThen it does not\n|a|\n", answerOK)
	var read []string
	options.Strict = true
	options.Steps = func(v *Vocabulary) {
		v.Step(`it (reads|does not)`, func(_ context.Context, s *Scenario, words []string) error {
			if words[0] == "reads" {
				read = append(read, fmt.Sprint(s.Table(), s.DocString()))
			}
			return nil
		})
	}
	wantResults(t, options, record.Inconclusive, map[string]record.Verdict{"table": record.Passed, "text": record.Passed, "unread": record.Inconclusive})
	if want := []string{"[[a b] [1 2]]", "[]hi"}; !slices.Equal(read, want) {
		t.Errorf("read %q, want %q", read, want)
	}
}
