package tune

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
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
		names = append(names, g.Name)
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
	return fmt.Errorf("there is no breaker %q; there are %s", name, listed(names))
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

var outcomes = map[ending]springconfig.Outcome{
	responseTimedOut: springconfig.ResponseTimedOut, timeLimited: springconfig.TimeLimiterFired, bulkheadFull: springconfig.BulkheadFull,
}

func (s *subject) book(end ending, what string, booking springconfig.Booking) {
	switch booking {
	case springconfig.BookedIgnored:
		s.guard.books[end] = model.Ignored
	case springconfig.BookedSuccess:
		s.guard.books[end] = model.Success
	case springconfig.BookedUnknown:
		s.assume("The config does not show how %s is booked; it is taken as a failure.", what)
		fallthrough
	case springconfig.BookedFailure:
		s.guard.books[end] = model.Failure
	}
}

func (s *subject) readRoute(booked bool) {
	filter := *s.filter
	filter.Breaker = &s.breaker
	s.guard.responseTimeout = s.route.ResponseTimeout.Value
	for _, end := range []ending{responseTimedOut, timeLimited, bulkheadFull} {
		if end == responseTimedOut && s.guard.responseTimeout > 0 || end == timeLimited || end == bulkheadFull && s.guard.bulkhead > 0 {
			s.book(end, outcomes[end].String(), filter.Book(outcomes[end]))
		}
	}
	if booked && s.failure != Reset && filter.BookStatus(int(s.failure)) == springconfig.BookedSuccess && filter.Book(springconfig.Reset) == springconfig.BookedFailure {
		s.warn("%s does not count %s, so the failures that it booked are taken as reset connections", s.breaker.Name, s.failure.noun())
		s.failure = Reset
	}
	if s.failure == Reset {
		s.book(errored, s.failure.noun(), filter.Book(springconfig.Reset))
	} else {
		s.book(errored, s.failure.noun(), filter.BookStatus(int(s.failure)))
	}
	if len(s.route.Breakers) > 1 {
		s.warn("route %s has other breakers, whose time limits and fallbacks are left out", s.route.ID)
	}
	switch r := s.route.Retry; {
	case r == nil:
	case !r.Known || r.Retries.Value > mostRetries:
		s.warn("the Retry filter at %s cannot be followed, and is left out", r.Origin.Place())
	case booked:
		s.assume("The breaker's own counts already allow for retries, so outages are timed without them.")
	default:
		s.readRetry(*r)
	}
}

const mostRetries = 20

func (s *subject) readRetry(r springconfig.Retry) {
	policy := retry{retries: r.Retries.Value, firstBackoff: r.FirstBackoff, maxBackoff: r.MaxBackoff, factor: r.Factor, timeout: r.Timeout}
	policy.on[responseTimedOut] = r.RetriesOutcome(springconfig.ResponseTimedOut)
	if policy.on[errored] = r.RetriesStatus(int(s.failure)); s.failure == Reset {
		policy.on[errored] = r.RetriesOutcome(springconfig.Reset)
	}
	methods := strings.Join(r.Methods.Value, " or ")
	switch {
	case methods == "":
	case r.Position > s.filter.Position:
		s.guard.inside = policy
		s.assume("Requests are %s, which Retry repeats inside the breaker: up to %d attempts are one call.", methods, policy.retries+1)
	case s.filter.Fallback != "":
		s.assume("Retry lies outside a breaker with a fallback, which answers first, so no request is repeated.")
	default:
		// Out here, a listed status is an exception, and no longer an answer.
		if slices.Contains(s.filter.StatusCodes.Value, int(s.failure)) {
			policy.on[errored] = r.RetriesOutcome(springconfig.ListedStatus)
		}
		policy.on[timeLimited] = r.RetriesOutcome(springconfig.TimeLimiterFired)
		s.guard.outside = policy
		if !policy.on[errored] {
			s.assume("Retry lies outside the breaker, where it does not repeat %s; try --fail-with reset.", s.failure.noun())
			return
		}
		s.assume("Requests are %s, which Retry repeats outside the breaker: each of up to %d attempts is a call.", methods, policy.retries+1)
	}
}

// readCode is for a breaker on no route. An annotation brings only the parts that are named beside it.
func (s *subject) readCode() {
	s.guard.books[errored], s.guard.books[responseTimedOut] = model.Failure, model.Failure
	s.book(timeLimited, outcomes[timeLimited].String(), s.breaker.Book(springconfig.TimeLimiterFired))
	s.book(bulkheadFull, outcomes[bulkheadFull].String(), s.breaker.Book(springconfig.BulkheadFull))
	s.assume("The breaker is on no route, so each failure is taken to raise an exception that it records. Retries and timeouts in code are left out.")
	annotations := s.annotations()
	if annotations["CircuitBreaker"] && !annotations["TimeLimiter"] {
		s.guard.timeLimit = 0
	}
	if !annotations["Bulkhead"] && (annotations["CircuitBreaker"] || s.breaker.MaxConcurrentCalls.Origin.IsDefault()) {
		s.guard.bulkhead = 0
	}
}

// annotations lists those in the sources that have the breaker's name, or one that a constant hides.
func (s *subject) annotations() map[string]bool {
	pattern := regexp.MustCompile(`@(CircuitBreaker|TimeLimiter|Bulkhead)\s*\([^)]*?\bname\s*=\s*(?:"` + regexp.QuoteMeta(s.breaker.Name) + `"|[A-Za-z])`)
	found := map[string]bool{}
	for _, file := range s.config.Java.Sources {
		if text, err := os.ReadFile(file); err == nil && strings.Contains(string(text), "resilience4j") {
			for _, match := range pattern.FindAllStringSubmatch(springconfig.WithoutComments(string(text)), -1) {
				found[match[1]] = true
			}
		}
	}
	return found
}

// blindToErrors says why no setting of the breaker can make errors open it, or is empty.
func (s *subject) blindToErrors() string {
	switch {
	case s.guard.books[errored] == model.Failure:
		return ""
	case s.failure != Reset && !slices.Contains(s.filter.StatusCodes.Value, int(s.failure)):
		return fmt.Sprintf("%s is booked as a success, so no setting makes errors open the breaker; add it to the filter's statusCodes at %s", s.failure.noun(), s.filter.Origin.Place())
	}
	return s.failure.noun() + " is not booked as a failure, so no setting makes errors open the breaker; see its record-exceptions and ignore-exceptions"
}

// blindToHangs is blindToErrors for a hang.
func (s *subject) blindToHangs() string {
	g := &s.guard
	switch c := g.play(hanging); {
	case g.counts(c) || g.bulkhead > 0 && g.books[bulkheadFull] == model.Failure:
		return ""
	case c.took >= forever:
		return "no time limit ends a call that hangs, so a hang opens the breaker only if the HTTP client has a timeout; add one"
	}
	return "a timeout is not booked as a failure, so a hang does not open the breaker; see its record-exceptions and ignore-exceptions"
}
