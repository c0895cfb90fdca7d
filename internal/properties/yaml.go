package properties

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A plain YAML value can't start with "@", but Maven fills in its @tokens@ before Spring reads the file.
// While parsing, a private-use character stands in for a token's first "@".
const tokenStandIn = "\uE000"

var leadingToken = regexp.MustCompile(`([\s\[,])@([\w.-]+@)`)

func parseYAML(file, text string) ([]*Node, error) {
	if strings.Contains(text, "@") {
		text = leadingToken.ReplaceAllString(text, "${1}"+tokenStandIn+"${2}")
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	reader := yamlReader{file: file, sizes: map[*yaml.Node]int{}}
	var documents []*Node
	for keys := 0; ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, SyntaxError(file, text, err)
		}
		top := document.Content[0]
		if top.Tag == "!!null" {
			continue
		}
		if top.Kind != yaml.MappingNode {
			return nil, fmt.Errorf(`%s:%d: expected "key: value" lines; a file of key=value lines must be named *.properties`, file, top.Line)
		}
		size, err := reader.expandedSize(top, 0)
		if err != nil {
			return nil, err
		}
		if keys += size; keys > MaxKeys {
			return nil, reader.tooManyKeys(top)
		}
		root := &Node{}
		if err := reader.read(root, top, top.Line, 0); err != nil {
			return nil, err
		}
		documents = append(documents, root)
	}
}

type yamlReader struct {
	file string
	// sizes holds the expanded size of each anchor, and zero while it is being measured.
	sizes map[*yaml.Node]int
}

// expandedSize counts keys without expanding aliases, so that an alias bomb is refused at once.
func (r yamlReader) expandedSize(y *yaml.Node, depth int) (int, error) {
	if y.Kind == yaml.AliasNode {
		size, seen := r.sizes[y.Alias]
		if size == 0 && seen {
			return 0, fmt.Errorf("%s:%d: the alias *%s is inside its own anchor; remove the cycle", r.file, y.Line, y.Value)
		}
		if seen {
			return size, nil
		}
		y = y.Alias
	}
	if depth > MaxDepth {
		return 0, tooDeep(Origin{File: r.file, Line: y.Line})
	}
	if y.Anchor != "" {
		r.sizes[y] = 0
	}
	total := 1 + len(y.Value)/bytesPerKey
	for i, child := range y.Content {
		size, err := r.expandedSize(child, depth+1)
		if err != nil {
			return 0, err
		}
		if y.Kind == yaml.MappingNode && i%2 == 0 {
			// A key is counted with its value, but a dotted one stands for several.
			key := dereference(child).Value
			size += strings.Count(key, ".") + strings.Count(key, "[") - 1
		}
		if total += size; total > MaxKeys {
			return 0, r.tooManyKeys(child)
		}
	}
	if y.Anchor != "" {
		r.sizes[y] = total
	}
	return total, nil
}

func (r yamlReader) tooManyKeys(y *yaml.Node) error {
	return fmt.Errorf("%s:%d: past the limit of %d keys in a file, with aliases expanded", r.file, y.Line, MaxKeys)
}

func tooDeep(origin Origin) error {
	return fmt.Errorf("%s: keys are nested past the limit of %d levels", origin.Place(), MaxDepth)
}

func dereference(y *yaml.Node) *yaml.Node {
	if y.Kind == yaml.AliasNode {
		return y.Alias
	}
	return y
}

func (r yamlReader) read(into *Node, y *yaml.Node, line, depth int) error {
	origin := Origin{File: r.file, Line: line}
	if depth > MaxDepth {
		return tooDeep(origin)
	}
	switch y = dereference(y); y.Kind {
	case yaml.MappingNode:
		return r.readMapping(into, y, depth, map[string]bool{})
	case yaml.SequenceNode:
		if len(y.Content) == 0 {
			into.Value = newValue("", origin)
		}
		for i, item := range y.Content {
			child := into.Ensure(Origin{File: r.file, Line: item.Line}, indexed(i))
			if err := r.read(child, item, item.Line, depth+1); err != nil {
				return err
			}
		}
	default:
		text, number := scalarText(y)
		into.Value, into.Origin = newValue(text, origin), origin
		into.Value.Number = number
	}
	return nil
}

// readMapping reads the keys that aren't taken yet. A mapping's own keys beat those merged in with "<<".
func (r yamlReader) readMapping(into *Node, y *yaml.Node, depth int, taken map[string]bool) error {
	var merged []*yaml.Node
	lines := map[string]int{}
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, content := dereference(y.Content[i]), y.Content[i+1]
		if key.Tag == "!!merge" {
			if content = dereference(content); content.Kind == yaml.SequenceNode {
				merged = append(merged, content.Content...)
			} else {
				merged = append(merged, content)
			}
			continue
		}
		name, err := r.keyText(key)
		if err != nil {
			return err
		}
		if first, twice := lines[name]; twice {
			return fmt.Errorf("%s:%d: the key %q is already on line %d, and Spring refuses duplicates; join the two", r.file, key.Line, name, first)
		}
		if lines[name] = key.Line; taken[name] {
			continue
		}
		taken[name] = true
		path := ParseKey(name)
		child := into.Ensure(Origin{File: r.file, Line: key.Line}, path...)
		if err := r.read(child, content, key.Line, depth+max(len(path), 1)); err != nil {
			return err
		}
	}
	for _, source := range merged {
		if dereference(source).Kind != yaml.MappingNode {
			return fmt.Errorf(`%s:%d: "<<" can only merge a mapping`, r.file, source.Line)
		}
		if err := r.readMapping(into, dereference(source), depth, taken); err != nil {
			return err
		}
	}
	return nil
}

func (r yamlReader) keyText(key *yaml.Node) (string, error) {
	switch {
	case key.Kind == yaml.ScalarNode:
		return strings.ReplaceAll(key.Value, tokenStandIn, "@"), nil
	case key.Kind == yaml.SequenceNode && len(key.Content) == 1:
		// An unquoted [/**] is a list to YAML, and Spring prints it back with its brackets.
		return "[" + key.Content[0].Value + "]", nil
	}
	return "", fmt.Errorf("%s:%d: a key must be text; if this is a {{template}}, render it first", r.file, key.Line)
}

var (
	yamlInteger = regexp.MustCompile(`^[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*)$`)
	yamlFloat   = regexp.MustCompile(`^[-+]?[0-9][0-9_]*\.[0-9_]*$`)
)

// scalarText reads a scalar by the rules of YAML 1.1, which Spring follows: "on" is true and 010 is 8.
func scalarText(y *yaml.Node) (text string, number bool) {
	text = strings.ReplaceAll(y.Value, tokenStandIn, "@")
	if y.Style != 0 {
		return text, false
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		return "", false
	case "yes", "Yes", "YES", "on", "On", "ON", "True", "TRUE":
		return "true", false
	case "no", "No", "NO", "off", "Off", "OFF", "False", "FALSE":
		return "false", false
	}
	if text[0] > '9' {
		return text, false
	}
	digits := strings.ReplaceAll(text, "_", "")
	if n, err := strconv.ParseInt(digits, 0, 64); err == nil && yamlInteger.MatchString(text) {
		return strconv.FormatInt(n, 10), true
	}
	if yamlFloat.MatchString(text) {
		return digits, true
	}
	return text, false
}
