package senders_test

import (
	"bytes"
	"cmp"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/senders"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps"
)

// run is a feature that three senders play against a server, which notes the requests of traffic steps.
type run struct {
	testing.TB
	// These have defaults.
	cluster *senders.LocalCluster
	count   int
	// onRequest, if set, hears how many have come.
	onRequest func(count int)

	dir    string
	output bytes.Buffer
	mu     sync.Mutex
	// served is by traffic and Seq.
	served map[[2]int]*http.Request
}

func (r *run) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	fmt.Fprintf(w, `{"session": "session-of-%s"}`, request.URL.Query().Get("id"))
	traffic, _ := strconv.Atoi(request.Header.Get("X-Vegeta-Attack"))
	seq, _ := strconv.Atoi(request.Header.Get("X-Vegeta-Seq"))
	if traffic <= 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.served[[2]int{traffic, seq}] != nil {
		r.Errorf("request %d of traffic %d came twice", seq, traffic)
	}
	if r.served[[2]int{traffic, seq}] = request; r.onRequest != nil {
		r.onRequest(len(r.served))
	}
}

// play has the pods reach the app at an address of its own, over TLS.
func (r *run) play(scenarios string) (record.Verdict, error) {
	r.cluster = cmp.Or(r.cluster, &senders.LocalCluster{})
	r.dir, r.served = r.TempDir(), map[[2]int]*http.Request{}
	outside, inside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })), httptest.NewTLSServer(r)
	defer outside.Close()
	defer inside.Close()
	for name, text := range map[string]string{
		"breakertest.yaml": fmt.Sprintf("gateway: {url: %q, allow-remote: true, ca: ca.pem}\nheaders: {Authorization: Bearer 0f1e2d3c}\nsenders: {image: any, url: %q}", outside.URL, inside.URL),
		"ca.pem":           string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: inside.Certificate().Raw})),
		"users.csv":        "id\n0\n1\n2\n3\n4\n",
		"a.feature":        "Feature: Senders\n" + scenarios,
	} {
		if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644); err != nil {
			r.Fatal(err)
		}
	}
	options := steps.Options{Config: filepath.Join(r.dir, "breakertest.yaml"), Paths: []string{filepath.Join(r.dir, "a.feature")}, Out: filepath.Join(r.dir, "out"), Output: &r.output}
	verdict, err := steps.RunOnSenders(r.Context(), options, cmp.Or(r.count, 3), func(harness.Senders) (senders.Cluster, error) { return r.cluster, nil })
	for i, group := range r.cluster.Groups {
		if !group.Closed {
			r.Errorf("group %d was left", i)
		}
	}
	return verdict, err
}

func (r *run) ends(scenarios string, want record.Verdict, says string) {
	r.Helper()
	if verdict, err := r.play(scenarios); verdict != want || err != nil || !strings.Contains(r.output.String(), says) {
		r.Fatalf("the run is %s (%v), and should be %s with %q:\n%s", verdict, err, want, says, &r.output)
	}
}

func (r *run) report(name string) string {
	text, err := os.ReadFile(filepath.Join(r.dir, "out", name))
	if err != nil {
		r.Fatal(err)
	}
	return string(text)
}

func TestSendersShareOneScheduleMixAndSetOfUsers(t *testing.T) {
	t.Parallel()
	r := &run{TB: t}
	r.ends(`Scenario: All
* users from "users.csv"
* each user first sends "POST /login?id={id}" and keeps JSON "session"
* the traffic mix is:
  | share | request     | header X-Session |
  | 1     | GET /a/{id} | {session}        |
  | 1     | GET /b/{id} | {session}        |
* I send 20 requests per second for 1s to the mix
* I send 30 requests from 4 clients to the mix
* I send 5 requests to the mix
* no request failed in the whole scenario
`, record.Passed, "")

	traces, recorded := map[string]bool{}, 0
	for key, request := range r.served {
		traces[request.Header.Get("Traceparent")] = true
		if traffic, seq := key[0], key[1]; traffic > 1 {
			user := seq / 2 % 5
			want := fmt.Sprintf("/%c/%d session-of-%[2]d Bearer 0f1e2d3c", "ab"[seq%2], user)
			if got := request.URL.Path + " " + request.Header.Get("X-Session") + " " + request.Header.Get("Authorization"); got != want {
				t.Errorf("request %v is %q, want %q", key, got, want)
			}
		}
	}
	var paced record.Traffic
	for entry, err := range record.Read(filepath.Join(r.dir, "out")) {
		if err != nil {
			t.Fatal(err)
		}
		if traffic, is := entry.(record.Traffic); is && traffic.Rate > 0 {
			paced = traffic
		}
		batch, _ := entry.(record.Requests)
		for _, request := range batch.Items {
			if recorded++; r.served[[2]int{batch.Traffic, int(request.Seq)}] == nil {
				t.Errorf("request %d of traffic %d was recorded, and never served", request.Seq, batch.Traffic)
			}
			if due := (request.Due - paced.At).Milliseconds(); batch.Traffic == paced.ID && due != 50*request.Seq {
				t.Errorf("request %d was due after %dms", request.Seq, due)
			}
		}
	}
	if len(r.served) != 60 || recorded != 60 || len(traces) != 60 {
		t.Errorf("of 60 requests, %d were served and %d recorded, with %d trace ids", len(r.served), recorded, len(traces))
	}
	summary := r.report("summary.json")
	if got := gjson.Get(summary, "scenarios.0.steps.#.senders.#.count|@ugly").Raw; got != "[[1,2,2],[7,7,6],[8,8,14],[5]]" {
		t.Errorf("the senders' counts are %s", got)
	}
	if !strings.Contains(r.report("report.html"), "Step 4 by sender") || !strings.Contains(summary, "run --senders 3") {
		t.Error("the page lacks the senders, or the command to run it again does")
	}
}

func TestBackgroundLoadIsAmendedAndStoppedEverywhere(t *testing.T) {
	t.Parallel()
	r := &run{TB: t}
	r.ends(`Scenario: Background
* background load of 20 requests per second to "GET /a"
* no request failed
* requests carry header "X-Tenant" with value "blue"
* I wait 500ms
* the load stops
* no request failed
`, record.Passed, "")
	amended := map[int]bool{}
	for key, request := range r.served {
		amended[key[1]%3] = amended[key[1]%3] || request.Header.Get("X-Tenant") == "blue"
	}
	if !amended[0] || !amended[1] || !amended[2] || r.served[[2]int{1, 0}].Header.Get("X-Tenant") != "" {
		t.Errorf("the new header came from %v", amended)
	}
}

func TestALostSenderMakesItsStepInconclusive(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		steps, says string
		evicted     bool
	}{
		"killed":     {steps: `I send 50 requests per second for 10m to "GET /a"`},
		"evicted":    {steps: `I send 100000000 requests from 3 clients to "GET /a"`, evicted: true, says: "it was told to stop, and its pod is gone"},
		"capacity":   {steps: `I raise the rate to "GET /a" until p99 is above 1m, holding each rate for 10m`},
		"background": {steps: "background load of 50 requests per second to \"GET /a\"\n* I wait 10m"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := &run{TB: t}
			r.onRequest = func(count int) {
				if count == 3 && c.evicted {
					r.cluster.Evict(1)
				} else if count == 3 {
					r.cluster.Kill(1)
				}
			}
			r.ends("Scenario: Lost\n* "+c.steps+"\n* no request failed\nScenario: Next\n* I send 3 requests at once to \"GET /a\"\n* no request failed\n",
				record.Inconclusive, "Sender pod-1 on node here was lost: "+c.says)
			if got := gjson.Get(r.report("summary.json"), "scenarios.#.verdict|@ugly").Raw; got != `["inconclusive","passed"]` || len(r.cluster.Groups) != 2 {
				t.Errorf("the verdicts are %s, on %d groups of senders", got, len(r.cluster.Groups))
			}
		})
	}
}

func TestSendersThatDoNotStart(t *testing.T) {
	t.Parallel()
	const scenario = "Scenario: Any\n* I send 1 request to \"GET /a\"\n* no request failed\n"
	r := &run{TB: t, cluster: &senders.LocalCluster{Refusal: errors.New("never scheduled")}}
	r.ends(scenario, record.Inconclusive, "never scheduled")
	if step := gjson.Get(r.report("summary.json"), "scenarios.0.steps.0.cause").String(); step != "never scheduled" {
		t.Errorf("the step's cause is %q", step)
	}
	r = &run{TB: t, cluster: &senders.LocalCluster{Refusal: senders.SetupError{Err: errors.New("forbidden")}}}
	if _, err := r.play(scenario); fmt.Sprint(err) != "forbidden" {
		t.Errorf("a missing right gave: %v", err)
	}
}
