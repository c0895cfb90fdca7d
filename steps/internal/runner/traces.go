package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/internal/spanformat"
	"github.com/breakertest/breakertest/internal/waterfall"
	"github.com/breakertest/breakertest/internal/wiring"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// tracesPerBatch keeps an entry of the record, and a request to Zipkin, small.
const tracesPerBatch = 50

// spanDelays is the longest that an app of the stage may hold a span back, and how many apps send any.
func (s *stage) spanDelays() (longest time.Duration, senders int) {
	for _, app := range s.Apps {
		if app.SpanDelay > 0 {
			longest, senders = max(longest, app.SpanDelay), senders+1
		}
	}
	if senders == 0 && s.spans.heard {
		return wiring.LongSpanDelay, 1
	}
	return longest, senders
}

// mayHearSpans is wider than spanDelays: an agent in an app, or an app given by URL, may send to a mock unannounced.
func (s *stage) mayHearSpans() bool {
	_, senders := s.spanDelays()
	return senders > 0 || wiring.StandsInForCollector(s.file) || !s.Owned && len(s.Mocks) > 0
}

// awaitSpans collects until done, which is called with the lock held, or until the spans are overdue by a margin.
func (s *Session) awaitSpans(ctx context.Context, margin time.Duration, done func() bool) (bool, error) {
	s.mu.Lock()
	delay, _ := s.stage.spanDelays()
	due := s.lastEnd() + cmp.Or(delay, wiring.LongSpanDelay) + margin
	s.mu.Unlock()
	return poll.Holds(ctx, due-s.Now(), func() (bool, error) {
		err := s.collect(ctx, false)
		s.mu.Lock()
		defer s.mu.Unlock()
		return err == nil && done(), err
	})
}

// lastEnd is when the last request ended, or now if load is running. It needs the lock.
func (s *Session) lastEnd() (last time.Duration) {
	for _, f := range s.flows {
		if last = max(last, f.end.At); !f.over {
			return s.Now()
		}
	}
	return last
}

// keepTraces waits for the last spans, sends the kept traces to any Zipkin, and records them.
func (s *Session) keepTraces(ctx context.Context) error {
	if err := s.awaitLastSpans(ctx); err != nil {
		return err
	}
	kept := s.traces.sample.Kept()
	for _, e := range kept {
		e.Spans = s.stage.renamed(e.Spans)
	}
	zipkin := s.run.File.Zipkin
	if zipkin == "" {
		kept = slices.DeleteFunc(kept, func(e *waterfall.Evidence) bool { return len(e.Spans) == 0 })
	} else if err := s.gather(kept...); err != nil {
		return err
	}
	for some := range slices.Chunk(kept, tracesPerBatch) {
		if zipkin != "" {
			if err := spanformat.SendToZipkin(ctx, zipkin, s.exported(some), s.stage.epoch); err != nil {
				s.stage.note(fmt.Sprintf("Zipkin at %s did not take some traces: %v. Start it, or correct zipkin in the harness file.", zipkin, err))
				zipkin = ""
			}
		}
		batch := span.Batch{Scenario: s.id, Zipkin: zipkin}
		for _, e := range some {
			batch.Items = append(batch.Items, span.Trace{Traffic: e.Traffic.ID, Seq: e.Request.Seq, Spans: e.Spans})
		}
		s.write(record.Traces{Batch: batch})
	}
	return nil
}

func (s *Session) awaitLastSpans(ctx context.Context) error {
	const margin = 2 * time.Second
	source := &s.stage.spans
	_, senders := s.stage.spanDelays()
	if senders == 0 || len(s.flows) == 0 || source.silent {
		return nil
	}
	whole, err := s.awaitSpans(ctx, margin, func() bool {
		// Nothing says which traces an inner app has a part in, so only time shows that it has sent them.
		for name, app := range s.stage.Apps {
			if name != system.Gateway && s.Now() < s.lastEnd()+app.SpanDelay {
				return false
			}
		}
		return !slices.ContainsFunc(s.traces.sample.Kept(), func(e *waterfall.Evidence) bool {
			return e.AwaitsSpans() && (s.stage.Apps[e.Traffic.Tracing.App].SpanDelay > 0 || len(s.stage.Apps) == 1)
		})
	})
	source.silent = !whole && err == nil
	return err
}

func (s *Session) exported(kept []*waterfall.Evidence) (spans []spanformat.Received) {
	mask := func(name, text string) string {
		return secretname.Replace(s.run.record.MaskedHeader(name, text), func(string) string { return "[masked]" })
	}
	for _, e := range kept {
		for _, each := range waterfall.Build(e).Spans() {
			spans = append(spans, spanformat.Received{Trace: e.Traffic.Tracing.ID(e.Request.Seq), Span: each.Masked(mask)})
		}
	}
	return spans
}

// gather reads back the hits and the events of some requests.
func (s *Session) gather(wanted ...*waterfall.Evidence) (err error) {
	gatherer := waterfall.NewGatherer(wanted...)
	for batch := range until(&err, s.run.record.Hits(s.id)) {
		gatherer.AddHits(batch)
	}
	for batch := range until(&err, s.run.record.BreakerEvents(s.id)) {
		gatherer.AddEvents(batch)
	}
	return err
}

// evidenceOn takes a request as an assertion was given it.
func (s *Session) evidenceOn(r record.Request) (*waterfall.Evidence, error) {
	f, seq := s.locate(r.Seq)
	r.Seq = seq
	e := waterfall.NewEvidence(&f.Traffic, &r)
	return e, s.gather(e)
}

// waterfallOf has the spans that have come so far. It needs the lock.
func (s *Session) waterfallOf(e *waterfall.Evidence) *waterfall.Waterfall {
	spans, _ := s.traces.sample.Spans(e.Key())
	e.Spans = s.stage.renamed(spans)
	return waterfall.Build(e)
}

// mayGetSpans holds for a request whose spans are asked for and kept. It needs the lock.
func (s *Session) mayGetSpans(e *waterfall.Evidence) bool {
	_, kept := s.traces.sample.Spans(e.Key())
	return s.stage.mayHearSpans() && kept && e.Traffic.Tracing.Sampled(e.Request.Seq) && !e.Traffic.Tracing.OwnIDs
}

// withTimeAccount has a failed claim on latency say where the time of the request that decided it went.
func (s *Session) withTimeAccount(ctx context.Context, failure judge.Finding) (judge.Finding, error) {
	var err error
	var nearest *record.Request
	miss := func(r *record.Request) time.Duration {
		return min((r.Latency - failure.Measured).Abs(), (r.Latency - r.Streaming - failure.Measured).Abs())
	}
	for r := range s.requestsInScope(&err) {
		if against := failure.Against; against != nil && r.Seq == against.Seq || against == nil && (nearest == nil || miss(&r) < miss(nearest)) {
			nearest = new(r)
		}
	}
	if err != nil || nearest == nil {
		return failure, err
	}
	e, err := s.evidenceOn(*nearest)
	if err != nil {
		return failure, err
	}
	var account string
	_, err = s.awaitSpans(ctx, time.Second, func() bool {
		w := s.waterfallOf(e)
		account = w.Account()
		_, senders := s.stage.spanDelays()
		return senders == 0 || !s.mayGetSpans(e) || w.Entered() && (senders == 1 || w.CallsAreAnswered())
	})
	if account == "" {
		return failure, err
	}
	// Failures are grouped by their cause, so one that has a cause keeps it as it is.
	if failure.Cause != "" {
		failure.Observed += fmt.Sprintf("; request %d spent %s", e.Request.Seq+1, account)
		return failure, err
	}
	return failure.Because(fmt.Sprintf("Request %d took %s: %s.", e.Request.Seq+1, judge.Brief(e.Request.Latency), account)), err
}
