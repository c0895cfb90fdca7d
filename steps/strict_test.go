package steps

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports"
	"github.com/breakertest/breakertest/reports/record"
)

const sendsAndChecks = "  When I send 1 request to \"GET /p/\"\n  Then every response has status 200\n"

func answerOK(http.ResponseWriter, *http.Request) {}

func TestAStrictRunLeavesAPassWithAWarningUndecided(t *testing.T) {
	options := plainTarget(t, "Scenario: sound\n"+sendsAndChecks+"Scenario: unrouted\n  When I send 1 request to \"GET /q\"\n  Then no response has status 5xx\n", answerOK)
	wantResults(t, options, record.Passed, map[string]record.Verdict{"sound": record.Passed, "unrouted": record.Passed})
	options.Strict = true
	wantResults(t, options, record.Inconclusive, map[string]record.Verdict{"sound": record.Passed, "unrouted": record.Inconclusive})
}

func TestRunningLoadTakesUpAHeaderAndABody(t *testing.T) {
	options := plainTarget(t, `
Scenario: S
  Given background load of 50 requests per second to "POST /p/"
  Then a new response has status 200 within 20s
  When requests carry header "X-Tenant" with value "blue"
  And requests carry body:
    """
    hello
    """
  Then the last response has a body containing "blue hello"
  And at least 1 response has a body containing "[ ]"
`, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "[%s %s]", r.Header.Get("X-Tenant"), body)
	})
	wantResults(t, options, record.Passed, map[string]record.Verdict{"S": record.Passed})
}

func TestASecretThatAFileSpellsOutIsJudgedAndKeptOutOfEveryReport(t *testing.T) {
	secrets := []string{"from-the-harness-file", "from-the-targets", "in-a-cookie", "in-a-b0dy", strings.Repeat("from-a-step", 30)}
	options := plainTarget(t, `
Scenario: S
  Given requests carry header "X-Auth-Token" with value "`+secrets[4]+`"
  When I send 1 request to the targets in "t.txt"
  Then no response has a body containing "the-harness-"
`, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintln(w, r.Header.Get("X-Api-Key"), r.Header.Get("X-Access-Key"), r.Cookies()[1].Value, strings.Split(string(body), `"`)[3], r.Header.Get("X-Auth-Token"))
	})
	files := options.FS.(fstest.MapFS)
	files["t.txt"] = &fstest.MapFile{Data: []byte("POST /p/\nX-Access-Key: " + secrets[1] + "\nCookie: a=b; id=" + secrets[2] + "\n@body\n")}
	files["body"] = &fstest.MapFile{Data: []byte(`{"password": "` + secrets[3] + `"}`)}
	harness := testenv.Must(os.ReadFile(options.Config))(t)
	testenv.Check(t, os.WriteFile(options.Config, fmt.Appendf(harness, "headers: {X-Api-Key: %s}\n", secrets[0]), 0o600))
	var shown strings.Builder
	options.Output = &shown
	wantResults(t, options, record.Failed, map[string]record.Verdict{"S": record.Failed})
	for entry, err := range record.Read(options.Out) {
		fmt.Fprint(&shown, entry, err)
	}
	for _, name := range []string{"report.html", "summary.json", "summary.md", "junit.xml"} {
		shown.Write(testenv.Must(os.ReadFile(filepath.Join(options.Out, name)))(t))
	}
	for _, secret := range secrets {
		if start := fmt.Sprintf("%.21s", secret); strings.Contains(shown.String(), start) {
			t.Errorf("%s is shown or stored", start)
		}
	}
}

func TestAPlanningErrorShowsNoSecretAndNoEscape(t *testing.T) {
	for _, step := range []string{
		`requests cary header "Authorization" with value "Bearer hushhush"`, `I set the header "X-Api-Key" to "hushhush"`,
		`I send 1 request to "get /a?token=hushhush1"`, "I sign in with eyJhushhushhush.e30.x \x1b]0;title\a\x1b[2J",
	} {
		if err := dryRun(t, step); err == nil || strings.Contains(err.Error(), "hushhush") || strings.ContainsAny(err.Error(), "\x1b\a") {
			t.Errorf("%q: %q", step, err)
		}
	}
}

func TestShardsMergeOnlyIfCutFromOneSuiteAndNoneWasRefused(t *testing.T) {
	options := plainTarget(t, "Scenario: A\n"+sendsAndChecks, answerOK)
	options.FS.(fstest.MapFS)["b.feature"] = &fstest.MapFile{Data: []byte("Feature: G\nScenario: B\n" + sendsAndChecks)}
	out := options.Out
	mergedAfter := func(shard string, paths ...string) record.Verdict {
		options.Shard, options.Paths, options.Out = shard+"/2", paths, filepath.Join(out, shard)
		_, _ = Run(t.Context(), options)
		return testenv.Must(reports.Draw(t.Context(), reports.Options{Runs: []string{out}, Out: t.TempDir()}))(t).Verdict
	}
	for i, c := range []struct {
		shard string
		paths []string
		want  record.Verdict
	}{
		{"1", []string{"a.feature", "b.feature"}, record.Inconclusive},
		{"2", []string{"b.feature", "a.feature"}, record.Inconclusive},
		{"2", []string{"."}, record.Passed},
		{"2", []string{"missing.feature"}, record.Inconclusive},
		{"2", []string{"missing.feature"}, record.Inconclusive},
	} {
		if got := mergedAfter(c.shard, c.paths...); got != c.want {
			t.Errorf("after run %d, the merge is %s", i+1, got)
		}
	}
	if kept := resultsIn(t, filepath.Join(out, "2", "previous.record")); kept["B"].verdict != record.Passed {
		t.Errorf("the last record that ran is lost: %v", kept)
	}
}

// stuckFiles are never opened until the test ends.
type stuckFiles struct {
	opening func()
	test    context.Context
}

func (s stuckFiles) Open(string) (fs.File, error) {
	s.opening()
	<-s.test.Done()
	return nil, fs.ErrClosed
}

func TestAnInterruptEndsPlanning(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	options := plainTarget(t, "", answerOK)
	options.FS = stuckFiles{interrupt, t.Context()}
	if verdict, err := Run(ctx, options); verdict != record.Inconclusive || err != nil {
		t.Errorf("%s, %v", verdict, err)
	}
}
