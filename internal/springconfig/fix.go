package springconfig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/properties"
)

// SetArg is the fix that gives a filter an argument, in the syntax of the place where the filter is written.
func (d Definition) SetArg(key, value string) string {
	if d.written != nil {
		d = *d.written
	}
	switch {
	case d.Origin.File == RunningApp:
		return fmt.Sprintf("# in the filter's code, set %s to %s", key, value)
	case !d.Shortcut && d.Origin.IsFlat():
		return d.node.LineBelow("args."+key, value)
	case !d.Shortcut:
		return "# under the filter's args:\n" + d.Origin.Assign(key, value)
	case !d.Origin.IsFlat():
		return "# write the filter with name and args, and under its args:\n" + d.Origin.Assign(key, value)
	}
	args := slices.DeleteFunc(d.args.Resolved(), func(arg Property) bool { return SameKey(arg.Key, key) })
	return longForm(d.node, d.Name, append(args, shown(key, value, d.Origin))...)
}

const inPlaceOfLine = "# in place of this line:"

// longForm writes a filter with name and args, to take the place of an entry.
func longForm(entry *properties.Node, name string, args ...Property) string {
	lines := []string{"- name: " + name, "  args:"}
	if entry.Origin.IsFlat() {
		lines = []string{inPlaceOfLine, entry.LineBelow("name", name)}
	}
	for _, arg := range args {
		if entry.Origin.IsFlat() {
			lines = append(lines, entry.LineBelow("args."+arg.Key, arg.Value))
		} else {
			lines = append(lines, "    "+entry.Origin.Assign(arg.Key, arg.Value))
		}
	}
	return strings.Join(lines, "\n")
}

func breakerFilterFix(entry *properties.Node, nameKey, name, fallback string) string {
	return longForm(entry, "CircuitBreaker", shown(nameKey, name, Origin{}), shown("fallbackUri", fallback, Origin{}))
}
