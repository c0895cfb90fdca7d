package properties

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/secretname"
)

type resolution int

const (
	unresolved resolution = iota
	resolving
	resolved
)

// resolver fills in ${placeholders} and Maven @tokens@.
type resolver struct {
	// layers are searched from last to first.
	layers      []*Node
	env, tokens map[string]string
	// scratch, if set, takes the results instead of the values themselves.
	scratch map[*Value]*Value
	// chain holds the keys being resolved, outermost first.
	chain    []*Node
	nesting  int
	expanded int
}

func newResolver(layers []*Node, env, tokens map[string]string) *resolver {
	return &resolver{layers: layers, env: env, tokens: tokens}
}

func (r *resolver) resolveAll(n *Node) error {
	if n.Value != nil {
		if _, err := r.resolve(n); err != nil {
			return err
		}
	}
	for _, child := range n.Children {
		if err := r.resolveAll(child); err != nil {
			return err
		}
	}
	return nil
}

func (r *resolver) resolve(n *Node) (Setting[string], error) {
	v := n.Value
	if r.scratch != nil {
		if r.scratch[v] == nil {
			r.scratch[v] = new(*v)
		}
		v = r.scratch[v]
	}
	switch v.state {
	case resolved:
		return v.Setting, nil
	case resolving:
		return v.Setting, r.cycle(n)
	}
	v.state, r.chain = resolving, append(r.chain, n)
	result := v.Setting
	v.written = r.fillTokens(v.written, &result)
	text, err := r.expand(v.written, &result)
	result.Value = text
	v.Setting, v.state, r.chain = result, resolved, r.chain[:len(r.chain)-1]
	return result, err
}

func (r *resolver) cycle(again *Node) error {
	var keys []string
	for _, n := range r.chain[max(slices.Index(r.chain, again), 0):] {
		keys = append(keys, n.Key())
	}
	return fmt.Errorf("%s: placeholder cycle: %s -> %s; give one of them a value", again.Origin.Place(), strings.Join(keys, " -> "), again.Key())
}

var mavenToken = regexp.MustCompile(`\B@[A-Za-z][\w.-]*@`)

func (r *resolver) fillTokens(text string, result *Setting[string]) string {
	if strings.Count(text, "@") < 2 {
		return text
	}
	return mavenToken.ReplaceAllStringFunc(text, func(token string) string {
		if content, ok := r.tokens[strings.Trim(token, "@")]; ok {
			result.Origin.Secret = result.Origin.Secret || secretname.MayBe(token)
			return content
		}
		*result = result.Doubted("the build fills in " + token)
		return token
	})
}

// expand replaces the placeholders in text, and notes in result what that rested on.
func (r *resolver) expand(text string, result *Setting[string]) (string, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	r.nesting++
	defer func() { r.nesting-- }()
	if r.nesting > MaxDepth {
		return "", fmt.Errorf("%s: placeholders are nested past the limit of %d levels", result.Origin.Place(), MaxDepth)
	}
	if strings.Count(text, "${") > maxPlaceholders {
		return "", fmt.Errorf("%s: past the limit of %d placeholders in a value", result.Origin.Place(), maxPlaceholders)
	}
	var out strings.Builder
	for {
		start := strings.Index(text, "${")
		if start < 0 {
			break
		}
		colon, end := scanPlaceholder(text, start+2)
		if end < 0 {
			break
		}
		if start > 0 && text[start-1] == '\\' {
			out.WriteString(text[:start-1] + text[start:end+1])
			text = text[end+1:]
			continue
		}
		content, err := r.fill(text[start:end+1], colon-start, result)
		if err != nil {
			return "", err
		}
		if r.expanded += len(content); r.expanded > maxExpandedBytes {
			return "", fmt.Errorf("%s: placeholders expand past the limit of %d MB", result.Origin.Place(), maxExpandedBytes>>20)
		}
		out.WriteString(text[:start])
		out.WriteString(content)
		text = text[end+1:]
	}
	return out.String() + text, nil
}

// scanPlaceholder finds the colon before the default, and the closing brace. Each is -1 if there is none.
func scanPlaceholder(text string, from int) (colon, end int) {
	colon = -1
	for i, depth := from, 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '{':
			depth++
		case c == '}' && depth == 0:
			return colon, i
		case c == '}':
			depth--
		case c == ':' && depth == 0 && colon < 0:
			colon = i
		}
	}
	return colon, -1
}

// fill gives the value of one whole placeholder. A negative colon means that it has no default.
func (r *resolver) fill(placeholder string, colon int, result *Setting[string]) (string, error) {
	nameEnd := len(placeholder) - 1
	if colon >= 0 {
		nameEnd = colon
	}
	name, err := r.expand(placeholder[2:nameEnd], result)
	if err != nil {
		return "", err
	}
	result.Origin.Secret = result.Origin.Secret || secretname.MayBe(name)
	if n := r.find(name); n != nil {
		found, err := r.resolve(n)
		*result = result.Doubted(found.Origin.Doubt)
		result.Origin.Secret = result.Origin.Secret || found.Origin.Secret
		result.Origin.Placeholder = cmp.Or(result.Origin.Placeholder, found.Origin.Placeholder)
		return found.Value, err
	}
	for _, variable := range []string{name, environmentName(name)} {
		if content, ok := r.env[variable]; ok {
			return content, nil
		}
	}
	switch {
	case strings.HasPrefix(name, "random."):
		*result = result.Doubted("${" + name + "} is random")
	case colon >= 0:
		result.Origin.Placeholder = cmp.Or(result.Origin.Placeholder, name)
		return r.expand(placeholder[colon+1:len(placeholder)-1], result)
	case !strings.Contains(r.chain[len(r.chain)-1].Value.written, "(?<"+name+">"):
		// RewritePath's groups look like placeholders, and reach it because Spring leaves unset ones alone.
		*result = result.Doubted("${" + name + "} is not set")
	}
	return placeholder, nil
}

// find looks a placeholder's name up. Only a name in lower case matches other spellings.
func (r *resolver) find(name string) *Node {
	canonical := name == strings.ToLower(name) && !strings.Contains(name, "_")
	for _, layer := range slices.Backward(r.layers) {
		n := layer
		for _, e := range ParseKey(name) {
			if n = n.Child(e.ID); n != nil && !canonical && !slices.Contains(n.Names, e.Name()) {
				n = nil
			}
		}
		// "DB_HOST: ${DB_HOST}" is no cycle: it passes on a variable that is set when the application runs.
		if n != nil && n.Value != nil && (name != strings.ToUpper(name) || n != r.chain[len(r.chain)-1]) {
			return n
		}
	}
	return nil
}
