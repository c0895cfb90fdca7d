package mutation

import (
	"fmt"
	"strings"
)

// mutant is one wrong setting, and the scenarios that should notice it.
type mutant struct {
	name string
	// key is laid over the reference config with this value. A route's keys start with "routes[".
	key, value string
	// The scenarios are those of the feature file that mention a text.
	feature, mention string
}

// Each value is a small step from the shipped one, in directions that vary.
var breakers = []struct {
	name, path                             string
	threshold, window, probes, wait, limit string
}{
	{"userCB", "/api/users/", "51", "11", "4", "7s", "6s"},
	{"placeCB", "/api/places/", "40", "9", "2", "12s", "2s"},
	{"recCB", "/api/recommendations/", "60", "11", "3", "12s", "9s"},
	{"aiCB", "/api/ai/", "50", "6", "2", "25s", "25s"},
	{"seoulDataCB", "/api/seoul-data/", "50", "9", "2", "23s", "4s"},
}

func mutants() []mutant {
	const defaults = "resilience4j.circuitbreaker.configs.default."
	var all []mutant
	for route, b := range breakers {
		instance := "resilience4j.circuitbreaker.instances." + b.name + "."
		filter := fmt.Sprintf("routes[%d].filters[0].args.", route)
		limitFeature := "real-timings"
		if b.name == "aiCB" {
			limitFeature = "outage"
		}
		fallback := "forward:/fallback/user"
		if route == 0 {
			fallback = "forward:/fallback/place"
		}
		all = append(all,
			mutant{b.name + " threshold", instance + "failure-rate-threshold", b.threshold, "thresholds", b.name},
			mutant{b.name + " window", instance + "sliding-window-size", b.window, "thresholds", b.name},
			mutant{b.name + " probes", instance + "permitted-number-of-calls-in-half-open-state", b.probes, "half-open", b.name},
			mutant{b.name + " wait", instance + "wait-duration-in-open-state", b.wait, "real-timings", "stay open"},
			mutant{b.name + " time limit", "resilience4j.timelimiter.instances." + b.name + ".timeout-duration", b.limit, limitFeature, b.name + `" last failed`},
			mutant{b.name + " statusCodes", fmt.Sprintf("%sstatusCodes[%d]", filter, route%4), "507", "what-counts", b.name},
			mutant{b.name + " fallback", filter + "fallbackUri", fallback, "fallbacks", b.path},
		)
	}
	return append(all,
		mutant{"minimum calls", defaults + "minimum-number-of-calls", "4", "thresholds", "userCB"},
		mutant{"window type", defaults + "sliding-window-type", "TIME_BASED", "thresholds", "aiCB"},
		mutant{"slow-call rate", defaults + "slow-call-rate-threshold", "75", "slow-calls", "recCB"},
		mutant{"slow-call threshold", defaults + "slow-call-duration-threshold", "4s", "real-timings", "A call is slow"},
		mutant{"automatic half-open", defaults + "automatic-transition-from-open-to-half-open-enabled", "true", "half-open", "With no traffic"},
		mutant{"record list", defaults + "record-exceptions[0]", "java.io.IOException", "what-counts", "userCB"},
		mutant{"ignore list", defaults + "ignore-exceptions[0]", "java.lang.IllegalStateException", "what-counts", "An ignored exception"},
		mutant{"health indicator", defaults + "register-health-indicator", "false", "actuator", "reports health"},
		mutant{"bulkhead", "resilience4j.bulkhead.configs.default.max-concurrent-calls", "25", "bulkhead", "shipped config"},
	)
}

func (m mutant) changesRoute() bool { return strings.HasPrefix(m.key, "routes[") }
