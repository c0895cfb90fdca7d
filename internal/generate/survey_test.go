package generate

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

// inForce differs from the files, whose window is 4.
var inForce = probe.Settings{
	Name: "cb", WindowType: "COUNT_BASED", WindowSize: 6, MinimumCalls: 6, Probes: 2, FailureRate: 50, SlowCallRate: 100,
	SlowCallDuration: time.Minute, WaitInOpen: 5 * time.Second, TimeLimit: 3 * time.Second,
}

func generateFor(t *testing.T, app probe.App, entries ...survey.Entry) Result {
	t.Helper()
	files := fstest.MapFS{"application.yml": {Data: []byte(gateway{filters: withFallback}.yaml())}}
	app.Breakers = []probe.Settings{inForce}
	config := testenv.Must(springconfig.Load(springconfig.Options{FS: files, Paths: []string{"application.yml"}}))(t).InForce(app)
	return Features(Options{
		Config: config, Survey: &survey.Survey{App: app, Config: config, Entries: entries}, IsService: app.Kind == probe.Service,
		MockOf: func(springconfig.Route) (string, error) { return "svc", nil },
	})
}

func wantScenarios(t *testing.T, result Result, wanted map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, s := range scenariosOf(t, result) {
		got[s.Name] = inShort(s)
	}
	for name, want := range wanted {
		if steps, found := got[name]; !found || !strings.Contains(steps, want) {
			t.Errorf("%q has the steps %q, want %q in\n%s", name, steps, want, result.Features[0].Text)
		}
	}
}

var healthyEntry = survey.Entry{
	Name: "r", Request: routematch.Request{Method: "GET", Path: "/r/probe"}, Status: 200, Breakers: []string{"cb"}, Upstreams: []string{"svc"},
	Healthy: trialOf("", 200, 1, survey.Booked{Successes: 1}),
}

func trialOf(fault survey.Fault, status, hits int, booked survey.Booked) survey.Trial {
	trial := survey.Trial{
		Mock: "svc", Fault: fault, Status: status, Hits: map[string]int{"svc": hits}, Booked: map[string]survey.Booked{"cb": booked},
		EndedBy: record.ByUpstream, Source: record.FromUpstream,
	}
	if booked.Failures > 0 {
		trial.EndedBy, trial.Source = record.ByConnectionFault, record.FromFallback
	} else if booked.Rejections > 0 {
		trial.Mock, trial.EndedBy, trial.Source = "", record.ByOpenBreaker, record.FromFallback
	}
	return trial
}

func TestARoutesScenariosUseTheSettingsInForce(t *testing.T) {
	result := generateFor(t, probe.App{
		Kind: probe.WebFluxGateway,
		Routes: []probe.ProbedRoute{{
			ID: "r", URI: "lb://svc", Predicates: []probe.Definition{{Name: "Path", Args: []probe.Arg{{Key: "patterns[0]", Value: "/r/**"}}}},
			Filters: []probe.Definition{{Name: "CircuitBreaker", Args: []probe.Arg{{Key: "name", Value: "cb"}, {Key: "fallbackUri", Value: "forward:/sorry"}}}},
		}},
		Endpoints: []probe.Endpoint{{Pattern: "/sorry", Methods: []string{"GET"}, Handler: "Sorry#say"}},
	}, healthyEntry)
	wantScenarios(t, result, map[string]string{"cb opens at 3 failures in 6 calls, and not before": "is OPEN; has 3 failures among 6 calls"})
	feature := result.Features[0]
	if !strings.Contains(strings.Join(strings.Fields(feature.Text), " "), "sliding-window-size 6, not the 4 of application.yml") {
		t.Errorf("the file's value is not named:\n%s", feature.Text)
	}
	if failing := fmt.Sprint(feature.Failing); len(feature.Failing) != 1 || !strings.Contains(failing, "takes only GET (Sorry#say)") {
		t.Errorf("these will fail: %s", failing)
	}
}

func TestAnEndpointsScenariosFollowItsTrials(t *testing.T) {
	entry := healthyEntry
	entry.Name, entry.Endpoint = "GET /r/{id}", true
	entry.Trials = []survey.Trial{
		trialOf(survey.Rejected, 503, 0, survey.Booked{Rejections: 1}),
		trialOf(survey.Answers500, 500, 1, survey.Booked{Successes: 1}),
		trialOf(survey.Resets, 503, 2, survey.Booked{Failures: 1}),
	}
	blocked := survey.Entry{Name: "POST /pay", Endpoint: true, Status: 403, Obstacle: "it answered 403"}
	alike := survey.Entry{Name: "PUT /pay", Endpoint: true, Status: 403, Obstacle: "it too answered 403"}
	result := generateFor(t, probe.App{Kind: probe.Service}, entry, blocked, alike)
	wantScenarios(t, result, map[string]string{
		"cb opens at 3 failures in 6 calls, and not before":                                             "resets connections; 2 requests; is CLOSED",
		"While cb is open, no request reaches svc":                                                      "received 0 requests; every request was ended by the open breaker",
		"cb stays open for 5s, then closes after 2 good probes":                                         "I wait 3.5s",
		"Status 500 counts as a success for cb; the client gets the same status":                        "has 0 failures among 1 call",
		"A reset connection counts as a failure for cb, after 2 attempts; the client gets the fallback": "received 2 requests",
	})
	if summary := result.Summary(nil); !strings.Contains(summary, "blocked    endpoint POST /pay, endpoint PUT /pay: it answered 403") {
		t.Errorf("the summary is:\n%s", summary)
	}
}

func TestABreakerThatCountedNoFaultIsReportedUnopened(t *testing.T) {
	entry := healthyEntry
	entry.Endpoint, entry.Trials = true, []survey.Trial{trialOf(survey.Resets, 200, 1, survey.Booked{Successes: 1})}
	result := generateFor(t, probe.App{Kind: probe.Service}, entry)
	if len(result.Unopened) != 1 || !strings.Contains(result.Unopened[0].Reason, "counted none of the faults") {
		t.Errorf("got %+v", result.Unopened)
	}
}

func TestABlockedEntryPointKeepsItsFeature(t *testing.T) {
	folder, first, second := t.TempDir(), healthyEntry, healthyEntry
	first.Endpoint, second.Endpoint, second.Name = true, true, "GET /s"
	for _, change := range testenv.Must(generateFor(t, probe.App{Kind: probe.Service}, first, second).Plan(folder))(t) {
		testenv.Check(t, change.Apply())
	}
	second.Obstacle = "it answered 401"
	if changes := testenv.Must(generateFor(t, probe.App{Kind: probe.Service}, first, second).Plan(folder))(t); len(changes) != 1 || changes[0].Action != Keep {
		t.Errorf("got %+v", changes)
	}
}
