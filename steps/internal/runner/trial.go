package runner

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/attribution"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/replica"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/subject"
	"github.com/breakertest/breakertest/targets/load"
)

const (
	// firstTrial keeps trials' traffic ids clear of scenarios'.
	firstTrial = 900_000_000
	// trialTimeout leaves room for retries, and for the latest answer that a survey tries.
	trialTimeout = time.Minute
	// mostStruck is how often a bug in the app may strike one trial before it is taken for the rule.
	mostStruck = 3
)

// trial is one request outside any scenario, and all that came of it.
type trial struct {
	record.Request
	way *attribution.Way
	// hits are in order of arrival, and calls in the order in which they began.
	hits    []mockHit
	calls   []record.BreakerEvent
	refused []string
	defect  string
}

type mockHit struct {
	record.Hit
	mock string
}

// try sends one request to a clean system, after arrange, if given, has set a fault up. A request that a bug in
// the app struck shows nothing of the fault, so the bug is noted and another request is sent.
func (s *stage) try(ctx context.Context, app string, target load.Target, arrange func(*observer) error) (t trial, err error) {
	for range mostStruck {
		if t, err = s.tryOnce(ctx, app, target, arrange); err != nil || t.defect == "" {
			break
		}
		s.note(subject.EmptyBodyDefect)
	}
	return t, err
}

func (s *stage) tryOnce(ctx context.Context, app string, target load.Target, arrange func(*observer) error) (t trial, err error) {
	if err := s.clean(ctx); err != nil {
		return t, err
	}
	o := newObserver(s, 0, func(entry record.Entry) { t.take(s, app, entry) })
	if err := o.Sync(ctx); err != nil {
		return t, err
	}
	t.calls, o.refused, o.defect = nil, nil, ""
	if arrange != nil {
		if err := arrange(o); err != nil {
			return t, err
		}
	}
	f := s.newFlow(firstTrial+int(s.trials.Add(1)), app, load.Plan{Targets: []load.Target{target}, Count: 1, Clients: 1, Timeout: trialTimeout}, nil, 0)
	if err := o.launch(ctx, f); err != nil {
		return t, err
	}
	<-f.attack.Done()
	if err := o.Sync(ctx); err != nil {
		return t, err
	}
	if f.summary.Unreached != "" {
		return t, f.unreached()
	}
	t.way, t.refused, t.defect = f.evidence.Routes[0], o.refused, o.defect
	slices.SortStableFunc(t.hits, func(a, b mockHit) int { return cmp.Compare(a.At, b.At) })
	slices.SortStableFunc(t.calls, func(a, b record.BreakerEvent) int { return cmp.Compare(a.At-a.Took, b.At-b.Took) })
	return t, poll.Sleep(ctx, s.subjects[app].Pace(t.way.ID))
}

func (t *trial) take(s *stage, app string, entry record.Entry) {
	switch e := entry.(type) {
	case record.Requests:
		t.Request = e.Items[0]
	case record.Hits:
		for _, hit := range e.Items {
			if !isTelemetry(hit) && (s.file.Token == nil || s.file.Token.Issuer != e.Service || hit.Traffic != 0) {
				t.hits = append(t.hits, mockHit{hit, e.Service})
			}
		}
	case record.BreakerEvents:
		for _, event := range e.Items {
			if replica.App(e.App) == app && attribution.EndsCall(event.Type) {
				t.calls = append(t.calls, event)
			}
		}
	case record.Refusal:
		s.keepRefusal(e)
	}
}

func (t *trial) breakers() (names []string) {
	for _, call := range t.calls {
		names = appendNew(names, call.Breaker)
	}
	return names
}

func (t *trial) upstreams() (names []string) {
	for _, hit := range t.hits {
		names = appendNew(names, hit.mock)
	}
	return names
}

// failures are the calls that ended in an exception.
func (t *trial) failures() []record.BreakerEvent {
	return slices.DeleteFunc(slices.Clone(t.calls), func(call record.BreakerEvent) bool { return call.Error == "" })
}

// healthy reports whether nothing went wrong. A redirect with no hit is most often to a login page.
func (t *trial) healthy() bool {
	return t.Status > 0 && len(t.failures()) == 0 && (t.Status < http.StatusMultipleChoices || t.Status < http.StatusBadRequest && len(t.hits) > 0)
}
