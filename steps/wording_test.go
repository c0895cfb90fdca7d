package steps

import (
	"context"
	"strings"
	"testing"

	"github.com/breakertest/breakertest/reports/record"
)

func TestOtherWordsMeanTheSameSentence(t *testing.T) {
	const get = ` to "GET /api/ai/chat"`
	for written, want := range map[string]string{
		`I wait for 5 seconds`: `I wait 5s`,
		`I sleep 500 ms`:       `I wait 500ms`,
		`I pause for 1 minute`: `I wait 1m`,
		`I send 100 requests per second for 30 seconds` + get:         `I send 100 requests per second for 30s` + get,
		`I send 200 rps for 2 min` + get:                              `I send 200 requests per second for 2m` + get,
		`I send 50 req/s for 1.5 secs` + get:                          `I send 50 requests per second for 1.5s` + get,
		`I send 10,000 requests from 20 clients` + get:                `I send 10000 requests from 20 clients` + get,
		`I ramp from 1 to 100 requests/second over 2 minutes` + get:   `I ramp from 1 to 100 requests per second over 2m` + get,
		`the error rate is below 1%`:                                  `less than 1% of requests failed`,
		`the failure rate should be at most 0.5 percent`:              `at most 0.5% of requests failed`,
		`the error rate is 0%`:                                        `at most 0% of requests failed`,
		`there are no errors`:                                         `no request failed`,
		`all requests succeed`:                                        `no request failed`,
		`all responses have status 200`:                               `every response have status 200`,
		`all streams completed`:                                       `every stream completed`,
		`all responses have JSON "a" equal to "5 seconds"`:            `every response have JSON "a" equal to "5 seconds"`,
		`the 95th percentile response time is under 500 milliseconds`: `p95 latency is below 500ms`,
		`p(99) is less than 1 second`:                                 `p99 latency is below 1s`,
		`the median response time is below 50ms`:                      `p50 latency is below 50ms`,
		`the maximum response time should be < 2s`:                    `max latency is below 2s`,
		`P95 TTFB is under 300 ms`:                                    `p95 time to first byte is below 300ms`,
		`the throughput is at least 100 rps`:                          `at least 100 requests per second succeeded`,
		`"ai-service" was called 5 times`:                             `"ai-service" received 5 requests`,
		`"ai-service" was called at least once`:                       `"ai-service" received at least 1 request`,
		`"ai-service" was never called`:                               `"ai-service" received 0 requests`,
		`"ai-service" answers 200 after 2 seconds`:                    `"ai-service" answers 200 after 2s`,
		`breaker "aiCB" becomes OPEN within 3 seconds`:                `breaker "aiCB" becomes OPEN within 3s`,
		// What is quoted stays as it is.
		`"ai-service" on "/5 seconds" hangs`:                      `"ai-service" on "/5 seconds" hangs`,
		`no response has a body containing "{"in": "5 seconds"}"`: `no response has a body containing "{"in": "5 seconds"}"`,
	} {
		if got, _ := builtIn().reword(written); got != want {
			t.Errorf("%s is read as %s, want %s", written, got, want)
		}
		if err := dryRun(t, `I send 1 request`+get, written); err != nil {
			t.Errorf("%s: %v", written, err)
		}
	}
}

func TestTheTermsOfOtherToolsLeadToTheRightSentence(t *testing.T) {
	for written, want := range map[string]string{
		`50 virtual users call "GET /a" for 30 seconds`:   "I send 100 requests from 4 clients",
		`I run 10 VUs for 1 minute`:                       "I send 100 requests from 4 clients",
		`I inject 100 users at once`:                      "I send 30 requests at once",
		`a constant arrival rate of 100 per second`:       "I send 200 requests per second",
		`I inject 20 users per second during 15 seconds`:  "I send 200 requests per second",
		`I ramp up to 200 users over 2 minutes`:           "I send the mix in stages:",
		`I run a spike test`:                              "I send the mix in stages:",
		`I find the breaking point of "GET /a"`:           "I raise the rate",
		`a think time of 1 second`:                        "requests are sent 200ms apart",
		`I feed the CSV file "users.csv"`:                 "users from",
		`each user logs in first`:                         "each user first sends",
		`I extract "token" from the response`:             "each user first sends",
		`80% of the traffic goes to "GET /a"`:             "the traffic mix is:",
		`the thresholds are met`:                          "the mix meets:",
		`the average response time is below 200 ms`:       "p99 latency",
		`http_req_duration p(95)<500`:                     "p99 latency",
		`http_req_failed rate<0.01`:                       "at most 2% of requests failed",
		`the success rate is above 99%`:                   "at most 2% of requests failed",
		`I check that the status is 200`:                  "every response has status",
		`the first token arrives within 300ms`:            "p95 time to first byte",
		`I verify that "ai-service" got 3 calls`:          `"ai-service" received 0 requests`,
		`"ai-service" has a fixed delay of 2000 ms`:       `"ai-service" answers 200 after 2s`,
		`"ai-service" fails 5% of the time`:               `"ai-service" answers 500 with a chance`,
		`"ai-service" answers 500 for 0.5% of requests`:   `"ai-service" answers 500 with a chance`,
		`"ai-service" returns a CONNECTION_RESET_BY_PEER`: `"ai-service" resets connections`,
		`"ai-service" times out`:                          `"ai-service" hangs`,
		`"ai-service" sends a chunked dribble`:            `"ai-service" streams`,
		`I stub "ai-service" to return 503`:               `"ai-service" answers 200`,
	} {
		if err := dryRun(t, written); err == nil || !strings.Contains(err.Error(), "the nearest sentence is: "+want) {
			t.Errorf("%s: got %v, want %s", written, err, want)
		}
	}
}

func TestEveryHintIsTheExampleOfASentence(t *testing.T) {
	for _, hint := range hints {
		if sentence := builtIn().find(hint.to); sentence == nil || sentence.Example != hint.to {
			t.Errorf("%s is no example", hint.to)
		}
	}
}

func TestAStepOfOnesOwnKeepsWordsThatWereBuiltInLater(t *testing.T) {
	options := plainTarget(t, "Scenario: S\nWhen I send 1 request to \"GET /p/\"\nAnd I wait for 5 hours\nThen at most 1% of requests failed\nAnd every response has status 500 for \"me\"\n", answerOK)
	ran := 0
	options.Steps = func(v *Vocabulary) {
		v.Step(`I wait for \d+ hours|at most 1% of requests failed|.* for "me"`, func(context.Context, *Scenario, []string) error { ran++; return nil })
	}
	if wantResults(t, options, record.Passed, nil); ran != 3 {
		t.Errorf("it ran %d times", ran)
	}
}
