package scaffold

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/wiring"
)

// addContacts finds what the gateway talks to besides its upstreams.
func (d *draft) addContacts() {
	d.addRedis()
	d.addResourceServer()
	d.addLoginProviders()
	d.addCollectors()
	d.addStores()
	d.noteOtherAddresses()
}

func (d *draft) value(key string) string {
	setting, _ := d.config.Lookup(key)
	return setting.Value
}

func (d *draft) addRedis() {
	const prefix = "spring.data.redis"
	limited := slices.ContainsFunc(d.config.Routes, func(route springconfig.Route) bool {
		return route.RateLimiter != nil && route.RateLimiter.ReplenishRate.Known
	})
	configured := len(d.config.Under(prefix))+len(d.config.Under("spring.redis")) > 0
	if !limited && !configured && (d.jar == nil || !d.jar.Has("spring-data-redis")) {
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
	mock.Addresses = []string{"lb://" + name}
	d.Mocks[name], d.Comments[name] = mock, comment
	return name
}

func answer(path, body string) map[string]harness.Answer {
	return map[string]harness.Answer{path: {Status: http.StatusOK, Body: body}}
}

const (
	resourceServer = "spring.security.oauth2.resourceserver"
	noKeys         = `{"keys": []}`
)

func (d *draft) addResourceServer() {
	const (
		introspection = resourceServer + ".opaquetoken.introspection-uri"
		keySet        = resourceServer + ".jwt.jwk-set-uri"
	)
	switch {
	case d.value(introspection) != "":
		name := d.addMock("token-issuer", "It accepts every token. Add the scopes and claims that your routes ask for.", harness.Mock{
			Properties: map[string]string{introspection: "{url}/introspect"},
			Answers:    answer("/introspect", `{"active": true, "sub": "breakertest"}`),
		})
		d.Token = "Bearer ${GATEWAY_TOKEN:any-token}"
		d.found("mock %s stands in for the token introspection endpoint", name)
	case d.value(keySet) != "" || d.value(resourceServer+".jwt.issuer-uri") != "":
		name := d.addMock("token-issuer", "Replace the body with `file: jwks.json`, which holds the public keys that verify your token.", harness.Mock{
			Properties: map[string]string{keySet: "{url}/jwks"},
			Answers:    answer("/jwks", noKeys),
		})
		d.Token = "Bearer ${GATEWAY_TOKEN}"
		d.found("mock %s stands in for the JWT issuer", name)
		d.toDo("Save your issuer's public keys (its jwks_uri) as jwks.json and name that file in the mock %s. Export a token that they verify as GATEWAY_TOKEN.", name)
	case len(d.config.Under(resourceServer)) > 0:
		d.Token = "Bearer ${GATEWAY_TOKEN}"
		d.toDo("The gateway checks tokens. Export one that it accepts as GATEWAY_TOKEN.")
	case d.jar != nil && d.jar.Has("spring-security-web"):
		d.note("The gateway uses Spring Security. If routes or the actuator need credentials, give them under headers or gateway.actuator.headers.")
	}
}

// discoveryDocument has just what Spring reads from an OpenID provider as it starts.
const discoveryDocument = `{"issuer": "{url}", "authorization_endpoint": "{url}/authorize", "token_endpoint": "{url}/token", "jwks_uri": "{url}/jwks", "subject_types_supported": ["public"]}`

func (d *draft) addLoginProviders() {
	const providers = "spring.security.oauth2.client.provider"
	for _, provider := range d.config.Names(providers) {
		key := springconfig.Child(providers, provider) + ".issuer-uri"
		if d.value(key) == "" {
			continue
		}
		name := d.addMock(provider, "It lets the gateway start. Nobody can log in through it.", harness.Mock{
			Properties: map[string]string{key: "{url}"},
			Answers:    answer("/.well-known/openid-configuration", discoveryDocument),
		})
		d.found("mock %s stands in for the OpenID provider", name)
	}
}

var collectorKeys = []string{
	"management.zipkin.tracing.endpoint", "management.otlp.tracing.endpoint", "management.otlp.logging.endpoint", "management.otlp.metrics.export.url",
	"management.tracing.export.zipkin.endpoint", "management.opentelemetry.tracing.export.otlp.endpoint", "otel.exporter.otlp.endpoint",
}

func (d *draft) addCollectors() {
	properties := map[string]string{}
	for _, key := range collectorKeys {
		if d.value(key) != "" {
			properties[key] = "{url}/collect"
		}
	}
	if len(properties) > 0 {
		name := d.addMock("telemetry", "It keeps the run's traces and metrics out of your collector.", harness.Mock{Properties: properties})
		d.found("mock %s stands in for the collector of traces and metrics", name)
	}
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

// addUndecided writes a service that the harness file refuses until the user has chosen, since a
// gateway that starts against a real database may migrate it.
func (d *draft) addUndecided(name, keys string) {
	name = wiring.FreeName(d.File, name)
	d.Services[name] = harness.Service{}
	d.Comments[name] = "Give it an image and a port, or a command, with properties that set " + keys + " from {host} and {port}. Or say real: true."
	d.toDo("The gateway contacts a %s service (%s). Say under services.%[1]s whether that is an image, a command or real.", name, keys)
}

// inertKeys hold addresses that are never called, or that the harness switches off or replaces.
var inertKeys = regexp.MustCompile(`(?i)^(spring\.(cloud\.(gateway|config|discovery|consul|nacos|vault)|config|elasticsearch|boot\.admin|security\.oauth2\.resource-?server)|springdoc|info|eureka)\b`)

func (d *draft) noteOtherAddresses() {
	var keys []string
	for _, property := range d.config.Under("") {
		address, err := url.Parse(property.Value)
		if err != nil || address.Scheme != "http" && address.Scheme != "https" || inertKeys.MatchString(property.Key) {
			continue
		}
		if _, replaced := d.StandsFor(property.Value); !replaced && !d.isPointed(property.Key) {
			keys = append(keys, property.Key)
		}
	}
	if len(keys) > 0 {
		d.note("These settings hold addresses that stay as they are: %s. If the gateway calls one, add it to a mock's addresses.", strings.Join(keys, ", "))
	}
}

func (d *draft) isPointed(key string) bool {
	for _, mock := range d.Mocks {
		for pointer := range mock.Properties {
			if springconfig.SameKey(pointer, key) {
				return true
			}
		}
	}
	return false
}
