package survey

import (
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// longestDelay bounds what one Trial adds to a survey.
const longestDelay = 35 * time.Second

// Margin is how far an answer keeps from a limit, so that a busy machine doesn't move it across.
func Margin(limit time.Duration) time.Duration {
	return min(max(limit/5, 500*time.Millisecond), 2*time.Second).Truncate(100 * time.Millisecond)
}

// Late gives the answer that shows whether a call outlasts the shortest time limit of some breakers, or
// if they have none, their slow-call threshold. A client's own timeout may come first, and no setting of
// theirs tells. The delay is zero if there is nothing to try.
func Late(config *springconfig.Config, breakers []string) (Fault, time.Duration) {
	var limit, slow time.Duration
	for _, name := range breakers {
		b := config.Breaker(name)
		if own := b.TimeLimit.Value; own > 0 && (limit == 0 || own < limit) {
			limit = own
		}
		if own := b.SlowCallDuration.Value; own < longestDelay {
			slow = max(slow, own)
		}
	}
	if limit == 0 {
		limit = slow
	}
	delay := (limit + Margin(limit)).Truncate(time.Millisecond)
	if limit == 0 || delay > longestDelay {
		return "", 0
	}
	return Fault("answers 200 after " + delay.String()), delay
}
