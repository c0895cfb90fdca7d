package explain

import (
	"cmp"
	"fmt"

	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/tune/odds"
)

type breaker struct {
	// live is set if requests were sent, and endpoints are those whose requests called it.
	live      bool
	endpoints []string

	name      string
	declared  bool
	routes    []string
	settings  []setting
	sentences []string
}

type setting struct {
	key string
	value
	// minor settings are left out of the text while they are at their defaults.
	minor bool
}

func (b breaker) byKey() map[string]value {
	values := make(map[string]value, len(b.settings))
	for _, s := range b.settings {
		values[s.key] = s.value
	}
	return values
}

func describeBreaker(b springconfig.Breaker) breaker {
	recordsByDefault := "every exception"
	if b.RecordPredicate.Value != "" {
		recordsByDefault = "none"
	}
	concurrency := plain(b.MaxConcurrentCalls)
	if concurrency.text == "0" {
		concurrency.text = "no bulkhead"
	}
	return breaker{name: b.Name, declared: b.Declared, sentences: sentences(b), settings: []setting{
		{"sliding-window-type", word(b.WindowType), false},
		{"sliding-window-size", plain(b.WindowSize), false},
		{"minimum-number-of-calls", plain(b.MinimumCalls), false},
		{"failure-rate-threshold", percent(b.FailureRate), false},
		{"slow-call-rate-threshold", percent(b.SlowCallRate), false},
		{"slow-call-duration-threshold", duration(b.SlowCallDuration), false},
		{"wait-duration-in-open-state", duration(b.WaitInOpen), false},
		{"enable-exponential-backoff", plain(b.ExponentialBackoff), true},
		{"exponential-backoff-multiplier", plain(b.BackoffMultiplier), !b.ExponentialBackoff.Value},
		{"exponential-max-wait-duration-in-open-state", duration(b.MaxWait), !b.ExponentialBackoff.Value},
		{"enable-randomized-wait", plain(b.RandomizedWait), true},
		{"randomized-wait-factor", plain(b.RandomFactor), !b.RandomizedWait.Value},
		{"automatic-transition-from-open-to-half-open-enabled", plain(b.AutomaticTransition), true},
		{"permitted-number-of-calls-in-half-open-state", plain(b.Probes), false},
		{"max-wait-duration-in-half-open-state", duration(b.MaxWaitInHalfOpen), true},
		{"record-exceptions", list(b.RecordExceptions, recordsByDefault), false},
		{"record-failure-predicate", word(b.RecordPredicate), true},
		{"record-result-predicate", word(b.ResultPredicate), true},
		{"ignore-exceptions", list(b.IgnoreExceptions, "none"), true},
		{"ignore-exception-predicate", word(b.IgnorePredicate), true},
		{"writable-stack-trace-enabled", plain(b.WritableStackTrace), true},
		{"register-health-indicator", plain(b.HealthIndicator), true},
		{"allow-health-indicator-to-fail", plain(b.HealthMayFail), true},
		{"event-consumer-buffer-size", plain(b.EventBufferSize), true},
		{"timeout-duration", duration(b.TimeLimit), false},
		{"cancel-running-future", plain(b.CancelRunningFuture), true},
		{"max-concurrent-calls", concurrency, false},
		{"max-wait-duration", duration(b.BulkheadWait), true},
	}}
}

var formatDuration = springconfig.FormatDuration

// sentences says in words when the breaker opens, how long it stays so and when it closes.
func sentences(b springconfig.Breaker) []string {
	var all []string
	add := func(topic string, say func(springconfig.Breaker) string, grounds ...springconfig.Origin) {
		hedge := ""
		for _, origin := range grounds {
			if origin.Tentative() {
				hedge = "by these files alone, "
			} else if origin.Doubt != "" {
				all = append(all, topic+" is unknown")
				return
			}
		}
		all = append(all, hedge+say(b))
	}
	add("when it opens", opens, b.WindowType.Origin, b.WindowSize.Origin, b.MinimumCalls.Origin, b.FailureRate.Origin)
	if !b.SlowCallDuration.Origin.IsDefault() || !b.SlowCallRate.Origin.IsDefault() {
		add("when slow calls open it", opensWhenSlow, b.WindowType.Origin, b.WindowSize.Origin, b.SlowCallRate.Origin, b.SlowCallDuration.Origin)
	}
	if chance := odds.ChanceSentence(b); chance != "" {
		add("how often it trips by chance", func(springconfig.Breaker) string { return chance }, b.WindowType.Origin, b.WindowSize.Origin, b.MinimumCalls.Origin, b.FailureRate.Origin)
	}
	add("how long it stays open", staysOpen, b.WaitInOpen.Origin, b.ExponentialBackoff.Origin, b.BackoffMultiplier.Origin,
		b.MaxWait.Origin, b.RandomizedWait.Origin, b.RandomFactor.Origin, b.AutomaticTransition.Origin)
	add("when it closes", closes, b.Probes.Origin, b.MinimumCalls.Origin, b.FailureRate.Origin)
	return all
}

func opens(b springconfig.Breaker) string {
	size, minimum := b.WindowSize.Value, b.Minimum()
	if b.WindowType.Value == springconfig.TimeBased {
		return fmt.Sprintf("opens when %v%% of the calls in the last %s fail, and there are at least %d", b.FailureRate.Value, count(size, "second"), minimum)
	}
	failures := springconfig.CallsToReach(b.FailureRate.Value, size)
	sentence := fmt.Sprintf("opens at %s in the last %s, and not before call %d", count(failures, "failure"), count(size, "call"), minimum)
	if early := springconfig.CallsToReach(b.FailureRate.Value, minimum); early < failures {
		sentence += fmt.Sprintf(" (%d of the first %d are enough)", early, minimum)
	}
	return sentence
}

func opensWhenSlow(b springconfig.Breaker) string {
	slow := formatDuration(b.SlowCallDuration.Value)
	if b.WindowType.Value == springconfig.TimeBased {
		return fmt.Sprintf("also opens when %v%% of those calls take longer than %s", b.SlowCallRate.Value, slow)
	}
	calls := springconfig.CallsToReach(b.SlowCallRate.Value, b.WindowSize.Value)
	return fmt.Sprintf("also opens at %s slower than %s in the last %d", count(calls, "call"), slow, b.WindowSize.Value)
}

func staysOpen(b springconfig.Breaker) string {
	least, most := b.Wait(1)
	sentence := "stays open for " + formatDuration(least)
	switch {
	case b.RandomizedWait.Value:
		sentence += " to " + formatDuration(most) + ", at random"
	case b.ExponentialBackoff.Value:
		sentence += fmt.Sprintf(", and %v times as long after each failed recovery", b.BackoffMultiplier.Value)
		if b.MaxWait.Value > 0 {
			sentence += " up to " + formatDuration(b.MaxWait.Value)
		}
	}
	if b.AutomaticTransition.Value {
		return sentence + ", then turns half-open by itself"
	}
	return sentence + ", then turns half-open on the next call"
}

func closes(b springconfig.Breaker) string {
	probes := cmp.Or(min(b.Probes.Value, b.MinimumCalls.Value), 1)
	failures := springconfig.CallsToReach(b.FailureRate.Value, probes)
	switch {
	case probes == 1:
		return "closes if 1 probe succeeds"
	case failures == 1:
		return fmt.Sprintf("closes after %d probes, unless one of them fails", probes)
	}
	return fmt.Sprintf("closes after %d probes, unless %d of them fail", probes, failures)
}
