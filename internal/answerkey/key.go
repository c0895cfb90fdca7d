// Package answerkey reads the keys of a mock's fixed answers, such as "GET /visits/{id}?pet=7".
package answerkey

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Key says which requests a fixed answer is for.
type Key struct {
	// Method is empty for any method.
	Method string
	// Path has a * for each {variable}, and may end in **.
	Path string
	// Query is sorted. A request needs all of it, and may have more.
	Query []Param
}

// Param is a query parameter that a request must have.
type Param struct {
	Name, Value string
	AnyValue    bool
}

var (
	methods  = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"}
	variable = regexp.MustCompile(`\{[^{}/:*?#]+\}`)
)

// Parse reads "[METHOD ]/path[?query]". Its error says how to mend the key.
func Parse(text string) (Key, error) {
	var key Key
	target := text
	if method, rest, found := strings.Cut(text, " "); found && !strings.HasPrefix(text, "/") {
		if !slices.Contains(methods, method) {
			return Key{}, fmt.Errorf("the key %q must start with / or with a method; write one of %s", text, strings.Join(methods, ", "))
		}
		key.Method, target = method, strings.TrimLeft(rest, " ")
	}
	if strings.Contains(target, "#") {
		return Key{}, fmt.Errorf("the key %q has a fragment, which no request carries; remove it, or write # as %%23", text)
	}
	path, query, hasQuery := strings.Cut(target, "?")
	var err error
	if key.Path, err = parsePath(path); err != nil {
		return Key{}, fmt.Errorf("the path %q %w", path, err)
	}
	if hasQuery {
		if key.Query, err = parseQuery(query); err != nil {
			return Key{}, fmt.Errorf("the query of %q %w", text, err)
		}
	}
	return key, nil
}

func parsePath(path string) (string, error) {
	stem, open := strings.CutSuffix(path, "**")
	stem = variable.ReplaceAllString(stem, "*")
	switch {
	case !strings.HasPrefix(stem, "/"):
		return "", errors.New(`must start with /, as in "/orders" or "GET /orders/{id}"`)
	case strings.ContainsAny(stem, "{}"):
		return "", errors.New("has a variable that a mock cannot match; write a plain {name} for one segment, or end in ** for the rest")
	case strings.Contains(stem, "**") || open && strings.HasSuffix(stem, "*"):
		return "", errors.New("has ** before its end, or two wildcards in a row; write * or {name} for each segment")
	case open:
		return stem + "**", nil
	}
	return stem, nil
}

func parseQuery(query string) ([]Param, error) {
	var params []Param
	for pair := range strings.SplitSeq(query, "&") {
		rawName, rawValue, hasValue := strings.Cut(pair, "=")
		if variable.ReplaceAllString(rawValue, "*") == "*" {
			rawValue, hasValue = "", false
		}
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		switch {
		case nameErr != nil || valueErr != nil:
			return nil, errors.New("has a broken escape; write % as %25")
		case name == "":
			return nil, errors.New("has a parameter with no name; write ?name=value, or ?name for any value")
		case strings.ContainsAny(rawName+rawValue, "*{}"):
			return nil, errors.New("has a wildcard inside a parameter; write ?name for any value, or escape the character, as in %2A")
		}
		params = append(params, Param{Name: name, Value: value, AnyValue: !hasValue})
	}
	slices.SortFunc(params, func(a, b Param) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value), trueFirst(a.AnyValue, b.AnyValue))
	})
	return slices.Compact(params), nil
}

// Equal reports whether two keys differ only in how they were written.
func (k Key) Equal(other Key) bool {
	return k.Method == other.Method && k.Path == other.Path && slices.Equal(k.Query, other.Query)
}

// Compare puts the more specific key first. As in Spring, the path counts before the query, and
// the query before the method.
func Compare(a, b Key) int {
	return cmp.Or(
		comparePaths(a.Path, b.Path),
		cmp.Compare(len(b.Query), len(a.Query)),
		cmp.Compare(b.values(), a.values()),
		trueFirst(a.Method != "", b.Method != ""),
	)
}

func comparePaths(a, b string) int {
	a, aOpen := strings.CutSuffix(a, "**")
	b, bOpen := strings.CutSuffix(b, "**")
	aWildcards, bWildcards := strings.Count(a, "*"), strings.Count(b, "*")
	longer := cmp.Compare(len(b), len(a))
	switch {
	case aOpen != bOpen:
		return trueFirst(bOpen, aOpen)
	case aOpen:
		return cmp.Or(longer, cmp.Compare(aWildcards, bWildcards))
	case aWildcards+bWildcards == 0:
		return 0 // Exact paths that match one request differ only in their escapes.
	}
	return cmp.Or(cmp.Compare(aWildcards, bWildcards), longer)
}

func (k Key) values() (count int) {
	for _, param := range k.Query {
		if !param.AnyValue {
			count++
		}
	}
	return count
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
