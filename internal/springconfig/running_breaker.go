package springconfig

import (
	"math"
	"slices"

	"github.com/breakertest/breakertest/internal/probe"
)

// breaker gives the settings that the app showed for a name. One that it has yet to make gets, as in
// Spring Cloud, the files' entry of that name, or else the factory's defaults.
func (r *running) breaker(name string) Breaker {
	b := r.files.Breaker(name)
	seen, exists := r.app.Defaults, false
	if i := slices.IndexFunc(r.app.Breakers, func(s probe.Settings) bool { return s.Name == name }); i >= 0 {
		seen, exists = &r.app.Breakers[i], true
	}
	if seen == nil {
		return b
	}
	for m, take := range map[Module]func(probe.Settings, string){
		CircuitBreakers: b.takeBreaker, TimeLimiters: b.takeTimeLimiter, Bulkheads: b.takeBulkhead,
	} {
		_, declared := r.files.modules[m].lineageFor(name)
		if exists || !declared {
			take(*seen, r.files.Java.place(m, name))
		}
	}
	return b
}

// place is where code sets a module's settings for a name, or is empty.
func (j Java) place(m Module, name string) string {
	for _, c := range j.customizers {
		if c.module == m && (c.names == nil || slices.Contains(c.names, name)) {
			return c.origin.Place()
		}
	}
	return ""
}

func (b *Breaker) takeBreaker(s probe.Settings, code string) {
	b.WindowType = settle(b.WindowType, s.WindowType, code)
	b.WindowSize = settle(b.WindowSize, s.WindowSize, code)
	b.MinimumCalls = settle(b.MinimumCalls, s.MinimumCalls, code)
	b.FailureRate = settle(b.FailureRate, s.FailureRate, code)
	b.SlowCallRate = settle(b.SlowCallRate, s.SlowCallRate, code)
	b.SlowCallDuration = settle(b.SlowCallDuration, s.SlowCallDuration, code)
	b.AutomaticTransition = settle(b.AutomaticTransition, s.AutomaticTransition, code)
	b.Probes = settle(b.Probes, s.Probes, code)
	b.MaxWaitInHalfOpen = settle(b.MaxWaitInHalfOpen, s.MaxWaitInHalfOpen, code)
	b.WritableStackTrace = settle(b.WritableStackTrace, s.WritableStackTrace, code)
	b.RecordExceptions = settle(b.RecordExceptions, s.RecordExceptions, code)
	b.IgnoreExceptions = settle(b.IgnoreExceptions, s.IgnoreExceptions, code)
	b.bookings = s.Bookings
	b.takeWait(s, code)

	// The app doesn't show these. Its bookings tell what the predicates do, and only files set the rest.
	for _, text := range []*Setting[string]{&b.RecordPredicate, &b.IgnorePredicate, &b.ResultPredicate} {
		*text = confirmed(*text)
	}
	b.HealthIndicator, b.HealthMayFail = confirmed(b.HealthIndicator), confirmed(b.HealthMayFail)
	b.EventBufferSize = confirmed(b.EventBufferSize)
}

func confirmed[T any](s Setting[T]) Setting[T] {
	if s.Origin.Tentative() {
		s.Known, s.Origin.Doubt = true, ""
	}
	return s
}

func (b *Breaker) takeWait(s probe.Settings, code string) {
	// The probe measures these from the waits that the app's function gives.
	measured := func(inFiles Setting[float64], seen float64) Setting[float64] {
		if seen == 0 || math.Abs(seen-inFiles.Value) < 0.01 {
			return confirmed(inFiles)
		}
		return settle(inFiles, seen, code)
	}
	b.WaitInOpen = settle(b.WaitInOpen, s.WaitInOpen, code)
	b.MaxWait = settle(b.MaxWait, s.MaxWait, code)
	b.ExponentialBackoff = settle(b.ExponentialBackoff, s.BackoffMultiplier > 0, code)
	b.RandomizedWait = settle(b.RandomizedWait, s.RandomFactor > 0, code)
	b.BackoffMultiplier = measured(b.BackoffMultiplier, s.BackoffMultiplier)
	b.RandomFactor = measured(b.RandomFactor, s.RandomFactor)
	if s.OddWait {
		b.WaitInOpen = b.WaitInOpen.Doubted("a function in code gives each wait")
	}
}

func (b *Breaker) takeTimeLimiter(s probe.Settings, code string) {
	b.TimeLimit = settle(b.TimeLimit, s.TimeLimit, code)
	if b.CancelRunningFuture = confirmed(b.CancelRunningFuture); s.TimeLimit > 0 {
		b.CancelRunningFuture = settle(b.CancelRunningFuture, s.CancelRunningFuture, code)
	}
}

func (b *Breaker) takeBulkhead(s probe.Settings, code string) {
	b.MaxConcurrentCalls = settle(b.MaxConcurrentCalls, s.MaxConcurrentCalls, code)
	if b.BulkheadWait = confirmed(b.BulkheadWait); s.MaxConcurrentCalls > 0 {
		b.BulkheadWait = settle(b.BulkheadWait, s.BulkheadWait, code)
	}
}

func (b Breaker) overrides() []Override {
	return []Override{
		overridden("sliding-window-type", b.WindowType),
		overridden("sliding-window-size", b.WindowSize),
		overridden("minimum-number-of-calls", b.MinimumCalls),
		overridden("failure-rate-threshold", b.FailureRate),
		overridden("slow-call-rate-threshold", b.SlowCallRate),
		overridden("slow-call-duration-threshold", b.SlowCallDuration),
		overridden("wait-duration-in-open-state", b.WaitInOpen),
		overridden("enable-exponential-backoff", b.ExponentialBackoff),
		overridden("exponential-backoff-multiplier", b.BackoffMultiplier),
		overridden("exponential-max-wait-duration-in-open-state", b.MaxWait),
		overridden("enable-randomized-wait", b.RandomizedWait),
		overridden("randomized-wait-factor", b.RandomFactor),
		overridden("automatic-transition-from-open-to-half-open-enabled", b.AutomaticTransition),
		overridden("permitted-number-of-calls-in-half-open-state", b.Probes),
		overridden("max-wait-duration-in-half-open-state", b.MaxWaitInHalfOpen),
		overridden("record-exceptions", b.RecordExceptions),
		overridden("ignore-exceptions", b.IgnoreExceptions),
		overridden("writable-stack-trace-enabled", b.WritableStackTrace),
		overridden("timeout-duration", b.TimeLimit),
		overridden("cancel-running-future", b.CancelRunningFuture),
		overridden("max-concurrent-calls", b.MaxConcurrentCalls),
		overridden("max-wait-duration", b.BulkheadWait),
	}
}

var bookingsByWord = map[string]Booking{"success": BookedSuccess, "failure": BookedFailure, "ignored": BookedIgnored}

// sampled is how the running breaker counted a sample of an exception. It reports false if it was
// shown none that stands for it.
func (b Breaker) sampled(e exception) (Booking, bool) {
	for _, class := range e.is {
		word, ok := b.bookings[class]
		if ok && slices.ContainsFunc(e.mayBe, func(other string) bool { return b.bookings[other] != "" && b.bookings[other] != word }) {
			return BookedUnknown, true
		}
		if ok {
			return bookingsByWord[word], true
		}
		// A superclass says nothing of a class that a list singles out.
		if slices.Contains(b.RecordExceptions.Value, class) || slices.Contains(b.IgnoreExceptions.Value, class) {
			break
		}
	}
	return BookedUnknown, false
}

// countsEveryException reports whether the class of an exception makes no difference to the breaker.
func (b Breaker) countsEveryException() bool {
	for _, word := range b.bookings {
		if bookingsByWord[word] != BookedFailure {
			return false
		}
	}
	return b.recordsEverything() && len(b.IgnoreExceptions.Value) == 0
}
