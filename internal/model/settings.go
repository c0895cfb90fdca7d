package model

import "time"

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
