package lint

import (
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/properties"
	"github.com/breakertest/breakertest/internal/springconfig"
)

var defaultTimeLimit = Rule{
	ID: "default-time-limit", Severity: Warning,
	Summary: "A breaker with no time limit set gets 1s.",
	Doc: "Every breaker that Spring Cloud makes, for a gateway filter or for Feign, comes with a time limiter. Unless " +
		"`resilience4j.timelimiter` sets it, it ends each call after 1s and books a failure. " +
		"It is a note when the route's response timeout is shorter anyway.",
	check: checkDefaultTimeLimit,
}

func checkDefaultTimeLimit(config *springconfig.Config) []Finding {
	var findings []Finding
	for _, group := range usesByName(config) {
		u, limit := group[0], group[0].Breaker.TimeLimit
		if !limit.Origin.IsDefault() {
			continue
		}
		needed, allShorter := time.Duration(0), true
		for _, each := range group {
			total, _ := each.route.TimeForAttempts(each.Guard)
			if hasDoubtfulUnit(config, each.route.ResponseTimeout) {
				total = 0
			}
			needed, allShorter = max(needed, total), allShorter && total > 0 && total < limit.Value
		}
		f := u.finding(u.subject()+" has no time limit set, so it gets 1s: any slower call is cut off and counts as a failure",
			u.raiseLimit(max(above(needed), 5*time.Second)))
		if allShorter {
			f.Severity, f.Message = Note, u.subject()+" has no time limit set, so it gets 1s, which will cut calls off if the response timeout is raised past it"
		}
		findings = report(findings, f, limit.Origin)
	}

	feign, _ := config.Lookup(feignSwitch)
	limited := slices.ContainsFunc(config.Blocks(springconfig.TimeLimiters), func(b *springconfig.Block) bool {
		return slices.Contains(b.Keys(), "timeout-duration")
	})
	noPool, _ := config.Lookup("spring.cloud.circuitbreaker.resilience4j.disable-thread-pool")
	if limit := config.Breaker("").TimeLimit; properties.IsTrue(feign.Value) && !properties.IsTrue(noPool.Value) && !limited && limit.Origin.IsDefault() {
		findings = report(findings, findingAt("Feign's breakers have no time limit set, so they get 1s, whatever the client's read-timeout is",
			"resilience4j.timelimiter.configs.default.timeout-duration: 5s", feign.Origin), limit.Origin)
	}
	return findings
}

// raiseLimit is the fix that sets a time limit. The response timeout then fires first, so it must be recorded too.
func (u use) raiseLimit(limit time.Duration) string {
	fix := u.key(springconfig.TimeLimiters, "timeout-duration") + ": " + formatDuration(limit)
	if b := asInFiles(u.Breaker); u.route.ResponseTimeout.Value > 0 && b.Book(springconfig.ResponseTimedOut) == springconfig.BookedSuccess {
		fix += "\n" + recordAlso(b, springconfig.ResponseTimedOut.Class())
	}
	return fix
}

// hasDoubtfulUnit reports a timeout on which no advice should be built.
func hasDoubtfulUnit(config *springconfig.Config, timeout springconfig.Duration) bool {
	return timeout.Value > time.Minute && slices.ContainsFunc(config.Flaws, func(flaw springconfig.Flaw) bool {
		return flaw.Kind == springconfig.WrongUnit && flaw.Origin.Place() == timeout.Origin.Place()
	})
}

// above is the next whole second that leaves some room.
func above(d time.Duration) time.Duration { return (d + 1500*time.Millisecond).Truncate(time.Second) }

var timeoutOrder = Rule{
	ID: "timeout-order", Severity: Warning,
	Summary: "The time limiter fires before the response timeout, retries included.",
	Doc: "The time limit and the response timeout are separate clocks, and the shorter one wins. A Retry filter inside the " +
		"breaker gets one time limit for all of its attempts and their back-off. Keep response timeout x attempts + back-off " +
		"below the time limit. Equal values with no retries are a note.",
	check: checkTimeoutOrder,
}

func checkTimeoutOrder(config *springconfig.Config) []Finding {
	var findings []Finding
	for u := range uses(config) {
		limit, timeout := u.Breaker.TimeLimit, u.route.ResponseTimeout
		total, attempts := u.route.TimeForAttempts(u.Guard)
		if limit.Value == 0 || total < limit.Value || hasDoubtfulUnit(config, timeout) {
			continue
		}
		f := u.finding("", u.raiseLimit(above(total)), limit.Origin)
		cut := fmt.Sprintf("the time limit of %s ends calls after %s", u.subject(), formatDuration(limit.Value))
		response := fmt.Sprintf("response timeout of %s (%s)", formatDuration(timeout.Value), timeout.Origin.Place())
		switch {
		case timeout.Value < limit.Value:
			f.Message = fmt.Sprintf("%s, but %d attempts at the %s take %s, so the last retries are cut off", cut, attempts, response, formatDuration(total))
		case attempts > 1:
			f.Message = fmt.Sprintf("%s, so the %s never fires and a hanging call is never retried", cut, response)
		case timeout.Value == limit.Value:
			f.Severity, f.Message = Note, fmt.Sprintf("%s, and its clock starts first, so the equal %s never fires", cut, response)
		default:
			f.Message = fmt.Sprintf("%s, so the %s never fires", cut, response)
		}
		findings = report(findings, f, limit.Origin, timeout.Origin)
	}
	return findings
}

var slowCallUnreachable = Rule{
	ID: "slow-call-unreachable", Severity: Note,
	Summary: "Calls time out before they can count as slow.",
	Doc: "A call is slow only if it takes strictly longer than `slow-call-duration-threshold`. When the time limit or the " +
		"response timeout ends it by then, it counts as a failure instead, and the slow-call settings do nothing. " +
		"Breakers with no slow-call settings are left alone.",
	check: checkSlowCallUnreachable,
}

func checkSlowCallUnreachable(config *springconfig.Config) []Finding {
	var findings []Finding
	for _, group := range usesByName(config) {
		u, b := group[0], group[0].Breaker
		threshold := b.SlowCallDuration
		if threshold.Origin.IsDefault() && b.SlowCallRate.Origin.IsDefault() {
			continue
		}
		cutter, name := b.TimeLimit, "time limit"
		if cutter.Value == 0 || cutter.Value > threshold.Value {
			// A call that ends at its response timeout has taken a little longer than that, and retries add up.
			if slices.ContainsFunc(group, func(each use) bool {
				timeout, retry := each.route.ResponseTimeout.Value, each.route.Retry
				return timeout == 0 || timeout >= threshold.Value || retry != nil && retry.Position > each.Position
			}) {
				continue
			}
			cutter, name = u.route.ResponseTimeout, "response timeout"
		}
		findings = report(findings, u.finding(
			fmt.Sprintf("%s never sees a slow call: slow means longer than %s, and the %s ends calls after %s",
				u.subject(), formatDuration(threshold.Value), name, formatDuration(cutter.Value)),
			u.key(springconfig.CircuitBreakers, "slow-call-duration-threshold")+": "+formatDuration(cutter.Value/2),
			cutter.Origin), cutter.Origin, threshold.Origin)
	}
	return findings
}
