package runner

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/reports/record"
)

func (s *Session) latest(ctx context.Context) (*flow, error) {
	if err := s.Sync(ctx); err != nil {
		return nil, err
	}
	if len(s.flows) == 0 {
		return nil, Refusal(judge.That(false, "requests to judge", "no traffic has been sent"))
	}
	return s.flows[len(s.flows)-1], nil
}

// Loading reports whether background load is running.
func (s *Session) Loading() bool { return s.background != nil }

// JudgeRequests applies an assertion to the latest traffic step's requests, as the record has them.
func (s *Session) JudgeRequests(ctx context.Context, assertion func(judge.Requests) judge.Finding) (judge.Finding, error) {
	f, err := s.latest(ctx)
	if err != nil {
		return judge.Finding{}, err
	}
	var finding judge.Finding
	if f == s.background {
		finding, err = s.judgeSoFar(ctx, f, assertion)
	} else {
		finding = assertion(until(&err, s.run.record.Requests(f.ID)))
	}
	if _, defect := s.troubles(); finding.Verdict == record.Failed && defect == "" {
		for _, name := range f.Breakers {
			if last, _ := s.LastError(ctx, f.app, name); last != "" {
				finding = finding.Because(fmt.Sprintf("Breaker %q last failed with %q.", name, last))
			}
		}
	}
	return finding, err
}

// judgeSoFar judges the requests that running load has been due to send. Those still in flight
// count as unknown, and are waited for only while they could change the verdict.
func (s *Session) judgeSoFar(ctx context.Context, f *flow, assertion func(judge.Requests) judge.Finding) (finding judge.Finding, err error) {
	due := 1 + int64((s.Now()-f.At).Seconds()*f.Rate)
	_, err = poll.Holds(ctx, f.plan.Timeout, func() (decided bool, err error) {
		if err := s.Sync(ctx); err != nil {
			return false, err
		}
		var inFlight int64
		finding = assertion(func(yield func(record.Request) bool) {
			inFlight = due
			lastEnded := false
			for r := range until(&err, s.run.record.Requests(f.ID)) {
				if r.Seq >= due {
					continue
				}
				inFlight, lastEnded = inFlight-1, lastEnded || r.Seq == due-1
				if !yield(r) {
					return
				}
			}
			pending := record.Request{Seq: due - 1, Break: record.BreakGaveUp, Error: judge.InFlight}
			if lastEnded {
				pending.Seq = 0
			}
			for range inFlight {
				if !yield(pending) {
					return
				}
			}
		})
		return inFlight == 0 || finding.Verdict != record.Inconclusive, err
	})
	return finding, err
}

// AttemptsDoubt says why the latest traffic step's attempts could not be counted, if they could not.
func (s *Session) AttemptsDoubt() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.flows[len(s.flows)-1]
	for _, way := range f.evidence.Routes {
		switch _, isApp := s.stage.Apps[way.Upstream]; {
		case f.evidence.Unjoined && way.Opaque:
			return "The app's own client passes no headers on, so attempts can be joined to requests only when those are sent one after another; send them so, or count what the mock received."
		case f.evidence.Unjoined:
			return "The mock's requests came without the X-Vegeta-Attack and X-Vegeta-Seq headers, so they cannot be joined to the client's; let those through, or count what the mock received."
		case !way.Mocked && !isApp:
			return "These requests do not end at a mock, so their attempts cannot be counted."
		}
	}
	return ""
}

// AwaitResponse waits for a request of the background load that ends from now on and suits.
func (s *Session) AwaitResponse(ctx context.Context, limit time.Duration, suits judge.Predicate) (after time.Duration, found bool, err error) {
	began := s.Now()
	s.mu.Lock()
	s.background.listener = func(r *record.Request) {
		if end := r.Due + r.Latency - began; r.Due+r.Lag >= began && end <= limit && (!found || end < after) && suits.Holds(*r) {
			after, found = end, true
		}
	}
	s.mu.Unlock()
	_, err = poll.Holds(ctx, limit, func() (bool, error) {
		err := s.collect(ctx, s.Now() >= began+limit)
		s.mu.Lock()
		defer s.mu.Unlock()
		return found, err
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.background.listener = nil
	return after, found, err
}

// JudgeHits applies an assertion to what a mock received from the latest traffic step.
func (s *Session) JudgeHits(ctx context.Context, subject Subject, assertion func(judge.Hits) judge.Finding) (judge.Finding, error) {
	if err := s.needsMock(subject); err != nil {
		return judge.Finding{}, err
	}
	f, err := s.latest(ctx)
	if err != nil {
		return judge.Finding{}, err
	}
	s.proof.asked = append(s.proof.asked, subject)
	finding := assertion(func(yield func(record.Hit) bool) {
		for hit := range s.hits(&err, subject) {
			if (hit.Traffic == f.ID || hit.Traffic == 0 && hit.At >= f.At) && !yield(hit) {
				return
			}
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.summary.Total() == 0 && finding.Verdict == record.Passed {
		finding = judge.That(false, finding.Expected, "no request has ended yet").Because("An assertion over no requests never passes.")
	}
	if f.summary.Total() > 0 {
		finding = finding.Because("The client saw " + f.summary.String() + ".")
	}
	return finding, err
}

// hits yields what a subject has received in this scenario, and stores any error in reading it.
func (s *Session) hits(err *error, subject Subject) judge.Hits {
	paths := mock.Script{Path: s.run.record.Masked(subject.Path)}
	return func(yield func(record.Hit) bool) {
		for batch := range until(err, s.run.record.Hits(s.scenario.id)) {
			if batch.Service != subject.Mock || subject.Instance != 0 && subject.Instance != batch.Instance {
				continue
			}
			for _, hit := range batch.Items {
				if paths.Covers(hit.Path) && !yield(hit) {
					return
				}
			}
		}
	}
}

// unlessDisturbed withdraws a failure that the machine may have caused since the first traffic.
func (s *Session) unlessDisturbed(failure judge.Finding) judge.Finding {
	if len(s.flows) == 0 {
		return failure
	}
	now := s.Now()
	time.Sleep(stallNotice)
	stalls := s.Stalls()
	s.mu.Lock()
	defer s.mu.Unlock()
	first := slices.MinFunc(s.flows, func(a, b *flow) int { return cmp.Compare(a.At, b.At) })
	unprovoked := 0
	for _, f := range s.flows {
		unprovoked += f.evidence.Unprovoked
	}
	return failure.UnlessDisturbed(stalls, first.At, now, unprovoked)
}

// until yields the values of a sequence up to its first error, which it stores.
func until[T any](err *error, values iter.Seq2[T, error]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for value, problem := range values {
			if problem != nil {
				*err = problem
				return
			}
			if !yield(value) {
				return
			}
		}
	}
}
