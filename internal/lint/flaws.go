package lint

import "github.com/breakertest/breakertest/internal/springconfig"

// These rules report what binding the config came across.

var invalidValue = Rule{
	ID: "invalid-value", Severity: Error, Static: true,
	Summary: "A value stops Spring from starting, or fails every request.",
	Doc: "A duration is a whole number with one unit, or ISO-8601: `1500ms` and `PT1.5S` work, `1.5s` and `1m30s` don't. " +
		"The rule also finds a number out of range, an unknown `base-config`, a range in `statusCodes`, a number in the Retry filter's `statuses`, " +
		"an instance with no settings, a list with a gap in its indexes, a route with no predicates or no scheme in its `uri`, " +
		"a Feign timeout with a unit, a WebMVC gateway's CircuitBreaker filter with no `id`, and retry waits that Resilience4j 2.2 can't combine.",
	check: flaws(springconfig.Rejected),
}

var ignoredKey = Rule{
	ID: "ignored-key", Severity: Warning,
	Summary: "A key is mis-nested, misspelt or dead.",
	Doc: "Spring binds the keys that it knows and drops the rest without a word. The rule knows the keys of routes, of the " +
		"CircuitBreaker and Retry filters, and of Resilience4j's breaker, time limiter and bulkhead. It also finds " +
		"`spring.cloud.routes` and similar slips of indentation, the gateway prefix of another release, " +
		"`feign.circuitbreaker.enabled`, Hystrix, `key=value` in a shortcut, keys below one that takes a value, one name in two spellings, " +
		"a list of routes that a later document replaces, and a health indicator that is never shown. An ignored key that changes nothing is a note.",
	check: flaws(springconfig.Ignored),
}

var bareDuration = Rule{
	ID: "bare-duration", Severity: Warning,
	Summary: "A duration with no unit is in milliseconds.",
	Doc: "`wait-duration-in-open-state: 10` is 10ms. The rule fires on a bare number that is too small to be meant so: " +
		"under 100 for a timeout or a slow-call threshold, under 500 for a wait, up to 10 for a retry's, and under 1000 for the cap on back-off.",
	check: flaws(springconfig.Unitless),
}

var doubtfulUnit = Rule{
	ID: "doubtful-unit", Severity: Warning, Static: true,
	Summary: "A timeout in seconds has the number of one in milliseconds.",
	Doc:     "`response-timeout: 2000s` is over half an hour. The rule fires on a timeout in seconds that is a multiple of 500. If that is meant, write it in minutes.",
	check:   flaws(springconfig.WrongUnit),
}

var metadataTimeoutIgnored = Rule{
	ID: "metadata-timeout-ignored", Severity: Warning,
	Summary: "A timeout in route metadata isn't whole milliseconds.",
	Doc: "Unlike `httpclient.response-timeout`, a route's `metadata` takes no units. `response-timeout: 1s` is dropped " +
		"and the global timeout applies, if there is one. `connect-timeout: 1s` fails every request.",
	check: flaws(springconfig.NotMilliseconds),
}

func flaws(kind springconfig.FlawKind) func(*springconfig.Config) []Finding {
	return func(config *springconfig.Config) []Finding {
		var findings []Finding
		for _, flaw := range config.Flaws {
			if flaw.Kind != kind {
				continue
			}
			f := findingAt(flaw.Message, flaw.Fix, flaw.Origin)
			if flaw.Harmless {
				f.Severity = Note
			} else if flaw.Fatal {
				f.Severity = Error
			}
			findings = append(findings, f)
		}
		return findings
	}
}
