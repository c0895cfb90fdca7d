package steps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

type result struct {
	verdict  record.Verdict
	last     record.StepEnd
	warnings []string
}

// resultsIn reads a record, by scenario name.
func resultsIn(t *testing.T, out string) map[string]result {
	t.Helper()
	names, results := map[int]string{}, map[string]result{}
	for entry, err := range record.Read(out) {
		if err != nil {
			t.Fatal(err)
		}
		switch e := entry.(type) {
		case record.Scenario:
			names[e.ID], results[e.Name] = e.Name, result{}
		case record.StepEnd:
			results[names[e.Scenario]] = result{last: e}
		case record.ScenarioEnd:
			results[names[e.Scenario]] = result{e.Verdict, results[names[e.Scenario]].last, e.Warnings}
		}
	}
	return results
}

// plainTarget gives options for load on a server with no actuator.
func plainTarget(t *testing.T, feature string, handler http.HandlerFunc) Options {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/p/", handler)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	config := filepath.Join(t.TempDir(), "breakertest.yaml")
	if err := os.WriteFile(config, []byte("gateway:\n  url: "+server.URL+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return Options{
		Config: config, Out: t.TempDir(), Output: io.Discard,
		Paths: []string{"a.feature"}, FS: fstest.MapFS{"a.feature": {Data: []byte("Feature: F\n" + feature)}},
	}
}

func wantResults(t *testing.T, options Options, run record.Verdict, want map[string]record.Verdict) map[string]result {
	t.Helper()
	verdict, err := Run(t.Context(), options)
	if err != nil || verdict != run {
		t.Errorf("the run is %s with error %v, want %s", verdict, err, run)
	}
	results := resultsIn(t, options.Out)
	for name, verdict := range want {
		if results[name].verdict != verdict {
			t.Errorf("%s: got %+v, want %q", name, results[name], verdict)
		}
	}
	return results
}

func TestRequestsCarryWhatTheStepsSayAndSecretsStayOut(t *testing.T) {
	const secret = "s3cret-from-the-environment"
	t.Setenv("TEST_TOKEN", secret)
	options := plainTarget(t, `
Scenario: carried
  Given requests carry header "X-Key" from env "TEST_TOKEN"
  And requests carry body:
    """
    say "hi"
    """
  When I send 3 requests at once to "PUT /p/x?a=1"
  Then every response has a body containing "PUT /p/x?a=1 say \"hi\""
  And every response has header "X-Echo"
Scenario: forgotten by the next scenario
  When I send 1 request to "PUT /p/x"
  Then no response has a body containing "say"
Scenario: shown in a failure
  Given requests carry header "X-Key" from env "TEST_TOKEN"
  When I send 1 request to "GET /p/x"
  Then every response has header "X-Echo" with value "other"
`, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("X-Echo", r.Header.Get("X-Key"))
		fmt.Fprintf(w, "%s %s %s %s", r.Method, r.URL, body, r.Header.Get("X-Key"))
	})
	var output strings.Builder
	options.Output = &output
	wantResults(t, options, record.Failed, map[string]record.Verdict{
		"carried": record.Passed, "forgotten by the next scenario": record.Passed, "shown in a failure": record.Failed,
	})
	for entry, err := range record.Read(options.Out) {
		fmt.Fprint(&output, entry, err)
	}
	if strings.Contains(output.String(), secret) {
		t.Errorf("the secret is in the output or the record:\n%s", &output)
	}
}

func TestAssertionsSpeakOfTheLatestTraffic(t *testing.T) {
	options := plainTarget(t, `
Scenario: S
  Given background load of 20 requests per second to "GET /p/200"
  Then a new response has status 200 within 20s
  When I send 2 requests to "GET /p/404"
  Then the statuses were 404, 404
  When the load stops
  Then every response has status 200
`, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/p/404" {
			http.NotFound(w, r)
		}
	})
	wantResults(t, options, record.Passed, map[string]record.Verdict{"S": record.Passed})
}

func TestRequestsInFlightCountAmongThoseSoFar(t *testing.T) {
	var served atomic.Int64
	options := plainTarget(t, `
Scenario: S
  Given background load of 50 requests per second to "GET /p/"
  When I wait 300ms
  Then every response has status 200
`, func(w http.ResponseWriter, _ *http.Request) {
		if served.Add(1) > 1 {
			time.Sleep(time.Second)
			w.WriteHeader(http.StatusGatewayTimeout)
		}
	})
	wantResults(t, options, record.Failed, map[string]record.Verdict{"S": record.Failed})
}

func TestWhatCannotBeSeenIsNeverAPass(t *testing.T) {
	options := plainTarget(t, `
Scenario: breaker
  Then breaker "b" is CLOSED
Scenario: ender
  When I send 1 request to "GET /p/"
  Then no request was ended by the time limiter
Scenario: attempts
  When I send 1 request to "GET /p/"
  Then every request reached the upstream 0 times
`, func(http.ResponseWriter, *http.Request) {})
	wantResults(t, options, record.Inconclusive, map[string]record.Verdict{
		"breaker": record.Inconclusive, "ender": record.Inconclusive, "attempts": record.Inconclusive,
	})
}

func TestOwnSteps(t *testing.T) {
	options := plainTarget(t, `
Background:
  When I send 2 requests to "GET /p/"
Scenario: passes
  Then there were 2 answers
Scenario: fails
  Then there were 3 answers
Scenario: undecided
  Then nobody knows
Scenario: panics
  Then it panics
Scenario: ignores an error
  Then it asks for a mock that is not there
`, func(http.ResponseWriter, *http.Request) {})
	options.Steps = func(v *Vocabulary) {
		v.Step(`there were (\d+) answers`, func(ctx context.Context, s *Scenario, words []string) error {
			responses, err := s.Responses(ctx)
			if err == nil && fmt.Sprint(len(responses)) != words[0] {
				return fmt.Errorf("%d answers", len(responses))
			}
			return err
		})
		v.Step(`nobody knows`, func(context.Context, *Scenario, []string) error { return fmt.Errorf("no data: %w", ErrInconclusive) })
		v.Step(`it panics`, func(context.Context, *Scenario, []string) error { panic(errors.New("oops")) })
		v.Step(`it asks for a mock that is not there`, func(ctx context.Context, s *Scenario, _ []string) error {
			_, _ = s.Received(ctx, "nobody")
			return nil
		})
	}
	results := wantResults(t, options, record.Failed, map[string]record.Verdict{
		"passes": record.Passed, "fails": record.Failed, "undecided": record.Inconclusive,
		"panics": record.Inconclusive, "ignores an error": record.Failed,
	})
	if warnings := results["passes"].warnings; warnings != nil {
		t.Errorf("a step of one's own counts as no assertion: %q", warnings)
	}
	if observed := results["fails"].last.Observed; observed != "2 answers" {
		t.Errorf("observed %q", observed)
	}
}

func TestTrapsAndFailFast(t *testing.T) {
	options := plainTarget(t, "@trap\nScenario: trap\n  When I wait 1ms\nScenario: next\n  When I wait 1ms\n", func(http.ResponseWriter, *http.Request) {})
	wantResults(t, options, record.Passed, map[string]record.Verdict{"trap": record.Passed, "next": record.Passed})
	options.FailOnTraps, options.FailFast = true, true
	wantResults(t, options, record.Failed, map[string]record.Verdict{"trap": record.Failed, "next": ""})
}

func TestTwoRunsWithOneOutFolderKeepTheirRecordsApart(t *testing.T) {
	var arrived, runs sync.WaitGroup
	arrived.Add(2)
	options := plainTarget(t, "Scenario: S\n  When I send 1 request to \"GET /p/\"\n", func(http.ResponseWriter, *http.Request) {
		arrived.Done()
		arrived.Wait()
	})
	for range 2 {
		runs.Go(func() {
			if verdict, err := Run(t.Context(), options); verdict != record.Passed {
				t.Errorf("%s: %v", verdict, err)
			}
		})
	}
	runs.Wait()
	second, _ := filepath.Glob(filepath.Join(options.Out, "run-*"))
	if len(second) != 1 || resultsIn(t, second[0])["S"].verdict != record.Passed || resultsIn(t, options.Out)["S"].verdict != record.Passed {
		t.Errorf("the second run wrote to %v", second)
	}
}

// TestSubtests runs itself as a child, since only go test's own flags can pick a subtest.
func TestSubtests(t *testing.T) {
	if out := os.Getenv("CHILD_OUT"); out != "" {
		options := plainTarget(t, `
Scenario: true one
  When I send 1 request to "GET /p/"
  Then every response has status 200
Scenario: false one
  When I send 1 request to "GET /p/"
  Then every response has status 500
`, func(http.ResponseWriter, *http.Request) {})
		options.Out = out
		Test(t, options)
		return
	}
	for pattern, want := range map[string]struct {
		text      string
		passes    bool
		scenarios int
	}{
		"TestSubtests/true_one": {"--- PASS: TestSubtests/true_one", true, 1},
		"TestSubtests":          {"a.feature:8: failed", false, 2},
		"TestSubtests/neither":  {"matches none", false, 0},
	} {
		out := t.TempDir()
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", pattern)
		child.Env = append(os.Environ(), "CHILD_OUT="+out, "BREAKERTEST_TAGS=")
		output, err := child.CombinedOutput()
		if (err == nil) != want.passes || !strings.Contains(string(output), want.text) {
			t.Errorf("-run %s: %v\n%s", pattern, err, output)
		}
		if want.scenarios > 0 && len(resultsIn(t, out)) != want.scenarios {
			t.Errorf("-run %s recorded %v", pattern, resultsIn(t, out))
		}
	}
}
