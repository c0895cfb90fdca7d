package properties

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// JSONVariable holds properties that beat the rest of the environment.
const JSONVariable = "SPRING_APPLICATION_JSON"

// optionVariables are those from which a JVM takes -D flags, from weakest to strongest.
var optionVariables = []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}

// variable is part of the application's environment.
type variable struct {
	name, value string
	origin      Origin
}

// readEnvironment gives the variables, the -D flags among them and their JSON, from weakest to strongest.
func (r *sourceReader) readEnvironment() ([]*Node, error) {
	byName := map[string]variable{}
	for _, v := range r.variables {
		byName[v.name] = v
	}
	for name, value := range r.sources.Env {
		byName[name] = variable{name, value, Origin{File: "environment variable " + name}}
	}
	variables, flags := &Node{}, &Node{}
	r.sources.Env = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		r.sources.Env[name] = byName[name].value
		variables.setVariable(byName[name], r.sources.DashedKeys)
	}
	for _, name := range optionVariables {
		if err := flags.setFlags(byName[name]); err != nil {
			return nil, err
		}
	}
	json := byName[JSONVariable]
	documents, err := parseYAML(JSONVariable, json.value)
	if err != nil {
		return nil, fmt.Errorf("%s: %s must be a JSON object: %w", json.origin.Place(), JSONVariable, err)
	}
	for _, document := range documents {
		document.changeOrigins(func(o *Origin) { *o = json.origin })
	}
	return append([]*Node{variables, flags}, documents...), nil
}

// setVariable turns SERVER_PORT into server.port.
func (n *Node) setVariable(v variable, dashedKeys map[string]bool) {
	var path []Element
	if strings.Contains(v.name, ".") && !strings.Contains(v.name, "_") {
		path, v.origin.Syntax = ParseKey(v.name), flatSyntax
	} else {
		v.origin.Syntax = variableSyntax
		words := strings.FieldsFunc(strings.ToLower(v.name), func(r rune) bool { return r == '_' || r == '.' })
		for len(words) > 0 && len(words) <= MaxDepth {
			// An underscore may also stand for the dash in a key, as in SLIDING_WINDOW_SIZE.
			count := len(words)
			for count > 1 && !dashedKeys[strings.Join(words[:count], "-")] {
				count--
			}
			path, words = append(path, plain(strings.Join(words[:count], "-"))), words[count:]
		}
	}
	if len(path) > 0 && len(path) <= MaxDepth {
		n.Ensure(v.origin, path...).Value = newValue(v.value, v.origin)
	}
}

var (
	jvmOption = regexp.MustCompile(`(?:[^\s"']|"[^"]*"|'[^']*')+`)
	inQuotes  = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
)

func (n *Node) setFlags(options variable) error {
	options.origin.Syntax = flagSyntax
	for _, option := range jvmOption.FindAllString(options.value, -1) {
		if flag, isProperty := strings.CutPrefix(inQuotes.ReplaceAllString(option, "$1$2"), "-D"); isProperty {
			key, value, _ := strings.Cut(flag, "=")
			if err := n.set(key, value, options.origin); err != nil {
				return err
			}
		}
	}
	return nil
}

func environmentName(key string) string {
	return strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(key))
}
