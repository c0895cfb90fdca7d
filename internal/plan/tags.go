package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// tagFilter tells whether a scenario with these tags is selected.
type tagFilter func(tags []string) bool

const maxFilterBytes = 4096

var tagToken = regexp.MustCompile(`&&|\|\||[(),~!&|]|(?:\\.|[^\s(),&|])+`)

// parseTags reads Cucumber's not, and, or and brackets, and godog's ~, && and comma.
func parseTags(expression string) (tagFilter, error) {
	if len(expression) > maxFilterBytes {
		return nil, fmt.Errorf("a tag filter may have at most %d bytes", maxFilterBytes)
	}
	parser := tagParser{tagToken.FindAllString(expression, -1)}
	if len(parser.tokens) == 0 {
		return func([]string) bool { return true }, nil
	}
	filter, err := parser.either()
	if err == nil && len(parser.tokens) > 0 {
		err = fmt.Errorf(`%q comes where "and", "or" or the end belongs`, parser.tokens[0])
	}
	if err != nil {
		return nil, fmt.Errorf(`the tag filter %q cannot be read: %w; write it like "not @slow" or "@a and (@b or @c)"`, expression, err)
	}
	return filter, nil
}

type tagParser struct{ tokens []string }

func (p *tagParser) take(spellings ...string) bool {
	if len(p.tokens) == 0 || !slices.Contains(spellings, strings.ToLower(p.tokens[0])) {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *tagParser) either() (tagFilter, error) {
	left, err := p.both()
	if err != nil || !p.take("or", ",", "||") {
		return left, err
	}
	right, err := p.either()
	return func(tags []string) bool { return left(tags) || right(tags) }, err
}

func (p *tagParser) both() (tagFilter, error) {
	left, err := p.operand()
	if err != nil || !p.take("and", "&&") {
		return left, err
	}
	right, err := p.both()
	return func(tags []string) bool { return left(tags) && right(tags) }, err
}

var escapedCharacter = regexp.MustCompile(`\\(.)`)

func (p *tagParser) operand() (tagFilter, error) {
	if len(p.tokens) == 0 {
		return nil, errors.New("it ends where a tag belongs")
	}
	token := p.tokens[0]
	switch {
	case p.take("not", "~", "!"):
		inner, err := p.operand()
		return func(tags []string) bool { return !inner(tags) }, err
	case p.take("("):
		inner, err := p.either()
		if err == nil && !p.take(")") {
			err = errors.New("a bracket is not closed")
		}
		return inner, err
	case p.take("and", "&&", "&", "or", "||", "|", ",", ")", "@"):
		return nil, fmt.Errorf("%q comes where a tag belongs", token)
	}
	p.tokens = p.tokens[1:]
	tag := "@" + strings.TrimPrefix(escapedCharacter.ReplaceAllString(token, "$1"), "@")
	if strings.Contains(tag[1:], "@") {
		return nil, fmt.Errorf("%q is not one tag", token)
	}
	return func(tags []string) bool { return slices.Contains(tags, tag) }, nil
}
