package main_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

// against serves a gateway that misbehaves as no real one can be made to. Its actuator answers
// properly until the first request, and then as broken says, if that is set.
func against(t *testing.T, route, broken http.HandlerFunc, steps ...string) folder {
	t.Helper()
	var called atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		endpoint, isActuator := strings.CutPrefix(r.URL.Path, "/actuator/")
		switch {
		case !isActuator:
			called.Store(true)
			route(w, r)
		case broken != nil && called.Load():
			broken(w, r)
		case endpoint == "gateway/routes":
			fmt.Fprint(w, `[]`)
		case endpoint == "circuitbreakers":
			fmt.Fprint(w, `{"circuitBreakers": {"shop": {"state": "CLOSED", "failureRate": "-1.0%", "slowCallRate": "-1.0%",
				"failureRateThreshold": "50.0%", "slowCallRateThreshold": "100.0%"}}}`)
		case strings.HasPrefix(endpoint, "circuitbreakerevents"):
			fmt.Fprint(w, `{"circuitBreakerEvents": []}`)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return newFolder(t,
		"breakertest.yaml", fmt.Sprintf("gateway: {url: %[1]s, actuator: {url: %[1]s/actuator}}\nfeatures: [a.feature]", server.URL),
		"a.feature", "Feature: Abuse\n  Scenario: Abuse\n    Given the gateway is running\n    "+strings.Join(steps, "\n    "))
}

func healthy(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") }

var breakerStaysClosed = []string{`When I send 1 request to "GET /"`, `Then breaker "shop" is CLOSED`}

func TestGatewayOfTheseTestsPassesWhenHealthy(t *testing.T) {
	against(t, healthy, nil, breakerStaysClosed...).start("breakertest", "run").wantExit(0, "1 passed")
}

func TestActuatorThatReturnsHTMLIsNamed(t *testing.T) {
	login := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!DOCTYPE html><title>Sign in</title>") }
	f := against(t, healthy, login, breakerStaysClosed...)
	f.start("breakertest", "run").wantExit(3, "actuator", "HTML page")
	f.wantReport("out", record.Inconclusive)
	// By now it is broken from the start.
	f.start("breakertest", "run").wantExit(2, "actuator", "HTML page")
}

func TestActuatorThatHangsIsNamed(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	f := against(t, healthy, hang, breakerStaysClosed...)
	f.start("breakertest", "run").wantExit(3, "the actuator did not answer")
	f.wantReport("out", record.Inconclusive)
}

func TestEndlessBodyIsNamed(t *testing.T) {
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for chunk := bytes.Repeat([]byte("x"), 64<<10); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	}
	f := against(t, endless, nil, `When I send 1 request to "GET /"`, "Then every response has status 200")
	f.start("breakertest", "run").wantExit(3, "body", "32 MB")
	f.wantReport("out", record.Inconclusive)
}

func TestLowFileLimitIsNamed(t *testing.T) {
	slow := func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) }
	f := against(t, slow, nil, `When I send 200 requests at once to "GET /"`, "Then no response has status 500")
	f.start("sh", "-c", "ulimit -n 48 && exec breakertest run").wantExit(3, "ulimit -n")
	f.wantReport("out", record.Inconclusive)
}

// A limit on the size of files fails writes as a full disk does, and needs no privileges.
func TestRecordThatCannotGrowStopsTheRun(t *testing.T) {
	f := against(t, healthy, nil, `When I send 500 requests per second for 5m to "GET /"`, "Then every response has status 200")
	run := f.start("sh", "-c", "ulimit -f 8 && exec breakertest run")
	run.await("its end", promptly, func() bool { return !run.running() })
	run.wantExit(2, record.FileName, "file too large")
}
