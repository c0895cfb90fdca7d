package steps

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

const spanSecret = "hunter2hunter2"

// tracedTarget is an app given by URL that sends a span of each request, and one of "stock", a while after its answer.
// It sends none for the Seq in the path.
func tracedTarget(t *testing.T, feature, moreYAML string) Options {
	t.Helper()
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	collector := "http://" + listener.Addr().String()
	listener.Close()
	var sending sync.WaitGroup
	t.Cleanup(sending.Wait)
	options := plainTarget(t, feature, func(_ http.ResponseWriter, r *http.Request) {
		parts, began := strings.Split(r.Header.Get("Traceparent"), "-"), time.Now()
		time.Sleep(2 * time.Millisecond)
		one := func(id, parent, service string) string {
			return fmt.Sprintf(`{"traceId":%q,"id":%q,"parentId":%q,"kind":"SERVER","timestamp":%d,"duration":2000,"localEndpoint":{"serviceName":%q},`+
				`"tags":{"http.url":"/p?api_key=%s","auth.token":%[6]q}}`, parts[1], id, parent, began.UnixMicro(), service, spanSecret)
		}
		if r.URL.Path == "/p/without/"+r.Header.Get("X-Vegeta-Seq") {
			return
		}
		spans := one("a2", "a1", "stock") + "," + one("a1", parts[2], "shop")
		sending.Go(func() {
			time.Sleep(150 * time.Millisecond)
			if response, err := http.Post(collector+"/api/v2/spans", "application/json", strings.NewReader("["+spans+"]")); err == nil {
				response.Body.Close()
			}
		})
	})
	harness := string(testenv.Must(os.ReadFile(options.Config))(t)) + "mocks:\n  telemetry:\n    addresses: [" + collector + "]\n" + moreYAML
	testenv.Check(t, os.WriteFile(options.Config, []byte(harness), 0o600))
	return options
}

func TestLateSpansAreWaitedForMaskedAndSentToZipkin(t *testing.T) {
	var mu sync.Mutex
	var forwarded string
	zipkin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/api/v2/spans" && json.Valid(body) {
			forwarded += string(body)
		}
		w.WriteHeader(http.StatusAccepted)
	}))
	defer zipkin.Close()
	options := tracedTarget(t, `
Scenario: late
  When I send 3 requests to "GET /p/x"
  Then every trace has a span of "stock"
  And every trace has a span of "gateway"
  And the slowest request spent at least 1ms in "stock"
Scenario: own id
  Given requests carry header "traceparent" with value "00-5b8efff798038103d269b633813fc60c-eee19b7ec3c1b174-01"
  When I send 1 request to "GET /p/x"
  Then every trace has a span of "stock"
`, "zipkin: "+zipkin.URL+"/api/v2/spans\n")
	results := wantResults(t, options, record.Inconclusive, map[string]record.Verdict{"late": record.Passed, "own id": record.Inconclusive})
	if cause := results["own id"].last.Cause; !strings.Contains(cause, "a trace header of the scenario's own") {
		t.Errorf("the cause is %q", cause)
	}
	var stored string
	for entry, err := range record.Read(options.Out) {
		testenv.Check(t, err)
		if traces, is := entry.(record.Traces); is {
			stored += fmt.Sprintf("%+v", traces)
		}
	}
	page := string(testenv.Must(os.ReadFile(filepath.Join(options.Out, "report.html")))(t))
	mu.Lock()
	defer mu.Unlock()
	for name, text := range map[string]string{"the record": stored, "Zipkin": forwarded, "the page": page} {
		if !strings.Contains(text, "/p?api_key=[masked") || strings.Contains(text, spanSecret) {
			t.Errorf("%s lacks the spans, or has their secret", name)
		}
	}
	if strings.Count(forwarded, `"stock"`) != 3 || !strings.Contains(page, zipkin.URL+"/zipkin/traces/") {
		t.Errorf("the page has no link, or Zipkin got: %s", forwarded)
	}
}

func TestWithNoSpansATraceClaimIsOpenAndAStoppedZipkinIsNoted(t *testing.T) {
	zipkin := httptest.NewServer(http.NotFoundHandler())
	defer zipkin.Close()
	options := plainTarget(t, `
Background:
  When I send 1 request to "GET /p/x"
Scenario: untraced
  Then every trace has a span of "gateway"
Scenario: misspelt
  Then the slowest request spent at most 1m in "gatewya"
Scenario: as the client saw it
  Then the slowest request spent at most 1m in "gateway"
`, func(http.ResponseWriter, *http.Request) {})
	var output strings.Builder
	options.Output = &output
	harness := string(testenv.Must(os.ReadFile(options.Config))(t)) + "zipkin: " + zipkin.URL
	testenv.Check(t, os.WriteFile(options.Config, []byte(harness), 0o600))
	wantResults(t, options, record.Inconclusive, map[string]record.Verdict{"untraced": record.Inconclusive, "misspelt": record.Inconclusive, "as the client saw it": record.Passed})
	page := string(testenv.Must(os.ReadFile(filepath.Join(options.Out, "report.html")))(t))
	if !strings.Contains(output.String(), "did not take some traces: it answered 404") || strings.Contains(page, "/zipkin/traces/") {
		t.Errorf("the page links to Zipkin, or the run said:\n%s", &output)
	}
}

// This waits until spans are overdue.
func TestOneMissingSpanFailsTheClaimThoughItsTraceIsNotKept(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	results := wantResults(t, tracedTarget(t, `
Scenario: one of many
  When I send 400 requests to "GET /p/without/250"
  Then every trace has a span of "gateway"
`, ""), record.Failed, nil)
	if got := results["one of many"].last.Observed; !strings.HasPrefix(got, "1 of 400 traces had none") {
		t.Errorf("observed %q", got)
	}
}

func TestATraceClaimIsCheckedBeforeAnythingStarts(t *testing.T) {
	for steps, want := range map[string]string{
		"* I send 1 request to \"GET /api/ai/x\"\n* every trace has a span of \"ai-servce\"":                          `there is no app, mock or service "ai-servce"`,
		"* I send 1 request to \"GET /api/ai/x\"\n* the slowest request spent at most 1s in \"eureka\"":               `does not start "eureka"`,
		"* background load of 5 requests per second to \"GET /api/ai/x\"\n* every trace has a span of \"ai-service\"": `put "the load stops" first`,
	} {
		options := plainTarget(t, "Scenario: s\n"+steps, func(http.ResponseWriter, *http.Request) {})
		options.Config, options.Reference, options.DryRun = "", true, true
		if _, err := Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
