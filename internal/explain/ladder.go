package explain

import (
	"fmt"
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// rung is one of the clocks that run on a call.
type rung struct {
	Name    string `json:"name"`
	Breaker string `json:"breaker,omitempty"`
	value
	// FiresFirst marks the timeout that ends a call to a service that accepts it and never answers.
	FiresFirst bool   `json:"fires-first"`
	Remark     string `json:"remark,omitempty"`
}

func ladder(r springconfig.Route) []rung {
	connect := r.ConnectTimeout
	if connect.Known && connect.Origin.IsDefault() {
		connect.Value = springconfig.NettyConnectTimeout
	}
	rungs := []rung{{Name: "connect timeout", value: duration(connect)}}
	for _, g := range r.Breakers {
		rungs = append(rungs, rung{Name: "slow-call threshold", Breaker: g.Name, value: duration(g.Breaker.SlowCallDuration)})
	}

	first, shortest, allKnown := -1, time.Duration(0), true
	// A time limiter's clock starts before the response timeout's, so it wins a tie.
	race := func(next rung, timeout springconfig.Duration, winsTie bool) {
		allKnown = allKnown && timeout.Known
		if timeout.Value > 0 && (first < 0 || timeout.Value < shortest || timeout.Value == shortest && winsTie) {
			first, shortest = len(rungs), timeout.Value
		}
		rungs = append(rungs, next)
	}
	response := len(rungs)
	race(rung{Name: "response timeout", value: duration(r.ResponseTimeout)}, r.ResponseTimeout, false)
	for _, g := range r.Breakers {
		if total, attempts := r.TimeForAttempts(g); attempts > 1 {
			rungs[response].Remark = fmt.Sprintf("%d attempts take %s", attempts, formatDuration(total))
		}
		race(rung{Name: "time limit", Breaker: g.Name, value: duration(g.Breaker.TimeLimit)}, g.Breaker.TimeLimit, first == response)
	}
	switch {
	case !allKnown:
	case first >= 0:
		rungs[first].FiresFirst = true
	case r.Proxies():
		rungs[response].Remark = "nothing ends a call that hangs"
	}
	return rungs
}
