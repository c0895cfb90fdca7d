package wiring

import (
	"path"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
)

const (
	webEndpoints = "management.endpoints.web"
	// eventBufferSize keeps a state transition from being pushed out by the rejections that follow it.
	eventBufferSize = "5000"
)

// observability lets the harness see more. A scenario's overlay may set these keys otherwise.
func observability() layer {
	var l layer
	l.set("management.endpoint.health.show-details", "always")
	l.set("management.endpoint.health.show-components", "always")
	return l
}

// eventBuffers let the actuator tell a breaker's history. They may bring configs.default into being,
// which a customizer of that name then changes, so an app whose events the probe gives goes without.
func eventBuffers(config *springconfig.Config) layer {
	const breakers = "resilience4j.circuitbreaker"
	var l layer
	l.set(breakers+".configs.default.event-consumer-buffer-size", eventBufferSize)
	for _, property := range config.Under(breakers) {
		block, setting := cutLast(property.Key)
		if springconfig.SameKey(setting, "event-consumer-buffer-size") && !springconfig.SameKey(block, "configs.default") {
			l.set(join(breakers, property.Key), eventBufferSize)
		}
	}
	return l
}

func cutLast(key string) (parent, last string) {
	i := strings.LastIndex(key, ".")
	return key[:max(i, 0)], key[i+1:]
}

// actuator opens the endpoints that the harness reads, over plain HTTP.
func (s *source) actuator(config *springconfig.Config) layer {
	needed := []string{"health", "circuitbreakers", "circuitbreakerevents", "prometheus"}
	if s.name == harness.Gateway && !s.file.IsService && !config.MVC {
		needed = append(needed, "gateway")
	}
	isSet := func(key string) bool {
		_, ok := config.Lookup(key)
		return ok
	}
	var l layer
	override := func(key, value string) {
		if isSet(key) {
			l.set(key, value)
		}
	}
	include, exclude := config.List(webEndpoints+".exposure.include"), config.List(webEndpoints+".exposure.exclude")
	if slices.Contains(exclude, "*") {
		include, exclude = nil, nil
	}
	isNeeded := func(id string) bool {
		return slices.ContainsFunc(needed, func(other string) bool { return springconfig.SameKey(id, other) })
	}
	l.set(webEndpoints+".exposure.include", strings.Join(append(slices.DeleteFunc(include, isNeeded), needed...), ","))
	l.set(webEndpoints+".exposure.exclude", strings.Join(slices.DeleteFunc(exclude, isNeeded), ","))

	for _, id := range needed {
		// Boot refuses an endpoint that has both keys, and knows "access" only from 3.4.
		endpoint := "management.endpoint." + id
		if isSet(endpoint+".enabled") || !isSet(endpoint+".access") && s.predatesAccess(config) || s.jar != nil && !s.jar.BootAtLeast(3, 4) {
			l.set(endpoint+".enabled", "true")
		} else {
			l.set(endpoint+".access", "unrestricted")
		}
		override(webEndpoints+".path-mapping."+id, id)
		override(endpoint+".cache.time-to-live", "0ms")
	}
	// Otherwise the gateway lists no default filters, and no address for a route that is written in Java.
	override(newPrefix+".actuator.verbose.enabled", "true")
	override(oldPrefix+".actuator.verbose.enabled", "true")
	override("management.endpoints.access.max-permitted", "unrestricted")
	l.set("server.ssl.enabled", "false")
	l.set("management.server.ssl.enabled", "false")
	return l
}

// predatesAccess errs towards "enabled", which later releases still honour.
func (s *source) predatesAccess(config *springconfig.Config) bool {
	return s.jar == nil && (config.Release.Assumed() || config.Release.Name < "2024")
}

func actuatorPath(config *springconfig.Config) string {
	base := "/actuator"
	if setting, ok := config.Lookup(webEndpoints + ".base-path"); ok {
		base = setting.Value
	}
	server, _ := config.Lookup("management.server.base-path")
	return strings.TrimSuffix(path.Join("/", server.Value, base), "/")
}
