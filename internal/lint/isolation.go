package lint

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

var sharedBreaker = Rule{
	ID: "shared-breaker", Severity: Warning,
	Summary: "One breaker guards unrelated services.",
	Doc: "Filters of one name share a breaker and a bulkhead. One failing service then opens it for the others, or their " +
		"successes keep it closed. Routes to the same host and port, or the same `lb://` name, may share one. " +
		"A default filter with no name makes a breaker for each route.",
	check: checkSharedBreaker,
}

func checkSharedBreaker(config *springconfig.Config) []Finding {
	var findings []Finding
	for _, group := range usesByName(config) {
		var strangers []use
		var ids []string
		services := map[string]bool{}
		for _, u := range group {
			if name := service(u.route); u.route.Proxies() && !services[name] {
				services[name], strangers, ids = true, append(strangers, u), append(ids, u.route.ID)
			}
		}
		if len(strangers) < 2 {
			continue
		}
		f := strangers[1].finding(
			fmt.Sprintf("routes %s go to different services but share %s, so an outage of one cuts off the rest", InWords(ids), group[0].Name),
			"# give each service's filter a name of its own, or leave the name out to use the route's id")
		for _, u := range strangers[:2] {
			if len(strangers) == 2 && !u.route.URI.Known {
				f.doubt = u.route.URI.Origin.Doubt
			}
		}
		f.Route, findings = "", append(findings, f)
	}
	return findings
}

func service(route springconfig.Route) string {
	uri, err := url.Parse(strings.Replace(route.URI.Value, "lb:ws", "ws", 1))
	if err != nil || uri.Host == "" {
		return route.URI.Value
	}
	return strings.ToLower(uri.Host)
}

var defaultBulkhead = Rule{
	ID: "default-bulkhead", Severity: Note,
	Summary: "An unconfigured bulkhead admits 25 calls at a time.",
	Doc: "Since Spring Cloud 2025.0, every call through a WebFlux gateway's breaker passes a bulkhead. Left unset, it rejects " +
		"the 26th concurrent call, which counts as a failure: 50 requests a second at 500ms reach that. It is a note because " +
		"whether it matters depends on the traffic.",
	check: checkDefaultBulkhead,
}

func checkDefaultBulkhead(config *springconfig.Config) []Finding {
	var first use
	var names []string
	for _, group := range usesByName(config) {
		u := group[0]
		if limit := u.Breaker.MaxConcurrentCalls; config.MVC || limit.Value == 0 || !limit.Origin.IsDefault() {
			continue
		}
		if len(names) == 0 {
			first = u
		}
		if len(names) == 0 || names[len(names)-1] != u.subject() {
			names = append(names, u.subject())
		}
	}
	if len(names) == 0 {
		return nil
	}
	f := first.finding(
		fmt.Sprintf("no bulkhead is set for %s, so each call past 25 at a time is rejected without reaching the service", InWords(names)),
		"resilience4j.bulkhead.configs.default.max-concurrent-calls: 500")
	if f.Route = ""; len(names) > 1 || first.perRoute() {
		f.Breaker = ""
	}
	return report(nil, f, first.Breaker.MaxConcurrentCalls.Origin)
}
