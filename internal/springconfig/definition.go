package springconfig

import (
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/properties"
)

// Definition is a predicate or a filter as it is written.
type Definition struct {
	Name string
	// Args are in the order written. A shortcut's have no keys, and a list's are such as "patterns[0]".
	Args []Property
	// Shortcut is set for the form Name=a,b, and Default for one of the default-filters.
	Shortcut, Default bool
	// Known is false when a placeholder in it is unset.
	Known  bool
	Origin Origin

	// args has the arguments by name, once a shortcut's are named.
	args *properties.Node
	node *properties.Node
	// written is the files' form of one that the running app showed.
	written *Definition
}

// Arg finds an argument by any spelling of its name, or in a shortcut by its position from 0.
func (d Definition) Arg(name string, position int) (string, bool) {
	if d.Shortcut {
		if position < 0 || position >= len(d.Args) {
			return "", false
		}
		return d.Args[position].Value, true
	}
	n := d.args.At(name)
	return n.Text(), n != nil && n.Value != nil
}

// Values lists the values of all the arguments.
func (d Definition) Values() []string {
	values := make([]string, len(d.Args))
	for i, arg := range d.Args {
		values[i] = arg.Value
	}
	return values
}

// shortcutFields name a shortcut's values, for the filters whose arguments are read.
var shortcutFields = map[string][]string{
	"CircuitBreaker": {"name"},
	"Retry": {
		"retries", "statuses", "methods", "backoff.firstBackoff", "backoff.maxBackoff", "backoff.factor",
		"backoff.basedOnPreviousValue", "jitter.randomFactor", "timeout",
	},
}

var mvcShortcutFields = map[string][]string{
	"CircuitBreaker": {"id", "fallbackPath"},
	"Retry":          {"retries", "series", "methods"},
}

func (c *Config) bindDefinitions(list *properties.Node) []Definition {
	if list != nil && list.Value == nil && !list.IsList() {
		c.ignore(list, list.Spelling+" is not a list, so Spring finds nothing in it", `# start each entry with "- "`)
	}
	var definitions []Definition
	for _, n := range c.items(list) {
		if n.Value != nil {
			definitions = append(definitions, c.bindShortcut(n))
			continue
		}
		d := Definition{Name: n.Child("name").Text(), Known: true, Origin: n.Origin, args: n.Child("args"), node: n}
		if d.Name == "" {
			c.reject(n, "this entry of "+list.Spelling+" has no name", `# write "- Name=value" with no space before "=" and no ": ", or "- name:" with "args:"`)
			continue
		}
		d.Args = d.args.Resolved()
		d.Known = n.Child("name").Value.Known && !slices.ContainsFunc(d.Args, func(arg Property) bool { return !arg.Known })
		c.ignoreStrays(n, []string{"name", "args"}, func(*properties.Node) string { return `# indent it under "args:"` })
		definitions = append(definitions, d)
	}
	return definitions
}

func (c *Config) bindShortcut(n *properties.Node) Definition {
	name, rest, _ := strings.Cut(n.Value.Value, "=")
	d := Definition{Name: name, Shortcut: true, Known: n.Value.Known, Origin: n.Value.Origin, node: n}
	fields := shortcutFields[name]
	if c.MVC {
		fields = mvcShortcutFields[name]
	}
	d.args = &properties.Node{Parent: n.Parent, Element: n.Element, Shortcut: true}
	for i, text := range properties.SplitCommas(rest) {
		arg := *n.Value
		if arg.Value = text; !arg.Known && !strings.ContainsAny(text, "$@") {
			arg.Known, arg.Origin.Doubt = true, ""
		}
		d.Args = append(d.Args, Property{Setting: arg.Setting})
		if i < len(fields) {
			d.args.Ensure(n.Origin, properties.ParseKey(fields[i])...).Value = &arg
		}
	}
	return d
}

// interleave gives filters their real order. The gateway numbers default filters and route filters
// each from 1 and sorts them together.
func interleave(defaults, own []Definition) []Definition {
	filters := make([]Definition, 0, len(defaults)+len(own))
	for i := range max(len(defaults), len(own)) {
		if i < len(defaults) {
			filters = append(filters, defaults[i])
		}
		if i < len(own) {
			filters = append(filters, own[i])
		}
	}
	return filters
}
