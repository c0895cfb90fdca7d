package tune

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// This file reads how a breaker books calls from its place in the app: a route's filters, or annotations.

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
