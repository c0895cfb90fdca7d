package reports

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// watch shows a scenario that sends 100 requests a second for a while, and then fails.
func watch(t *testing.T, s screen, seconds int) string {
	var out strings.Builder
	synctest.Test(t, func(t *testing.T) {
		progress := newProgress(&out, s)
		run := newSample(t, "")
		run.writer.Tee(progress.Observe)
		progress.Note("starting the gateway")
		run.plan("an outage", nil, "background load").begin()
		run.load(0, 100, 0)
		run.write(record.StepStart{Scenario: 1}, run.transition(run.now, "CLOSED", "OPEN"))
		time.Sleep(5 * ms)
		for range seconds * 10 {
			run.send(record.Request{Latency: 7 * ms}, record.Request{}, record.Request{}, record.Request{}, record.Request{},
				record.Request{}, record.Request{}, record.Request{}, record.Request{}, record.Request{})
			time.Sleep(100 * ms)
		}
		run.write(record.StepEnd{Scenario: 1, Verdict: record.Failed, Expected: "CLOSED", Observed: "OPEN"},
			record.ScenarioEnd{Scenario: 1, At: 3 * time.Second, Verdict: record.Failed})
		progress.Close()
	})
	return out.String()
}

const (
	ending = "[1/1] FAILED an outage (2s)\n  at        ai.feature:11\n  expected  CLOSED\n  observed  OPEN\n"
	status = "running an outage  100/s  p99 7ms  aiCB OPEN\n  step 1/1 Then background load\n"
)

func TestAPipeGetsPlainLines(t *testing.T) {
	if got, want := watch(t, screen{}, 2), "starting the gateway\n"+ending; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := watch(t, screen{}, 35), "starting the gateway\n"+status+ending; got != want {
		t.Errorf("a long scenario: got %q, want %q", got, want)
	}
}

func TestATerminalGetsLiveLinesThatAreErasedAgain(t *testing.T) {
	got := watch(t, screen{live: true}, 2)
	if !strings.HasSuffix(got, status+"\x1b[?7h\x1b[2F\x1b[J"+ending) || strings.Contains(got, "\x1b[0m") {
		t.Errorf("without colour: %q", got)
	}
	wantAll(t, "the coloured progress", watch(t, screen{live: true, colour: true}, 1), "aiCB \x1b[1;31mOPEN\x1b[0m")
}

func TestProgressKeepsUsersTextPlain(t *testing.T) {
	var out strings.Builder
	progress := NewProgress(&out)
	for entry, err := range record.Read(hostileRun(t)) {
		if err != nil {
			t.Fatal(err)
		}
		progress.Observe(entry)
	}
	progress.Close()
	wantPlainLines(t, "progress", out.String())
	wantAll(t, "progress", out.String(), "FAILED <img")
}
