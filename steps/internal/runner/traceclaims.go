package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/internal/waterfall"
	"github.com/breakertest/breakertest/reports/record"
)

// spanMargin is how long a claim waits for spans that are overdue.
const spanMargin = 5 * time.Second

// JudgeTimeIn judges how long the slowest request in the scope spent in a mock, an app or a service.
func (s *Session) JudgeTimeIn(ctx context.Context, name string, bound judge.Bound, expected string) (judge.Finding, error) {
	var slowest record.Request
	finding, err := s.JudgeRequests(ctx, func(requests judge.Requests) judge.Finding {
		found := false
		for r := range requests {
			if !found || r.Latency > slowest.Latency {
				slowest, found = r, true
			}
		}
		return judge.That(found, expected, "no such request")
	})
	if err != nil || finding.Verdict != record.Passed {
		return finding, err
	}
	e, err := s.evidenceOn(slowest)
	if err != nil {
		return finding, err
	}
	f, _ := s.locate(slowest.Seq)
	warning, isMock := finding.Warning, s.stage.Mocks[name] != nil
	_, err = s.awaitSpans(ctx, spanMargin, func() bool {
		name := s.stage.serviceOf(name)
		w := s.waterfallOf(e)
		least, most := w.TimeInApp(name)
		doubt := s.spanDoubt(name)
		switch {
		case isMock:
			least, most = w.TimeAtMock(name)
			doubt = fmt.Sprintf("The evidence does not show which calls to %q were this request's, or when each was given up; send the requests one after another, or turn the app's tracing on.", name)
		case s.cannotHaveReached(f, &e.Request, name):
			most = least
		// A client that passes no trace headers on leaves no sign of its call.
		case least == 0, s.traces.sample.Dropped > 0, s.traces.unread != "":
			most = e.Request.Latency
		}
		finding = judge.Spent{Request: e.Request, Place: name, Least: least, Most: most, Reached: w.Reached(name), Account: w.Account()}.Judge(bound, expected, doubt)
		if finding.Verdict == record.Passed && !isMock && !s.knowsService(name) {
			finding = finding.Undecided(doubt)
		}
		// An app's own span is more exact than what the client saw of it, and shows when it gave an attempt up.
		entryTraces := s.stage.Apps[f.app].SpanDelay > 0 && e.Request.Break == record.Unbroken
		if s.mayGetSpans(e) && entryTraces && !w.Entered() && s.stage.Owned {
			return false
		}
		return finding.Verdict != record.Inconclusive || !s.mayGetSpans(e)
	})
	if finding.Verdict == record.Passed {
		finding.Warning = cmp.Or(warning, finding.Warning)
	}
	return finding, err
}

// knowsService tells a name of the harness file, or of some span, from what may be a misspelling. It needs the lock.
func (s *Session) knowsService(name string) bool {
	file := s.run.File
	return slices.Contains(slices.Concat([]string{file.Key()}, file.AppNames()[1:], file.ServiceNames(), s.heardServices()), name)
}

func (s *Session) heardServices() (heard []string) {
	for _, sent := range slices.Sorted(maps.Keys(s.traces.reached)) {
		heard = appendNew(heard, s.stage.serviceOf(sent))
	}
	return heard
}

// JudgeSpansOf judges that every request in the scope, kept or not, has a span of a mock, an app or a service.
func (s *Session) JudgeSpansOf(ctx context.Context, name, expected string) (judge.Finding, error) {
	if _, err := s.latest(ctx); err != nil {
		return judge.Finding{}, err
	}
	find := s.presenceInApp
	if s.stage.Mocks[name] != nil {
		find = s.presenceAtMock
	}
	presence, doubt, err := find(ctx, name)
	if err != nil {
		return judge.Finding{}, err
	}
	return s.JudgeRequests(ctx, func(requests judge.Requests) judge.Finding {
		s.mu.Lock()
		defer s.mu.Unlock()
		return judge.EveryTrace(requests, expected, doubt, func(r record.Request) (has, lacks bool) {
			f, seq := s.locate(r.Seq)
			r.Seq = seq
			return presence(f, &r)
		})
	})
}

// presence says whether a request's trace surely has a span of something, or surely lacks one.
type presence func(*flow, *record.Request) (has, lacks bool)

func (s *Session) presenceAtMock(_ context.Context, name string) (_ presence, doubt string, err error) {
	hit, byPrefix := waterfall.Set{}, map[string]int{}
	for _, f := range s.flows {
		byPrefix[f.Tracing.Prefix] = f.ID
	}
	var unnamed []time.Duration
	for h := range s.hits(&err, Subject{Mock: name}) {
		if key, named := waterfall.RequestOf(&h, byPrefix); named {
			hit.Add(key)
		} else if !span.IsTelemetry(h.Path) {
			unnamed = append(unnamed, h.At)
		}
	}
	slices.Sort(unnamed)
	return func(f *flow, r *record.Request) (has, lacks bool) {
		if hit.Has(waterfall.Key{Traffic: f.ID, Seq: r.Seq}) {
			return true, false
		}
		next := sort.Search(len(unnamed), func(i int) bool { return unnamed[i] >= r.Due+r.Lag })
		during := next < len(unnamed) && unnamed[next] <= r.Due+r.Latency
		return during && f.Tracing.Alone, !during && r.Break != record.BreakHangUp && !judge.Abandoned(*r)
	}, fmt.Sprintf("Some calls to %q name no request, or a client left before they could be made; send the requests one after another, and let clients wait.", name), err
}

func (s *Session) presenceInApp(ctx context.Context, asked string) (_ presence, doubt string, err error) {
	var name string
	var sets []waterfall.Set
	var reached time.Duration
	overdue := false
	presence := func(f *flow, r *record.Request) (has, lacks bool) {
		key := waterfall.Key{Traffic: f.ID, Seq: r.Seq}
		if slices.ContainsFunc(sets, func(set waterfall.Set) bool { return set.Has(key) }) {
			return true, false
		}
		// An app sends spans in the order in which they end, and has ended its part in what it answered.
		answered := r.Break == record.Unbroken && (r.Source == record.FromUpstream || name == s.stage.shownName(f.app))
		passedOver := overdue && answered && reached > r.Due+r.Latency && s.traces.unread == "" && !f.Tracing.OwnIDs
		return false, passedOver || s.cannotHaveReached(f, r, name)
	}
	settled := func() bool {
		name, sets, doubt = s.stage.serviceOf(asked), nil, s.spanDoubt(s.stage.serviceOf(asked))
		for sent, set := range s.traces.passed {
			if sent != "" && (sent == asked || s.stage.serviceOf(sent) == name) {
				sets, reached = append(sets, set), max(reached, s.traces.reached[sent])
			}
		}
		open := false
		for r := range s.requestsInScope(&err) {
			f, seq := s.locate(r.Seq)
			r.Seq = seq
			has, lacks := presence(f, &r)
			if lacks {
				return true
			}
			open = open || !has && !f.Tracing.OwnIDs
		}
		return !open || !s.stage.mayHearSpans()
	}
	done, problem := s.awaitSpans(ctx, spanMargin, settled)
	if overdue = !done; problem != nil {
		err = problem
	}
	return presence, doubt, err
}

// cannotHaveReached holds for another app than the one that took a request, if that rejected it or passed it to a mock.
func (s *Session) cannotHaveReached(f *flow, r *record.Request, name string) bool {
	way := f.evidence.Route(r.Seq)
	app := s.stage.Apps[name]
	if app == nil || name == f.app || !way.Known || way.Opaque || way.Direct {
		return false
	}
	// A fallback may call anything, so the app must have had the time to say so.
	if r.Source == record.FromFallback && (app.SpanDelay == 0 || s.Now() < r.Due+r.Latency+app.SpanDelay+spanMargin/2) {
		return false
	}
	return way.Mocked || r.EndedBy == record.ByOpenBreaker && r.Attempts == 0 && !way.RetriesBreaker
}

// spanDoubt says why spans of an app may be missing, and what to do. It needs the lock.
func (s *Session) spanDoubt(name string) string {
	switch heard := s.heardServices(); {
	case slices.ContainsFunc(s.scoped(), func(f *flow) bool { return f.Tracing.OwnIDs }):
		return "These requests carry a trace header of the scenario's own, so their spans cannot be told apart; leave that header out."
	case s.traces.unread != "":
		return fmt.Sprintf("Some spans could not be read: %s.", s.traces.unread)
	case s.traces.sample.Dropped > 0:
		return fmt.Sprintf("%s did not fit into what the harness keeps; send fewer requests at once.", judge.Plural(s.traces.sample.Dropped, "span"))
	case len(heard) == 0:
		return fmt.Sprintf("No app has sent a span. Turn Micrometer tracing on in %q, with an exporter for Zipkin or OTLP, or name a mock.", name)
	case !slices.Contains(heard, name):
		return fmt.Sprintf("No span has come from %q, only from %s; check the name, and that its tracing is on.", name, strings.Join(heard, ", "))
	}
	return fmt.Sprintf("Some spans have not come in time, and may yet; check that %q traces every request that asks for it, and that its callers pass the trace headers on.", name)
}
