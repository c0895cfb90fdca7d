package main_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/actuator"
)

const replicaConfig = `
spring.cloud.gateway.server.webflux.routes:
  - {id: ai, uri: "http://%s", predicates: [Path=/api/ai/**], filters: [{name: CircuitBreaker, args: {name: aiCB, statusCodes: "500"}}]}
resilience4j.circuitbreaker.instances.aiCB:
  {sliding-window-size: 5, minimum-number-of-calls: 5, failure-rate-threshold: 40, wait-duration-in-open-state: 30s, slow-call-duration-threshold: 5s, slow-call-rate-threshold: 80}
resilience4j.timelimiter.instances.aiCB.timeout-duration: 30s
`

var eventTime = regexp.MustCompile(`(\d{4}-[\d-]+T[\d:.]+(?:Z|[+-][\d:]+))`)

// inTurn serves a proxy that takes the hosts in turn, and moves the times in their answers as another machine's clock would.
func inTurn(t *testing.T, ahead time.Duration, hosts ...string) string {
	var turn atomic.Int64
	server := httptest.NewServer(&httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", hosts[int(turn.Add(1))%len(hosts)]
		},
		ModifyResponse: func(r *http.Response) error {
			defer r.Body.Close()
			body, err := io.ReadAll(r.Body)
			body = eventTime.ReplaceAllFunc(body, func(text []byte) []byte {
				at, err := time.Parse(time.RFC3339Nano, string(text))
				if err != nil {
					return text
				}
				return at.Add(ahead).AppendFormat(nil, time.RFC3339Nano)
			})
			r.Body = io.NopCloser(bytes.NewReader(body))
			r.Header.Set("Content-Length", strconv.Itoa(len(body)))
			return err
		},
	})
	t.Cleanup(server.Close)
	return server.URL
}

// startReplicas starts the reference gateway once for each set of further JSON members, and leaves each with its breaker forced open.
func startReplicas(t *testing.T, members ...string) (hosts []string, upstream string) {
	runtime := testenv.Must(stack.Open(t.Context(), stack.Options{Kind: stack.Process, Jars: true}))(t)
	t.Cleanup(func() { testenv.Check(t, runtime.Close()) })
	programs, jar := testenv.Must(runtime.NewStack())(t), referenceGateway(t).Jar
	upstream = testenv.Must(programs.Reserve("", 0))(t).String()
	for _, more := range members {
		address := testenv.Must(programs.Reserve("", 0))(t)
		hosts = append(hosts, address.String())
		testenv.Must(programs.StartApp(t.Context(), stack.App{Jar: jar, JSON: fmt.Sprintf(`{%s
			"server": {"address": %q, "port": %d}, "eureka.client.enabled": false, "management.endpoints.web.exposure.include": "*",
			"spring.cloud.gateway.server.webflux.routes": [{"id": "ai", "uri": "http://%s", "predicates": ["Path=/api/ai/**"],
				"filters": [{"name": "CircuitBreaker", "args": {"name": "aiCB", "statusCodes": "500"}}]}]
		}`, more, address.Host, address.Port, upstream)}))(t)
	}
	for _, host := range hosts {
		client := actuator.New("http://"+host+"/actuator", actuator.Options{})
		testenv.Check(t, poll.Until(t.Context(), patience, func(ctx context.Context) error { return client.ForceOpen(ctx, "aiCB") }))
	}
	return hosts, upstream
}

func TestTwoReplicasBehindAProxy(t *testing.T) {
	needsRuntime(t, "process")
	hosts, upstream := startReplicas(t, "", `"spring.jackson.property-naming-strategy": "SNAKE_CASE",
		"spring.cloud.gateway.server.webflux.actuator.verbose.enabled": false, "resilience4j.circuitbreaker.instances.aiCB.failure-rate-threshold": 50,`)
	balancer := inTurn(t, 0, hosts...)
	ahead := map[string]time.Duration{"replica 1": -400 * time.Millisecond, "replica 2": 7 * time.Second}
	first, second := inTurn(t, ahead["replica 1"], hosts[0]), inTurn(t, ahead["replica 2"], hosts[1])
	harnessOf := func(actuators string) string {
		return fmt.Sprintf("gateway: {url: %s, config: application.yml, spring-cloud: \"2025.0\", actuator: {url: [%s]}}\n"+
			"mocks: {ai-service: {addresses: [http://%s]}}\nfeatures: a.feature", balancer, actuators, upstream)
	}
	f := newFolder(t, "application.yml", fmt.Sprintf(replicaConfig, upstream), "a.feature", string(testenv.Must(os.ReadFile("testdata/replicas.feature"))(t)),
		"breakertest.yaml", harnessOf(first+"/actuator, "+second+"/actuator"),
		"twice.yaml", harnessOf(first+"/actuator, http://"+hosts[0]+"/actuator"), "balanced.yaml", harnessOf(balancer+"/actuator"))

	f.start("breakertest", "run", "--tags", "~@untrue").wantExit(0, "3 passed")
	measured := 0
	for entry, err := range record.Read(filepath.Join(f.dir, "out")) {
		testenv.Check(t, err)
		if clock, is := entry.(record.Clock); is {
			if measured++; (clock.Offset - ahead[clock.App]).Abs() > clock.Uncertainty+time.Millisecond {
				t.Errorf("got %+v, want %s", clock, ahead[clock.App])
			}
		}
	}
	if page := f.read("out/report.html"); measured < 2 || !regexp.MustCompile(`(?s)aiCB on replica 1.*aiCB on replica 2`).MatchString(page) {
		t.Errorf("%d clocks were measured, or the page lacks a band", measured)
	}
	f.start("breakertest", "tune", "aiCB", "application.yml", "--run", "out").wantExit(0, "0 of 22 calls", "the busiest, replica")

	f.start("breakertest", "run", "--tags", "@untrue").wantExit(1, "3 failed", "a.feature:37", "a.feature:44", "a.feature:51",
		"OPEN, on every replica", "OPEN, on any replica", "replica 2: it stayed CLOSED")
	f.start("breakertest", "run", "--config", "twice.yaml").wantExit(2, "replica 1", "same app as replica 2")
	f.start("breakertest", "run", "--config", "balanced.yaml").wantExit(2, "leads to several replicas")

	up, _ := f.up()
	f.do(`"ai-service" answers 500`, 0)
	f.do(`I send 12 requests to "GET /api/ai/chat"`, 0)
	f.do(`metric 'resilience4j_circuitbreaker_not_permitted_calls_total{name="aiCB"}' rose by 1 on every replica`, 0)
	f.do(`the gateway is running`, 0)
	f.do(`breaker "aiCB" is OPEN on any replica`, 1, "replica 1, replica 2: CLOSED")
	f.finish("down").wantExit(0)
	up.wantExit(0, second+"/actuator")
}
