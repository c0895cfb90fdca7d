package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/schedule"
	"github.com/breakertest/breakertest/reports/record"
)

// Scope is the requests that an assertion speaks of. The zero Scope is all those of the latest traffic step.
type Scope struct {
	// Request is a mix's name for one, or its method and path as written.
	Request string
	// Stage counts from 1. It is -1 for a number that no stage can have.
	Stage int
	// Whole takes every traffic step so far, but for log-ins.
	Whole bool
	// Replicas is for a step that reads an app, whose binding takes it from here.
	Replicas Replicas
}

// OfRequests leaves out the Replicas.
func (s Scope) OfRequests() Scope {
	s.Replicas = Replicas{}
	return s
}

// String is the scope as a step writes it, after a space.
func (s Scope) String() string {
	var text strings.Builder
	if s.Request != "" {
		fmt.Fprintf(&text, ` for "%s"`, s.Request)
	}
	if s.Stage != 0 {
		fmt.Fprintf(&text, " in stage %d", s.Stage)
	}
	if s.Whole {
		text.WriteString(" in the whole scenario")
	}
	return text.String()
}

// Within has an action speak of a scope.
func (s Scope) Within(action Action) Action {
	return func(ctx context.Context, session *Session) (judge.Finding, error) {
		session.scope = s
		defer func() { session.scope = Scope{} }()
		finding, err := action(ctx, session)
		if finding.Expected != "" {
			finding.Expected += s.String()
		}
		return finding, err
	}
}

// scoped lists the flows in the scope, with the latest last.
func (s *Session) scoped() []*flow {
	if !s.scope.Whole {
		return s.flows[len(s.flows)-1:]
	}
	return slices.DeleteFunc(slices.Clone(s.flows), func(f *flow) bool { return f.logsIn })
}

func (f *flow) nameOf(seq int64) string {
	if f.Names == nil {
		return f.targetOf(seq)
	}
	return f.Names[seq%int64(len(f.Names))]
}

func (f *flow) isNamed(seq int64, name string) bool {
	return f.targetOf(seq) == name || f.nameOf(seq) == name
}

// picks tells a flow's requests in the scope by their Seq.
func (s Scope) picks(f *flow) func(seq int64) bool {
	first, end := int64(0), int64(flowSpacing)
	if s.Stage > 0 {
		ends := append([]int64{0}, schedule.Ends(f.Stages)...)
		first, end = ends[s.Stage-1], ends[s.Stage]
	}
	return func(seq int64) bool {
		return first <= seq && seq < end && (s.Request == "" || f.isNamed(seq, s.Request))
	}
}

// flowSpacing is added to the Seqs of each further flow of the whole scenario, which keeps them apart and in order.
const flowSpacing = 1 << 40

// locate takes the Seq that an assertion saw.
func (s *Session) locate(seq int64) (*flow, int64) {
	if !s.scope.Whole {
		return s.flows[len(s.flows)-1], seq
	}
	return s.flows[seq/flowSpacing], seq % flowSpacing
}

func (s *Session) offsetOf(f *flow) int64 {
	if !s.scope.Whole {
		return 0
	}
	return int64(slices.Index(s.flows, f)) * flowSpacing
}

// NamesOf gives a mix's name for a request that an assertion was given, and its method and path as written.
func (s *Session) NamesOf(r record.Request) (name, target string) {
	f, seq := s.locate(r.Seq)
	return f.nameOf(seq), f.targetOf(seq)
}

// requestsInScope yields the requests that have ended, as they were received.
func (s *Session) requestsInScope(err *error) judge.Requests {
	return func(yield func(record.Request) bool) {
		for _, f := range s.scoped() {
			picks, offset := s.scope.picks(f), s.offsetOf(f)
			for r := range until(err, s.run.record.RequestsAsReceived(f.ID)) {
				if !picks(r.Seq) {
					continue
				}
				if r.Seq += offset; !yield(r) {
					return
				}
			}
		}
	}
}

// Span is how long the load in the scope was meant to last, or has lasted.
func (s *Session) Span() time.Duration {
	flows := s.scoped()
	f := flows[len(flows)-1]
	s.mu.Lock()
	defer s.mu.Unlock()
	span := f.end.At - f.At
	switch {
	case s.scope.Stage > 0:
		return f.Stages[s.scope.Stage-1].Over
	case f.Duration > 0:
		span = f.Duration
	case f.Rate > 0 && f.over:
		span = time.Duration(float64(f.end.Asked) / f.Rate * float64(time.Second))
	case f.Rate > 0:
		span = time.Duration(float64(s.judgedUpTo) / f.Rate * float64(time.Second))
	}
	for _, earlier := range flows[:len(flows)-1] {
		span = max(span, earlier.end.At-f.At)
	}
	return span + f.At - slices.MinFunc(flows, byStart).At
}

func byStart(a, b *flow) int { return cmp.Compare(a.At, b.At) }
