package scaffold

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
)

var (
	// inertKey holds what is never called, or what the harness switches off or replaces.
	inertKey = regexp.MustCompile(`(?i)^(spring\.(cloud\.(gateway|config|discovery|consul|nacos|vault|zookeeper|kubernetes)|config|elasticsearch|boot\.admin|` +
		`security\.oauth2|datasource|r2dbc|kafka|rabbitmq)|springdoc|info|eureka|logging|server\.(port|ssl))\b`)
	addressKey = regexp.MustCompile(`(?i)[._-]?(base[._-]?)?(url|uri|address|endpoint)$`)
	unsetName  = regexp.MustCompile(`^\$\{(.+)\} is not set$`)
	// givenByJVM has a value wherever the app runs.
	givenByJVM = regexp.MustCompile(`^((user|java|os|file|random|local|spring\.cloud\.client|spring\.application)\..*|PID|HOME|USER|PATH|server\.port)$`)
)

// unsetIn names the placeholder for which a setting has no value, if there is one.
func unsetIn(setting springconfig.Setting[string]) string {
	if match := unsetName.FindStringSubmatch(setting.Origin.Doubt); match != nil && !givenByJVM.MatchString(match[1]) {
		return match[1]
	}
	return ""
}

// nameFromKey gives "order-service" for order.service.url, and "stock" for app.clients.stock.base-url.
func nameFromKey(key string) string {
	words := strings.Split(addressKey.ReplaceAllString(strings.ToLower(key), ""), ".")
	if last := words[len(words)-1]; len(words) > 1 && slices.Contains([]string{"service", "api", "client", "server"}, last) {
		return words[len(words)-2] + "-" + last
	}
	return words[len(words)-1]
}

// setting is a value that the app is given, from a config file or through @Value.
type setting struct{ key, value, unset, place string }

// addSettingUpstreams gives a mock to each other URL among the settings, and reports the placeholders
// that are still without a value.
func (d *draft) addSettingUpstreams() error {
	settings, err := d.settings()
	if err != nil {
		return err
	}
	for _, s := range settings {
		isURL := webURL.MatchString(s.value) && d.isElsewhere(s.value) || s.unset != "" && addressKey.MatchString(s.key)
		if isURL && !notCalled.MatchString(s.key) {
			d.addUpstream(s.value, nameFromKey(s.key))
		}
	}
	if settings, err = d.settings(); err != nil {
		return err
	}
	reported := map[string]bool{}
	for _, s := range settings {
		if s.unset != "" && !reported[s.unset] {
			reported[s.unset] = true
			d.toDo("%s: ${%s} has no value, and the %s may not start without one. Give it one under %[3]s.properties.", s.place, s.unset, d.Key())
		}
	}
	return nil
}

// settings are read with all that the draft sets so far.
func (d *draft) settings() ([]setting, error) {
	load := d.load
	load.Properties = maps.Clone(d.Gateway.Properties)
	point := func(name string, properties map[string]string) {
		for key, value := range properties {
			load.Properties[key] = harness.Expand(value, name, 80)
		}
	}
	for name, mock := range d.Mocks {
		point(name, mock.Properties)
	}
	for name, service := range d.Services {
		point(name, service.Properties)
	}
	config, err := springconfig.Load(load)
	if err != nil {
		return nil, err
	}
	var all []setting
	for _, property := range config.Under("") {
		if !inertKey.MatchString(property.Key) {
			all = append(all, setting{property.Key, property.Value, unsetIn(property.Setting), property.Origin.Place()})
		}
	}
	for _, u := range d.code {
		for _, match := range u.placeholders() {
			if _, isSet := config.Lookup(match[1]); isSet || givenByJVM.MatchString(match[1]) {
				continue
			}
			if fallback, ok := strings.CutPrefix(match[2], ":"); ok {
				all = append(all, setting{key: match[1], value: fallback})
			} else {
				all = append(all, setting{match[1], match[0], match[1], u.file})
			}
		}
	}
	return all, nil
}

// placeholders are those that Spring fills in for a unit, each with its name and its default.
func (u unit) placeholders() [][]string {
	if u.compiled {
		// A class does not tell which constant is an annotation's, so only one that looks like a key counts.
		return slices.DeleteFunc(placeholder.FindAllStringSubmatch(u.text, -1), func(match []string) bool {
			return !strings.Contains(match[1], ".") || !strings.Contains(u.text, "annotation/Value;")
		})
	}
	var all [][]string
	for _, match := range injected.FindAllStringSubmatch(u.text, -1) {
		// The inner one of ${a:${b}} is needed only if a is unset.
		if strings.Count(match[1], ":${") == 0 {
			all = append(all, placeholder.FindAllStringSubmatch(match[1], -1)...)
		}
	}
	return all
}
