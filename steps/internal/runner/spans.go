package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/internal/spanformat"
	"github.com/breakertest/breakertest/internal/waterfall"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/load"
)

// mostSpanServices bounds the names that are followed, should an app make them up as it goes.
const mostSpanServices = 100

// spanSource is what a stage has learnt of its apps' spans.
type spanSource struct {
	// heard is set once any has come, and silent from a wait in vain until the first span of a request comes.
	heard, silent bool
	// learnt are the names in the spans of apps whose config gives none.
	learnt map[string]string
}

// traces is what a scenario holds of its requests' spans.
type traces struct {
	sample *waterfall.Sample
	// reached has, by the name in its spans, the latest end that each service has reported.
	reached map[string]time.Duration
	// passed has, by the same name, every request that a service sent a span of. It is nil unless a step asks.
	passed map[string]waterfall.Set
	// unread says why some spans may be missing.
	unread string
}

// tracingFor gives a load its trace ids, and asks the apps to trace only a part of a large one.
func (s *stage) tracingFor(plan load.Plan) span.Tracing {
	switch s.file.Traces {
	case harness.NoTraces:
		return span.Tracing{}
	case harness.AllTraces:
		return span.NewTracing()
	}
	rate := max(plan.Rate, plan.EndRate)
	for _, stage := range plan.Stages {
		rate = max(rate, stage.Rate)
	}
	return span.NewTracing().Thinned(rate, plan.Count)
}

// describeTracing notes what it takes to find the evidence on each of a flow's requests later.
func (s *stage) describeTracing(f *flow) {
	t := s.tracingFor(f.plan)
	t.App, t.Subject = f.app, s.file.Key()
	t.OwnIDs = slices.ContainsFunc(f.plan.Targets, func(target load.Target) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(target.Header)), span.IsHeader)
	})
	for _, way := range f.evidence.Routes {
		t.Breakers = append(t.Breakers, way.Breakers)
	}
	if !slices.ContainsFunc(t.Breakers, func(breakers []string) bool { return len(breakers) != len(f.Breakers) }) {
		t.Breakers = nil
	}
	f.Tracing = t
}

// takeSpans follows a Drain of the mock.
func (o *observer) takeSpans(ctx context.Context, from *mock.Client) error {
	spans, unread, err := from.Spans(ctx, o.stage.epoch)
	if unread != "" {
		o.traces.unread = unread
		o.stage.note(fmt.Sprintf("Some spans could not be read: %s.", unread))
	}
	for _, received := range spans {
		o.takeSpan(received)
	}
	return err
}

func (o *observer) drainCollector(ctx context.Context) error {
	collector := o.stage.Collector
	if collector == nil {
		return nil
	}
	if _, err := collector.Drain(ctx, o.stage.epoch); err != nil {
		return err
	}
	return o.takeSpans(ctx, collector)
}

func (o *observer) takeSpan(received spanformat.Received) {
	t, s := &o.traces, received.Span
	o.stage.spans.heard = true
	_, followed := t.reached[s.Service]
	if followed = followed || len(t.reached) < mostSpanServices; followed {
		t.reached[s.Service] = max(t.reached[s.Service], s.At+s.Took)
	}
	prefix, seq, ok := span.SplitID(received.Trace)
	i := slices.IndexFunc(o.flows, func(f *flow) bool { return f.Tracing.Prefix == prefix })
	if !ok || i < 0 || !o.flows[i].Tracing.Sampled(seq) {
		return
	}
	key := waterfall.Key{Traffic: o.flows[i].ID, Seq: seq}
	if s.Parent == span.ClientID {
		o.stage.spans.silent = false
		o.stage.learnName(o.flows[i].app, s.Service)
	}
	t.sample.AddSpan(key, s)
	if t.passed == nil || !followed {
		return
	}
	for _, name := range []string{s.Service, o.stage.servicePeer(s)} {
		if t.passed[name] == nil {
			t.passed[name] = waterfall.Set{}
		}
		t.passed[name].Add(key)
	}
}

// servicePeer names the service of the harness file that a span called, if it did. Such a one may send no spans itself.
func (s *stage) servicePeer(call span.Span) string {
	if _, isService := s.file.Services[call.Peer]; isService && call.Kind == span.Client {
		return call.Peer
	}
	return ""
}

// learnName takes the first span of a trace for that of an app with no name, unless it could be another's.
func (s *stage) learnName(app, name string) {
	if s.Apps[app].SpanName != "" || s.spans.learnt[name] != "" || s.isKnownSpanName(name) || s.file.HasRealServices() {
		return
	}
	if s.spans.learnt == nil {
		s.spans.learnt = map[string]string{}
	}
	s.spans.learnt[name] = app
}

func (s *stage) isKnownSpanName(name string) bool {
	return s.serviceOf(name) != name || slices.Contains(slices.Concat(s.file.AppNames(), s.file.ServiceNames()), name)
}

// serviceOf turns the name in an app's spans into the one that scenarios use.
func (s *stage) serviceOf(name string) string {
	if app := s.spans.learnt[name]; app != "" {
		return s.shownName(app)
	}
	for _, app := range slices.Sorted(maps.Keys(s.Apps)) {
		if name != "" && strings.EqualFold(s.Apps[app].SpanName, name) {
			return s.shownName(app)
		}
	}
	return name
}

func (s *stage) renamed(spans []span.Span) []span.Span {
	spans = slices.Clone(spans)
	for i := range spans {
		spans[i].Service = s.serviceOf(spans[i].Service)
	}
	return spans
}

// sampleRequest also keeps the slowest of each request and stage of a mix, in a scenario whose steps may ask for it.
func (o *observer) sampleRequest(f *flow, r *record.Request) {
	part := ""
	if o.traces.passed != nil {
		stage, _ := slices.BinarySearch(f.stageEnds, r.Seq+1)
		part = fmt.Sprint(stage, " ", f.nameOf(r.Seq), " ", f.targetOf(r.Seq))
	}
	o.traces.sample.AddRequest(&f.Traffic, r, part)
}
