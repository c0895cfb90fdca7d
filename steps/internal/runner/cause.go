package runner

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/subject"
)

// A failure gets the one cause that the evidence shows, or none.

// causeOf explains the request that counted against a claim.
func (s *Session) causeOf(ctx context.Context, failure judge.Finding) string {
	r := failure.Against
	if r == nil {
		return ""
	}
	f, seq := s.locate(r.Seq)
	s.mu.Lock()
	way := f.evidence.Route(seq)
	s.mu.Unlock()
	method, _, _ := strings.Cut(f.targetOf(seq), " ")
	timedOut := r.EndedBy == record.ByTimeLimiter || r.EndedBy == record.ByResponseTimeout
	switch unserved := subject.UnservedFallback(way, method, r); {
	case failure.Measured > 0 && !timedOut:
		return ""
	case failure.Measured == 0 && unserved != "":
		return unserved
	case r.Source == record.FromUpstream || slices.Contains([]record.Ender{record.ByUnknown, record.ByClient, record.ByGateway, record.ByRateLimiter}, r.EndedBy):
		return ""
	}
	for _, name := range slices.Backward(way.Breakers) {
		if len(s.stage.Apps[f.app].Replicas) > 0 {
			if cause := s.replicasLastFailures(ctx, f.app, name); cause != "" {
				return cause
			}
			continue
		}
		switch last := s.LastFailure(ctx, f.app, name); {
		case last == "":
		case r.EndedBy == record.ByOpenBreaker && len(way.Breakers) == 1:
			return fmt.Sprintf("Breaker %q was open, having %s.", name, last)
		default:
			return fmt.Sprintf("Breaker %q %s.", name, last)
		}
	}
	return ""
}

// replicasLastFailures speaks of each, since the record does not show which of them a request went to.
func (s *Session) replicasLastFailures(ctx context.Context, app, name string) string {
	var causes []string
	for _, one := range s.stage.sourcesOf(app) {
		if last := s.LastFailure(ctx, one, name); last != "" {
			causes = append(causes, fmt.Sprintf("Breaker %q on %s %s.", name, one, last))
		}
	}
	return strings.Join(causes, "\n")
}

// LastFailure is such as `last failed with "..."`, or empty. For a time limit that no file shows, it says where that comes from.
func (s *Session) LastFailure(ctx context.Context, app, name string) string {
	last, _ := s.LastError(ctx, app, name)
	if last == "" {
		return ""
	}
	text := fmt.Sprintf("last failed with %q", last)
	config, err := s.Config(ctx, app)
	if err != nil || config == nil || !strings.Contains(last, "java.util.concurrent.TimeoutException") {
		return text
	}
	switch limit := config.Breaker(name).TimeLimit; {
	case !limit.Known || limit.Value == 0:
	case limit.Origin.IsDefault():
		text += ", since no time limit is set for it and the default is " + springconfig.FormatDuration(limit.Value)
	case limit.Origin.InFiles.Value != "":
		text += fmt.Sprintf(", since it runs with a time limit of %s, not the %s of %s", springconfig.FormatDuration(limit.Value), limit.Origin.InFiles.Value, limit.Origin.InFiles.Place())
	}
	return text
}

// Injected reports what the scenario has had the mocks do so far: answer with a 5xx, or fail in another way.
func (s *Session) Injected() (serverErrors, others bool) {
	for _, fault := range s.proof.faults {
		others = others || len(fault.answers) == 0
		for _, answer := range fault.answers {
			plain := answer.Reply == record.ReplyStatus
			serverErrors, others = serverErrors || plain && answer.Status >= http.StatusInternalServerError, others || !plain
		}
	}
	return serverErrors, others
}

// deeperCause is one that lies before the step's own: a bug in the app, a fault that was overruled, or the fence.
func (s *Session) deeperCause(failure judge.Finding) string {
	overruled := s.overruled()
	s.mu.Lock()
	defer s.mu.Unlock()
	reachedNoMock := len(s.flows) > 0 && s.flows[len(s.flows)-1].summary.Attempts == 0
	named := slices.ContainsFunc(s.refused, func(address string) bool { return strings.Contains(failure.Cause+failure.Observed, address) })
	switch {
	case s.defect != "":
		return s.defect
	case named || len(s.refused) > 0 && reachedNoMock:
		return fenceHint(s.refused)
	}
	return overruled
}

func fenceHint(refused []string) string {
	return "The fence refused connections to " + strings.Join(refused, ", ") + "; give each address to a mock or a service in the harness file."
}
