package explain

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/fixtures/spring"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/testenv"
)

// thrown is the class that the gateway throws for each outcome whose class is certain.
var thrown = map[springconfig.Outcome]string{
	springconfig.ListedStatus:     "org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory$CircuitBreakerStatusCodeException",
	springconfig.TimeLimiterFired: "java.util.concurrent.TimeoutException",
	springconfig.ResponseTimedOut: "org.springframework.web.server.ResponseStatusException",
	springconfig.Refused:          "io.netty.channel.AbstractChannel$AnnotatedConnectException",
	springconfig.ConnectTimedOut:  "io.netty.channel.ConnectTimeoutException",
	springconfig.Closed:           "reactor.netty.http.client.PrematureCloseException",
	springconfig.NoInstance:       "org.springframework.cloud.gateway.support.NotFoundException",
	springconfig.BulkheadFull:     "io.github.resilience4j.bulkhead.BulkheadFullException",
}

func TestExplainAgreesWithTheRealGateway(t *testing.T) {
	testenv.Slow(t)
	testenv.Java(t)
	for _, boot := range []string{"3", "4"} {
		t.Run("Boot "+boot, func(t *testing.T) {
			app := buildGateway(t, boot)
			options := springconfig.Options{
				Paths: []string{"testdata/differential.yml"}, Profiles: []string{"live"}, SpringCloud: app.SpringCloud,
				Env: map[string]string{
					"DIFFERENTIAL_RATE": "43",
					"RESILIENCE4J_CIRCUITBREAKER_INSTANCES_BYENVIRONMENT_FAILURERATETHRESHOLD": "44",
					"RESILIENCE4J_CIRCUITBREAKER_INSTANCES_BYENVIRONMENT_SLIDING_WINDOW_SIZE":  "45",
				},
			}
			config, err := springconfig.Load(options)
			if err != nil {
				t.Fatal(err)
			}
			names := append(config.BreakerNames(), "lazyWithBase", "lazyWithoutBase", "undeclared", "KEBAB")
			var printed bytes.Buffer
			if err := Of(config, names...).WriteJSON(&printed); err != nil {
				t.Fatal(err)
			}
			explained := gjson.GetBytes(printed.Bytes(), "breakers").Map()

			base := startGateway(t, app.Jar, options)
			compared := 0
			for _, name := range names {
				query := url.Values{}
				for _, class := range thrown {
					query.Add("exception", class)
				}
				resolved := get(t, base+"/resolved/"+url.PathEscape(name)+"?"+query.Encode())
				compared += compareBreaker(t, config.Breaker(name), explained[name], resolved)
			}
			compareRoutes(t, config, get(t, base+"/actuator/gateway/routes"))
			if len(names) < 30 || compared < 20*len(names) {
				t.Errorf("compared only %d values of %d breakers", compared, len(names))
			}
			t.Logf("compared %d values of %d breakers", compared, len(names))
		})
	}
}

func compareBreaker(t *testing.T, b springconfig.Breaker, explained, resolved gjson.Result) (compared int) {
	check := func(what string, agrees bool, ours, theirs string) {
		if compared++; !agrees {
			t.Errorf("%s: %s is %s to explain, and %s to the gateway", b.Name, what, ours, theirs)
		}
	}
	for key, theirs := range resolved.Map() {
		ours := explained.Get(key + ".value")
		switch {
		case key == "exceptions":
			for outcome, class := range thrown {
				booked := theirs.Map()[class].String()
				check(outcome.String(), b.Book(outcome).String() == booked, b.Book(outcome).String(), booked)
			}
		case key == "waits-in-open-state":
			for i, wait := range theirs.Array() {
				least, most := b.Wait(i + 1)
				check(fmt.Sprint("wait ", i+1), least.Milliseconds() <= wait.Int() && wait.Int() <= most.Milliseconds(), fmt.Sprint(least, " to ", most), wait.Raw)
			}
		case key == "wait-duration-in-open-state" && b.RandomizedWait.Value:
			// The gateway reports a draw, which the bounds above cover.
		default:
			check(key, ours.Value() == theirs.Value(), ours.Raw, theirs.Raw)
		}
	}
	limited := resolved.Get("timeout-duration").Exists()
	check("having a time limiter", limited == (b.TimeLimit.Value > 0), b.TimeLimit.Value.String(), fmt.Sprint(limited))
	return compared
}

func compareRoutes(t *testing.T, config *springconfig.Config, reply gjson.Result) {
	routes := reply.Array()
	if len(routes) != len(config.Routes) {
		t.Fatalf("explain has %d routes, and the gateway has %s", len(config.Routes), reply.Raw)
	}
	for i, route := range config.Routes {
		filters := routes[i].Get("filters").Array()
		if id := routes[i].Get("route_id").String(); id != route.ID || len(filters) != len(route.Filters) {
			t.Fatalf("route %d is %s with %d filters to explain, and to the gateway %s", i, route.ID, len(route.Filters), routes[i].Raw)
		}
		for position, filter := range route.Filters {
			if !strings.Contains(filters[position].String(), filter.Name) {
				t.Errorf("%s: filter %d is %s to explain, and %s to the gateway", route.ID, position+1, filter.Name, filters[position])
			}
		}
		guard := route.Breakers[0]
		text := filters[guard.Position].String()
		if strings.Contains(text, "forward:") != (guard.Fallback != "") || guard.Name != route.ID && !strings.Contains(text, "'"+guard.Name+"'") {
			t.Errorf("%s: explain has breaker %q with fallback %q, and the gateway %s", route.ID, guard.Name, guard.Fallback, text)
		}
		text = filters[route.Retry.Position].String()
		if strings.Contains(text, "SERVER_ERROR") != slices.Contains(route.Retry.Series.Value, 5) || !strings.Contains(text, "["+route.Retry.Methods.Value[0]+"]") {
			t.Errorf("%s: explain has %+v, and the gateway %s", route.ID, route.Retry, text)
		}
	}
}

func buildGateway(t *testing.T, boot string) harness.App {
	options := spring.Options{Boot: boot}
	path, err := spring.Unpack(options)
	if err == nil {
		err = spring.Build(t.Context(), options, "gateway")
	}
	if err != nil {
		t.Fatal(err)
	}
	file, err := harness.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return file.Gateway
}

var startedOnPort = regexp.MustCompile(`(?s)Netty started on port (\d+).*Started \w+ in`)

// startGateway runs the jar on the given config alone, and returns its address.
func startGateway(t *testing.T, jar string, options springconfig.Options) string {
	log, err := os.Create(filepath.Join(t.TempDir(), "gateway.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	java := exec.CommandContext(ctx, "java", "-XX:TieredStopAtLevel=1", "-jar", jar, "--server.address=127.0.0.1", "--server.port=0",
		"--spring.config.location=file:"+options.Paths[0], "--spring.profiles.active="+strings.Join(options.Profiles, ","))
	java.Stdout, java.Stderr, java.Env = log, log, []string{"PATH=" + os.Getenv("PATH")}
	for name, content := range options.Env {
		java.Env = append(java.Env, name+"="+content)
	}
	if err := java.Start(); err != nil {
		stop()
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() { defer close(ended); _ = java.Wait() }()
	t.Cleanup(func() { stop(); <-ended })
	for {
		select {
		case <-ended:
			text, _ := os.ReadFile(log.Name())
			t.Fatalf("the gateway ended:\n%s", text)
		case <-time.After(200 * time.Millisecond):
		}
		text, _ := os.ReadFile(log.Name())
		if match := startedOnPort.FindSubmatch(text); match != nil {
			return "http://127.0.0.1:" + string(match[1])
		}
	}
}

func get(t *testing.T, address string) gjson.Result {
	response, err := (&http.Client{Timeout: time.Minute}).Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK || !json.Valid(body) {
		t.Fatalf("GET %s: status %d, %s (%v)", address, response.StatusCode, body, err)
	}
	return gjson.ParseBytes(body)
}
