package wiring

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// exporter is one of Micrometer's ways to send spans. Each pair of keys is Boot 3's and Boot 4's.
type exporter struct {
	libraries      []string
	prefix, on     [2]string
	path, standard string
	// format is the setting, below the prefix, that picks what the harness can read.
	format [2]string
}

var (
	tracingOn     = [2]string{"management.tracing.enabled", "management.tracing.export.enabled"}
	scheduleDelay = [2]string{"management.tracing.opentelemetry.export.schedule-delay", "management.opentelemetry.tracing.export.schedule-delay"}
	exporters     = []exporter{
		{
			libraries: []string{"zipkin-reporter-brave", "opentelemetry-exporter-zipkin"},
			prefix:    [2]string{"management.zipkin.tracing", "management.tracing.export.zipkin"},
			on:        [2]string{"management.zipkin.tracing.export.enabled", "management.tracing.export.zipkin.enabled"},
			path:      "/api/v2/spans", standard: "http://localhost:9411", format: [2]string{"encoding", "JSON"},
		},
		{
			libraries: []string{"opentelemetry-exporter-otlp"},
			prefix:    [2]string{"management.otlp.tracing", "management.opentelemetry.tracing.export.otlp"},
			on:        [2]string{"management.otlp.tracing.export.enabled", "management.tracing.export.otlp.enabled"},
			path:      "/v1/traces", standard: "http://localhost:4318", format: [2]string{"transport", "http"},
		},
	}
)

// How long an app may hold a span back. Brave's is fixed, and OpenTelemetry's is before Boot 3.5.
const (
	shortSpanDelay = time.Second
	// LongSpanDelay also serves for an app of which nothing is known.
	LongSpanDelay = 5 * time.Second
)

// Tracing is how an app sends its spans.
type Tracing struct {
	// Name is the app's in its spans, if its config says.
	Name string
	// Delay is how long the app may hold a span back. It is 0 if the harness expects none from it.
	Delay time.Duration
	// NeedsCollector says that no mock stands in for where the app sends them.
	NeedsCollector bool

	targets []spanTarget
}

type spanTarget struct {
	exporter
	// mock is nil for the harness's own collector.
	mock *Endpoint
}

func (w *Wiring) tracing(source *source, config *springconfig.Config) Tracing {
	value := func(keys [2]string, suffix string) string {
		var found [2]string
		for i, key := range keys {
			setting, _ := config.Lookup(key + suffix)
			found[i] = setting.Value
		}
		switch {
		case source.jar == nil:
			return cmp.Or(found[1], found[0])
		case source.jar.BootAtLeast(4, 0):
			return found[1]
		}
		return found[0]
	}
	name, _ := config.Lookup("spring.application.name")
	t := Tracing{Name: name.Value}
	if w.file.Traces == harness.NoTraces {
		return t
	}
	for _, e := range exporters {
		endpoint := value(e.prefix, ".endpoint")
		// An image shows no libraries, so its config has to speak of the exporter.
		present := source.jar == nil && endpoint != ""
		if source.jar != nil {
			present = source.jar.Has("micrometer-tracing-bridge-brave", "micrometer-tracing-bridge-otel") && source.jar.Has(e.libraries...)
		}
		owner := w.collectorAt(e, cmp.Or(endpoint, e.standard))
		if _, isService := w.file.Services[owner]; !present || isService || strings.EqualFold(cmp.Or(value(e.on, ""), value(tracingOn, "")), "false") {
			continue
		}
		target := spanTarget{exporter: e}
		if instances := w.places.Mocks[owner]; len(instances) > 0 {
			target.mock = &instances[0]
		}
		t.targets, t.NeedsCollector, t.Delay = append(t.targets, target), t.NeedsCollector || target.mock == nil, shortSpanDelay
	}
	if t.Delay > 0 && (source.jar == nil || source.jar.Has("micrometer-tracing-bridge-otel") && !source.jar.BootAtLeast(3, 5)) {
		t.Delay = LongSpanDelay
	}
	return t
}

// collectorAt names the mock or service that the harness file puts in the place of an exporter's endpoint, if it does.
func (w *Wiring) collectorAt(e exporter, endpoint string) string {
	for _, name := range slices.Concat(w.file.MockNames(), w.file.ServiceNames()) {
		for _, properties := range []map[string]string{w.file.Mocks[name].Properties, w.file.Services[name].Properties} {
			for key := range properties {
				if within(key, e.prefix[0]+".endpoint") || within(key, e.prefix[1]+".endpoint") {
					return name
				}
			}
		}
	}
	name, _ := w.file.StandsFor(endpoint)
	return name
}

// Properties point the app's exporters at their mocks, or else at the collector.
func (t Tracing) Properties(collector Endpoint) map[string]string {
	properties := map[string]string{}
	for _, target := range t.targets {
		for boot, prefix := range target.prefix {
			properties[prefix+".endpoint"] = cmp.Or(target.mock, &collector).url() + target.path
			properties[prefix+"."+target.format[0]] = target.format[1]
			properties[scheduleDelay[boot]] = "200ms"
		}
	}
	return properties
}

// StandsInForCollector reports whether a mock has the address to which an exporter sends unless it is told otherwise.
func StandsInForCollector(file *harness.File) bool {
	return slices.ContainsFunc(exporters, func(e exporter) bool {
		name, _ := file.StandsFor(e.standard)
		_, isMock := file.Mocks[name]
		return isMock
	})
}
