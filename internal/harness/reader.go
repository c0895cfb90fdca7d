package harness

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"
)

// maxValues bounds the work that nested or circular YAML aliases can cause.
const maxValues = 50_000

// reader turns YAML nodes into values. It keeps the first error, after which every value is empty.
type reader struct {
	name, dir string
	secrets   []string
	visited   int
	err       error
}

// value is a node and the dotted key by which messages name it.
type value struct {
	*yaml.Node
	key string
	// line is the key's line, which for a block comes before the node's.
	line int
}

func (r *reader) fail(v value, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s", r.name, v.line, fmt.Sprintf(format, args...))
	}
}

// is follows an alias, and reports whether v is of the wanted kind. An empty value is of none.
func (r *reader) is(v *value, kind yaml.Kind, wanted string) bool {
	if r.visited++; r.visited > maxValues {
		r.fail(*v, "the file has more than %d values, counting what its aliases repeat", maxValues)
	}
	if r.err != nil || v.resolve().Tag == "!!null" {
		return false
	}
	if v.resolve().Kind != kind {
		r.fail(*v, "%s must be %s", v.title(), wanted)
		return false
	}
	v.Node = v.resolve()
	return true
}

func (v value) resolve() *yaml.Node {
	if v.Kind == yaml.AliasNode {
		return v.Alias
	}
	return v.Node
}

func (v value) title() string {
	if v.key == "" {
		return "the file"
	}
	return v.key
}

func (r *reader) entries(v value, each func(name string, entry value)) {
	if !r.is(&v, yaml.MappingNode, `a block of "key: value" lines`) {
		return
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(v.Content, 2) {
		name := pair[0].Value
		entry := value{pair[1], strings.TrimPrefix(v.key+"."+name, "."), pair[0].Line}
		switch first, repeated := lines[name]; {
		case repeated:
			r.fail(entry, "%s is already set on line %d; keep one", entry.key, first)
		case pair[0].Tag == "!!merge":
			r.fail(entry, "merging with << is not supported; repeat the keys")
		case name == "":
			r.fail(entry, "%s has a key that is empty or not plain text", v.title())
		}
		if r.err != nil {
			return
		}
		lines[name] = entry.line
		each(name, entry)
	}
}

type fields map[string]func(value)

// block reads a mapping with known keys, which may be spelt as loosely as Spring's.
func (r *reader) block(v value, known fields) {
	names := slices.Sorted(maps.Keys(known))
	lines := map[string]int{}
	r.entries(v, func(written string, entry value) {
		i := slices.IndexFunc(names, func(name string) bool { return loose(name) == loose(written) })
		if i < 0 {
			r.fail(entry, "unknown key %q in %s; %s", written, v.title(), suggest(written, names))
			return
		}
		if first, repeated := lines[names[i]]; repeated {
			r.fail(entry, "%s is already set on line %d; keep one", entry.key, first)
		}
		lines[names[i]] = entry.line
		known[names[i]](entry)
	})
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

func loose(key string) string { return strings.ToLower(separators.Replace(key)) }

func suggest(written string, names []string) string {
	for _, name := range names {
		if len(written) < 40 && levenshtein.ComputeDistance(loose(written), loose(name)) <= 1+len(name)/6 {
			return fmt.Sprintf("did you mean %q?", name)
		}
	}
	return "the keys there are " + strings.Join(names, ", ")
}

// items reads a list. A lone scalar is a list of one.
func (r *reader) items(v value, each func(value)) {
	if node := v.resolve(); node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
		each(v)
	} else if r.is(&v, yaml.SequenceNode, "a list") {
		for i, item := range v.Content {
			each(value{item, fmt.Sprintf("%s[%d]", v.key, i), item.Line})
		}
	}
}

func (r *reader) list(v value, read func(value) string) []string {
	var list []string
	r.items(v, func(item value) {
		if item.resolve().Tag == "!!null" {
			r.fail(item, "%s is empty; remove it", item.key)
		}
		list = append(list, read(item))
	})
	return list
}

// variable matches upper-case names only, which leaves ${server.port} and the like to Spring.
var variable = regexp.MustCompile(`\$\$\{|\$\{([A-Z_][A-Z0-9_]*)(:-?[^{}]*)?\}`)

func (r *reader) text(v value) string { return r.substitute(v, func(string) {}) }

// secret is text whose parts from the environment must never be shown.
func (r *reader) secret(v value) string {
	return r.substitute(v, func(part string) {
		if !slices.Contains(r.secrets, part) {
			r.secrets = append(r.secrets, part)
		}
	})
}

func (r *reader) substitute(v value, found func(string)) string {
	if !r.is(&v, yaml.ScalarNode, `a single value; put it in quotes if it starts with { or [`) {
		return ""
	}
	return variable.ReplaceAllStringFunc(v.Value, func(match string) string {
		if match == "$${" {
			return "${"
		}
		groups := variable.FindStringSubmatch(match)
		// A value that was read from a file often ends in a line break.
		if set := strings.TrimRight(os.Getenv(groups[1]), "\r\n"); set != "" {
			found(set)
			return set
		}
		if groups[2] == "" {
			r.fail(v, "%s needs the environment variable %s, which is not set; export it, or give a default as ${%[2]s:value}", v.key, groups[1])
			return ""
		}
		return strings.TrimPrefix(groups[2][1:], "-")
	})
}

func (r *reader) path(v value) string {
	path := r.text(v)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.dir, path)
}

func (r *reader) existingPath(v value) string {
	path := r.path(v)
	if _, err := os.Stat(path); err != nil {
		r.fail(v, "%s names %q, which is not there; paths are relative to the harness file", v.key, path)
	}
	return path
}

func (r *reader) boolean(v value) bool {
	text := strings.ToLower(r.text(v))
	if text != "true" && text != "false" {
		r.fail(v, "%s must be true or false", v.key)
	}
	return text == "true"
}

func (r *reader) number(v value, least, most int) int {
	number, err := strconv.Atoi(r.text(v))
	if err != nil || number < least || number > most {
		r.fail(v, "%s must be a number from %d to %d", v.key, least, most)
	}
	return number
}

func (r *reader) headers(v value) http.Header {
	header := http.Header{}
	r.entries(v, func(name string, entry value) {
		if !httpguts.ValidHeaderFieldName(name) {
			r.fail(entry, "%q is not a valid header name", name)
		}
		for _, text := range r.list(entry, r.secret) {
			if !httpguts.ValidHeaderFieldValue(text) {
				r.fail(entry, "the value of %s has a line break or a control character", entry.key)
			}
			header.Add(name, text)
		}
		if len(header.Values(name)) == 0 {
			r.fail(entry, "%s has no value", entry.key)
		}
	})
	return header
}

func (r *reader) environment(v value) map[string]string {
	env := map[string]string{}
	r.entries(v, func(name string, entry value) {
		if strings.ContainsAny(name, "=\x00") {
			r.fail(entry, "%q is not a valid name for an environment variable", name)
		}
		env[name] = r.secret(entry)
	})
	return env
}

// properties flattens Spring settings, which may be nested, dotted or both.
func (r *reader) properties(v value) map[string]string {
	flat := map[string]string{}
	r.entries(v, func(name string, entry value) { r.flatten(entry, name, flat) })
	return flat
}

func (r *reader) flatten(v value, key string, flat map[string]string) {
	const maxKey = 1000
	switch node := v.resolve(); {
	case len(key) > maxKey:
		r.fail(v, "a property's name is longer than %d characters; does an alias contain itself?", maxKey)
	case node.Kind == yaml.MappingNode:
		r.entries(v, func(name string, entry value) {
			if name == "url" || name == "host" || name == "port" {
				if node.Style == yaml.FlowStyle && entry.Tag == "!!null" {
					r.fail(v, `YAML reads a bare {%s} as a block; write "{%[1]s}" in quotes`, name)
				}
			}
			if !strings.HasPrefix(name, "[") {
				name = "." + name
			}
			r.flatten(entry, key+name, flat)
		})
	case node.Kind == yaml.SequenceNode && len(node.Content) == 0:
		flat[key] = ""
	case node.Kind == yaml.SequenceNode:
		r.items(v, func(item value) { r.flatten(item, key+strings.TrimPrefix(item.key, v.key), flat) })
	default:
		if _, repeated := flat[key]; repeated {
			r.fail(v, "the property %s is set twice; keep one", key)
		}
		flat[key] = r.secret(v)
	}
}
