package load

import (
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

const base = "http://127.0.0.1:1/base"

var big = make([]byte, 8<<20)

func readTargets(text string) ([]Target, error) {
	return ReadTargets(fstest.MapFS{
		"load/t.txt":     {Data: []byte(text)},
		"load/near.json": {Data: []byte("near")},
		"load/big":       {Data: big},
		"near.json":      {Data: []byte("shadowed")},
		"far.json":       {Data: []byte("far")},
	}, "load/t.txt", base+"/")
}

func TestReadTargets(t *testing.T) {
	t.Parallel()
	const text = `# browse
GET /a?x=1
# a comment does not make the next request a header
GET https://ann:pw@shop.example:8443/b%2Fc?y=2#part
GET //shop.example/d
POST http://shop.example
x-tag: 1
ETAG : a:b
X-Tag: 2
@near.json

  PUT /e
@far.json
{"method": "POST", "url": "http://shop.example/f", "body": "aGk=", "header": {"x-tag": ["3"]}}`
	want := []Target{
		{"GET", base + "/a?x=1", http.Header{}, nil, ""},
		{"GET", base + "/b%2Fc?y=2", http.Header{}, nil, ""},
		{"GET", base + "//shop.example/d", http.Header{}, nil, ""},
		{"POST", base + "/", http.Header{"X-Tag": {"1", "2"}, "Etag": {"a:b"}}, []byte("near"), ""},
		{"PUT", base + "/e", http.Header{}, []byte("far"), ""},
		{"POST", base + "/f", http.Header{"X-Tag": {"3"}}, []byte("hi"), ""},
	}
	for _, spelling := range []string{text, "\ufeff" + strings.ReplaceAll(text+"\n", "\n", "\r\n")} {
		if got, err := readTargets(spelling); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %q and %v\nwant %q", got, err, want)
		}
	}
}

func TestTargetFilesThatAreRefused(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"# nothing\n":                       "load/t.txt has no targets",
		"get /a":                            "load/t.txt:1: expected a request",
		"GET /a\nget http://b/":             "load/t.txt:2: expected a header",
		"GET /a\n\nKey: secret":             "load/t.txt:3: expected a request",
		"GET /a\nKey secret":                "load/t.txt:2: expected a header",
		"GET /a\nKey: secret\x00":           "load/t.txt:2: the value of header",
		"GET @shop.example/":                "load/t.txt:1: expected a path",
		"GET .shop.example":                 "load/t.txt:1: expected a path",
		"GET shop.example:80/a":             "load/t.txt:1: expected a path",
		"GET /a\n@gone.json":                "load/t.txt:2: cannot read the body: open load/gone.json",
		"GET /a\n@../../up.json":            "load/t.txt:2: the body \"../../up.json\" is out of reach",
		`{"url": "/a", "header": "secret"}`: "load/t.txt:1: expected one JSON target",
		strings.Repeat("PUT /a\n@big\n", 9): "load/t.txt:16: cannot read the body: load/big passes the limit of 64 MB",
	} {
		if _, err := readTargets(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q gave %v, want %q", text, err, want)
		}
	}
}
