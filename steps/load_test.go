package steps

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

const aMix = "the traffic mix is:\n| share | request |\n| 80% | GET /api/users/1 |\n| 20% | POST /api/ai/chat |"

func TestBadLoadTestsAreRefusedAtTheirLine(t *testing.T) {
	const (
		users, logIn = `users from "users.csv"`, `each user first sends "POST /login" and keeps JSON "token"`
		sent, staged = aMix + "\n* I send 5 requests to the mix", aMix + "\n* I send the mix in stages:\n| to rate | over |\n| 5 | 1s |"
		raised       = `I raise the rate to "GET /api/ai/chat" until `
	)
	mix := func(rows string) string { return "the traffic mix is:\n| share | request |\n" + rows }
	// The problem is on the last line, unless the line is given.
	for steps, want := range map[string]string{
		users + "\n* I send 1 request to \"GET /api/users/{uid}\"":       "{uid} is not defined here, where the names are id, note",
		users + "\n* requests carry header \"A\" with value \"{note}\"":  "the user at users.csv:2 has a line break",
		"requests carry header \"A\" with value \"{token}\"\n* " + logIn: "a.feature:3: {token} is not defined here",
		logIn + "\n* no response has a body containing \"{token}\"":      "only in requests",
		logIn + "\n* no request failed in the whole scenario":            "log-ins are no part",
		`each user first sends "POST /login" and keeps "token"`:          "is nothing to keep",
		`each user first sends "POST /login" and keeps JSON "a.0"`:       `add: as "token"`,
		`users from "none.csv"`:                                                       "cannot read the users",
		users + "\n* " + users:                                                        "already",
		mix("| 1 | GET /api/users/{id} |"):                                            "{id} is not defined",
		mix("| 80% | GET /a |\n| 10% | GET /b |"):                                     "a.feature:3: the shares add up to 90%",
		mix("| 80% | GET /a |\n| 20 | GET /b |"):                                      "every share as a percentage",
		mix("| 1 | GET /a |\n| 0 | GET /b |"):                                         "is not a share",
		mix("| 1 | GET /a |\n| NaN | GET /b |"):                                       "is not a share",
		mix("| 1 | GET /a |\n| 1 | GET /a |"):                                         "two rows are called",
		mix("| 1 | GET http://other.example/ |"):                                      "is not a request",
		mix("| 1 | GET /a |\n| 5000 | GET /b |"):                                      "a.feature:3: these shares come out even only in 5001",
		"the traffic mix is:\n| share | request | bdy |\n| 1 | GET /a | x |":          `a.feature:4: this step has no column "bdy"`,
		"I send 5 requests to the mix":                                                "there is no mix",
		"I wait 1s\n| a |":                                                            "takes no data table",
		staged + "\n| -1 | 1s |":                                                      "is not a rate",
		staged + "\n| 1 | 10 |":                                                       "with its unit",
		"I send \"GET /a\" in stages:\n| to rate | over |\n| 0 | 1s |":                "a.feature:3: these stages would send nothing",
		staged + "\n* no request failed in stage 2":                                   "stages 1 to 1",
		staged + "\n* no request failed in stage 0":                                   "stages 1 to 1",
		sent + "\n* no request failed in stage 1":                                     "has no stages",
		sent + "\n* no request failed for \"GET /api/user/1\"":                        "GET /api/users/1, POST /api/ai/chat",
		sent + "\n* breaker \"aiCB\" is CLOSED in the whole scenario":                 "leave out: in the whole scenario",
		sent + "\n* the mix meets:\n| request | p95 |\n| GET /api/user/1 | 1s |":      "has no request",
		sent + "\n* the mix meets:\n| request | p95 |\n| all | |":                     "sets no limit",
		sent + "\n* the mix meets:\n| request | failed |\n| all | 0.01 |":             "with its sign",
		sent + "\n* the mix meets:\n| request | failed |\n| all | 100% |":             "could never fail",
		sent + "\n* the mix meets:\n| request | per second |\n| all | 0 |":            "could never fail",
		"the rate reached is at least 5 per second":                                   "no step has raised",
		raised + "it breaks":                                                          "is not a limit",
		raised + "p99 is above 1s or p50 is above 1s":                                 "would replace",
		raised + "p99 is above 1s\n* breaker \"aiCB\" went CLOSED":                    "resets the breakers",
		`"ai-service" streams 5 events 1s apart and stalls after 5`:                   "before its last",
		`"ai-service" answers 500 with a chance of 0%`:                                "no request would meet",
		`"ai-service" answers 500 with a chance of 60% and hang with a chance of 60%`: "100% at most",
		`the link to "ai-service" is cut`:                                             "is a mock",
	} {
		line := fmt.Sprintf("a.feature:%d: ", 3+strings.Count(steps, "\n"))
		if err := dryRun(t, steps); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(want, "a.feature") && !strings.HasPrefix(err.Error(), line) {
			t.Errorf("%s: got %v, want %s%s", steps, err, line, want)
		}
	}
}

func TestAMixHasItsExactSharesSpreadEvenly(t *testing.T) {
	for shares, want := range map[string][]int{"80% 20%": {0, 0, 1, 0, 0}, "33% 33% 33%": {0, 1, 2}, "1.5 1": {0, 1, 0, 1, 0}, "100%": {0}} {
		if got := new(words).round(strings.Fields(shares)); !slices.Equal(got, want) {
			t.Errorf("%s gave %v, want %v", shares, got, want)
		}
	}
}

func TestEachUserSendsWhatTheyKeptAndNoReportShowsIt(t *testing.T) {
	var mu sync.Mutex
	seen := map[string]int{}
	options := plainTarget(t, `Scenario: S
		Given users from "users.csv"
		And each user first sends "POST /p/login" and keeps JSON "data.jwt" and header "Set-Cookie" as "cookie", with body:
		"""
		{"name": "{name}", "password": "{password}"}
		"""
		And requests carry header "X-Auth" with value "{jwt}"
		And the traffic mix is:
		| share | request         | header Cookie |
		| 1     | GET /p/a/{name} | {cookie}      |
		| 1     | GET /p/b?{name} |               |
		When I send 8 requests from 2 clients to the mix
		Then every response has status 200`, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/p/login" {
			id := len(gjson.GetBytes(body, "name").Str)
			http.SetCookie(w, &http.Cookie{Name: "s", Value: fmt.Sprint("crumbs-", id), Path: "/"})
			_, _ = fmt.Fprintf(w, `{"data": {"jwt": "opaque/+%d"}, "refresh": "second-12345678", "echo": %q}`, id, body)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		line := fmt.Sprintf("%s %s %s%s", r.RequestURI, r.Header.Get("X-Auth"), r.Header.Get("Cookie"), body)
		seen[line]++
		_, _ = io.WriteString(w, line+url.PathEscape(r.Header.Get("X-Auth")))
	})
	options.FS.(fstest.MapFS)["users.csv"] = &fstest.MapFile{Data: []byte("\ufeffname;password\r\nal;hunter-two\r\n\"b \"\"o\";\"hunter\"\"&six\"\r\n")}
	wantResults(t, options, record.Passed, nil)

	want := map[string]int{"/p/a/al opaque/+2 s=crumbs-2": 2, "/p/a/b%20%22o opaque/+4 s=crumbs-4": 2, "/p/b?al opaque/+2 ": 2, "/p/b?b+%22o opaque/+4 ": 2}
	if fmt.Sprint(seen) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", seen, want)
	}
	stored := string(testenv.Must(os.ReadFile(filepath.Join(options.Out, "report.html")))(t))
	for entry, err := range record.Read(options.Out) {
		testenv.Check(t, err)
		stored += fmt.Sprint(entry)
	}
	for _, secret := range []string{"opaque", "crumbs-", "hunter", "second-"} {
		if strings.Contains(stored, secret) {
			t.Errorf("%s was stored", secret)
		}
	}
}

func TestQualifiersPickARequestAStageOrTheWhole(t *testing.T) {
	const mix = "Given the traffic mix is:\n| share | request | name |\n| 3 | GET /p/good | good |\n| 1 | GET /p/bad | bad |\n"
	const staged = mix + "When I send the mix in stages:\n| to rate | over |\n| 100 | 0s |\n| 100 | 200ms |\n| 0 | 80ms |\n"
	want := map[string]record.Verdict{}
	var feature strings.Builder
	for steps, verdict := range map[string]record.Verdict{
		staged + `Then exactly 5 responses have status 500 in stage 2`:                                                    record.Passed,
		staged + `Then in stage 3, exactly 3 responses have status 200 for "good"`:                                        record.Passed,
		staged + `Then no request failed for "GET /p/good"`:                                                               record.Passed,
		staged + `Then no request failed in stage 1`:                                                                      record.Failed,
		staged + `Then the error rate is below 25%`:                                                                       record.Failed,
		staged + "Then the mix meets in stage 2:\n| request | failed | per second |\n| good | 0% | 10 |\n| all | 25% | |": record.Passed,
		staged + "Then the mix meets:\n| request | failed |\n| bad | 99% |\n| all | 25% |":                                record.Failed,
		staged + `Then at least 1 request per second succeeded for "bad"`:                                                 record.Failed,
		mix + "When I send 1 request to the mix\nThen no request failed for \"bad\"":                                      record.Failed,
		mix + "And background load of 20 requests per second to the mix\nThen no response has status 500 for \"bad\"":     record.Failed,
		mix + "When I send 4 requests to the mix\nAnd I send 1 request to \"GET /p/good\"\n" +
			"Then the statuses were 2 x 200, 500, 2 x 200 in the whole scenario": record.Passed,
	} {
		name := strings.ReplaceAll(steps[len(mix):], "\n", " ")
		want[name] = verdict
		fmt.Fprintf(&feature, "Scenario: %s\n%s\n", name, steps)
	}
	options := plainTarget(t, feature.String(), func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/p/bad" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	for name, got := range wantResults(t, options, record.Failed, want) {
		if blind := strings.Contains(fmt.Sprint(got.warnings), "without the probe"); blind != (got.verdict == record.Passed && strings.Contains(name, "failed")) {
			t.Errorf("%s warns %v", name, got.warnings)
		}
	}
}

func TestRaisingTheRateFindsAKnownLimitAndDrawsIt(t *testing.T) {
	// Each rate is held for 100ms, so its tenth request is the first of more than 90 a second.
	options := plainTarget(t, `Scenario: S
		When I raise the rate to "GET /p/" until a request fails, holding each rate for 100ms
		Then the rate reached is at least 88 per second
		And the rate reached is at most 90 per second
		And exactly 9 responses have status 200`, func(w http.ResponseWriter, r *http.Request) {
		if seq := r.Header.Get("X-Vegeta-Seq"); len(seq) > 1 || seq == "9" {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	wantResults(t, options, record.Passed, nil)
	found := gjson.GetBytes(testenv.Must(os.ReadFile(filepath.Join(options.Out, "summary.json")))(t), "scenarios.0.steps.0.capacity")
	if !strings.Contains(found.Get("gaveWay").Str, "1 with status 429") || found.Get("levels.0.rate").Int() != 50 {
		t.Errorf("got %s", found)
	}
	if page := string(testenv.Must(os.ReadFile(filepath.Join(options.Out, "report.html")))(t)); !strings.Contains(page, `<path class="level failed"`) {
		t.Error("the page has no chart of it")
	}
}

func TestAStreamIsJudgedByItsFirstByteAndItsLastEvent(t *testing.T) {
	options := plainTarget(t, `
		Scenario: whole
		When I send 1 request to "GET /p/2"
		Then max time to first byte is below 900ms
		And every response took more than 900ms
		And every stream completed
		Scenario: ended early, with no error
		When I send 1 request to "GET /p/3"
		Then every stream completed`, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for event := range 2 {
			time.Sleep(time.Duration(event) * time.Second)
			_, _ = fmt.Fprintf(w, "data:{\"event\":%d,\"of\":%s}\n\n", event+1, r.URL.Path[3:])
			_ = http.NewResponseController(w).Flush()
		}
	})
	got := wantResults(t, options, record.Failed, map[string]record.Verdict{"whole": record.Passed, "ended early, with no error": record.Failed})
	if observed := got["ended early, with no error"].last.Observed; !strings.Contains(observed, "after 2 of 3 events") {
		t.Errorf("observed %s", observed)
	}
}

func TestTheJVMFollowsTheTagThenTheSteps(t *testing.T) {
	const plain, mixed = "* I wait 1s", "* " + aMix
	for feature, want := range map[string]string{
		"Scenario: a\n" + plain + "\nScenario: b\n" + mixed:                  "2 set-ups",
		"Scenario: a\n" + plain + "\n@quick-jvm\nScenario: b\n" + mixed:      "1 set-up",
		"@production-jvm\nScenario: a\n" + plain + "\nScenario: b\n" + mixed: "1 set-up",
	} {
		var output strings.Builder
		testenv.Must(Run(t.Context(), Options{
			Reference: true, DryRun: true, Output: &output, Paths: []string{"a.feature"}, FS: fstest.MapFS{"a.feature": {Data: []byte("Feature: F\n" + feature)}},
		}))(t)
		if !strings.Contains(output.String(), want) {
			t.Errorf("%s: %s, want %s", feature, &output, want)
		}
	}
}

func TestLoadTestsThatProveNothingDoNotPass(t *testing.T) {
	var mu sync.Mutex
	var paths []string
	options := plainTarget(t, `
		Scenario: null token
		Given each user first sends "POST /p/" and keeps JSON "token"
		Scenario: one request
		When I send 1 request to "GET /p/"
		Then at least 2 requests per second succeeded
		Scenario: half an event
		When I send 1 request to "GET /p/"
		Then every stream completed
		Scenario: a row unsent
		Given the traffic mix is:
		| share | request  |
		| 99%   | GET /p/  |
		| 1%    | GET /p/2 |
		When I raise the rate to the mix until a request fails, up to 50 per second, holding each rate for 100ms
		Scenario: fast failures
		When I send 1 request to "GET /p/down"
		Then the mix meets:
		| request | p95 |
		| all     | 1m  |
		Scenario: later users
		Given users from "users.csv"
		And I send 2 requests to "GET /p/user/{id}"
		When I send 2 requests to "GET /p/user/{id}"
		Then every response has status 200`, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		if id, is := strings.CutPrefix(r.URL.Path, "/p/user/"); is {
			mu.Lock()
			defer mu.Unlock()
			paths = append(paths, id)
		} else if r.URL.Path == "/p/down" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = io.WriteString(w, `{"token": null}`)
	})
	options.Strict, options.FS.(fstest.MapFS)["users.csv"] = true, &fstest.MapFile{Data: []byte("id\n1\n2\n3\n")}
	got := wantResults(t, options, record.Failed, map[string]record.Verdict{"null token": record.Failed, "half an event": record.Failed, "later users": record.Passed})
	for name, cause := range map[string]string{"one request": "one second's worth", "a row unsent": "only in 100", "fast failures": "the latency of failures"} {
		if got[name].verdict != record.Inconclusive || !strings.Contains(fmt.Sprint(got[name].last.Cause, got[name].warnings), cause) {
			t.Errorf("%s: %+v", name, got[name])
		}
	}
	mu.Lock()
	defer mu.Unlock()
	if fmt.Sprint(paths) != "[1 2 3 1]" {
		t.Errorf("the users were %v", paths)
	}
}
