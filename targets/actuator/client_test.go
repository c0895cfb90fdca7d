package actuator

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func serve(t *testing.T, handler http.HandlerFunc, options Options) *Client {
	server := httptest.NewServer(http.StripPrefix("/manage", handler))
	t.Cleanup(server.Close)
	return New(server.URL+"/manage/", options)
}

func answering(t *testing.T, path, body string) *Client {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.EscapedPath() != path {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, body)
	}, Options{})
}

func TestBreakersReadJavaFloats(t *testing.T) {
	got, err := answering(t, "/circuitbreakers", `{"circuitBreakers":{"a":{"failureRate":"66.666664%","slowCallRate":"1.0E-4%",
		"failureRateThreshold":"50.0%","slowCallRateThreshold":"80.0%","bufferedCalls":3,"failedCalls":2,"slowCalls":1,"notPermittedCalls":7,"state":"OPEN"}}}`).Breakers(t.Context())
	want := Breaker{State: "OPEN", FailureRate: 66.666664, SlowCallRate: 0.0001, FailureRateThreshold: 50, SlowCallRateThreshold: 80, Calls: 3, Failed: 2, Slow: 1, Rejected: 7}
	if err != nil || got["a"] != want {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestEventsReadEverySpelling(t *testing.T) {
	got, err := answering(t, "/circuitbreakerevents/Client%23get%28%29/STATE_TRANSITION", `{"circuitBreakerEvents":[
		{"creationTime":"2026-01-02T12:04:05.5+09:00[Asia/Seoul]","stateTransition":"OPEN_TO_HALF_OPEN","errorMessage":null},
		{"creationTime":"2026-01-02T03:05Z","stateTransition":"State transition from HALF_OPEN to CLOSED"}]}`).Events(t.Context(), "Client#get()", "STATE_TRANSITION")
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, e := range got {
		lines = append(lines, e.At.UTC().Format("15:04:05.0")+" "+e.From+">"+e.To)
	}
	if want := []string{"03:04:05.5 OPEN>HALF_OPEN", "03:05:00.0 HALF_OPEN>CLOSED"}; !reflect.DeepEqual(lines, want) {
		t.Fatalf("got %q", lines)
	}
}

func TestRoutesNameTheirBreakers(t *testing.T) {
	got, err := answering(t, "/gateway/routes", `[{"route_id":"r","uri":"lb://s","filters":[
		"[[SpringCloudCircuitBreakerResilience4JFilterFactory name = 'outer', fallback = forward:/f], order = 1]","[[StripPrefix parts = 1], order = 2]",
		"[[SpringCloudCircuitBreakerResilience4JFilterFactory name = [null], fallback = [null]], order = 3]"]},
		{"route_id":"bare","filters":["[[SpringCloudCircuitBreakerResilience4JFilterFactory name = '', fallback = ''], order = 1]"]}]`).Routes(t.Context())
	want := []Route{{ID: "r", URI: "lb://s", Breakers: []string{"outer", "r"}, Fallback: true}, {ID: "bare", Breakers: []string{"bare"}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestMetricsIncludeSummaryCounts(t *testing.T) {
	got, err := answering(t, "/prometheus", "# TYPE calls summary\ncalls_count{kind=\"failed\"} 2\ncalls_sum{kind=\"failed\"} 0.5\n").Metrics(t.Context())
	if err != nil || !strings.Contains(got.String(), `calls_count{kind="failed"} => 2`) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestHealthThatIsDownIsAnAnswer(t *testing.T) {
	got, err := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprint(w, `{"status":"DOWN","components":{"circuitBreakers":{"details":{"a":{"status":"CIRCUIT_OPEN"}}}}}`)
	}, Options{}).Health(t.Context())
	if err != nil || got.Status != "DOWN" || got.Breakers["a"] != "CIRCUIT_OPEN" {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestResetSendsCredentials(t *testing.T) {
	seen := make(chan string, 1)
	err := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- fmt.Sprint(r.Method, " ", r.URL.Path, " ", r.Header.Get("X-Key"), " ", string(body))
	}, Options{Header: http.Header{"X-Key": {"k"}}}).Reset(t.Context(), "a")
	if got := <-seen; err != nil || got != `POST /circuitbreakers/a k {"updateState":"CLOSE"}` {
		t.Fatalf("got %s, %v", got, err)
	}
}

func TestABadActuatorIsNamed(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"HTML page":            func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") },
		"is secured":           func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
		"exposure.include":     http.NotFound,
		"Resilience4j 2":       func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"circuitBreakers":["a"]}`) },
		`no "circuitBreakers"`: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"ok":true}`) },
	} {
		_, err := serve(t, handler, Options{}).Breakers(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrNotExposed) != (want == "exposure.include") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAHangingActuatorTimesOut(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	_, err := serve(t, hang, Options{Timeout: 20 * time.Millisecond}).Breakers(t.Context())
	if err == nil || !strings.Contains(err.Error(), "did not answer") {
		t.Fatalf("got %v", err)
	}
}

func TestEventsAreReadAgainWhenTheBufferChangedUnderTheRead(t *testing.T) {
	var failures atomic.Int64
	flaky := func(w http.ResponseWriter, _ *http.Request) {
		if failures.Add(-1) >= 0 {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		fmt.Fprint(w, `{"circuitBreakerEvents":[{"type":"ERROR","creationTime":"2026-01-02T03:05Z"}]}`)
	}
	failures.Store(3)
	if events, err := serve(t, flaky, Options{}).Events(t.Context(), "a", ""); err != nil || len(events) != 1 {
		t.Errorf("got %v, %v", events, err)
	}
	failures.Store(1 << 60)
	if _, err := serve(t, flaky, Options{Timeout: time.Second}).Events(t.Context(), "a", ""); !strings.Contains(fmt.Sprint(err), "try a lower rate") {
		t.Errorf("got %v", err)
	}
}

func TestEachCallHasAConnectionOfItsOwn(t *testing.T) {
	callers := make(chan string, 2)
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		callers <- r.RemoteAddr
		fmt.Fprint(w, `{"circuitBreakers":{}}`)
	}, Options{})
	for range cap(callers) {
		if _, err := client.Breakers(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if first, second := <-callers, <-callers; first == second {
		t.Errorf("both calls came from %s", first)
	}
}
