package tune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// subject is a breaker in its place in an app.
type subject struct {
	config  *springconfig.Config
	breaker springconfig.Breaker
	// route and filter are nil for a breaker that only code calls.
	route   *springconfig.Route
	filter  *springconfig.Guard
	failure Failure
	guard   guard
	// warnings are reasons to doubt the figures, and assumptions what they rest on.
	warnings, assumptions []string
}

func newSubject(q Question) (*subject, error) {
	s := &subject{config: q.Config, breaker: q.Config.Breaker(q.Breaker), failure: q.Failure}
	if err := s.checkName(); err != nil {
		return nil, err
	}
	if err := s.findRoute(q.Route); err != nil {
		return nil, err
	}
	b := &s.breaker
	if doubt := trustFiles(b); doubt != "" {
		s.warn("these are the files' settings, but they %s; --live asks the running app", doubt)
	}
	settings, err := model.SettingsOf(*b)
	if err == nil && !b.TimeLimit.Known {
		err = fmt.Errorf("timeout-duration is not known (%s)", b.TimeLimit.Origin)
	}
	if err != nil {
		return nil, fmt.Errorf("breaker %s: %w; give placeholders with --env, and see breakertest lint", b.Name, err)
	}
	s.guard = guard{Settings: settings, timeLimit: b.TimeLimit.Value}
	if b.MaxConcurrentCalls.Known {
		s.guard.bulkhead = b.MaxConcurrentCalls.Value
	}
	if s.route == nil {
		s.readCode()
	} else {
		s.readRoute(q.Traffic.Booked)
	}
	if s.guard.bulkhead > 0 && b.BulkheadWait.Value > 0 {
		s.warn("a full bulkhead is taken to reject at once, though this one waits %s", format(b.BulkheadWait.Value))
	}
	return s, nil
}

func (s *subject) warn(text string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(text, args...))
}

func (s *subject) assume(text string, args ...any) {
	s.assumptions = append(s.assumptions, fmt.Sprintf(text, args...))
}

func (s *subject) checkName() error {
	name, names := s.breaker.Name, s.config.BreakerNames()
	for _, g := range s.config.Defaults.Breakers {
		if !slices.Contains(names, g.Name) {
			names = append(names, g.Name)
		}
	}
	configured := slices.ContainsFunc(s.config.Blocks(springconfig.CircuitBreakers), func(b *springconfig.Block) bool { return b.Name == name })
	if name != "" && (slices.Contains(names, name) || configured || s.config.Java.Mentions(name)) {
		return nil
	}
	if nearest, ok := springconfig.Nearest(name, names); ok {
		return fmt.Errorf("there is no breaker %q; did you mean %q?", name, nearest)
	}
	if len(names) == 0 {
		return fmt.Errorf("there is no breaker %q, nor any other; name the app's folder or files, add --profile, or use --live if code makes it", name)
	}
	return fmt.Errorf("there is no breaker %q; there are %s, and --live finds those that only code makes", name, listed(names))
}

func listed(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func (s *subject) findRoute(id string) error {
	var ids []string
	for _, route := range s.config.Routes {
		i := slices.IndexFunc(route.Breakers, func(g springconfig.Guard) bool { return g.Name == s.breaker.Name })
		if i < 0 {
			continue
		}
		if ids = append(ids, route.ID); s.route == nil && (id == "" || id == route.ID) {
			s.route, s.filter = &route, &route.Breakers[i]
		}
	}
	switch {
	case s.route == nil && id != "":
		return fmt.Errorf("breaker %s is not on a route %q; it is on %s", s.breaker.Name, id, cmp.Or(listed(ids), "none"))
	case len(ids) > 1:
		s.assume("Routes %s share the breaker. The rate is their sum, and all are taken to be like %s; --route picks another.", listed(ids), s.route.ID)
	}
	return nil
}

// trustFiles takes the files' word for settings that code or a config server may override, and returns the doubt.
func trustFiles(b *springconfig.Breaker) (doubt string) {
	return cmp.Or(
		trust(&b.WindowType), trust(&b.WindowSize), trust(&b.MinimumCalls), trust(&b.FailureRate), trust(&b.SlowCallRate),
		trust(&b.SlowCallDuration), trust(&b.WaitInOpen), trust(&b.MaxWait), trust(&b.ExponentialBackoff), trust(&b.RandomizedWait),
		trust(&b.BackoffMultiplier), trust(&b.RandomFactor), trust(&b.AutomaticTransition), trust(&b.Probes),
		trust(&b.MaxWaitInHalfOpen), trust(&b.TimeLimit), trust(&b.MaxConcurrentCalls), trust(&b.RecordExceptions),
		trust(&b.IgnoreExceptions), trust(&b.RecordPredicate), trust(&b.IgnorePredicate),
	)
}

func trust[T any](setting *springconfig.Setting[T]) (doubt string) {
	if !setting.Origin.Tentative() {
		return ""
	}
	setting.Known = true
	return setting.Origin.Doubt
}
