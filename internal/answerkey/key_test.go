package answerkey_test

import (
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/answerkey"
	"github.com/breakertest/breakertest/internal/testenv"
)

func parse(t *testing.T, text string) answerkey.Key {
	t.Helper()
	key, err := answerkey.Parse(text)
	testenv.Check(t, err)
	return key
}

func TestParse(t *testing.T) {
	for text, want := range map[string]answerkey.Key{
		"/a b":                     {Path: "/a b"},
		"/a**":                     {Path: "/a**"},
		"GET  /a/{id}/*/{n}.js/**": {Method: "GET", Path: "/a/*/*/*.js/**"},
		"/a?c&b=x+%26&d={d}&e=": {Path: "/a", Query: []answerkey.Param{
			{Name: "b", Value: "x &"}, {Name: "c", AnyValue: true}, {Name: "d", AnyValue: true}, {Name: "e"},
		}},
	} {
		if got := parse(t, text); !got.Equal(want) {
			t.Errorf("%q gave %+v, want %+v", text, got, want)
		}
	}
}

func TestBadKeysGetARemedy(t *testing.T) {
	for text, want := range map[string]string{
		"":            "must start with /",
		"orders":      "must start with /",
		"GET orders":  "must start with /",
		"get /orders": "write one of GET, ",
		"/a#b":        "write # as %23",
		"/a/{id":      "write a plain {name}",
		`/a/{id:\d+}`: "write a plain {name}",
		"/a/{*rest}":  "end in **",
		"/**/a":       "write * or {name} for each segment",
		"/{a}{b}":     "two wildcards in a row",
		"/{a}**":      "two wildcards in a row",
		"/a?":         "write ?name=value",
		"/a?b=5%":     "write % as %25",
		"/a?b=x*":     "write ?name for any value",
	} {
		if _, err := answerkey.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want an error with %q, got %v", text, want, err)
		}
	}
}

func TestCompareRanksPathThenQueryThenMethod(t *testing.T) {
	ranked := []string{
		"/a/b.js?x&y", "/a/b.js?x=1", "GET /a/b.js?x", "/a/b.js?x", "GET /a/b.js", "/a/b.js",
		"/a/{name}.js", "GET /a/{name}?x", "/a/*", "/*/*", "/a/*.js/**", "/a/b**", "/a/**", "/*/**", "/a**", "GET /**", "/**",
	}
	for i, text := range ranked {
		for _, later := range ranked[i+1:] {
			a, b := parse(t, text), parse(t, later)
			if answerkey.Compare(a, b) >= 0 || answerkey.Compare(b, a) <= 0 {
				t.Errorf("%q does not come before %q", text, later)
			}
		}
	}
}
