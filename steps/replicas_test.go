package steps

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

// readOnlyReplica serves an actuator whose breaker "b" has rejected so many calls. Others replaces endpoints by path.
func readOnlyReplica(t *testing.T, rejected int, others map[string]http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case others[path] != nil:
			others[path](w, r)
		case r.Method == http.MethodPost:
			http.NotFound(w, r)
		case path == "/gateway/routes":
			fmt.Fprint(w, `[]`)
		case path == "/circuitbreakers":
			fmt.Fprintf(w, `{"circuitBreakers": {"b": {"state": "CLOSED", "notPermittedCalls": %d}}}`, rejected)
		case path == "/health":
			fmt.Fprint(w, `{"status": "UP"}`)
		case path == "/prometheus":
			fmt.Fprintf(w, "rejected %d\n", rejected)
		default:
			fmt.Fprint(w, `{"circuitBreakerEvents": []}`)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func says(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func behindReplicas(t *testing.T, feature string, handler http.HandlerFunc, urls ...string) Options {
	options := plainTarget(t, feature, handler)
	text := testenv.Must(os.ReadFile(options.Config))(t)
	testenv.Check(t, os.WriteFile(options.Config, fmt.Appendf(text, "  actuator: {url: [%s]}\n", strings.Join(urls, ", ")), 0o600))
	return options
}

func TestAQualifierSaysOfWhichReplicasAClaimMustHold(t *testing.T) {
	want := map[string]record.Verdict{
		`the gateway reports health UP`:                                 record.Failed,
		`the gateway reports health UP on every replica`:                record.Failed,
		`the gateway reports health UP on any replica`:                  record.Passed,
		`on replica 2, the gateway reports health DOWN`:                 record.Passed,
		`the gateway on replica 1 reports health DOWN`:                  record.Failed,
		`breaker "b" is CLOSED`:                                         record.Failed,
		`breaker "b" is OPEN on any replica`:                            record.Failed,
		`breaker "b" stays CLOSED on any replica for 1ms`:               record.Passed,
		`breaker "b" has rejected 2 calls on any replica`:               record.Passed,
		`breaker "b" has rejected 5 calls on any replica`:               record.Failed,
		`breaker "b" has rejected 5 calls summed over the replicas`:     record.Passed,
		`breaker "b" has rejected at most 3 calls summed over replicas`: record.Failed,
		`breaker "typo" has rejected 0 calls summed over the replicas`:  record.Failed,
		`metric 'rejected' is 5 summed over the replicas`:               record.Passed,
		`metric 'rejected' rose by 0 on every replica`:                  record.Passed,
		`my own step reads the breaker`:                                 record.Inconclusive,
		`my own step reads the breaker on every replica`:                record.Failed,
	}
	var feature string
	for step := range want {
		feature += fmt.Sprintf("Scenario: %s\n  Then %[1]s\n", step)
	}
	options := behindReplicas(t, feature, answerOK, readOnlyReplica(t, 2, nil), readOnlyReplica(t, 3, map[string]http.HandlerFunc{"/health": says(`{"status": "DOWN"}`)}),
		readOnlyReplica(t, 0, map[string]http.HandlerFunc{"/circuitbreakers": says(`{"circuitBreakers": {}}`)}))
	options.Steps = func(v *Vocabulary) {
		v.Step(`my own step reads the breaker( on every replica)?`, func(ctx context.Context, s *Scenario, words []string) (err error) {
			if words[0] == "" {
				_, err = s.Breaker(ctx, "b")
			} else {
				_, err = s.BreakerOnReplicas(ctx, "b")
			}
			return err
		})
	}
	got := wantResults(t, options, record.Failed, want)[`the gateway reports health UP`].last
	if got.Expected != "UP, on every replica" || got.Observed != "replica 1, replica 3: UP\nreplica 2: DOWN" {
		t.Errorf("got %+v", got)
	}
}

func TestAReplicaThatFallsSilentIsNoAgreement(t *testing.T) {
	var gone atomic.Bool
	silent := readOnlyReplica(t, 0, map[string]http.HandlerFunc{"/circuitbreakers": func(w http.ResponseWriter, _ *http.Request) {
		if gone.Load() {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, `{"circuitBreakers": {}}`)
	}})
	options := behindReplicas(t, "Scenario: S\n  When I send 1 request to \"GET /p/\"\n  Then breaker \"b\" is CLOSED on any replica\n",
		func(http.ResponseWriter, *http.Request) { gone.Store(true) }, readOnlyReplica(t, 0, nil), silent)
	named := "replica 2 (" + strings.TrimPrefix(silent, "http://") + ")"
	if got := wantResults(t, options, record.Inconclusive, nil)["S"].last; !strings.Contains(got.Cause, named) {
		t.Errorf("got %+v", got)
	}
	_, err := Run(t.Context(), options)
	testenv.WantError(t, err, named, "did not answer")
}

func TestReplicasThatDifferAreRefusedBeforeAnyRequest(t *testing.T) {
	for want, others := range map[string]map[string]http.HandlerFunc{
		`route "extra" is absent on replica 1`: {"/gateway/routes": says(`[{"route_id": "extra", "uri": "lb://real"}]`)},
		"is not exposed":                       {"/circuitbreakers": http.NotFound},
	} {
		options := behindReplicas(t, "Scenario: S\n"+sendsAndChecks, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") },
			readOnlyReplica(t, 0, nil), readOnlyReplica(t, 0, others))
		_, err := Run(t.Context(), options)
		testenv.WantError(t, err, want, "replica 2")
	}
}

func TestAQualifierOnReplicasIsCheckedBeforeAnythingStarts(t *testing.T) {
	for step, want := range map[string]string{
		`breaker "b" has rejected at most 3 calls`:               "keeps its own count",
		`breaker "b" has 0 failures among 2 calls in its window`: "keeps its own count",
		`breaker "b" has 0 slow calls in its window`:             "keeps its own count",
		`metric 'calls' rose by at most 3`:                       "keeps its own count",
		`breaker "b" is OPEN summed over the replicas`:           "only counts and metrics",
		`breaker "b" is OPEN on replica 3`:                       "has 2 replicas",
		`breaker "b" is OPEN on replica 0`:                       "counted from 1",
		`breaker "b" is OPEN on replica 99999999999999999999`:    "has 2 replicas",
		`every response has status 200 on every replica`:         "leave out: on every replica",
		`I send 1 request to "GET /p/" on replica 1`:             "leave out: on replica 1",
		`breaker "b" is OPEN on any replica on every replica`:    "undefined step",
	} {
		options := behindReplicas(t, "Scenario: S\n  When I send 1 request to \"GET /p/\"\n  Then "+step+"\n", answerOK, "http://localhost:1", "http://localhost:2")
		options.DryRun, options.Output = true, io.Discard
		_, err := Run(t.Context(), options)
		testenv.WantError(t, err, "a.feature:4:", want)
	}
}
