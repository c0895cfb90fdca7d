package predictions

import (
	"fmt"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/tune"
)

// config is a breaker on a route of its own, with the everyday failures that trip it every second or so.
type config struct {
	name, settings string
	// limit is the time limit, of which empty is the hidden one.
	limit, bulkhead         string
	before, after, metadata string
	failures                float64
	failure                 tune.Failure
	latency                 tune.Latency
}

func window(size, minimum, threshold int) string {
	return fmt.Sprintf("sliding-window-size: %d, minimum-number-of-calls: %d, failure-rate-threshold: %d", size, minimum, threshold)
}

const (
	ms       = time.Millisecond
	timed    = ", sliding-window-type: TIME_BASED"
	slowCall = ", slow-call-duration-threshold: 60ms, slow-call-rate-threshold: 40"
)

var spread = tune.Latency{Median: 30 * ms, P99: 300 * ms}

var configs = []config{
	{name: "twoOfFive", settings: window(5, 5, 40), limit: "800ms", failures: 0.12, failure: 500},
	{name: "twoInARow", settings: window(2, 100, 100), failures: 0.2, failure: 500},
	{name: "earlyMinimum", settings: window(20, 4, 30), limit: "500ms", failures: 0.22, failure: 503},
	{name: "fifty", settings: window(50, 50, 20), limit: "300ms", failures: 0.2, failure: tune.Reset},
	{name: "oneSecond", settings: window(1, 10, 30) + timed, limit: "600ms", failures: 0.2, failure: 500},
	{name: "threeSeconds", settings: window(3, 30, 25) + timed, limit: "400ms", failures: 0.27, failure: 500},
	{name: "slowCalls", settings: window(10, 10, 50) + slowCall, limit: "700ms", failures: 0.05, failure: 500, latency: spread},
	{name: "timeLimit", settings: window(10, 10, 30), limit: "90ms", failures: 0.02, failure: 500, latency: spread},
	{name: "uncounted", settings: window(8, 8, 25), metadata: "response-timeout: 120", failures: 0.3, failure: 501, latency: spread},
	{name: "retryInside", settings: window(6, 6, 50), limit: "900ms", after: ", Retry=1", failures: 0.45, failure: 500},
	{name: "retryOutside", settings: window(10, 10, 50), limit: "500ms", before: "Retry=2, ", failures: 0.27, failure: tune.Reset},
	{name: "bulkhead", settings: window(10, 10, 30), bulkhead: "4", failures: 0.05, failure: 500, latency: tune.Latency{Median: 50 * ms, P99: 200 * ms}},
}

// Each config is there twice: with a short wait, to trip often, and with a long one, to outlast an outage.
const (
	often   = "Often"
	outages = "Outages"
)

func overlay() string {
	routes, settings := "spring.cloud.gateway.server.webflux.routes:\n", ""
	for _, c := range configs {
		for _, twin := range [][2]string{{often, "100ms"}, {outages, "4s"}} {
			name := c.name + twin[0]
			routes += fmt.Sprintf("  - {id: %[1]s, uri: 'lb://api-server', predicates: ['Path=/%[1]s'], metadata: {%[2]s}, "+
				"filters: [%[3]s{name: CircuitBreaker, args: {name: %[1]s, statusCodes: [500, 503]}}%[4]s]}\n", name, c.metadata, c.before, c.after)
			settings += fmt.Sprintf("resilience4j.circuitbreaker.instances.%s: {%s, wait-duration-in-open-state: %s}\n", name, c.settings, twin[1])
			if c.limit != "" {
				settings += fmt.Sprintf("resilience4j.timelimiter.instances.%s.timeout-duration: %s\n", name, c.limit)
			}
			if c.bulkhead != "" {
				settings += fmt.Sprintf("resilience4j.bulkhead.instances.%s.max-concurrent-calls: %s\n", name, c.bulkhead)
			}
		}
	}
	// A stack trace for each of hundreds of failures a second would slow the gateway down.
	return routes + settings + "logging.level: {org.springframework.boot: 'off', reactor: 'off'}\n"
}

const (
	// rate is each breaker's, in requests a second.
	rate         = 50
	usualLatency = 20 * ms
	slowdown     = 200 * ms
)

var outageNames = []string{"errors", "hang", "slowdown"}

// targets are sent in turn, so each breaker's requests are evenly spaced.
func targets(twin string) (text string) {
	for _, c := range configs {
		text += "GET /" + c.name + twin + "\n\n"
	}
	return text
}

func feature() string {
	var text strings.Builder
	step := func(format string, args ...any) { fmt.Fprintf(&text, "    * "+format+"\n", args...) }
	begin := func(title, twin string) {
		fmt.Fprintf(&text, "\n  Scenario: %s\n", title)
		step("the gateway is running")
		step(`"api-server" answers 200 after %s`, usualLatency)
		step("background load of %d requests per second to the targets in %q", rate*len(configs), twin+".txt")
	}
	end := func() {
		step("the load stops")
		step(`"api-server" received at least 1000 requests`)
	}
	text.WriteString("Feature: Predictions\n")

	begin("everyday failures", often)
	step("I wait 10s")
	for _, c := range configs {
		delay := ""
		if c.latency.P99 > 0 {
			delay = fmt.Sprintf(" after a median of %s and a p99 of %s", c.latency.Median, c.latency.P99)
		}
		step(`"api-server" on "/%s" answers %s%s with a chance of %.0f%% and 200%s with a chance of %.0f%%`, c.name+often, c.failure, delay, 100*c.failures, delay, 100-100*c.failures)
	}
	step("I wait 34s")
	end()

	for _, outage := range outageNames {
		begin(outage, outages)
		step("I wait 3500ms")
		for _, c := range configs {
			answer := map[string]string{"errors": fmt.Sprint(c.failure, " after ", usualLatency), "hang": "hang", "slowdown": fmt.Sprint("200 after ", slowdown)}
			step(`"api-server" on "/%s" answers %s`, c.name+outages, answer[outage])
		}
		step("I wait 2500ms")
		step(`"api-server" answers 200 after %s`, usualLatency)
		step("I wait 4s")
		end()
	}
	return text.String()
}
