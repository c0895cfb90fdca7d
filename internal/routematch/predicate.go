package routematch

import (
	"cmp"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
)

type certainty int

const (
	no certainty = iota
	maybe
	yes
)

func certain(holds bool) certainty {
	if holds {
		return yes
	}
	return no
}

// predicate is one of a route's conditions, with ways to meet it.
type predicate struct {
	springconfig.Definition
	holds func(Request) certainty
	// ways each change a request so that the predicate may hold.
	ways []func(*Request)
}

func (p predicate) obstacle(fit certainty) error {
	if fit == maybe {
		return fmt.Errorf("only the running gateway can evaluate its %s predicate (%s)", p.Name, p.Origin.Place())
	}
	return fmt.Errorf("no request was found that meets its %s predicate (%s)", p.Name, p.Origin.Place())
}

type predicates []predicate

// test also returns the predicate that keeps the answer from being yes.
func (ps predicates) test(request Request) (certainty, predicate) {
	fit, decider := yes, predicate{}
	for _, p := range ps {
		if holds := p.holds(request); holds < fit {
			fit, decider = holds, p
		}
	}
	return fit, decider
}

// maxCandidates bounds the search for each method.
const maxCandidates = 500

// candidates combines the predicates' ways, the plainest first. It never replaces a carried header,
// since a made-up token in place of the real one would get the request refused.
func (ps predicates) candidates(methods []string, carried http.Header) iter.Seq[Request] {
	combinations := 1
	for _, p := range ps {
		combinations = min(combinations*max(len(p.ways), 1), maxCandidates)
	}
	return func(yield func(Request) bool) {
		for _, method := range methods {
			for combination := range combinations {
				request := Request{Method: method, Path: "/" + fillers[0], Header: http.Header{}}
				for _, p := range ps {
					if len(p.ways) > 0 {
						p.ways[combination%len(p.ways)](&request)
						combination /= len(p.ways)
					}
				}
				for name := range carried {
					request.Header.Del(name)
				}
				if !yield(request) {
					return
				}
			}
		}
	}
}

func readPredicates(config *springconfig.Config, route springconfig.Route) predicates {
	var ps predicates
	for _, definition := range route.Predicates {
		p := always(maybe)
		if definition.Known && !slices.ContainsFunc(definition.Values(), func(v string) bool { return strings.HasPrefix(v, "#{") }) {
			p = readPredicate(config, definition)
		}
		p.Definition = definition
		ps = append(ps, p)
	}
	return ps
}

func readPredicate(config *springconfig.Config, d springconfig.Definition) predicate {
	switch d.Name {
	case "Path":
		return pathPredicate(config, d)
	case "Host":
		return hostPredicate(d)
	case "Method":
		methods := listArg(d, "method", "values")
		return predicate{holds: func(r Request) certainty { return certain(slices.Contains(methods, r.Method)) }}
	case "Header":
		return valuePredicate(d, "header", headerValues, func(r *Request, name, value string) { r.Header.Set(name, value) })
	case "Query":
		return valuePredicate(d, "param", queryValues, addQuery)
	case "Cookie":
		return valuePredicate(d, "name", cookieValues, addCookie)
	case "After":
		return always(hasPassed(d, "datetime", 0))
	case "Before":
		return always(yes - hasPassed(d, "datetime", 0))
	case "Between":
		return always(min(hasPassed(d, "datetime1", 0), yes-hasPassed(d, "datetime2", 1)))
	case "Weight":
		return always(winsDraw(config, d))
	}
	return always(maybe)
}

func always(holds certainty) predicate {
	return predicate{holds: func(Request) certainty { return holds }}
}

// listArg reads a list that is a shortcut's values, or under a key with indexes or commas.
func listArg(d springconfig.Definition, keyPrefixes ...string) []string {
	var values []string
	for _, arg := range d.Args {
		key := strings.ToLower(arg.Key)
		if d.Shortcut || slices.ContainsFunc(append(keyPrefixes, "_genkey_"), func(p string) bool { return strings.HasPrefix(key, p) }) {
			for _, value := range splitOutsideBraces(arg.Value, ',') {
				values = append(values, strings.TrimSpace(value))
			}
		}
	}
	return values
}

func pathPredicate(config *springconfig.Config, d springconfig.Definition) predicate {
	texts := listArg(d, "pattern")
	flag, _ := d.Arg("matchTrailingSlash", -1)
	if last := len(texts) - 1; last > 0 && (texts[last] == "true" || texts[last] == "false") {
		texts, flag = texts[:last], texts[last]
	}
	base, _ := config.Lookup("spring.webflux.base-path")
	var p predicate
	var patterns []pattern
	for _, text := range texts {
		if base.Value != "" {
			text = "/" + strings.Trim(base.Value, "/") + "/" + strings.TrimPrefix(text, "/")
		}
		patterns = append(patterns, segmentedPattern(text, '/'))
		for _, example := range patterns[len(patterns)-1].examples {
			p.ways = append(p.ways, func(r *Request) {
				_, query, _ := strings.Cut(r.Path, "?")
				r.Path = (&url.URL{Path: cmp.Or(example, "/"), RawQuery: query}).RequestURI()
			})
		}
	}
	p.holds = func(r Request) certainty {
		escaped, _, _ := strings.Cut(r.Path, "?")
		path, err := url.PathUnescape(escaped)
		// Spring reads matrix variables and escaped slashes segment by segment.
		if err != nil || strings.Contains(escaped, ";") || strings.Count(path, "/") != strings.Count(escaped, "/") {
			return maybe
		}
		fit := matchesAny(patterns, path)
		if flag != "false" && path != "/" {
			fit = max(fit, matchesAny(patterns, strings.TrimSuffix(path, "/")))
		}
		return fit
	}
	return p
}

func hostPredicate(d springconfig.Definition) predicate {
	var p predicate
	var patterns []pattern
	for _, text := range listArg(d, "pattern") {
		patterns = append(patterns, segmentedPattern(text, '.'))
		for _, example := range patterns[len(patterns)-1].examples {
			if example != "" {
				p.ways = append(p.ways, func(r *Request) { r.Header.Set("Host", example[1:]) })
			}
		}
	}
	// Without a Host header the gateway sees its own address, whose port changes with every run.
	p.holds = func(r Request) certainty {
		return matchesAny(patterns, "."+cmp.Or(r.Header.Get("Host"), "127.0.0.1:0"))
	}
	return p
}

func matchesAny(patterns []pattern, text string) certainty {
	fit := no
	for _, p := range patterns {
		fit = max(fit, p.matches(text))
	}
	return fit
}

// valuePredicate reads a Header, Query or Cookie predicate: a name, and an expression for its value.
func valuePredicate(d springconfig.Definition, nameKey string, values func(Request, string) []string, add func(r *Request, name, value string)) predicate {
	name, named := d.Arg(nameKey, 0)
	if _, inCode := d.Arg("predicate", -1); !named || inCode {
		return always(maybe)
	}
	expression, _ := d.Arg("regexp", 1)
	wanted := javaPattern(expression)
	p := predicate{holds: func(r Request) certainty {
		fit := no
		for _, value := range values(r, name) {
			fit = max(fit, wanted.matches(value))
		}
		return fit
	}}
	examples := wanted.examples
	// A value that the config keeps secret must not end up in a feature or a report.
	if examples == nil || slices.ContainsFunc(d.Args, func(arg springconfig.Property) bool { return arg.Origin.Secret }) {
		examples = fillers[:1]
	}
	for _, example := range examples {
		if !strings.ContainsFunc(example, func(r rune) bool { return r < ' ' || r > '~' }) {
			p.ways = append(p.ways, func(r *Request) { add(r, name, example) })
		}
	}
	return p
}

func headerValues(r Request, name string) []string { return r.Header.Values(name) }

func queryValues(r Request, name string) []string {
	_, text, _ := strings.Cut(r.Path, "?")
	query, _ := url.ParseQuery(text)
	return query[name]
}

func addQuery(r *Request, name, value string) {
	separator := "?"
	if strings.Contains(r.Path, "?") {
		separator = "&"
	}
	r.Path += separator + url.Values{name: {value}}.Encode()
}

func cookieValues(r Request, name string) []string {
	var values []string
	for _, cookie := range (&http.Request{Header: r.Header}).CookiesNamed(name) {
		values = append(values, cookie.Value)
	}
	return values
}

func addCookie(r *Request, name, value string) {
	r.Header.Set("Cookie", strings.Join(append(r.Header.Values("Cookie"), name+"="+value), "; "))
}

// hasPassed reads a moment as Spring does: milliseconds since the epoch, or a Java ZonedDateTime.
func hasPassed(d springconfig.Definition, key string, position int) certainty {
	text, _ := d.Arg(key, position)
	if millis, err := strconv.ParseInt(text, 10, 64); err == nil {
		return certain(time.UnixMilli(millis).Before(time.Now()))
	}
	text, _, _ = strings.Cut(text, "[")
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return maybe
	}
	return certain(moment.Before(time.Now()))
}

// winsDraw is certain only for a route with none or all of its group's weight.
func winsDraw(config *springconfig.Config, d springconfig.Definition) certainty {
	group, _ := d.Arg("group", 0)
	if weight, _ := d.Arg("weight", 1); weight == "0" {
		return no
	}
	contenders := 0
	for _, route := range config.Routes {
		for _, other := range route.Predicates {
			otherGroup, _ := other.Arg("group", 0)
			if weight, _ := other.Arg("weight", 1); other.Name == d.Name && otherGroup == group && weight != "0" {
				contenders++
			}
		}
	}
	if contenders > 1 {
		return maybe
	}
	return yes
}
