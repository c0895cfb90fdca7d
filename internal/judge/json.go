package judge

import (
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/reports/record"
)

// JSONPath names a place in a body.
type JSONPath struct {
	written string
	// query is in gjson's notation.
	query string
}

var (
	// pathElement is a name, an index or a quoted name, as JSONPath writes them.
	pathElement = regexp.MustCompile(`^(?:\.((?:[^.\[\]\\]|\\.)+)|\[(\d+)\]|\['([^']+)'\])`)
	// hopeless are the marks of another notation, which gjson would take for a name or a constant.
	hopeless = regexp.MustCompile(`^[\s./{!]|[\s.]$|\.\.|\.-\d+(\.|$)|\(\)|==|^\$\s`)
	filters  = regexp.MustCompile(`#\(.*\)|\\.`)
)

// ParseJSONPath takes items.0.id, items[0].id and $.items[0].id alike. It refuses a path that could match nothing.
func ParseJSONPath(text string) (JSONPath, error) {
	path := JSONPath{written: text, query: text}
	rest, rooted := strings.CutPrefix(text, "$")
	rooted = rooted && (rest == "" || rest[0] == '.' || rest[0] == '[')
	plain := filters.ReplaceAllString(text, "#")
	if !rooted && !strings.ContainsAny(plain, "[]") && !strings.HasSuffix(text, "()") {
		if hopeless.MatchString(plain) {
			return path, path.refusal()
		}
		return path, nil
	}
	if !rooted {
		if rest = text; text[0] != '[' {
			rest = "." + text
		}
	}
	var elements []string
	for rest != "" {
		match := pathElement.FindStringSubmatch(rest)
		if match == nil {
			return path, path.refusal()
		}
		rest = rest[len(match[0]):]
		switch name := match[1]; {
		case rest == "" && (name == "length()" || name == "size()" || name == "#"):
			elements = append(elements, "#")
		case strings.ContainsAny(name, "*?#|()") || name != "" && hopeless.MatchString("_."+name) || strings.TrimSpace(name) != name:
			return path, path.refusal()
		default:
			elements = append(elements, gjson.Escape(strings.ReplaceAll(name, `\`, "")+match[2]+match[3]))
		}
	}
	if path.query = strings.Join(elements, "."); path.query == "" {
		path.query = "@this"
	}
	return path, nil
}

func (p JSONPath) refusal() error {
	return fmt.Errorf("the JSON path %q could match nothing; write names and indexes, as in items[0].id, $.items[0].id or items.0.id, "+
		"and items.length() for a length. To look anywhere, use: a body containing", p.written)
}

func (p JSONPath) find(r record.Request) (value gjson.Result, found bool) {
	if !cut(r) && !gjson.Valid(r.Body) {
		return value, false
	}
	value = gjson.Get(r.Body, p.query)
	// A path through every item gives a list even when no item has a match.
	gathers := strings.Contains(p.query, "#.") || strings.Contains(p.query, ")#")
	return value, value.Exists() && (!gathers || strings.Trim(value.Raw, "[],") != "")
}

// Text is the value at the path, and empty if there is none or it is null.
func (p JSONPath) Text(r record.Request) string {
	if value, found := p.find(r); found && value.Type != gjson.Null {
		return textOf(value)
	}
	return ""
}

func textOf(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

func equals(value gjson.Result, want string) bool {
	if value.Type == gjson.String {
		return value.Str == want
	}
	return gjson.Valid(want) && sameJSON(value, gjson.Parse(want))
}

// sameJSON ignores spacing, the order of keys, and how a number is spelt.
func sameJSON(a, b gjson.Result) bool {
	switch {
	case a.Type != b.Type || a.IsArray() != b.IsArray():
		return false
	case a.Type == gjson.Number:
		// A float64 would take two long ids for one.
		const precision = 512
		x, _, xErr := big.ParseFloat(a.Raw, 10, precision, big.ToNearestEven)
		y, _, yErr := big.ParseFloat(b.Raw, 10, precision, big.ToNearestEven)
		return a.Raw == b.Raw || xErr == nil && yErr == nil && x.Cmp(y) == 0
	case a.IsArray():
		return slices.EqualFunc(a.Array(), b.Array(), sameJSON)
	case a.IsObject():
		return maps.EqualFunc(a.Map(), b.Map(), sameJSON)
	}
	return a.Str == b.Str
}

// HasJSON claims a value at a path in the body. A nil want accepts any value.
func HasJSON(path JSONPath, want *string, mask Mask) Predicate {
	return Predicate{
		test: func(r record.Request) truth {
			value, found := path.find(r)
			// A value that runs to the end of a cut body may itself be cut.
			if !found && compressed(r) || cut(r) && (!found || strings.HasSuffix(r.Body, value.Raw) || strings.Contains(path.query, "#")) {
				return unknown
			}
			return truthOf(found && (want == nil || equals(value, *want)))
		},
		show: func(r record.Request) string {
			if value, found := path.find(r); found {
				return fmt.Sprintf("%q equal to %s", path.written, excerpt(mask.Masked(textOf(value))))
			}
			return fmt.Sprintf("no %q in %s", path.written, Response(r, mask))
		},
		doubt: unreadBodyDoubt,
	}
}
