package lint

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

var retryAmplification = Rule{
	ID: "retry-amplification", Severity: Warning,
	Summary: "Retries hit an open breaker, repeat a POST, or cover every 5xx despite `statuses`.",
	Doc: "A Retry filter outside a breaker sees a failure only once the fallback has answered. The client keeps " +
		"that answer, and a retry of the fallback's 503 calls the open breaker again and ends as an error in the log. Retrying " +
		"POST or PATCH repeats work that the service may have done, unless only failures to connect are retried. Naming " +
		"`statuses` adds to the default `series` of all 5xx and doesn't replace it. An `@Retry` that has no exception lists " +
		"retries an open `@CircuitBreaker`, which is a note.",
	check: checkRetryAmplification,
}

func checkRetryAmplification(config *springconfig.Config) []Finding {
	var findings []Finding
	for _, route := range routes(config) {
		retry := route.Retry
		if retry == nil {
			continue
		}
		add := func(message, fix string, grounds ...springconfig.Origin) {
			f := findingAt(message, fix, grounds[0], retry.Origin)
			f.Route = route.ID
			findings = report(findings, f, append(grounds, retry.Retries.Origin)...)
		}
		attempts, filter := retry.Retries.Value+1, route.Filters[retry.Position]
		if slices.ContainsFunc(route.Breakers, func(g springconfig.Guard) bool { return g.Position > retry.Position && g.Fallback != "" }) &&
			retry.RetriesStatus(http.StatusServiceUnavailable) {
			fix := "# list Retry after CircuitBreaker"
			if filter.Default {
				fix += "; default filters and route filters alternate, so list both in one place"
			}
			add("Retry is outside the breaker, so the fallback answers before a retry can help, and a 503 from it is retried against the open breaker",
				fix, retry.Origin, retry.Statuses.Origin, retry.Series.Origin)
		}
		if unsafe := slices.DeleteFunc(slices.Clone(retry.Methods.Value), isIdempotent); len(unsafe) > 0 && repeatsDelivered(*retry) {
			safe := slices.DeleteFunc(slices.Clone(retry.Methods.Value), func(method string) bool { return !isIdempotent(method) })
			if len(safe) == 0 {
				safe = []string{http.MethodGet}
			}
			add(fmt.Sprintf("a %s that failed after the service took it is sent again, up to %d times in all", strings.Join(unsafe, " or "), attempts),
				filter.SetArg("methods", strings.Join(safe, ",")), retry.Methods.Origin, retry.Statuses.Origin, retry.Series.Origin, retry.Exceptions.Origin)
		}
		if len(retry.Statuses.Value) > 0 && retry.Series.Origin.IsDefault() && !slices.Contains(retry.Statuses.Value, http.StatusInternalServerError) {
			add("statuses adds to the default series, so every 5xx is retried, 500 included",
				filter.SetArg("series", ""), retry.Statuses.Origin)
		}
	}
	return append(findings, annotatedRetries(config)...)
}

func isIdempotent(method string) bool { return method != http.MethodPost && method != http.MethodPatch }

// repeatsDelivered reports whether a request that reached the service can be retried.
func repeatsDelivered(retry springconfig.Retry) bool {
	return len(retry.Statuses.Value)+len(retry.Series.Value) > 0 ||
		retry.RetriesOutcome(springconfig.Closed) || retry.RetriesOutcome(springconfig.ResponseTimedOut)
}

// annotatedRetries finds a retry instance and a breaker of one name, as @Retry and @CircuitBreaker use them.
func annotatedRetries(config *springconfig.Config) []Finding {
	const callNotPermitted = "io.github.resilience4j.circuitbreaker.CallNotPermittedException"
	onRoutes := map[string]bool{}
	for u := range uses(config) {
		onRoutes[u.Name] = true
	}
	var findings []Finding
	for _, name := range config.Names("resilience4j.retry.instances") {
		key := springconfig.Child("resilience4j.retry.instances", name)
		base, _ := config.Lookup(key + ".base-config")
		blocks := []string{key, "resilience4j.retry.configs.default"}
		if base.Value != "" {
			blocks = append(blocks, springconfig.Child("resilience4j.retry.configs", base.Value))
		}
		selective := slices.ContainsFunc(blocks, func(block string) bool {
			_, predicate := config.Lookup(block + ".retry-exception-predicate")
			return predicate || len(config.List(block+".retry-exceptions")) > 0 || slices.Contains(config.List(block+".ignore-exceptions"), callNotPermitted)
		})
		if selective || onRoutes[name] || !config.Breaker(name).Declared {
			continue
		}
		f := findingAt(fmt.Sprintf("@Retry wraps @CircuitBreaker, so on a method with both, %s retries the open breaker's rejections", name),
			key+".ignore-exceptions: "+callNotPermitted, config.Place(key))
		f.Severity, f.Breaker = Note, name
		findings = append(findings, f)
	}
	return findings
}
