package generate

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
)

var errNeedsApp = errors.New("only the running app can tell")

// doubts are the first of some settings that is not known at all, and the first that only the files give.
type doubts struct{ unknown, overridable error }

// rely takes a setting at the files' value, and notes why no scenario may assert it, if so.
func rely[T any](d *doubts, what string, setting *springconfig.Setting[T]) {
	switch {
	case setting.Known:
	case setting.Origin.Tentative():
		d.overridable = cmp.Or(d.overridable, fmt.Errorf("%w %s, which %s", errNeedsApp, what, setting.Origin.Doubt))
		setting.Known = true
	default:
		d.unknown = cmp.Or(d.unknown, fmt.Errorf("%s is not known (%s)", what, setting.Origin))
	}
}

// readGuard gives the guard its own copy of the breaker's settings.
func readGuard(source springconfig.Guard) (*guard, error) {
	var d doubts
	b, what := *source.Breaker, "a setting of "+source.Name
	for _, setting := range []*springconfig.Setting[string]{&b.WindowType, &b.RecordPredicate, &b.IgnorePredicate} {
		rely(&d, what, setting)
	}
	for _, setting := range []*springconfig.Setting[[]string]{&b.RecordExceptions, &b.IgnoreExceptions} {
		rely(&d, what, setting)
	}
	for _, setting := range []*springconfig.Setting[int]{&b.WindowSize, &b.MinimumCalls, &b.Probes} {
		rely(&d, what, setting)
	}
	for _, setting := range []*springconfig.Setting[float64]{&b.FailureRate, &b.SlowCallRate, &b.BackoffMultiplier, &b.RandomFactor} {
		rely(&d, what, setting)
	}
	for _, setting := range []*springconfig.Setting[bool]{&b.ExponentialBackoff, &b.RandomizedWait, &b.AutomaticTransition} {
		rely(&d, what, setting)
	}
	for _, setting := range []*springconfig.Duration{&b.SlowCallDuration, &b.WaitInOpen, &b.MaxWait, &b.MaxWaitInHalfOpen} {
		rely(&d, what, setting)
	}
	settings, err := model.SettingsOf(b)
	source.Breaker = &b
	return &guard{Guard: source, settings: settings, doubt: d.overridable, harmless: map[answer]bool{}}, cmp.Or(d.unknown, err)
}
