package springconfig

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/breakertest/breakertest/internal/properties"
)

// The values of Breaker.WindowType.
const (
	CountBased = "COUNT_BASED"
	TimeBased  = "TIME_BASED"
)

// Breaker is the settings in force for one name: its circuit breaker, time limiter and bulkhead.
type Breaker struct {
	Name string
	// Declared is set when the name is under circuitbreaker.instances, and so exists from start-up.
	// Any other breaker is made by its first call.
	Declared bool

	WindowType Setting[string]
	// WindowSize counts calls or seconds. MinimumCalls is as configured; see Minimum.
	WindowSize, MinimumCalls Setting[int]
	// FailureRate and SlowCallRate are the thresholds in percent.
	FailureRate, SlowCallRate Setting[float64]
	SlowCallDuration          Duration

	// WaitInOpen is the first wait; see Wait. MaxWait caps exponential back-off, and zero is no cap.
	WaitInOpen, MaxWait                Duration
	ExponentialBackoff, RandomizedWait Setting[bool]
	BackoffMultiplier, RandomFactor    Setting[float64]
	AutomaticTransition                Setting[bool]
	// Probes is permitted-number-of-calls-in-half-open-state.
	Probes Setting[int]
	// MaxWaitInHalfOpen is zero for no limit.
	MaxWaitInHalfOpen Duration

	RecordExceptions, IgnoreExceptions Setting[[]string]
	// The predicates are class names, or empty.
	RecordPredicate, IgnorePredicate, ResultPredicate Setting[string]

	WritableStackTrace, HealthIndicator, HealthMayFail Setting[bool]
	EventBufferSize                                    Setting[int]

	// TimeLimit is zero when the time limiter is switched off.
	TimeLimit           Duration
	CancelRunningFuture Setting[bool]
	// MaxConcurrentCalls is zero when calls pass no bulkhead.
	MaxConcurrentCalls Setting[int]
	BulkheadWait       Duration

	// bookings are those that the running breaker gave to samples of exception classes.
	bookings map[string]string
}

// Minimum is the number of calls that the window needs before the breaker can open.
func (b Breaker) Minimum() int {
	if b.WindowType.Value == CountBased {
		return min(b.MinimumCalls.Value, b.WindowSize.Value)
	}
	return b.MinimumCalls.Value
}

// CallsToReach is the least count among total calls whose rate reaches a threshold, in Resilience4j's float32 arithmetic.
func CallsToReach(threshold float64, total int) int {
	return sort.Search(total, func(count int) bool { return float32(count)*100/float32(total) >= float32(threshold) })
}

// Wait bounds how long the breaker stays open on its nth opening in a row, counted from 1.
// The bounds differ only for a randomized wait.
func (b Breaker) Wait(opening int) (least, most time.Duration) {
	milliseconds := float64(b.WaitInOpen.Value.Milliseconds())
	if b.RandomizedWait.Value {
		spread := milliseconds * b.RandomFactor.Value
		return clamp(math.Floor(milliseconds-spread) * 1e6), clamp(math.Floor(milliseconds+spread+1) * 1e6)
	}
	for i := 1; b.ExponentialBackoff.Value && i < opening; i++ {
		milliseconds = math.Floor(milliseconds * b.BackoffMultiplier.Value)
	}
	wait := clamp(milliseconds * 1e6)
	if b.MaxWait.Value > 0 {
		wait = min(wait, b.MaxWait.Value)
	}
	return wait, wait
}

// BreakerNames lists the breakers of the routes, then the other declared ones, then those that the running app made.
func (c *Config) BreakerNames() []string {
	var names []string
	seen := map[string]bool{}
	add := func(name string) {
		if !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	for _, route := range c.Routes {
		for _, guard := range route.Breakers {
			add(guard.Name)
		}
	}
	for _, m := range Modules() {
		for _, block := range c.Blocks(m) {
			if block.Section == "instances" {
				add(block.Name)
			}
		}
	}
	if c.running != nil {
		for _, seen := range c.running.app.Breakers {
			add(seen.Name)
		}
	}
	return names
}

// Breaker gives the settings that a breaker of this name has or would be made with.
func (c *Config) Breaker(name string) Breaker {
	if c.running != nil {
		return c.running.breaker(name)
	}
	s := c.settingsFor(CircuitBreakers, name)
	b := Breaker{
		Name:                name,
		Declared:            c.modules[CircuitBreakers].instances[name] != nil,
		WindowType:          s.text("sliding-window-type", CountBased),
		WindowSize:          s.whole("sliding-window-size", 100),
		MinimumCalls:        s.whole("minimum-number-of-calls", 100),
		FailureRate:         s.number("failure-rate-threshold", 50),
		SlowCallRate:        s.number("slow-call-rate-threshold", 100),
		SlowCallDuration:    s.duration("slow-call-duration-threshold", time.Minute),
		WaitInOpen:          s.duration("wait-duration-in-open-state", time.Minute),
		AutomaticTransition: s.flag("automatic-transition-from-open-to-half-open-enabled", false),
		Probes:              s.whole("permitted-number-of-calls-in-half-open-state", 10),
		MaxWaitInHalfOpen:   s.duration("max-wait-duration-in-half-open-state", 0),
		RecordExceptions:    s.list("record-exceptions"),
		IgnoreExceptions:    s.list("ignore-exceptions"),
		// A block's list discards the predicate that it would inherit.
		RecordPredicate:    s.downTo("record-exceptions").text("record-failure-predicate", ""),
		IgnorePredicate:    s.downTo("ignore-exceptions").text("ignore-exception-predicate", ""),
		ResultPredicate:    s.text("record-result-predicate", ""),
		WritableStackTrace: s.flag("writable-stack-trace-enabled", true),
	}
	b.resolveBackoff(s.only("wait-duration-in-open-state"))

	// These three aren't part of a breaker's config: they are read from its instance, then from the default.
	if !b.Declared {
		s.blocks = nil
	}
	if fallback := c.modules[CircuitBreakers].configs["default"]; fallback != nil {
		s.blocks = append(slices.Clip(s.blocks), fallback)
	}
	b.HealthIndicator = s.flag("register-health-indicator", false)
	b.HealthMayFail = s.flag("allow-health-indicator-to-fail", false)
	b.EventBufferSize = s.whole("event-consumer-buffer-size", 100)

	c.resolveTimeLimiter(&b)
	c.resolveBulkhead(&b)
	return b
}

// resolveBackoff reads the back-off keys, which count only in the block that sets the wait.
func (b *Breaker) resolveBackoff(s settings) {
	b.ExponentialBackoff = s.flag("enable-exponential-backoff", false)
	b.RandomizedWait = s.flag("enable-randomized-wait", false)
	b.BackoffMultiplier = s.number("exponential-backoff-multiplier", 1.5)
	b.RandomFactor = s.number("randomized-wait-factor", 0.5)
	if !b.ExponentialBackoff.Value || b.BackoffMultiplier.Origin.IsDefault() {
		s.blocks = nil
	}
	b.MaxWait = s.duration("exponential-max-wait-duration-in-open-state", 0)
}

const switches = "spring.cloud.circuitbreaker.resilience4j"

func (c *Config) resolveTimeLimiter(b *Breaker) {
	s := c.settingsFor(TimeLimiters, b.Name)
	b.TimeLimit = s.duration("timeout-duration", time.Second)
	b.CancelRunningFuture = s.flag("cancel-running-future", true)

	off := c.Root.At(Child(switches+".disable-time-limiter-map", b.Name))
	if off == nil || !slices.Contains(off.Names, b.Name) {
		off = c.Root.At(switches + ".disable-time-limiter")
	}
	b.TimeLimit = switchedOff(b.TimeLimit, off, true)
	if c.MVC {
		b.TimeLimit = switchedOff(b.TimeLimit, c.Root.At(switches+".disable-thread-pool"), true)
	}
}

func (c *Config) resolveBulkhead(b *Breaker) {
	s := c.settingsFor(Bulkheads, b.Name)
	b.MaxConcurrentCalls = s.whole("max-concurrent-calls", 25)
	b.BulkheadWait = s.duration("max-wait-duration", 0)
	if c.MVC {
		b.MaxConcurrentCalls = b.MaxConcurrentCalls.Doubted("a blocking breaker's bulkhead depends on the classpath")
	} else if _, own := c.modules[Bulkheads].instances[b.Name]; c.Release.breakerTrain < train2025_0 && (c.filtered[b.Name] || !own) {
		// Before 2025.0 a filter passes no bulkhead, and only an annotation does.
		b.MaxConcurrentCalls = byDefault(0)
	}
	b.MaxConcurrentCalls = switchedOff(b.MaxConcurrentCalls, c.Root.At("spring.cloud.circuitbreaker.bulkhead.resilience4j.enabled"), false)
}

// switchedOff makes a setting zero if a switch has the value that turns it off.
func switchedOff[T any](setting Setting[T], toggle *properties.Node, offWhen bool) Setting[T] {
	if toggle.Text() == "" {
		return setting
	}
	if state, ok := properties.ParseBool(toggle.Text()); toggle.Value.Known && (!ok || state != offWhen) {
		return setting
	}
	var zero T
	return properties.WithValue(toggle.Value.Setting, zero)
}
