package differential

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// breaker is a random config, on a route of its own. Times are in milliseconds.
type breaker struct {
	name                       string
	slow, limit, wait          int
	route, settings, extraYAML string
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func between(random *rand.Rand, least, most int) int { return least + random.IntN(most-least+1) }

func randomBreaker(random *rand.Rand, name string) breaker {
	b := breaker{name: name, slow: pick(random, 100, 150, 2000), limit: pick(random, 350, 450), wait: between(random, 2, 6) * 100}
	sometimes := func(oneIn int, text string) string {
		if random.IntN(oneIn) > 0 {
			return ""
		}
		return text
	}
	window := pick(random, "COUNT_BASED", "COUNT_BASED", "TIME_BASED")
	size := between(random, 2, 10)
	if window == "TIME_BASED" {
		size = between(random, 1, 3)
	}
	b.settings = fmt.Sprintf("sliding-window-type: %s, sliding-window-size: %d, minimum-number-of-calls: %d, "+
		"failure-rate-threshold: %s, slow-call-rate-threshold: %d, slow-call-duration-threshold: %dms, "+
		"wait-duration-in-open-state: %dms, permitted-number-of-calls-in-half-open-state: %d",
		window, size, between(random, 1, 7), pick(random, "20", "33.333332", "33.4", "40", "50", "60", "75", "100"),
		pick(random, 30, 50, 80, 100), b.slow, b.wait, between(random, 1, 5))
	b.settings += sometimes(3, ", automatic-transition-from-open-to-half-open-enabled: true") +
		sometimes(5, ", max-wait-duration-in-half-open-state: 500ms") +
		sometimes(3, pick(random,
			", enable-exponential-backoff: true, exponential-backoff-multiplier: 2, exponential-max-wait-duration-in-open-state: 900ms",
			", enable-exponential-backoff: true",
			", enable-randomized-wait: true, randomized-wait-factor: 0.3")) +
		sometimes(3, pick(random,
			", record-exceptions: [java.io.IOException, java.util.concurrent.TimeoutException]",
			", record-exceptions: [org.springframework.web.client.HttpStatusCodeException]",
			", ignore-exceptions: [java.io.IOException]",
			", ignore-exceptions: [java.util.concurrent.TimeoutException]"))

	b.route = fmt.Sprintf("id: %[1]s, uri: 'lb://api-server', predicates: ['Path=/%[1]s'], filters: [{name: CircuitBreaker, args: {name: %[1]s%[2]s%[3]s}}%[4]s]%[5]s",
		name, pick(random, ", statusCodes: [500, 503]", ", statusCodes: [500, 503]", ", statusCodes: [404, 500]", ""),
		sometimes(2, ", fallbackUri: 'forward:/fallback/ai'"), sometimes(8, ", Retry=1"), sometimes(5, ", metadata: {response-timeout: 250}"))
	b.extraYAML = fmt.Sprintf("resilience4j.timelimiter.instances.%s.timeout-duration: %dms\n", name, b.limit)
	// A bulkhead's rejection that a record list leaves out shows in no event, so it cannot be replayed.
	if !strings.Contains(b.settings, "record-exceptions") {
		b.extraYAML += sometimes(5, fmt.Sprintf("resilience4j.bulkhead.instances.%s.max-concurrent-calls: 4\n", name))
	}
	return b
}

// overlay replaces the reference gateway's routes with one for each breaker.
func overlay(breakers []breaker) string {
	routes, settings := "spring.cloud.gateway.server.webflux.routes:\n", ""
	for _, b := range breakers {
		routes += fmt.Sprintf("  - {%s}\n", b.route)
		settings += fmt.Sprintf("resilience4j.circuitbreaker.instances.%s: {%s}\n%s", b.name, b.settings, b.extraYAML)
	}
	return routes + settings
}

// randomHistory returns the steps of a scenario: a few rounds of faults, traffic and waits.
func randomHistory(random *rand.Rand, b breaker) []string {
	var steps []string
	for round := range between(random, 3, 5) {
		traffic, count := randomTraffic(random)
		// An early outage makes for more transitions.
		health := pick(random, 0.1, 0.5, 0.9)
		if round == 0 {
			health = pick(random, 0.1, 0.4)
		}
		steps = append(steps, randomFault(random, b, traffic, count, health), fmt.Sprintf(`I send %s to "GET /%s"`, traffic, b.name))
		if random.IntN(4) > 0 {
			steps = append(steps, fmt.Sprintf("I wait %dms", pick(random, b.wait/2, b.wait-10, b.wait+30, b.wait+30)))
		}
		// The counts are compared only when the step runs, and a later round may empty the window.
		steps = append(steps, fmt.Sprintf("breaker %q behaved as configured", b.name))
	}
	return steps
}

func randomTraffic(random *rand.Rand) (words string, count int) {
	count = between(random, 2, 9)
	switch random.IntN(6) {
	case 0:
		return fmt.Sprintf("%d requests at once", count), count
	case 1:
		return fmt.Sprintf("%d requests from 3 clients", count+5), count + 5
	case 2:
		return "50 requests per second for 600ms", 30
	}
	return fmt.Sprintf("%d requests", count), count
}

func randomFault(random *rand.Rand, b breaker, traffic string, count int, health float64) string {
	// A refusal leaves no hit, so among overlapping requests it cannot be told from a rejection.
	if random.IntN(12) == 0 && strings.HasSuffix(traffic, "requests") {
		return `"api-server" is down`
	}
	late := fmt.Sprintf(" after %dms", min(b.slow, 150)+30)
	answers := make([]string, count)
	for i := range answers {
		answers[i] = pick(random, "500", "500", "500", "503", "reset", "empty", "hang", "500"+late, "200"+late)
		if random.Float64() < health {
			answers[i] = pick(random, "200", "200", "200", "200 after 20ms", "404")
		}
	}
	return `"api-server" answers in turn: ` + strings.Join(answers, ", ")
}
