package steps

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func dryRun(t *testing.T, steps ...string) error {
	t.Helper()
	feature := "Feature: F\n  Scenario: S\n    * " + strings.Join(steps, "\n    * ") + "\n"
	_, err := Run(context.Background(), Options{
		Reference: true, DryRun: true, Output: io.Discard, Paths: []string{"a.feature"},
		FS: fstest.MapFS{"a.feature": {Data: []byte(feature)}, "users.csv": {Data: []byte("id,note\n1,\"a\nb\"\n")}},
	})
	return err
}

func TestEveryExampleIsItsOwnSentenceAndNoOther(t *testing.T) {
	sentences := builtIn().sentences
	for i, sentence := range sentences {
		for j, other := range sentences {
			if other.Pattern.MatchString(sentence.Example) != (i == j) {
				t.Errorf("%s against %s", sentence.Example, other.Pattern)
			}
		}
	}
}

func TestEveryExampleIsAccepted(t *testing.T) {
	t.Setenv("API_TOKEN", "a-test-token")
	const send, background = `I send 1 request to "GET /api/ai/chat"`, `background load of 1 request per second to "GET /api/ai/chat"`
	for i, sentence := range Sentences() {
		steps := []string{`"ai-service" is registered with Eureka`}
		switch {
		case strings.Contains(sentence.Example, `"redis"`):
			continue // The reference system has no services.
		case sentence.Example == "the load stops" || strings.HasPrefix(sentence.Example, "a new response"):
			steps = append(steps, background)
		case strings.Contains(sentence.Example, "the mix"):
			steps = append(steps, aMix, "I send 5 requests to the mix")
		case strings.HasPrefix(sentence.Example, "the rate reached"):
			steps = append(steps, `I raise the rate to "GET /api/ai/chat" until 1% of requests fail`)
		case !builtIn().sentences[i].SetUp:
			steps = append(steps, send)
		}
		step := sentence.Example + "\n" + sentence.Table
		if sentence.DocString != "" {
			step += "\"\"\"\n" + sentence.DocString + "\n\"\"\""
		}
		if err := dryRun(t, append(steps, step)...); err != nil {
			t.Errorf("%s: %v", sentence.Example, err)
		}
	}
}

func TestBadStepsAreRefusedWithTheirLine(t *testing.T) {
	for step, want := range map[string]string{
		`"ai-service" returns 500`:                        `nearest sentence is: "ai-service" answers 200`,
		`"ai-service" responds with status 500`:           `nearest sentence is: "ai-service" answers 200`,
		`the response status is 503`:                      `nearest sentence is: every response has status 503`,
		`breaker "aiCB" is opened now`:                    `nearest sentence is: breaker "aiCB" is OPEN`,
		`breaker "aiCB" is AJAR`:                          "CLOSED, OPEN, HALF_OPEN",
		`breaker "x" on "recommendation-service" is OPEN`: `Given "recommendation-service" is running`,
		`"ai" hangs`:                                           "the choices are ai-service, api-server",
		`instance 2 of "ai-service" hangs`:                     `"ai-service" has 2 instances`,
		`instance 0 of "ai-service" hangs`:                     "counted from 1",
		`"ai-service" answers 200 after 2`:                     "with its unit",
		`"ai-service" answers 500 over 2s`:                     "is not an answer",
		`"ai-service" answers 500hang`:                         "is not an answer",
		`"ai-service" answers 200 with a body trickled`:        "or 200 with a body trickled over 2s",
		`"ai-service" answers 700`:                             "between 200 and 599",
		`"ai-service" answers in turn: 200, , 500`:             "is not an answer",
		`"ai-service" answers in turn: 99999999 x 200`:         "at most 100000",
		`"ai-service" answers 500 for 101% of requests`:        "100%",
		`"ai-service" registers again`:                         "is registered with Eureka",
		`"ai-service" on "slow" received 0 requests`:           "must start with /",
		`I send 0 requests to "GET /"`:                         "",
		`I send 0 requests per second for 1s to "GET /"`:       "",
		`I send 5 requests per second for 0s to "GET /"`:       "above 0",
		`I send 99999999999999999999 requests to "GET /"`:      "past the limit",
		`I send 2000000 requests per second for 1s to "GET /"`: "to 1000000",
		`I send 1 request to "GET http://other.example/"`:      "a method and a path",
		`I send 1 request to "GET @other.example/"`:            "a method and a path",
		`I send 1 request to the targets in "missing.txt"`:     "missing.txt",
		`I wait 25h`:                                 "past the limit",
		`the load stops`:                             "no background load",
		`requests carry body:`:                       "needs a doc string",
		"I wait 1s\n\"\"\"\nx\n\"\"\"":               "takes no doc string",
		`requests carry header "A B" with value "c"`: "not a valid header name",
		`requests carry header "A" from env "BREAKERTEST_UNSET"`:            "BREAKERTEST_UNSET is not set",
		`the gateway is running with profile "quick"`:                       "before any traffic",
		`most responses have status 200`:                                    "does not say how many",
		`no response has status 5000`:                                       "not a status",
		`at least 0 responses have status 200`:                              "could never fail",
		`at most 100% of responses have status 500`:                         "could never fail",
		`"ai-service" received at least 0 requests`:                         "could never fail",
		`every response has a body containing ""`:                           "could never fail",
		`every response took between 2s and 1s`:                             "shorter time first",
		`no request was ended by the timelimiter`:                           "time limiter",
		`no response has a body containing "a" or "b"`:                      "ends at its next quote",
		`no response has header "A" with value "a","b"`:                     "ends at its next quote",
		`no response has JSON "$..id"`:                                      "could match nothing",
		`I send 1 request to "GET /a?off=5%"`:                               "write it as %25",
		`I send 1 request to "GET /a?tag=#1"`:                               "write it as %23",
		`p101 latency is below 1s`:                                          "not a percentile",
		`metric 'calls{name=~"a"}' rose by 1`:                               "only operator",
		`route "nope" is configured with a time limit of 1s`:                "users, places",
		`route "ai" is configured with a deadline longer than its deadline`: "response timeout",
		`the config has the lint finding "nope"`:                            "default-time-limit",
	} {
		err := dryRun(t, `I send 1 request to "GET /api/ai/chat"`, step)
		if err == nil || !strings.HasPrefix(err.Error(), "a.feature:4: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 4 and %q", step, err, want)
		}
	}
}

func TestAMistypedProfileIsRefused(t *testing.T) {
	if err := dryRun(t, `the gateway is running with profile "quik"`); err == nil || !strings.Contains(err.Error(), "quick") {
		t.Errorf("got %v, want the real profiles", err)
	}
}

func TestAnAssertionNeedsTrafficBeforeIt(t *testing.T) {
	for _, step := range []string{`no response has status 500`, `"ai-service" received 0 requests`, `p99 latency is below 1s`, `breaker "aiCB" behaved as configured`} {
		if err := dryRun(t, step); err == nil || !strings.Contains(err.Error(), "there has been none") {
			t.Errorf("%s: %v", step, err)
		}
	}
}

func TestTheManualListsEverySentence(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "docs", "steps.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, sentence := range Sentences() {
		if !strings.Contains(string(manual), sentence.Example) || !strings.Contains(string(manual), sentence.Meaning) {
			t.Errorf("docs/steps.md is out of date for %s; run make docs", sentence.Example)
		}
	}
}
