package wiring

import (
	"testing"
	"time"
)

func TestSpansGoToAMockOrToTheCollector(t *testing.T) {
	const (
		zipkin3, zipkin4 = "management.zipkin.tracing.endpoint", "management.tracing.export.zipkin.endpoint"
		otlp3, otlp4     = "management.otlp.tracing.endpoint", "management.opentelemetry.tracing.export.otlp.endpoint"
		collector, mock  = "http://collector:1", "http://127.0.0.1:2001"
	)
	brave := []string{"micrometer-tracing-bridge-brave-1.5.0", "zipkin-reporter-brave-3.5.1"}
	otel := []string{"micrometer-tracing-bridge-otel-1.5.0", "opentelemetry-exporter-otlp-1.49.0"}
	for name, c := range map[string]struct {
		boot            string
		libraries       []string
		config, harness string
		key, want       string
		delay           time.Duration
	}{
		"no tracing":               {"3.5.0", nil, "", "", zipkin3, "", 0},
		"the default address":      {"3.5.0", brave, "", "", zipkin3, collector + "/api/v2/spans", time.Second},
		"production's address":     {"4.0.1", brave, zipkin4 + ": https://zipkin.example/spans", "", zipkin4, collector + "/api/v2/spans", time.Second},
		"a mock's address":         {"4.0.1", brave, "", "mocks: {orders: {addresses: 'http://localhost:9411'}}", zipkin4, mock + "/api/v2/spans", time.Second},
		"a mock's property":        {"3.5.0", otel, "", "mocks: {orders: {properties: {" + otlp3 + ": '{url}/collect'}}}", otlp3, mock + "/v1/traces", time.Second},
		"a real collector":         {"3.5.0", brave, "", "services: {zipkin: {real: true, addresses: 'http://localhost:9411'}}", zipkin3, "", 0},
		"OTLP on Boot 4":           {"4.0.1", otel, "", "", otlp4, collector + "/v1/traces", time.Second},
		"OTLP before Boot 3.5":     {"3.2.5", otel, "", "", otlp3, collector + "/v1/traces", LongSpanDelay},
		"turned off in the app":    {"3.5.0", brave, "management.tracing.enabled: false", "", zipkin3, "", 0},
		"by a key that is ignored": {"4.0.1", brave, "management.tracing.enabled: false", "", zipkin4, collector + "/api/v2/spans", time.Second},
		"turned off in the file":   {"3.5.0", brave, "", "traces: off", zipkin3, "", 0},
	} {
		jar := jarOf(t, c.config, append([]string{"spring-boot-" + c.boot}, c.libraries...)...)
		tracing := wire(t, project(t, "service: {jar: s.jar}\n"+c.harness, "", "s.jar", jar), Change{}, shopPlaces).Tracing
		if got := tracing.Properties(Endpoint{"collector", 1})[c.key]; got != c.want || tracing.Delay != c.delay {
			t.Errorf("%s: %s is %q, with a delay of %s", name, c.key, got, tracing.Delay)
		}
	}
}
