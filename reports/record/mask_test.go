package record_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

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
