package source

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/actuator"
)

// fakeBreaker serves one breaker with Resilience4j's default event buffer.
type fakeBreaker struct {
	mu     sync.Mutex
	state  string
	events []map[string]string
	clock  time.Time
}

func (f *fakeBreaker) emit(kind, transition string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.clock = f.clock.Add(time.Microsecond)
	f.events = append(f.events, map[string]string{"type": kind, "stateTransition": transition, "creationTime": f.clock.Format(time.RFC3339Nano)})
	f.events = f.events[max(0, len(f.events)-defaultEventBuffer):]
	if _, to, ok := strings.Cut(transition, "_TO_"); ok {
		f.state = to
	}
}

func (f *fakeBreaker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.URL.Path == "/circuitbreakers" {
		fmt.Fprintf(w, `{"circuitBreakers":{"b":{"state":%q}}}`, f.state)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string][]map[string]string{"circuitBreakerEvents": f.events})
}

func TestWatchKeepsTransitionsAndAdmitsLosingThem(t *testing.T) {
	// The app's clock is an hour behind, as that of a gateway given by url may be.
	fake := &fakeBreaker{state: closed, clock: time.Now().Add(-time.Hour)}
	server := httptest.NewServer(fake)
	defer server.Close()
	w := FromActuator("gateway", actuator.New(server.URL, actuator.Options{}), time.Now(), false)
	went := func(states ...string) record.Verdict {
		t.Helper()
		if _, err := w.Poll(t.Context(), Interest{Named: []string{"b"}}); err != nil {
			t.Fatal(err)
		}
		return w.Known()["b"].Went(states).Verdict
	}

	fake.emit("STATE_TRANSITION", "OPEN_TO_CLOSED")
	if err := w.Reset(t.Context()); err != nil {
		t.Fatal(err)
	}
	if verdict := went("CLOSED"); verdict != record.Passed {
		t.Errorf("a transition from before the reset was kept: %s", verdict)
	}
	for _, transition := range []string{"CLOSED_TO_OPEN", "OPEN_TO_HALF_OPEN", "HALF_OPEN_TO_OPEN"} {
		fake.emit("STATE_TRANSITION", transition)
	}
	if verdict := went("CLOSED", "OPEN", "HALF_OPEN", "OPEN"); verdict != record.Passed {
		t.Errorf("transitions between two polls: %s", verdict)
	}
	fake.emit("STATE_TRANSITION", "OPEN_TO_HALF_OPEN")
	fake.emit("STATE_TRANSITION", "HALF_OPEN_TO_OPEN")
	for range defaultEventBuffer {
		fake.emit("NOT_PERMITTED", "")
	}
	if verdict := went("CLOSED", "OPEN", "HALF_OPEN", "OPEN"); verdict != record.Inconclusive {
		t.Errorf("a cycle lost to a full buffer: %s", verdict)
	}
}
