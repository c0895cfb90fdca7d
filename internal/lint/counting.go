package lint

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

var statusNotCounted = Rule{
	ID: "status-not-counted", Severity: Warning,
	Summary: "An upstream 5xx counts as a success.",
	Doc: "The breaker sees only exceptions, and an answer is none unless the filter's `statusCodes` name its status. " +
		"A service that answers nothing but 500 then never opens the breaker, and closes a half-open one. " +
		"Naming any 5xx status satisfies the rule.",
	check: checkStatusNotCounted,
}

const serverErrors = "500,502,503,504"

func isServerError(status int) bool { return status >= http.StatusInternalServerError }

func checkStatusNotCounted(config *springconfig.Config) []Finding {
	var findings []Finding
	for u := range uses(config) {
		counted := slices.ContainsFunc(u.route.Breakers, func(g springconfig.Guard) bool {
			return !g.StatusCodes.Known || slices.ContainsFunc(g.StatusCodes.Value, isServerError)
		})
		if counted || !u.route.Proxies() {
			continue
		}
		var listed string
		for _, status := range u.StatusCodes.Value {
			if !isClientsFault(status) {
				listed += fmt.Sprint(status, ",")
			}
		}
		fix := u.filter().SetArg("statusCodes", listed+serverErrors)
		if b := asInFiles(u.Breaker); len(u.StatusCodes.Value) == 0 && b.Book(springconfig.ListedStatus) == springconfig.BookedSuccess {
			fix += "\n" + recordAlso(b, springconfig.ListedStatus.Class())
		}
		findings = append(findings, u.finding(
			u.subject()+" books an upstream 5xx as a success, so a service that answers only 500 never opens it", fix, u.StatusCodes.Origin))
	}
	return findings
}

var failureNotRecorded = Rule{
	ID: "failure-not-recorded", Severity: Warning,
	Summary: "`record-exceptions` misses a failure that the route raises.",
	Doc: "With a `record-exceptions` list, every other exception counts as a success. The breaker looks at the thrown class " +
		"and its superclasses, never at causes. A response timeout is a `ResponseStatusException` and a status in " +
		"`statusCodes` is an `HttpStatusCodeException`, so the usual list of `IOException` and `TimeoutException` misses both. " +
		"Only failures that can happen on the breaker's routes are reported, and a full bulkhead is not among them. " +
		"For a breaker in code it is a note, when the list has none of the classes in which the usual clients wrap an `IOException`.",
	check: checkFailureNotRecorded,
}

func checkFailureNotRecorded(config *springconfig.Config) []Finding {
	var findings []Finding
	for _, group := range usesByName(config) {
		u, list := group[0], group[0].Breaker.RecordExceptions
		var missed, classes []string
		for _, each := range group {
			each.Breaker = asInFiles(each.Breaker)
			for _, outcome := range each.route.Outcomes(each.Guard) {
				if outcome == springconfig.BulkheadFull || each.Book(outcome) != springconfig.BookedSuccess || slices.Contains(classes, outcome.Class()) {
					continue
				}
				missed, classes = append(missed, outcome.String()), append(classes, outcome.Class())
			}
		}
		if len(missed) > 0 {
			findings = report(findings, u.finding(
				fmt.Sprintf("%s books %s as a success, since record-exceptions doesn't list what the gateway throws", u.subject(), InWords(missed)),
				recordAlso(u.Breaker, classes...), list.Origin), list.Origin)
		}
	}
	return append(findings, unrecordedResets(config)...)
}

func recordAlso(b *springconfig.Breaker, classes ...string) string {
	list := b.RecordExceptions
	if !list.Origin.IsFlat() {
		return "# remove record-exceptions, or add to it:\n- " + strings.Join(classes, "\n- ")
	}
	block := instanceKey(springconfig.CircuitBreakers, b.Name)
	if list.Origin.Inherited != "" {
		block = "resilience4j.circuitbreaker." + list.Origin.Inherited
	}
	return list.Origin.Assign(block+".record-exceptions", strings.Join(slices.Concat(list.Value, classes), ","))
}

// resetWrappers are what RestClient, Feign and WebClient throw for a reset connection.
var resetWrappers = []string{
	"org.springframework.web.client.ResourceAccessException", "feign.RetryableException",
	"org.springframework.web.reactive.function.client.WebClientRequestException",
}

// narrowClass matches the classes that are known to be none of those, nor a superclass of one.
var narrowClass = regexp.MustCompile(`^java\.(io|net|util\.concurrent)\.|\.(Http(Server|Client)Error|HttpStatusCode|WebClientResponse|ResponseStatus)Exception|^feign\.FeignException[$.]`)

// unrecordedResets is for the breakers that code or a WebMVC gateway calls.
func unrecordedResets(config *springconfig.Config) []Finding {
	proxied := map[string]bool{}
	for u := range uses(config) {
		proxied[u.Name] = !config.MVC
	}
	var findings []Finding
	for _, name := range config.BreakerNames() {
		b := asInFiles(new(config.Breaker(name)))
		list := b.RecordExceptions
		if proxied[name] || len(list.Value) == 0 || b.RecordPredicate.Value != "" ||
			slices.ContainsFunc(list.Value, func(class string) bool { return !narrowClass.MatchString(class) }) {
			continue
		}
		f := findingAt("record-exceptions lists nothing that RestClient, Feign or WebClient throws for a reset or refused connection, "+
			"so with them it counts as a success", "# remove record-exceptions, or add your client's: "+strings.Join(resetWrappers, ", "), list.Origin)
		f.Severity, f.Breaker = Note, name
		findings = report(findings, f, list.Origin)
	}
	return findings
}

// asInFiles takes the exception lists at their word, though code or a config server may override them.
func asInFiles(shared *springconfig.Breaker) *springconfig.Breaker {
	b := *shared
	for _, list := range []*springconfig.Setting[[]string]{&b.RecordExceptions, &b.IgnoreExceptions} {
		list.Known = list.Known || list.Origin.Tentative()
	}
	for _, predicate := range []*springconfig.Setting[string]{&b.RecordPredicate, &b.IgnorePredicate} {
		predicate.Known = predicate.Known || predicate.Origin.Tentative()
	}
	return &b
}

var minimumCalls = Rule{
	ID: "minimum-calls", Severity: Warning,
	Summary: "The minimum number of calls is above a count window, or left at 100 for a time window.",
	Doc: "A count window caps `minimum-number-of-calls` at its own size, so a higher minimum does nothing. That is a note " +
		"when the minimum is only inherited or the default. A time window has no cap: with the default of 100 and a window " +
		"of 10 seconds, the breaker can't open below 10 calls a second.",
	check: checkMinimumCalls,
}

func checkMinimumCalls(config *springconfig.Config) []Finding {
	var findings []Finding
	names := config.BreakerNames()
	if len(names) == 0 {
		// Breakers that are named elsewhere get the default config.
		names = []string{""}
	}
	for _, name := range names {
		b := config.Breaker(name)
		minimum, size := b.MinimumCalls, b.WindowSize
		// The fix goes into the block that the finding points at.
		finding := func(message string, calls int, at springconfig.Origin) Finding {
			block := instanceKey(springconfig.CircuitBreakers, name)
			if at.Inherited != "" || name == "" {
				block = "resilience4j.circuitbreaker." + cmp.Or(at.Inherited, "configs.default")
			}
			return findingAt(message, fmt.Sprintf("%s.minimum-number-of-calls: %d", block, calls), at)
		}
		capped := fmt.Sprintf("a minimum of %d calls is capped by the window of %d, so the breaker can open from call %[2]d on", minimum.Value, size.Value)
		var f Finding
		switch {
		case b.WindowType.Value == springconfig.TimeBased && minimum.Origin.IsDefault():
			f = finding(fmt.Sprintf("minimum-number-of-calls is left at 100, so the breaker can't open unless 100 calls end within its window of %ds", size.Value),
				10, b.WindowType.Origin)
		case b.WindowType.Value == springconfig.TimeBased || minimum.Value <= size.Value:
			continue
		case minimum.Origin.IsDefault():
			f = finding(fmt.Sprintf("minimum-number-of-calls is left at 100 and capped by the window, so the breaker can't open before call %d", size.Value),
				min(size.Value, 10), size.Origin)
			f.Severity = Note
		case minimum.Origin.Inherited != "" && minimum.Origin.Inherited != size.Origin.Inherited:
			f = finding(capped, size.Value, size.Origin)
			f.Severity = Note
		default:
			f = finding(capped, size.Value, minimum.Origin)
		}
		f.Breaker = name
		findings = report(findings, f, minimum.Origin, size.Origin, b.WindowType.Origin)
	}
	return findings
}
