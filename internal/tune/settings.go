package tune

import (
	"fmt"
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
)

var format = springconfig.FormatDuration

// Settings has values as they are written in a config, by their keys.
type Settings map[string]string

// key is a setting that a proposal may change, or must restate to keep it.
type key struct {
	module springconfig.Module
	name   string
	value  func(*guard) string
	origin func(springconfig.Breaker) springconfig.Origin
}

func keys() []key {
	type breaker = springconfig.Breaker
	type origin = springconfig.Origin
	const own = springconfig.CircuitBreakers
	return []key{
		{own, "sliding-window-type", (*guard).windowType, func(b breaker) origin { return b.WindowType.Origin }},
		{own, "sliding-window-size", func(g *guard) string { return fmt.Sprint(g.WindowSize) }, func(b breaker) origin { return b.WindowSize.Origin }},
		{own, "minimum-number-of-calls", func(g *guard) string { return fmt.Sprint(g.MinimumCalls) }, func(b breaker) origin { return b.MinimumCalls.Origin }},
		{own, "failure-rate-threshold", func(g *guard) string { return fmt.Sprint(g.FailureRate) }, func(b breaker) origin { return b.FailureRate.Origin }},
		{own, "slow-call-rate-threshold", func(g *guard) string { return fmt.Sprint(g.SlowCallRate) }, func(b breaker) origin { return b.SlowCallRate.Origin }},
		{own, "slow-call-duration-threshold", func(g *guard) string { return format(g.SlowAfter) }, func(b breaker) origin { return b.SlowCallDuration.Origin }},
		{own, "wait-duration-in-open-state", func(g *guard) string { return format(g.OpenWait) }, func(b breaker) origin { return b.WaitInOpen.Origin }},
		{own, "permitted-number-of-calls-in-half-open-state", func(g *guard) string { return fmt.Sprint(g.Probes) }, func(b breaker) origin { return b.Probes.Origin }},
		{springconfig.TimeLimiters, "timeout-duration", func(g *guard) string { return orNone(g.timeLimit, format(g.timeLimit)) }, func(b breaker) origin { return b.TimeLimit.Origin }},
		{springconfig.Bulkheads, "max-concurrent-calls", func(g *guard) string { return orNone(g.bulkhead, fmt.Sprint(g.bulkhead)) }, func(b breaker) origin { return b.MaxConcurrentCalls.Origin }},
	}
}

const none = "none"

func orNone[T int | time.Duration](limit T, text string) string {
	if limit == 0 {
		return none
	}
	return text
}

func (g *guard) windowType() string {
	if g.TimeBased {
		return springconfig.TimeBased
	}
	return springconfig.CountBased
}

func (g *guard) settings() Settings {
	all := Settings{}
	for _, k := range keys() {
		all[k.name] = k.value(g)
	}
	return all
}

// minimum is the number of calls that the window needs before it can open.
func (g *guard) minimum() int {
	if g.TimeBased {
		return g.MinimumCalls
	}
	return min(g.MinimumCalls, g.WindowSize)
}

// summary is the settings that decide when it opens, in a few words.
func (g *guard) summary() string {
	window := fmt.Sprintf("%d calls", g.WindowSize)
	if g.TimeBased {
		window = fmt.Sprintf("%ds", g.WindowSize)
	}
	return fmt.Sprintf("%v%% of %s, minimum %d, time limit %s", g.FailureRate, window, g.minimum(), orNone(g.timeLimit, format(g.timeLimit)))
}
