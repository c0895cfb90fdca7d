package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/wiring"
)

func (d *draft) addRedis() {
	const prefix = "spring.data.redis"
	limited := slices.ContainsFunc(d.config.Routes, func(route springconfig.Route) bool {
		return route.RateLimiter != nil && route.RateLimiter.ReplenishRate.Known
	})
	configured := len(d.config.Under(prefix))+len(d.config.Under("spring.redis")) > 0
	if !limited && !configured && !d.uses("spring-data-redis", "spring-boot-starter-data-redis") {
		return
	}
	for _, key := range []string{prefix + ".cluster", prefix + ".sentinel"} {
		if len(d.config.Under(key)) > 0 {
			d.addUndecided("redis", key)
			return
		}
	}
	properties := map[string]string{prefix + ".host": "{host}", prefix + ".port": "{port}"}
	for key, plain := range map[string]string{".url": "redis://{host}:{port}", ".username": "", ".password": "", ".ssl.enabled": "false"} {
		if d.value(prefix+key) != "" {
			properties[prefix+key] = plain
		}
	}
	name := wiring.FreeName(d.File, "redis")
	d.Services[name] = harness.Service{
		Image: "redis:7-alpine", Port: 6379, Properties: properties,
		Command: []string{"redis-server", "--bind", "127.0.0.1", "--port", "{port}", "--save", ""},
	}
	d.Comments[name] = "Containers use the image, and --runtime process uses the command."
	d.found("service %s is a Redis of the run's own (without containers it needs redis-server on PATH)", name)
}

func (d *draft) addMock(name, comment string, mock harness.Mock) string {
	name = wiring.FreeName(d.File, name)
	mock.Addresses = append([]string{"lb://" + strings.ToLower(name)}, mock.Addresses...)
	d.Mocks[name], d.Comments[name] = mock, comment
	return name
}

var (
	collectorKey = regexp.MustCompile(`(?i)^(management\..*\b(tracing|otlp|zipkin|export)\b|otel\.|spring\.zipkin\.)|\b(loki|zipkin|tempo|jaeger)\b`)
	// defaultCollectors are dialled by a library that is merely there.
	defaultCollectors = []struct {
		address   string
		libraries []string
	}{
		{"http://localhost:9411", []string{"zipkin-reporter", "opentelemetry-exporter-zipkin", "spring-boot-starter-zipkin"}},
		{"http://localhost:4318", []string{"micrometer-registry-otlp", "opentelemetry-exporter-otlp", "spring-boot-starter-opentelemetry"}},
		{"http://localhost:3100", []string{"loki-logback-appender"}},
	}
)

// addCollectors gives one mock to all that take the app's traces, metrics and logs.
func (d *draft) addCollectors() {
	mock := harness.Mock{Properties: map[string]string{}}
	urls := d.module.logAddresses()
	for _, property := range d.config.Under("") {
		switch {
		case !collectorKey.MatchString(property.Key) || !addressKey.MatchString(property.Key):
		case webURL.MatchString(property.Value):
			urls = append(urls, property.Value)
		case unsetIn(property.Setting) != "":
			mock.Properties[property.Key] = "{url}/collect"
		}
	}
	for _, collector := range defaultCollectors {
		if d.uses(collector.libraries...) {
			urls = append(urls, collector.address)
		}
	}
	if mock.Addresses = d.unclaimed(urls); len(mock.Addresses)+len(mock.Properties) > 0 {
		name := d.addMock("telemetry", "It keeps the run's traces, metrics and logs out of your collectors.", mock)
		d.found("mock %s stands in for the collectors of traces, metrics and logs", name)
	}
}

// unclaimed gives the addresses of those URLs that nothing stands in for yet.
func (d *draft) unclaimed(urls []string) []string {
	var addresses []string
	for _, url := range urls {
		address, err := harness.Address(url)
		if _, claimed := d.StandsFor(url); err == nil && !claimed && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

var (
	stores = []struct {
		name string
		keys []string
	}{
		{"database", []string{"spring.datasource.url", "spring.r2dbc.url", "spring.flyway.url", "spring.liquibase.url"}},
		{"mongodb", []string{"spring.data.mongodb.uri", "spring.data.mongodb.host", "spring.mongodb.uri", "spring.mongodb.host"}},
		{"cassandra", []string{"spring.cassandra.contact-points"}},
		{"elasticsearch", []string{"spring.elasticsearch.uris"}},
		{"kafka", []string{"spring.kafka.bootstrap-servers", "spring.cloud.stream.kafka.binder.brokers"}},
		{"rabbitmq", []string{"spring.rabbitmq.addresses", "spring.rabbitmq.host"}},
		{"ldap", []string{"spring.ldap.urls"}},
		{"vault", []string{"spring.cloud.vault.uri", "spring.cloud.vault.host"}},
	}
	inMemory = regexp.MustCompile(`:(h2|hsqldb|derby):(///)?mem`)
)

func (d *draft) addStores() {
	for _, store := range stores {
		keys := slices.DeleteFunc(slices.Clone(store.keys), func(key string) bool {
			return len(d.config.List(key)) == 0 || inMemory.MatchString(d.value(key))
		})
		if len(keys) > 0 {
			d.addUndecided(store.name, strings.Join(keys, ", "))
		}
	}
}

// addUndecided writes a service that the harness file refuses until the user has chosen, since an
// app that starts against a real database may migrate it.
func (d *draft) addUndecided(name, keys string) {
	name = wiring.FreeName(d.File, name)
	d.Services[name] = harness.Service{}
	d.Comments[name] = "Give it an image and a port, or a command, with properties that set " + keys + " from {host} and {port}. Or say real: true."
	d.toDo("The %s contacts a %s service (%s). Say under services.%[2]s whether that is an image, a command or real.", d.Key(), name, keys)
}
