package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// explainState gives the cause of a breaker that stayed closed, or opened, against a claim of these states.
func (b breaker) explainState(ctx context.Context, s *runner.Session, f judge.Finding, claimed ...string) judge.Finding {
	opened := slices.ContainsFunc(b.Transitions, func(t record.Transition) bool { return t.To == "OPEN" })
	switch toOpen := slices.Contains(claimed, "OPEN") || slices.Contains(claimed, "HALF_OPEN"); {
	case f.Verdict != record.Failed:
	case toOpen && !opened && b.State == "CLOSED":
		return f.Because(b.whyClosed(ctx, s))
	case !toOpen && b.State == "OPEN" && b.FailureRate >= b.FailureRateThreshold:
		return f.Because(b.lastFailure(ctx, s))
	case !toOpen && b.State == "OPEN" && b.SlowCallRate >= b.SlowCallRateThreshold:
		return f.Because(fmt.Sprintf("Breaker %q opened on slow calls: %.4g%% were, against a threshold of %.4g%%.", b.name, b.SlowCallRate, b.SlowCallRateThreshold))
	}
	return f
}

func (b breaker) lastFailure(ctx context.Context, s *runner.Session) string {
	if last := s.LastFailure(ctx, b.on, b.name); last != "" {
		return fmt.Sprintf("Breaker %q %s.", b.name, last)
	}
	return ""
}

func (b breaker) whyClosed(ctx context.Context, s *runner.Session) string {
	switch {
	case b.Calls == 0:
		return ""
	case b.Failed+b.Slow == 0:
		return b.whyUncounted(ctx, s)
	case b.FailureRate >= 0 && b.Failed == 0:
		return fmt.Sprintf("Breaker %q has a slow-call rate of %.4g%%, below its threshold of %.4g%%.", b.name, b.SlowCallRate, b.SlowCallRateThreshold)
	case b.FailureRate >= 0:
		return fmt.Sprintf("Breaker %q has a failure rate of %.4g%%, below its threshold of %.4g%%.", b.name, b.FailureRate, b.FailureRateThreshold)
	}
	config, err := s.Config(ctx, b.on)
	if err != nil || config == nil || !config.Breaker(b.name).MinimumCalls.Known {
		return fmt.Sprintf("Breaker %q has fewer calls than its minimum, so it has no rate to act on yet.", b.name)
	}
	cause := fmt.Sprintf("Breaker %q needs %d calls before it acts", b.name, config.Breaker(b.name).Minimum())
	for _, o := range config.Overrides() {
		if o.Breaker == b.name && (o.Key == "minimum-number-of-calls" || o.Key == "sliding-window-size") {
			return fmt.Sprintf("%s: %s.", cause, o)
		}
	}
	return cause + "."
}

// whyUncounted names the trap that makes a breaker miss the faults which this scenario set.
func (b breaker) whyUncounted(ctx context.Context, s *runner.Session) string {
	config, err := s.Config(ctx, b.on)
	serverErrors, others := s.Injected()
	if err != nil || config == nil || !serverErrors && !others {
		return ""
	}
	rules := []string{"failure-hidden", "failure-not-recorded"}
	if !others {
		rules = slices.Insert(rules, 0, "status-not-counted")
	}
	findings := lint.Check(config)
	for _, rule := range rules {
		for _, f := range findings {
			hidden := rule == "failure-hidden"
			if about := !hidden && f.Breaker == b.name || hidden && f.Breaker != b.name && strings.Contains(f.Message, " "+b.name); f.Rule == rule && about {
				return springconfig.Printable(fmt.Sprintf("%s: %s [%s]", f.Place(), f.Message, f.Rule))
			}
		}
	}
	return ""
}
