package source

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/actuator"
)

// fakeBreaker serves one breaker with Resilience4j's default event buffer, unless it is given a smaller one.
type fakeBreaker struct {
	mu       sync.Mutex
	state    string
	events   []map[string]string
	buffer   int
	calls    int
	ahead    time.Duration
	last     time.Time
	readOnly bool
}

func (f *fakeBreaker) emit(kind, transition string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.add(kind, transition)
}

func (f *fakeBreaker) add(kind, transition string) {
	now := time.Now().Add(f.ahead).Round(0)
	if !now.After(f.last) {
		now = f.last.Add(time.Nanosecond)
	}
	f.last = now
	f.events = append(f.events, map[string]string{"type": kind, "stateTransition": transition, "creationTime": now.Format(time.RFC3339Nano)})
	f.events = f.events[max(0, len(f.events)-cmp.Or(f.buffer, defaultEventBuffer)):]
	if _, to, ok := strings.Cut(transition, "_TO_"); ok {
		f.state = to
	}
}

func (f *fakeBreaker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case r.Method == http.MethodPost && f.readOnly:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case r.Method == http.MethodPost:
		var body struct{ UpdateState string }
		_ = json.NewDecoder(r.Body).Decode(&body)
		if to := map[string]string{"CLOSE": closed, "DISABLE": disabled, "FORCE_OPEN": "FORCED_OPEN"}[body.UpdateState]; to != f.state {
			f.add("STATE_TRANSITION", f.state+"_TO_"+to)
		}
	case r.URL.Path == "/circuitbreakers":
		fmt.Fprintf(w, `{"circuitBreakers":{"b":{"state":%q,"bufferedCalls":%d}}}`, f.state, f.calls)
	default:
		_ = json.NewEncoder(w).Encode(map[string][]map[string]string{"circuitBreakerEvents": f.events})
	}
}

func (f *fakeBreaker) current() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.state
}

func clientOf(t *testing.T, handler http.Handler) *actuator.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return actuator.New(server.URL, actuator.Options{})
}

func TestWatchKeepsTransitionsAndAdmitsLosingThem(t *testing.T) {
	// The app's clock is an hour behind, as that of a gateway given by url may be.
	fake := &fakeBreaker{state: closed, ahead: -time.Hour}
	w := FromActuator("gateway", clientOf(t, fake), time.Now(), false)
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

func TestABufferSmallerThanTheDefaultIsSeenToOverflow(t *testing.T) {
	fake := &fakeBreaker{state: closed, buffer: 10}
	w := FromActuator("gateway", clientOf(t, fake), time.Now(), false)
	testenv.Check(t, w.Reset(t.Context()))
	for _, calls := range []int{5, 11} {
		for range calls {
			fake.emit("SUCCESS", "")
		}
		news := testenv.Must(w.Poll(t.Context(), Interest{Named: []string{"b"}}))(t)
		if lost := len(w.Known()["b"].Gaps) > 0; lost != (calls > 10) || len(news.Events) != min(calls, 10) {
			t.Errorf("after %d calls: lost is %v, with %d events", calls, lost, len(news.Events))
		}
	}
}

func TestABufferThatOverflowsBeforeItsFirstReadingIsSeenTo(t *testing.T) {
	for calls, want := range map[int]bool{3: false, 4: true} {
		fake := &fakeBreaker{state: closed, buffer: 3, calls: calls}
		for range calls {
			fake.emit("ERROR", "")
		}
		w := FromActuator("gateway", clientOf(t, fake), time.Now(), false)
		if _, err := w.Poll(t.Context(), Interest{}); err != nil || len(w.Known()["b"].Gaps) > 0 != want {
			t.Errorf("after %d calls: got gaps %v, and %v", calls, w.Known()["b"].Gaps, err)
		}
	}
}

func TestBusyReadsTheGaugeUnderEachOfItsNames(t *testing.T) {
	const name = "http_server_requests_active_seconds"
	for _, format := range []string{
		"# TYPE NAME summary\nNAME_count{uri=\"UNKNOWN\"} %d\nNAME_sum{uri=\"UNKNOWN\"} 7.5\n",
		"# TYPE NAME summary\nNAME_active_count{uri=\"UNKNOWN\"} %d\nNAME_duration_sum{uri=\"UNKNOWN\"} 7.5\n",
		"# TYPE NAME histogram\nNAME_bucket{le=\"+Inf\"} %d\n# TYPE NAME_gcount gauge\nNAME_gcount %[1]d\n# TYPE NAME_gsum gauge\nNAME_gsum 7.5\n",
	} {
		for active, want := range map[int]bool{1: false, 2: true} {
			scrape := fmt.Sprintf(strings.ReplaceAll(format, "NAME", name), active)
			client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, scrape) }))
			if busy, err := FromActuator("gateway", client, time.Now(), false).Busy(t.Context()); busy != want || err != nil {
				t.Errorf("got %v, %v for:\n%s", busy, err, scrape)
			}
		}
	}
}
