package record_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

var digest = regexp.MustCompile(`\[masked:[0-9a-f]{12}\]`)

func TestProseLosesWhatLooksSecretAndNothingElse(t *testing.T) {
	w, _ := create(t)
	var got string
	w.Tee(func(entry record.Entry) { got = entry.(record.StepEnd).Observed })
	for text, want := range map[string]string{
		`requests carry header "Authorization" with value "Bearer a\"b"`: `requests carry header "Authorization" with value "#"`,
		"redis:\r\n  password: two words\r\n  port: 1":                   "redis:\r\n  password: #\r\n  port: 1",
		"spring.security.oauth2.client-secret=abc":                       "spring.security.oauth2.client-secret=#",
		"private-key: |\n  line one\n  line two\nport: 1":                "private-key: |\n  #\nport: 1",
		"- AddRequestHeader=X-Api-Key, abc def":                          "- AddRequestHeader=X-Api-Key, #",
		"name: Authorization\n  value: Basic abc":                        "name: Authorization\n  value: #",
		`{"accessToken": "abc", "user": "kim"}`:                          `{"accessToken": "#", "user": "kim"}`,
		`body "{\"password\":\"abc\"}"`:                                  `body "{\"password\":\"#\"}"`,
		"GET /a?api_key=abc&page=2":                                      "GET /a?api_key=#&page=2",
		"Cookie: a=b; c=d":                                               "Cookie: #",
		`DEBUG headers [Authorization:"Basic abc", Accept:"*/*"]`:        `DEBUG headers [Authorization:"#", Accept:"*/*"]`,
		"DEBUG {Authorization=[Bearer abc]}":                             "DEBUG {Authorization=[#]}",
		"rejected Bearer eyJhbGciOi.abc.def":                             "rejected Bearer #",
		"uri: redis://app:abc@localhost:6379":                            "uri: redis://app:#@localhost:6379",

		"redis-rate-limiter.requestedTokens: 1":                  "",
		"token-uri: http://localhost:1/token":                    "",
		"token:\n  ttl: 5s":                                      "",
		`requests carry header "Authorization" from env "TOKEN"`: "",
	} {
		if want == "" {
			want = text
		}
		write(t, w, record.StepEnd{Observed: text})
		once := got
		if shown := digest.ReplaceAllString(once, "#"); shown != want {
			t.Errorf("%q became %q, want %q", text, shown, want)
		}
		if write(t, w, record.StepEnd{Observed: once}); got != once {
			t.Errorf("masking twice turned %q into %q", once, got)
		}
	}
}

func TestNoEntryKeepsASecret(t *testing.T) {
	const given, spelled, header = "from/the env", "spelled0ut", "only-in-a-header"
	const both = given + " " + spelled + " from%2Fthe+env"
	const headers = "set-cookie: " + header + "\nX-Auth-Token: " + header + "\nX-Echo: " + both + "\nX-Pin: 4711\n"
	entries := []record.Entry{
		record.Scenario{Name: both, Description: both, Feature: both, Rerun: both, Steps: []record.Step{
			{Text: both, DocString: both}, {Text: `requests carry header "Authorization" with value "Bearer ` + spelled + `"`}}},
		record.ScenarioStart{Overlays: []string{both}},
		record.Fault{Text: both, Path: both},
		record.Traffic{Targets: []string{both}, BaseURL: both},
		record.Requests{Items: []record.Request{{Header: headers, Body: both, Error: both}}},
		record.Hits{Items: []record.Hit{{Header: headers, Body: both, Path: both}}},
		record.BreakerEvents{Items: []record.BreakerEvent{{Error: both}, {Error: both}, {Error: "401 on /a?token=" + header}}},
		record.Reading{Name: both, Text: both, Values: map[string]float64{both: 1}},
		record.Refusal{Address: both},
		record.Note{Text: both},
		record.TrafficEnd{Shortfall: both},
		record.StepEnd{Expected: both, Observed: both, Cause: both},
		record.ScenarioEnd{Problem: both, Warnings: []string{both}, Logs: map[string]string{"gateway": both}},
		record.RunEnd{Problem: both},
	}
	before := fmt.Sprint(entries)
	w, dir := create(t)
	w.Mask(given)
	w.Mask("4711")
	var teed []record.Entry
	w.Tee(func(entry record.Entry) { teed = append(teed, entry) })
	write(t, w, entries...)

	read, err := readAll(dir)
	if err != nil || len(read) != len(entries) || fmt.Sprint(read) != fmt.Sprint(teed) {
		t.Fatalf("read %v, %v; the tee got %v", read, err, teed)
	}
	for _, secret := range []string{"from", spelled, header, ": 4711"} {
		if strings.Contains(fmt.Sprint(read), secret) {
			t.Errorf("%q is in %v", secret, read)
		}
	}
	if fmt.Sprint(entries) != before {
		t.Error("Write changed the caller's entries")
	}
}

func TestAssertionsCanCompareMaskedValues(t *testing.T) {
	w, _ := create(t, record.Scenario{Steps: []record.Step{{DocString: "password: password"}}})
	w.Mask("Bearer t0ps3cret")
	write(t, w, record.Requests{Traffic: 1, Items: []record.Request{
		{Header: "Set-Cookie: a=b\nX-RateLimit-Requested-Tokens: 1\n", Body: `{"password":"x","echo":"Bearer t0ps3cret"}`}}})
	var got record.Request
	for request, err := range w.Requests(1) {
		if err != nil {
			t.Fatal(err)
		}
		got = request
	}
	if want := "Set-Cookie: " + w.MaskedHeader("set-cookie", "a=b") + "\nX-RateLimit-Requested-Tokens: 1\n"; got.Header != want {
		t.Errorf("header %q, want %q", got.Header, want)
	}
	if want := `{"password":"x","echo":"Bearer ` + w.Masked("t0ps3cret") + `"}`; got.Body != want {
		t.Errorf("body %q, want %q", got.Body, want)
	}
	other, _ := create(t)
	if masked := w.MaskedHeader("Cookie", "a=b"); masked == w.MaskedHeader("Cookie", "a=c") || masked == other.MaskedHeader("Cookie", "a=b") {
		t.Error("a digest is the same for another value, or in another run")
	}
}

func TestAssertionsReadWhatWasReceivedAndNoFileHoldsIt(t *testing.T) {
	w, dir := create(t)
	w.Mask("t0ps3cret")
	requests := []record.Request{{Body: "plain"}, {Seq: 1, Header: "Set-Cookie: a=b\n", Body: "an echo of t0ps3cret"}, {Seq: 2, Body: "plain"}}
	hits := record.Hits{Scenario: 1, Items: []record.Hit{{Path: "/a?k=t0ps3cret"}}}
	for _, request := range requests {
		write(t, w, record.Requests{Traffic: 1, Items: []record.Request{request}})
	}
	write(t, w, hits)
	var got []record.Request
	for request, err := range w.RequestsAsReceived(1) {
		testenv.Check(t, err)
		got = append(got, request)
	}
	for batch, err := range w.HitsAsReceived(1) {
		if testenv.Check(t, err); slices.Equal(batch.Items, hits.Items) {
			hits.Items = nil
		}
	}
	if files := testenv.Must(os.ReadDir(dir))(t); !slices.Equal(got, requests) || hits.Items != nil || len(files) != 1 {
		t.Errorf("read %v, missed %v, and left %v", got, hits.Items, files)
	}
}

func TestTheLongestSecretAtEachPlaceIsMasked(t *testing.T) {
	w, _ := create(t)
	for _, secret := range []string{"secret1", "secret1-long", "a/b/c/d"} {
		w.Mask(secret)
	}
	if got := digest.ReplaceAllString(w.Masked(`secret1-longsecret1 secret2 a\/b\/c\/d secret1`), "#"); got != "## secret2 # #" {
		t.Errorf("got %q", got)
	}
}

// The time for each target should not grow with their number.
func BenchmarkMaskTargets(b *testing.B) {
	for _, count := range []int{4_000, 16_000} {
		traffic, hits := record.Traffic{}, record.Hits{}
		for i := range count {
			path := fmt.Sprintf("/items?pageToken=page%08d", i)
			traffic.Targets, hits.Items = append(traffic.Targets, "GET "+path), append(hits.Items, record.Hit{Path: path})
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				w := testenv.Must(record.Create(b.TempDir()))(b)
				testenv.Check(b, errors.Join(w.Write(traffic), w.Write(hits), w.Close()))
			}
		})
	}
}
