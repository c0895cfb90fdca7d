package reports

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

// onReplicas is a run in which a fault opens aiCB on the second replica, while userCB opens there for reasons of its own.
func onReplicas(t *testing.T) Summary {
	s := newSample(t, "").plan("replicas", nil, "load")
	s.write(record.ScenarioStart{Scenario: 1}, record.Fault{Scenario: 1, At: 100 * ms, Service: "ai-service", Text: "is down"})
	s.load(0, 0, 0)
	for _, app := range []string{"replica 2", "replica 1"} {
		for _, breaker := range []string{"aiCB", "idleCB", "userCBWithANameThatIsFarTooLong"} {
			s.write(record.Transition{Scenario: 1, App: app, Breaker: breaker, To: "CLOSED"})
			if app == "replica 2" && breaker != "idleCB" {
				s.write(record.Transition{Scenario: 1, At: 350 * ms, App: app, Breaker: breaker, From: "CLOSED", To: "OPEN"})
			}
		}
	}
	s.send(record.Request{Due: 400 * ms, Latency: ms, Status: 503, EndedBy: record.ByOpenBreaker})
	s.step(0, time.Second, passed)
	s.write(record.ScenarioEnd{Scenario: 1, At: s.now, Verdict: record.Passed})
	return draw(t, s.end())
}

func TestFiguresAndTransitionsNameTheirReplica(t *testing.T) {
	summary := onReplicas(t)
	figures := summary.story.Scenarios[0].Figures
	if len(figures) != 1 || figures[0].Of != "aiCB on replica 2, after ai-service is down" || figures[0].Text() != "250ms" {
		t.Errorf("got %+v", figures)
	}
	text := testenv.Must(os.ReadFile(filepath.Join(filepath.Dir(summary.Page), "summary.json")))(t)
	if !regexp.MustCompile(`"app": ?"gateway",\s*"replica": ?2,\s*"breaker": ?"aiCB"`).Match(text) {
		t.Errorf("got %s", text)
	}
}

func TestEachReplicaHasABandInTheBrowser(t *testing.T) {
	testenv.Slow(t)
	summary, b := onReplicas(t), newBrowser(t)
	b.open(summary, summary.story.Scenarios[0].Anchor)
	b.wantTexts(".lane.states .lane-name b", "aiCB|aiCB|userCBWithANameThatIsFarTooLong|userCBWithANameThatIsFarTooLong")
	b.wantTexts(".lane.states .lane-name small", "replica 1|replica 2|replica 1|replica 2")
	b.wantTexts(".lane.states .span", "CLOSED|CLOSED|OPEN|CLOSED|CLOSED|OPEN")
	const covered = `[...document.querySelectorAll(".lane.states")].some((lane) =>
		lane.querySelector("small").getBoundingClientRect().right > lane.querySelector(".track").getBoundingClientRect().left)`
	if evaluate[bool](b, covered) {
		t.Error("a replica's name runs under its band")
	}
}
