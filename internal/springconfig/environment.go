package springconfig

import (
	"maps"
	"slices"
	"strings"
)

// parseEnvironment turns SERVER_PORT into server.port.
func parseEnvironment(env map[string]string) *node {
	root := &node{}
	compounds := compoundKeys()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '.' })
		if len(words) == 0 || len(words) > maxDepth {
			continue
		}
		var path []element
		for len(words) > 0 {
			// An underscore may also stand for the dash in a key, as in SLIDING_WINDOW_SIZE.
			n := len(words)
			for n > 1 && !compounds[strings.Join(words[:n], "-")] {
				n--
			}
			path, words = append(path, plain(strings.Join(words[:n], "-"))), words[n:]
		}
		origin := Origin{File: "environment variable " + name}
		root.ensure(origin, path...).value = newValue(env[name], origin)
	}
	return root
}

func compoundKeys() map[string]bool {
	keys := map[string]bool{
		"response-timeout": true, "connect-timeout": true, "default-filters": true, "disable-time-limiter": true,
	}
	for _, fields := range moduleFields {
		for _, field := range fields {
			keys[field.key] = true
		}
	}
	return keys
}

func environmentName(key string) string {
	return strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(key))
}
