package runner

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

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
	for _, f := range s.scoped() {
		f.judged = true
	}
	return s.flows[len(s.flows)-1], nil
}

// Loading reports whether background load is running.
func (s *Session) Loading() bool { return s.background != nil }

// JudgeRequests applies an assertion to the requests in the step's scope, as they were received.
func (s *Session) JudgeRequests(ctx context.Context, assertion func(judge.Requests) judge.Finding) (judge.Finding, error) {
	f, err := s.latest(ctx)
	if err != nil {
		return judge.Finding{}, err
	}
	var finding judge.Finding
	if f == s.background {
		finding, err = s.judgeSoFar(ctx, f, 0, assertion)
	} else {
		finding = f.unlessStale(assertion(s.requestsInScope(&err)), f.lastSent)
	}
	if finding.Verdict == record.Failed && finding.Cause == "" {
		finding.Cause = s.causeOf(ctx, finding)
	}
	return finding, err
}

// JudgeClaim is JudgeRequests for an assertion that can be asked twice. On running load, it warns
// of a pass that the requests since the last change do not bear out.
func (s *Session) JudgeClaim(ctx context.Context, assertion func(judge.Requests) judge.Finding) (judge.Finding, error) {
	finding, err := s.JudgeRequests(ctx, assertion)
	if err == nil && finding.Verdict == record.Failed && finding.Measured > 0 {
		return s.withTimeAccount(ctx, finding)
	}
	f := s.background
	if err != nil || finding.Verdict != record.Passed || f != s.flows[len(s.flows)-1] || f.change.at == 0 {
		return finding, err
	}
	since, err := s.judgeSoFar(ctx, f, f.dueBy(f.change.at), assertion)
	if since.Verdict == record.Failed {
		finding.Warning = fmt.Sprintf("this holds only thanks to requests from before line %d; since then: %s. "+
			`To speak of the whole load, put "the load stops" first`, f.change.line, since.Observed)
	}
	return finding, err
}

// InnerTrouble names a breaker of another app that failed or rejected a call while the latest traffic passed through that app.
func (s *Session) InnerTrouble() (warning string, err error) {
	if len(s.stage.Apps) == 1 {
		return "", nil
	}
	flows := s.scoped()
	for batch := range until(&err, s.run.record.BreakerEvents(s.scenario.id)) {
		for _, event := range batch.Items {
			behind := func(f *flow) bool {
				return batch.App != f.app && slices.Contains(f.Services, batch.App) && event.At >= f.At
			}
			if (event.Type == "ERROR" || event.Type == "NOT_PERMITTED") && slices.ContainsFunc(flows, behind) {
				return fmt.Sprintf("this step sees only the first hop, and behind it breaker %q of %q failed or rejected a call; "+
					"send the requests on %[2]q, or assert: every response came from the upstream", event.Breaker, batch.App), nil
			}
		}
	}
	return "", err
}

// judgeSoFar judges the requests that running load has been due to send from one Seq on, with at least one since the last change.
// Those still in flight count as unknown, and are waited for only while they could change the verdict.
func (s *Session) judgeSoFar(ctx context.Context, f *flow, first int64, assertion func(judge.Requests) judge.Finding) (finding judge.Finding, err error) {
	due, picks := f.dueBy(s.Now()), s.scope.picks(f)
	needed := first
	if f.change.at > 0 {
		needed = f.dueBy(f.change.at)
	}
	for !picks(needed) {
		needed++
	}
	if due <= needed {
		if err := poll.Sleep(ctx, f.At+time.Duration(float64(needed)/f.Rate*float64(time.Second))-s.Now()); err != nil {
			return finding, err
		}
		due = needed + 1
	}
	s.judgedUpTo = due - first
	_, err = poll.Holds(ctx, f.plan.Timeout, func() (decided bool, err error) {
		if err := s.Sync(ctx); err != nil {
			return false, err
		}
		inFlight := 0
		finding = assertion(func(yield func(record.Request) bool) {
			ended := make([]bool, due-first)
			for r := range s.requestsInScope(&err) {
				if first <= r.Seq && r.Seq < due {
					if ended[r.Seq-first] = true; !yield(r) {
						return
					}
				}
			}
			for seq := first; seq < due; seq++ {
				if !ended[seq-first] && picks(seq) {
					if inFlight++; !yield(record.Request{Seq: seq, Break: record.BreakGaveUp, Error: judge.InFlight}) {
						return
					}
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
	for _, f := range s.scoped() {
		if doubt := s.attemptsDoubt(f); doubt != "" {
			return doubt
		}
	}
	return ""
}

func (s *Session) attemptsDoubt(f *flow) string {
	for i, way := range f.evidence.Routes {
		switch _, isApp := s.stage.Apps[way.Upstream]; {
		case s.scope.Request != "" && !f.isNamed(int64(i), s.scope.Request):
		case f.evidence.Unjoined && way.Opaque && s.run.Senders != nil:
			return "The app's own client passes no headers on, and the senders' clocks are too loosely known to join attempts to requests by time; leave out --senders, or count what the mock received."
		case f.evidence.Unjoined && way.Opaque:
			return "The app's own client passes no headers on, so attempts can be joined to requests only when those are sent one after another; send them so, or count what the mock received."
		case f.evidence.Unjoined:
			return "The mock's requests came without the X-Vegeta-Attack and X-Vegeta-Seq headers, so they cannot be joined to the client's; let those through, or count what the mock received."
		case !way.Mocked && !isApp:
			return "These requests do not end at a mock, so their attempts cannot be counted."
		case f.summary.Attempts == 0 && slices.ContainsFunc(append(slices.Clip(way.Upstreams), way.Upstream), func(name string) bool { return s.silenced(f, Subject{Mock: name}) }):
			return "The mock took no connections, so it could not have counted an attempt; let it answer or reset connections."
		}
	}
	return ""
}

// AwaitResponse waits for a request of the background load that ends from now on and suits.
func (s *Session) AwaitResponse(ctx context.Context, limit time.Duration, suits judge.Predicate) (after time.Duration, found bool, err error) {
	began := s.Now()
	s.mu.Lock()
	s.background.judged = true
	s.background.listener = func(r *record.Request) {
		if end := r.Due + r.Latency - began; r.Due+r.Lag >= began && end <= limit && (!found || end < after) && suits.Holds(*r) {
			after, found = end, true
		}
	}
	s.mu.Unlock()
	_, err = poll.Holds(ctx, limit, func() (bool, error) {
		last := s.Now() >= began+limit
		if last {
			if err := s.flushSenders(ctx); err != nil {
				return false, err
			}
		}
		err := s.collect(ctx, last)
		s.mu.Lock()
		defer s.mu.Unlock()
		return found, err
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.background.listener = nil
	return after, found, err
}

// unlessDisturbed withdraws a failure that the machine or a lost sender may have caused since the first traffic.
func (s *Session) unlessDisturbed(failure judge.Finding) judge.Finding {
	if len(s.flows) == 0 {
		return failure
	}
	now := s.Now()
	time.Sleep(stallNotice)
	if err := s.flushSenders(context.Background()); err != nil {
		return failure.Undecided(err.Error())
	}
	stalls := s.Stalls()
	s.mu.Lock()
	defer s.mu.Unlock()
	first := slices.MinFunc(s.flows, byStart)
	needlessTimeouts := 0
	for _, f := range s.flows {
		needlessTimeouts += f.evidence.NeedlessTimeouts
	}
	return failure.UnlessDisturbed(stalls, first.At, now, needlessTimeouts)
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
