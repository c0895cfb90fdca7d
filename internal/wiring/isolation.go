package wiring

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/properties"
	"github.com/breakertest/breakertest/internal/springconfig"
)

const simpleInstances = "spring.cloud.discovery.client.simple.instances"

// discovery replaces every list of instances, so that a balanced call ends at a stand-in or nowhere.
func (w *Wiring) discovery(source *source, config *springconfig.Config, overlays layer) layer {
	var l layer
	var plain []string
	for _, spelling := range w.serviceNames(source, config) {
		name, _ := w.file.StandsFor("lb://" + spelling)
		if w.file.Services[name].Real {
			continue
		}
		// The balancer tells spellings apart, while Spring's keys do so only in brackets.
		key := springconfig.Child(simpleInstances, spelling)
		if slices.ContainsFunc(plain, func(other string) bool { return springconfig.SameKey(other, key) }) {
			key = simpleInstances + "[" + spelling + "]"
		}
		plain = append(plain, key)

		emptied := slices.ContainsFunc(overlays, func(p springconfig.Property) bool {
			return p.Value == "" && (springconfig.SameKey(p.Key, key) || springconfig.SameKey(p.Key, springconfig.Child(simpleInstances, spelling)))
		})
		instances := w.places.instances(name)
		if emptied || len(instances) == 0 || slices.Contains(w.places.Registered, name) {
			l.set(key, "")
			instances = nil
		}
		for i, instance := range instances {
			l.set(fmt.Sprintf("%s[%d].uri", key, i), instance.url())
			// Hints, zones and weights choose among instances, so each keeps those of the one it replaces.
			for _, property := range config.Under(fmt.Sprintf("%s[%d].metadata", key, i)) {
				l.set(join(fmt.Sprintf("%s[%d].metadata", key, i), property.Key), property.Value)
			}
		}
		w.balanced[spelling] = name
	}
	return l
}

// serviceNames lists each spelling under which the app may look a service up, the config's own first.
func (w *Wiring) serviceNames(source *source, config *springconfig.Config) []string {
	names := config.Names(simpleInstances)
	var uris []string
	for _, name := range w.file.MockNames() {
		names, uris = append(names, name), append(uris, w.file.Mocks[name].Addresses...)
	}
	for _, name := range w.file.ServiceNames() {
		uris = append(uris, w.file.Services[name].Addresses...)
	}
	for _, route := range config.Routes {
		uris = append(uris, route.URI.Value)
	}
	for _, route := range w.app.Routes {
		uris = append(uris, route.URI)
	}
	for _, uri := range uris {
		if isBalanced(uri) && harness.Host(uri) != "" {
			names = append(names, harness.Host(uri))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.places.Apps)) {
		if name != harness.Gateway && name != harness.Registry && name != source.name {
			names = append(names, name)
		}
	}
	// Code may spell a name as Eureka shows it. The discovery locator would make a route of each spelling.
	if locator, _ := config.Lookup(config.Prefix + ".discovery.locator.enabled"); !properties.IsTrue(locator.Value) {
		for _, name := range slices.Clone(names) {
			if _, hasStandIn := w.file.StandsFor("lb://" + name); hasStandIn {
				names = append(names, strings.ToLower(name), strings.ToUpper(name))
			}
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// registrySwitches keep an app from announcing itself to, or learning addresses from, a real registry.
var registrySwitches = []string{
	"spring.cloud.service-registry.auto-registration.enabled",
	"spring.cloud.config.enabled",
	"spring.cloud.config.import-check.enabled",
	"spring.cloud.consul.enabled",
	"spring.cloud.consul.config.enabled",
	"spring.cloud.zookeeper.enabled",
	"spring.cloud.zookeeper.config.enabled",
	"spring.cloud.nacos.discovery.enabled",
	"spring.cloud.nacos.config.enabled",
	"spring.cloud.nacos.config.import-check.enabled",
	"spring.cloud.kubernetes.discovery.enabled",
	"spring.cloud.kubernetes.loadbalancer.enabled",
	"spring.cloud.kubernetes.config.enabled",
	"spring.boot.admin.client.enabled",
	// Boot would start the project's compose file, and take its services' addresses over ours.
	"spring.docker.compose.enabled",
}

func (w *Wiring) isolation(source *source, config *springconfig.Config) layer {
	var l layer
	if source.name == harness.Registry {
		return l
	}
	for _, key := range registrySwitches {
		l.set(key, "false")
	}
	registry, running := w.places.Apps[harness.Registry]
	l.set("eureka.client.enabled", fmt.Sprint(running))
	if running {
		const zones = "eureka.client.service-url"
		l.set("eureka.client.register-with-eureka", "false")
		l.set(zones+".defaultZone", registry.url()+"/eureka/")
		for _, zone := range config.Under(zones) {
			if !springconfig.SameKey(zone.Key, "defaultZone") {
				l.set(join(zones, zone.Key), registry.url()+"/eureka/")
			}
		}
	}
	for _, prefix := range []string{oldPrefix, newPrefix} {
		if _, ok := config.Lookup(prefix + ".httpclient.proxy.host"); ok {
			l.set(prefix+".httpclient.proxy.host", "")
		}
	}
	return l
}

var requiredServer = regexp.MustCompile(`^(configserver|consul|zookeeper|nacos|kubernetes):`)

// served gives the settings that the app would have fetched from its config server.
//
// Spring refuses to start when a required import names a server that is switched off, and no
// property can take an import back. Such an app is told to skip its packaged files, and gets
// their settings from here too.
func (s *source) served(config *springconfig.Config) layer {
	all := layer(config.Written("")).without("spring.config").without("spring.profiles")
	if slices.ContainsFunc(config.List("spring.config.import"), requiredServer.MatchString) {
		all.set("spring.config.name", "breakertest-no-file")
		all.set("spring.profiles.active", strings.Join(config.Profiles, ","))
		return all
	}
	return slices.DeleteFunc(all, func(p springconfig.Property) bool { return !s.isExternal(p.Origin.File) })
}

// isExternal also takes in the files of an external folder, and an external file's profile variants.
func (s *source) isExternal(file string) bool {
	return slices.ContainsFunc(s.app.ExternalConfig, func(external string) bool {
		stem := strings.TrimSuffix(external, filepath.Ext(external))
		return file == external || strings.HasPrefix(file, stem+"-") || strings.HasPrefix(file, external+string(filepath.Separator))
	})
}
