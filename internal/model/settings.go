package model

import (
	"cmp"
	"fmt"
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// Settings are the Resilience4j settings that decide a breaker's state.
type Settings struct {
	// WindowSize is a number of calls, or of seconds if TimeBased.
	WindowSize   int
	TimeBased    bool
	MinimumCalls int
	// The rates are percentages, in float32 as in Resilience4j. Reaching either opens the breaker.
	FailureRate, SlowCallRate float32
	// SlowAfter is the longest that a call may take without being slow.
	SlowAfter time.Duration

	OpenWait time.Duration
	// Multiplier, if set, grows OpenWait each time the breaker reopens, up to MaxOpenWait if that is set.
	Multiplier  float64
	MaxOpenWait time.Duration
	// Randomization is the fraction by which the real wait may differ from OpenWait. A Breaker
	// waits the mean, and Replay accepts the whole range.
	Randomization float64
	// Automatic ends the open wait by a timer, where otherwise it takes a call.
	Automatic bool

	Probes int
	// MaxHalfOpenWait, if set, reopens a breaker whose probes have not decided by then.
	MaxHalfOpenWait time.Duration
}

// SettingsOf takes a breaker's settings from its config. It fails if one of them is not known.
func SettingsOf(b springconfig.Breaker) (Settings, error) {
	var err error
	s := Settings{
		WindowSize:      known(&err, "sliding-window-size", b.WindowSize),
		TimeBased:       known(&err, "sliding-window-type", b.WindowType) == springconfig.TimeBased,
		MinimumCalls:    known(&err, "minimum-number-of-calls", b.MinimumCalls),
		FailureRate:     float32(known(&err, "failure-rate-threshold", b.FailureRate)),
		SlowCallRate:    float32(known(&err, "slow-call-rate-threshold", b.SlowCallRate)),
		SlowAfter:       known(&err, "slow-call-duration-threshold", b.SlowCallDuration),
		OpenWait:        known(&err, "wait-duration-in-open-state", b.WaitInOpen),
		Automatic:       known(&err, "automatic-transition-from-open-to-half-open-enabled", b.AutomaticTransition),
		Probes:          known(&err, "permitted-number-of-calls-in-half-open-state", b.Probes),
		MaxHalfOpenWait: known(&err, "max-wait-duration-in-half-open-state", b.MaxWaitInHalfOpen),
	}
	if known(&err, "enable-exponential-backoff", b.ExponentialBackoff) {
		s.Multiplier = known(&err, "exponential-backoff-multiplier", b.BackoffMultiplier)
		s.MaxOpenWait = known(&err, "exponential-max-wait-duration-in-open-state", b.MaxWait)
	}
	if known(&err, "enable-randomized-wait", b.RandomizedWait) {
		s.Randomization = known(&err, "randomized-wait-factor", b.RandomFactor)
	}
	return s, err
}

// known returns a setting's value, and notes the first one that cannot be relied on.
func known[T any](err *error, key string, setting springconfig.Setting[T]) T {
	if !setting.Known && *err == nil {
		*err = fmt.Errorf("%s is not known (%s)", key, cmp.Or(setting.Origin.Doubt, setting.Origin.Place()))
	}
	return setting.Value
}

// longestWait keeps an uncapped back-off from overflowing.
const longestWait = 365 * 24 * time.Hour

// Wait is how long the breaker stays open the nth time in a row, counting from 1.
func (s Settings) Wait(n int) time.Duration {
	if s.Multiplier == 0 {
		return s.OpenWait
	}
	millis := s.OpenWait.Milliseconds()
	for ; n > 1 && millis < longestWait.Milliseconds(); n-- {
		millis = int64(min(float64(millis)*s.Multiplier, float64(longestWait.Milliseconds())))
	}
	wait := time.Duration(millis) * time.Millisecond
	if s.MaxOpenWait > 0 {
		return min(wait, s.MaxOpenWait)
	}
	return wait
}
