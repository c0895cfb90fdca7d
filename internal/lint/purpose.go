package lint

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// These rules find a breaker that cannot do its job.

var failureHidden = Rule{
	ID: "failure-hidden", Severity: Warning,
	Summary: "An inner fallback keeps failures from an outer breaker.",
	Doc: "A fallback turns a failure into an answer, so every breaker outside it books a success. Default filters and a " +
		"route's own alternate, so a route's breaker can lie outside a default one. An outer breaker that has `statusCodes` " +
		"is left alone, since it may count the fallback's status. `check` also finds this in code, by sending requests.",
	check: checkFailureHidden,
}

// HiddenBy names the breakers from which a breaker's fallback keeps failures.
func HiddenBy(config *springconfig.Config, breaker string) []string {
	_, outer := findHiders(config)
	return outer[breaker]
}

// findHiders gives the breakers whose fallbacks hide failures, and by their names the breakers outside them.
func findHiders(config *springconfig.Config) (inner []use, outer map[string][]string) {
	outer = map[string][]string{}
	seen := map[[2]string]bool{}
	for _, route := range routes(config) {
		last := -1
		for i, g := range route.Breakers {
			if g.Fallback != "" && g.Known {
				last = i
			}
		}
		for _, g := range route.Breakers[:max(last, 0)] {
			hider := route.Breakers[last]
			pair := [2]string{hider.Name, g.Name}
			if !route.Proxies() || !g.Known || !g.StatusCodes.Known || len(g.StatusCodes.Value) > 0 || g.Name == hider.Name || seen[pair] {
				continue
			}
			if outer[hider.Name] == nil {
				inner = append(inner, use{route, hider})
			}
			outer[hider.Name], seen[pair] = append(outer[hider.Name], g.Name), true
		}
	}
	return inner, outer
}

func checkFailureHidden(config *springconfig.Config) (findings []Finding) {
	inner, outer := findHiders(config)
	for _, u := range inner {
		f := u.finding(HiddenFailure("the fallback of "+u.Name, outer[u.Name]), "# keep one breaker on each route, or give only the outermost a fallback")
		f.Route, findings = "", append(findings, f)
	}
	return findings
}

// HiddenFailure is the message of failure-hidden.
func HiddenFailure(hider string, outer []string) string {
	return fmt.Sprintf("%s lies inside %s and hides the upstream's failures: a reset or refused connection is booked there as a success", hider, InWords(outer))
}

var clientErrorCounted = Rule{
	ID: "client-error-counted", Severity: Warning,
	Summary: "`statusCodes` names a status that clients can provoke.",
	Doc: "A status in `statusCodes` is a failure of the service. With 400, 401, 403 or 404 among them, a few bad requests open the " +
		"breaker for everybody, and their senders get the fallback in place of the real answer. 408 and 429 are left alone.",
	check: checkClientErrorCounted,
}

func isClientsFault(status int) bool {
	return status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

func checkClientErrorCounted(config *springconfig.Config) []Finding {
	var findings []Finding
	for u := range uses(config) {
		var provoked, kept []string
		for _, status := range u.StatusCodes.Value {
			if isClientsFault(status) {
				provoked = append(provoked, fmt.Sprint(status))
			} else {
				kept = append(kept, fmt.Sprint(status))
			}
		}
		if len(provoked) == 0 || u.Book(springconfig.ListedStatus) != springconfig.BookedFailure {
			continue
		}
		if !slices.ContainsFunc(u.StatusCodes.Value, isServerError) {
			kept = append(kept, serverErrors)
		}
		findings = append(findings, u.finding(
			fmt.Sprintf("%s counts %s as a failure, so a few bad requests open it for everybody", u.subject(), InWords(provoked)),
			u.filter().SetArg("statusCodes", strings.Join(kept, ",")), u.StatusCodes.Origin))
	}
	return findings
}

var missingInstance = Rule{
	ID: "missing-instance", Severity: Note,
	Summary: "One breaker has no instance, though all the others do.",
	Doc: "A breaker with no entry under `instances` gets `configs.default` without a word, and is missing from the actuator until " +
		"its first call. The rule needs three others that have one. With no `configs.default` it is a warning, since the " +
		"breaker then needs 100 calls to open.",
	check: checkMissingInstance,
}

func checkMissingInstance(config *springconfig.Config) []Finding {
	const fewestOthers = 3
	groups := usesByName(config)
	lacking := slices.DeleteFunc(slices.Clone(groups), func(group []use) bool {
		lineage := config.Lineage(springconfig.CircuitBreakers, group[0].Name)
		return len(lineage) > 0 && lineage[0].Name == group[0].Name
	})
	if len(lacking) != 1 || len(groups) <= fewestOthers {
		return nil
	}
	u, orphans := lacking[0][0], findOrphans(config, springconfig.CircuitBreakers)
	misspelt := slices.ContainsFunc(config.Blocks(springconfig.CircuitBreakers), func(block *springconfig.Block) bool {
		_, near := orphans.nearest(block.Name)
		return near && !slices.ContainsFunc(groups, func(group []use) bool { return group[0].Name == block.Name })
	})
	if misspelt || u.filter().Default || u.Breaker.WindowSize.Origin.File == springconfig.RunningApp {
		return nil
	}
	lacks := fmt.Sprintf("%d breakers have an instance, but %s has none, so it gets ", len(groups)-1, u.Name)
	key := instanceKey(springconfig.CircuitBreakers, u.Name)
	f := u.finding(lacks+"configs.default", key+".base-config: default")
	if len(config.Lineage(springconfig.CircuitBreakers, "")) == 0 {
		f = u.finding(lacks+"the library's defaults, and needs 100 calls to open", key+".sliding-window-size: 10\n"+key+".minimum-number-of-calls: 10")
		f.Severity = Warning
	}
	return report(nil, f, u.Breaker.WindowSize.Origin)
}
