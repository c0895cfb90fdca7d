package properties

import (
	"maps"
	"slices"
	"strings"
)

// parseEnvironment turns SERVER_PORT into server.port.
func parseEnvironment(env map[string]string, dashedKeys map[string]bool) *Node {
	root := &Node{}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '.' })
		if len(words) == 0 || len(words) > MaxDepth {
			continue
		}
		var path []Element
		for len(words) > 0 {
			// An underscore may also stand for the dash in a key, as in SLIDING_WINDOW_SIZE.
			n := len(words)
			for n > 1 && !dashedKeys[strings.Join(words[:n], "-")] {
				n--
			}
			path, words = append(path, plain(strings.Join(words[:n], "-"))), words[n:]
		}
		origin := Origin{File: "environment variable " + name}
		root.Ensure(origin, path...).Value = newValue(env[name], origin)
	}
	return root
}

func environmentName(key string) string {
	return strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(key))
}
