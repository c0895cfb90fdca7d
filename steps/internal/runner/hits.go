package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/reports/record"
)

// JudgeHits applies an assertion to what a mock received from the latest traffic step.
func (s *Session) JudgeHits(ctx context.Context, subject Subject, assertion func(judge.Hits) judge.Finding) (judge.Finding, error) {
	if err := s.needsMock(subject); err != nil {
		return judge.Finding{}, err
	}
	f, err := s.latest(ctx)
	if err == nil && f == s.background {
		err = s.awaitNews(ctx, f)
	}
	if err != nil {
		return judge.Finding{}, err
	}
	unjoined := false
	finding := assertion(s.hitsInScope(&err, subject, &unjoined))
	if unjoined {
		return finding.Undecided("Some of what the mock received does not name the client's request, so it cannot be narrowed to one request or stage; " +
			"leave that out, or give the mock's path with on."), err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.summary.Total() > 0 && s.scope == (Scope{}) {
		finding = finding.Because("The client saw " + f.summary.String() + ".")
	}
	return f.unlessStale(finding, f.heard), err
}

// awaitNews waits until running load has ended a request, or reached a mock, since the last change.
func (s *Session) awaitNews(ctx context.Context, f *flow) error {
	heard := func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return f.heard >= max(f.At, f.change.at)
	}
	_, err := poll.Holds(ctx, f.plan.Timeout, func() (bool, error) {
		if heard() {
			return true, nil
		}
		return false, s.Sync(ctx)
	})
	return err
}

// CountHits judges how many requests a mock received from the latest traffic step.
func (s *Session) CountHits(ctx context.Context, subject Subject, bound judge.Bound) (judge.Finding, error) {
	var count int64
	finding, err := s.JudgeHits(ctx, subject, func(hits judge.Hits) judge.Finding {
		count = countOf(hits)
		return judge.Received(count, bound)
	})
	if err != nil || finding.Verdict == record.Inconclusive {
		return finding, err
	}
	f := s.flows[len(s.flows)-1]
	if other := s.swappable(&err, f, subject, count, bound); other != 0 {
		return finding.Undecided(fmt.Sprintf("The load balancer's place could not be reset, so this count might as well have been that of instance %d; "+
			"send a multiple of %d requests, or allow one more or less.", other, len(s.stage.Mocks[subject.Mock]))), err
	}
	if finding.Verdict != record.Passed || !bound.Holds(0) {
		return finding, err
	}
	if s.scope != (Scope{}) && !s.anyInScope(&err) {
		return finding.Undecided("No such request was sent, so none could have reached the mock; send more."), err
	}
	s.proof.spared = append(s.proof.spared, claim{subject, s.step, count, bound})
	if running := s.background; running != nil && running != f && !bound.Holds(float64(count+countOf(s.hitsFrom(&err, running, subject)))) {
		finding.Warning = fmt.Sprintf(`this step speaks only of line %d, and the background load does reach %s; put "the load stops" first to count its requests`,
			s.lineOf(f.Step), subject)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch silenced := slices.ContainsFunc(s.scoped(), func(f *flow) bool { return s.silenced(f, subject) }); {
	case silenced && count == 0:
		return finding.Undecided(fmt.Sprintf("%s took no connections, so it could not have counted an attempt; "+
			`let it answer or reset connections, or say who ended the requests, as in: every request was ended by the open breaker.`, subject)), err
	case !slices.ContainsFunc(s.scoped(), func(f *flow) bool { return f.summary.Whole > 0 }):
		return finding.Undecided("No request has got a whole response, so more attempts might have followed; let clients wait for the answer."), err
	case silenced:
		finding.Warning = fmt.Sprintf("%s took no connections for a time, and counted no attempt then", subject)
	}
	return finding, err
}

func countOf(hits judge.Hits) (count int64) {
	for range hits {
		count++
	}
	return count
}

// silenced needs the lock.
func (s *Session) silenced(f *flow, subject Subject) bool {
	until := judge.Forever
	if f.over {
		until = f.end.At
	}
	return s.outages.Silenced(subject.Mock, subject.Instance, f.At, until)
}

// swappable finds an instance whose count would give another verdict, and differs only by where a round robin began.
func (s *Session) swappable(err *error, f *flow, subject Subject, count int64, bound judge.Bound) (instance int) {
	if subject.Instance == 0 || s.rewound(subject.Mock) {
		return 0
	}
	for i := range s.stage.Mocks[subject.Mock] {
		other := Subject{subject.Mock, i + 1, subject.Path}
		theirs := countOf(s.hitsInScope(err, other, new(bool)))
		s.mu.Lock()
		up := !s.silenced(f, other) && !s.silenced(f, subject)
		s.mu.Unlock()
		if up && (theirs == count-1 || theirs == count+1) && bound.Holds(float64(theirs)) != bound.Holds(float64(count)) {
			return other.Instance
		}
	}
	return 0
}

// rewound reports whether the scenario began with instance 1 next in turn. Eureka lists instances in any order.
func (s *Session) rewound(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, app := range s.stage.sources {
		for _, service := range app.Slate().Rewound {
			if standIn, _ := s.run.File.StandsFor("lb://" + service); standIn == name {
				return !slices.Contains(s.scenario.draft.Setup.Registered, name)
			}
		}
	}
	return false
}

func (s *Session) anyInScope(err *error) bool {
	for range s.requestsInScope(err) {
		return true
	}
	return false
}

// hitsInScope sets unjoined if there is a hit that may or may not belong.
func (s *Session) hitsInScope(err *error, subject Subject, unjoined *bool) judge.Hits {
	flows, picks := s.scoped(), map[int]func(int64) bool{}
	for _, f := range flows {
		picks[f.ID] = s.scope.picks(f)
	}
	began := slices.MinFunc(flows, byStart).At
	return func(yield func(record.Hit) bool) {
		for hit := range s.hits(err, subject) {
			loose := hit.Traffic == 0 && hit.At >= began
			*unjoined = *unjoined || loose && (s.scope.Request != "" || s.scope.Stage != 0 || s.capacity != nil && s.capacity.Step == flows[0].Step && !s.scope.Whole)
			if (loose || picks[hit.Traffic] != nil && picks[hit.Traffic](hit.Seq)) && !yield(hit) {
				return
			}
		}
	}
}

func (s *Session) hitsFrom(err *error, f *flow, subject Subject) judge.Hits {
	return func(yield func(record.Hit) bool) {
		for hit := range s.hits(err, subject) {
			if (hit.Traffic == f.ID || hit.Traffic == 0 && hit.At >= f.At) && !yield(hit) {
				return
			}
		}
	}
}

// hits yields what a subject has received in this scenario, and stores any error in reading it.
func (s *Session) hits(err *error, subject Subject) judge.Hits {
	paths := mock.Script{Path: subject.Path}
	return func(yield func(record.Hit) bool) {
		for batch := range until(err, s.run.record.HitsAsReceived(s.scenario.id)) {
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
