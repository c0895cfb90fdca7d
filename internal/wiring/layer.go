package wiring

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// layer is a source of properties. Their order is kept, since some predicates take arguments by position.
type layer []springconfig.Property

func sortedLayer(properties map[string]string) layer {
	var l layer
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		l.set(key, properties[key])
	}
	return l
}

func (l *layer) set(key, value string) {
	*l = append(*l, springconfig.Property{Key: key, Setting: springconfig.Setting[string]{Value: value, Known: true}})
}

func (l *layer) setRoutes(prefix string, routes []layer) {
	for i, route := range routes {
		for _, property := range route {
			l.set(join(fmt.Sprintf("%s.routes[%d]", prefix, i), property.Key), property.Value)
		}
	}
}

func (l layer) value(key string) string {
	if i := slices.IndexFunc(l, func(p springconfig.Property) bool { return springconfig.SameKey(p.Key, key) }); i >= 0 {
		return l[i].Value
	}
	return ""
}

// without drops a key and all that is below it.
func (l layer) without(key string) layer {
	return slices.DeleteFunc(slices.Clone(l), func(p springconfig.Property) bool { return within(p.Key, key) })
}

// yaml uses explicit keys, which unlike plain ones may be of any length.
func (l layer) yaml() string {
	var text strings.Builder
	for _, property := range l {
		fmt.Fprintf(&text, "? %s\n: %s\n", strconv.QuoteToASCII(property.Key), strconv.QuoteToASCII(property.Value))
	}
	return text.String()
}

// merge lays each layer over those before it as Spring would: maps merge, and lists are replaced whole.
func merge(layers ...layer) (layer, error) {
	documents := make([]string, len(layers))
	for i, l := range layers {
		documents[i] = l.yaml()
	}
	return springconfig.Flatten("the harness's properties", strings.Join(documents, "---\n"))
}

func join(prefix, key string) string {
	if key == "" || strings.HasPrefix(key, "[") {
		return prefix + key
	}
	return prefix + "." + key
}

// within reports whether a key is the prefix or lies below it, in any spelling.
func within(key, prefix string) bool {
	depth := strings.Count(prefix, ".")
	for i, c := range key {
		if c != '.' && c != '[' {
			continue
		}
		if depth--; depth < 0 {
			return springconfig.SameKey(key[:i], prefix)
		}
	}
	return depth == 0 && springconfig.SameKey(key, prefix)
}

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
