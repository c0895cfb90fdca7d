package lint

import (
	"cmp"
	"fmt"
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

func checkStatusNotCounted(config *springconfig.Config) []Finding {
	var findings []Finding
	for u := range uses(config) {
		counted := slices.ContainsFunc(u.route.Breakers, func(g springconfig.Guard) bool {
			return !g.StatusCodes.Known || slices.ContainsFunc(g.StatusCodes.Value, func(status int) bool { return status >= 500 })
		})
		if counted || !u.route.Proxies() {
			continue
		}
		fix := "# under the filter's args:\nstatusCodes: "
		if u.route.Filters[u.Position].Shortcut {
			fix = "# write the filter with name and args, and under its args:\nstatusCodes: "
		}
		for _, status := range u.StatusCodes.Value {
			fix += fmt.Sprint(status, ",")
		}
		fix += "500,502,503,504"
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
		"Only failures that can happen on the breaker's routes are reported, and a full bulkhead is not among them.",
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
				fmt.Sprintf("%s books %s as a success, since record-exceptions doesn't list what the gateway throws", u.subject(), inWords(missed)),
				"# remove record-exceptions, or add to it:\n- "+strings.Join(classes, "\n- "), list.Origin), list.Origin)
		}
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
