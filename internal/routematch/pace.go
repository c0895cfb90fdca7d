package routematch

import (
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// bucket is the tokens of a route's rate limiters: added each second, held at most, and taken by a request.
type bucket struct{ rate, capacity, cost int }

// bucketOf takes the tightest rates and adds up the costs, since limiters with one key share their tokens.
// Limiters whose rates are not known are left out.
func bucketOf(route springconfig.Route) (b bucket) {
	for _, limiter := range route.RateLimiters {
		own := bucket{limiter.ReplenishRate.Value, limiter.BurstCapacity.Value, limiter.RequestedTokens.Value}
		if retry := route.Retry; retry != nil && retry.Position < limiter.Position {
			own.cost *= retry.Retries.Value + 1
		}
		switch {
		case own.rate <= 0 || own.capacity <= 0 || own.cost <= 0:
		case b.cost == 0:
			b = own
		default:
			b = bucket{min(b.rate, own.rate), min(b.capacity, own.capacity), b.cost + own.cost}
		}
	}
	return b
}

// Pace is a gap between requests at which the route's rate limiters never refuse one. It is
// zero if there are none, or if their rates are not in the config.
func Pace(route springconfig.Route) time.Duration {
	b := bucketOf(route)
	if b.cost == 0 {
		return 0
	}
	// The bucket is refilled on whole seconds, and never above its capacity.
	gap := time.Duration((b.cost+b.rate-1)/b.rate) * time.Second
	if perSecond := min(b.rate, b.capacity) / b.cost; perSecond > 0 {
		gap = time.Second / time.Duration(perSecond)
	}
	return (gap + min(gap/5, time.Second) + time.Millisecond - 1).Truncate(time.Millisecond)
}

// Burst is how many requests the route's rate limiters let through at once after a pause that fills
// their bucket. Both are zero where Pace is.
func Burst(route springconfig.Route) (requests int, pause time.Duration) {
	b := bucketOf(route)
	if b.cost == 0 {
		return 0, 0
	}
	return b.capacity / b.cost, time.Duration((b.capacity+b.rate-1)/b.rate) * time.Second
}
