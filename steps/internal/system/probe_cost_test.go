package system_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/breakertest/breakertest/fixtures/spring"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/steps/internal/source"
	"github.com/breakertest/breakertest/steps/internal/system"
	sender "github.com/breakertest/breakertest/targets/load"
)

const (
	turnRequests = 2000
	// turnClients is below the 25 calls of the default bulkhead.
	turnClients = 16
	warmUpTurns = 10
)

// BenchmarkProbeCost has a gateway with the probe and one without take turns, so that a machine whose
// speed drifts treats them alike. The probe's events are drained as often as in a run.
func BenchmarkProbeCost(b *testing.B) {
	testenv.Java(b)
	file := testenv.Must(harness.Load(testenv.Must(spring.Unpack(spring.Options{}))(b)))(b)
	l := launcher(b, system.Options{File: file, Runtime: "process", Provide: func(ctx context.Context, app string) error {
		return spring.Build(ctx, spring.Options{}, app)
	}})
	probed := start(b, l, system.Setup{})
	b.Setenv("BREAKERTEST_PROBE", "off")
	bare := start(b, l, system.Setup{})
	if probed.Apps[system.Gateway].Probe == nil || bare.Apps[system.Gateway].Probe != nil {
		b.Fatal("exactly one of the gateways must have the probe")
	}
	for range warmUpTurns {
		takeTurn(b, probed)
		takeTurn(b, bare)
	}

	var probedTime, bareTime time.Duration
	probedCPU, bareCPU := -cpuTime(b, probed), -cpuTime(b, bare)
	for b.Loop() {
		probedTime += takeTurn(b, probed)
		bareTime += takeTurn(b, bare) + takeTurn(b, bare)
		probedTime += takeTurn(b, probed)
	}
	probedCPU, bareCPU = probedCPU+cpuTime(b, probed), bareCPU+cpuTime(b, bare)
	b.ReportMetric(float64(2*b.N*turnRequests)/bareTime.Seconds(), "bare-requests/s")
	b.ReportMetric(100*(1-bareTime.Seconds()/probedTime.Seconds()), "%-fewer-requests/s")
	b.ReportMetric(100*(1-bareCPU/probedCPU), "%-fewer-requests/JVM-cpu-s")
}

func takeTurn(b *testing.B, s *system.System) time.Duration {
	b.Helper()
	gateway, began := s.Apps[system.Gateway], time.Now()
	attack := testenv.Must(sender.Start(b.Context(), sender.Plan{
		Targets: []sender.Target{{Method: http.MethodGet, URL: gateway.URL + "/api/users/1"}}, Count: turnRequests, Clients: turnClients,
	}))(b)
	for done := false; !done; {
		select {
		case <-attack.Done():
			done = true
		case <-time.After(source.Tick):
		}
		if gateway.Probe != nil {
			testenv.Must(gateway.Probe.Drain(b.Context()))(b)
		}
	}
	took := time.Since(began)
	for _, request := range attack.Take() {
		if request.Status != http.StatusOK {
			b.Fatalf("got %d %s", request.Status, request.Body)
		}
	}
	testenv.Must(s.Mocks["user-service"][0].Drain(b.Context(), began))(b)
	return took
}

func cpuTime(b *testing.B, s *system.System) float64 {
	b.Helper()
	for _, sample := range testenv.Must(s.Apps[system.Gateway].Actuator.Metrics(b.Context()))(b) {
		if sample.Metric["__name__"] == "process_cpu_time_ns_total" {
			return float64(sample.Value)
		}
	}
	b.Fatal("the gateway does not report its CPU time")
	return 0
}
