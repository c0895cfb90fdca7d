package routematch

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
)

// fillers stand in for wildcards. The later ones get past earlier routes that take the first.
var fillers = []string{"probe", "1", "probe-2", "X"}

// pattern is a set of texts. Its expression is nil where Java's syntax goes beyond Go's.
type pattern struct {
	expression *regexp.Regexp
	examples   []string
}

func (p pattern) matches(text string) certainty {
	if p.expression == nil {
		return maybe
	}
	return certain(p.expression.MatchString(text))
}

// javaPattern reads a regular expression that has to match a whole value. An empty one takes any.
func javaPattern(expression string) pattern {
	if expression == "" {
		expression = ".*"
	}
	// Go would read a class intersection as plain characters.
	if strings.Contains(expression, "&&") {
		return pattern{}
	}
	compiled, err := regexp.Compile(`^(?:` + expression + `)$`)
	if err != nil {
		return pattern{}
	}
	p := pattern{expression: compiled}
	for variant := range fillers {
		p.examples = append(p.examples, example(expression, variant))
	}
	return p
}

var wildcard = regexp.MustCompile(`\{(?:[^{}]|\{[^{}]*\})*\}|[*?]`)

// segmentedPattern reads a path or host pattern, with its ?, *, **, {name}, {name:regexp} and {*name}.
// A leading separator is added to the pattern, so texts need one too.
func segmentedPattern(text string, separator byte) pattern {
	sep := string(separator)
	quotedSep, inSegment := regexp.QuoteMeta(sep), "[^"+sep+"]"
	var expression strings.Builder
	examples := make([]string, len(fillers)+2)
	add := func(regex string, sample func(variant int) string) {
		expression.WriteString(regex)
		for i := range examples {
			examples[i] += sample(i)
		}
	}
	literal := func(s string) { add(regexp.QuoteMeta(s), func(int) string { return s }) }
	filler := func(variant int) string { return fillers[variant%len(fillers)] }

	for _, segment := range splitOutsideBraces(strings.TrimPrefix(text, sep), separator) {
		if segment == "**" || strings.HasPrefix(segment, "{*") {
			add("(?:"+quotedSep+".*)?", func(variant int) string {
				switch variant - len(fillers) {
				case 0:
					return strings.Repeat(sep+fillers[0], 3)
				case 1:
					return ""
				}
				return sep + filler(variant)
			})
			continue
		}
		literal(sep)
		done := 0
		for _, at := range wildcard.FindAllStringIndex(segment, -1) {
			literal(segment[done:at[0]])
			done = at[1]
			token := segment[at[0]:at[1]]
			_, constraint, constrained := strings.Cut(token[:len(token)-1], ":")
			switch {
			case token == "?":
				add(inSegment, func(variant int) string { return filler(variant)[:1] })
			case constrained:
				confined, ok := confine(constraint, rune(separator))
				if !ok {
					return pattern{}
				}
				add("(?:"+confined+")", func(variant int) string { return example(confined, variant) })
			case token == segment && token != "*":
				add(inSegment+"+", filler)
			default:
				add(inSegment+"*", filler)
			}
		}
		literal(segment[done:])
	}
	compiled, _ := regexp.Compile("^" + expression.String() + "$")
	return pattern{compiled, examples}
}

func splitOutsideBraces(text string, separator byte) []string {
	var segments []string
	depth, start := 0, 0
	for i := range len(text) {
		switch {
		case text[i] == '{':
			depth++
		case text[i] == '}':
			depth--
		case text[i] == separator && depth == 0:
			segments, start = append(segments, text[start:i]), i+1
		}
	}
	return append(segments, text[start:])
}

// confine rewrites a variable's expression so that it stays within its segment, as Spring applies it.
func confine(expression string, separator rune) (string, bool) {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil || strings.Contains(expression, "&&") {
		return "", false
	}
	var visit func(*syntax.Regexp)
	visit = func(node *syntax.Regexp) {
		switch node.Op {
		case syntax.OpBeginText, syntax.OpEndText:
			node.Op = syntax.OpEmptyMatch
		case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
			node.Op, node.Rune = syntax.OpCharClass, []rune{0, separator - 1, separator + 1, unicode.MaxRune}
		case syntax.OpCharClass:
			var kept []rune
			for i := 0; i < len(node.Rune); i += 2 {
				low, high := node.Rune[i], node.Rune[i+1]
				if low < separator {
					kept = append(kept, low, min(high, separator-1))
				}
				if high > separator {
					kept = append(kept, max(low, separator+1), high)
				}
			}
			node.Rune = kept
		}
		for _, sub := range node.Sub {
			visit(sub)
		}
	}
	visit(tree)
	return tree.String(), true
}

// example writes a short text for an expression. Callers check it, since anchors can spoil it.
func example(expression string, variant int) string {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return ""
	}
	return exampleOf(tree, variant)
}

func exampleOf(node *syntax.Regexp, variant int) string {
	switch node.Op {
	case syntax.OpLiteral:
		if node.Flags&syntax.FoldCase != 0 {
			return strings.ToLower(string(node.Rune))
		}
		return string(node.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return fillers[variant%len(fillers)][:1]
	case syntax.OpCharClass:
		return memberOf(node.Rune, variant)
	case syntax.OpAlternate:
		return exampleOf(node.Sub[variant%len(node.Sub)], variant)
	case syntax.OpStar, syntax.OpPlus:
		if op := node.Sub[0].Op; op == syntax.OpAnyChar || op == syntax.OpAnyCharNotNL {
			return fillers[variant%len(fillers)]
		}
		return exampleOf(node.Sub[0], variant)
	case syntax.OpQuest:
		return strings.Repeat(exampleOf(node.Sub[0], variant), variant%2)
	case syntax.OpRepeat:
		return strings.Repeat(exampleOf(node.Sub[0], variant), max(node.Min, min(node.Max, 1)))
	}
	var text strings.Builder
	for _, sub := range node.Sub {
		text.WriteString(exampleOf(sub, variant))
	}
	return text.String()
}

// memberOf prefers characters that need no escaping in a path, a query or a header.
func memberOf(ranges []rune, variant int) string {
	var plain []rune
	for _, r := range "a1A9z02345678bcdefghijklmnopqrstuvwxyBCDEFGHIJKLMNOPQRSTUVWXYZ-_.~ " {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= r && r <= ranges[i+1] {
				plain = append(plain, r)
			}
		}
	}
	switch {
	case len(plain) > 0:
		return string(plain[variant%len(plain)])
	case len(ranges) > 0:
		return string(ranges[0])
	}
	return ""
}
