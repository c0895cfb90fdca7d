package waterfall_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/internal/waterfall"
	"github.com/breakertest/breakertest/reports/record"
)

const ms = time.Millisecond

type observed struct {
	alone   bool
	request record.Request
	hits    []record.Hit
	events  []record.BreakerEvent
	spans   []span.Span
}

var tracing = span.NewTracing()

func (o observed) build() *waterfall.Waterfall {
	traffic := &record.Traffic{ID: 1, Targets: []string{"GET /a"}, Breakers: []string{"aCB"}, Tracing: tracing}
	traffic.Tracing.Alone = o.alone
	e := waterfall.NewEvidence(traffic, &o.request)
	e.Spans = o.spans
	g := waterfall.NewGatherer(e)
	g.AddHits(record.Hits{Service: "a", Instance: 1, Items: o.hits})
	g.AddEvents(record.BreakerEvents{App: "gateway", Items: o.events})
	return waterfall.Build(e)
}

func wantRows(t *testing.T, w *waterfall.Waterfall, want ...string) {
	t.Helper()
	var got []string
	for _, r := range w.Rows[1:] {
		got = append(got, strings.TrimRight(fmt.Sprintf("%s%s %s %d-%d %s", strings.Repeat(" ", r.Depth-1), r.Service, r.Name, r.At/ms, r.End()/ms, r.Outcome), " "))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func hit(at, delay time.Duration, status int) record.Hit {
	return record.Hit{At: at, Delay: delay, Status: status, Traffic: 1, Method: "GET", Path: "/a"}
}

var timedOut = record.BreakerEvent{At: 1010 * ms, Took: 1000 * ms, Breaker: "aCB", Type: "ERROR", Error: "java.util.concurrent.TimeoutException: late"}

func TestHitsAndEventsAloneShowACutAndItsFallback(t *testing.T) {
	w := observed{
		request: record.Request{Latency: 1300 * ms, Status: 503, EndedBy: record.ByTimeLimiter, Source: record.FromFallback},
		hits:    []record.Hit{hit(20*ms, 1500*ms, 200), {At: 30 * ms, Traffic: 1, Seq: 1}},
		// The others are those of requests beside it.
		events: []record.BreakerEvent{
			{At: 500 * ms, Took: 20 * ms, Breaker: "aCB", Type: "SUCCESS"}, timedOut, {At: 1100 * ms, Breaker: "aCB", Type: "NOT_PERMITTED"},
			{At: 1200 * ms, Took: 1100 * ms, Breaker: "otherCB", Type: "SUCCESS"},
		},
	}.build()
	wantRows(t, w,
		"gateway as the client saw it 0-1300",
		" gateway breaker aCB 10-1010 counted a failure: TimeoutException",
		"  a GET /a 20-1010 cut off; 200 was due after 1.5s",
		" gateway fallback 1010-1300 wrote the response")
	if got, want := w.Account(), "990ms in a, 290ms in the fallback of gateway and 20ms in gateway"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABreakerWhoseEventIsStampedLateStillHoldsItsCall(t *testing.T) {
	w := observed{
		request: record.Request{Latency: 1020 * ms}, hits: []record.Hit{hit(4*ms, 1500*ms, 200)}, events: []record.BreakerEvent{timedOut},
		spans: []span.Span{
			{ID: "s", Parent: span.ClientID, Service: "gateway", Name: "serve", Kind: span.Server, Took: 1020 * ms},
			{ID: "c", Parent: "s", Service: "gateway", Name: "call", Kind: span.Client, At: 2 * ms, Took: 1012 * ms},
		},
	}.build()
	if got, want := w.Account(), "1s in a and 20ms in gateway"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnAttemptWhoseEndWasNotSeenIsOnlyBounded(t *testing.T) {
	o := observed{request: record.Request{Latency: 1000 * ms, Status: 200}, hits: []record.Hit{hit(10*ms, 5000*ms, 200), hit(800*ms, 100*ms, 200)}}
	if least, most := o.build().TimeAtMock("a"); least != 100*ms || most != 890*ms {
		t.Errorf("without spans: from %s to %s", least, most)
	}
	o.hits[0].Header = "Traceparent: 00-" + tracing.ID(0) + "-c1-01\n"
	o.spans = []span.Span{
		{ID: "c1", Parent: "s", Service: "gateway", Name: "call", Kind: span.Client, At: 5 * ms, Took: 305 * ms},
		{ID: "s", Parent: span.ClientID, Service: "gateway", Name: "serve", Kind: span.Server, At: ms, Took: 990 * ms},
	}
	w := o.build()
	wantRows(t, w, "gateway serve 1-991", " gateway call 5-310", "  a attempt 1: GET /a 10-310 cut off; 200 was due after 5s", " a attempt 2: GET /a 800-900 200")
	if least, most := w.TimeAtMock("a"); least != 400*ms || most != 400*ms {
		t.Errorf("with spans: from %s to %s", least, most)
	}
}

func TestAHitWithoutTheHarnessHeadersIsJoinedOnlyOnEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		alone       bool
		header      string
		least, most time.Duration
	}{
		"by its trace id":           {false, "B3: " + tracing.ID(0) + "-c-1\n", 300 * ms, 300 * ms},
		"not another request's":     {true, "B3: " + tracing.ID(1) + "-c-1\n", 0, 0},
		"by time, when it is alone": {true, "", 300 * ms, 300 * ms},
		"and otherwise not":         {false, "", 0, 400 * ms},
	} {
		w := observed{alone: c.alone, request: record.Request{Latency: 400 * ms}, hits: []record.Hit{{At: 50 * ms, Delay: 300 * ms, Header: c.header}}}.build()
		if least, most := w.TimeAtMock("a"); least != c.least || most != c.most {
			t.Errorf("%s: from %s to %s", name, least, most)
		}
	}
}

func TestTimeInAnAppIsOpenUntilEachCallIsAnswered(t *testing.T) {
	o := observed{request: record.Request{Latency: 1000 * ms}, spans: []span.Span{
		{ID: "s", Parent: span.ClientID, Service: "gateway", Kind: span.Server, Took: 1000 * ms},
		{ID: "c1", Parent: "s", Service: "gateway", Kind: span.Client, Took: 300 * ms},
		{ID: "c2", Parent: "s", Service: "gateway", Kind: span.Client, At: 400 * ms, Took: 500 * ms},
		{ID: "o1", Parent: "c1", Service: "orders", Kind: span.Server, At: 50 * ms, Took: 200 * ms},
	}}
	if least, most := o.build().TimeInApp("orders"); least != 200*ms || most != 700*ms {
		t.Errorf("with a span to come: from %s to %s", least, most)
	}
	// B3 lets both ends of a call share a span.
	o.spans = append(o.spans, span.Span{ID: "c2", Parent: "s", Service: "orders", Kind: span.Server, At: 450 * ms, Took: 400 * ms})
	if least, most := o.build().TimeInApp("orders"); least != 600*ms || most != 600*ms {
		t.Errorf("with all: from %s to %s", least, most)
	}
}

func TestSpansFromAnotherClockOrInACircleAreStillDrawn(t *testing.T) {
	wantRows(t, observed{request: record.Request{Latency: 100 * ms}, spans: []span.Span{
		{ID: "s", Parent: span.ClientID, Service: "gateway", Name: "serve", At: time.Hour, Took: 80 * ms},
		{ID: "x", Parent: "y", Service: "gateway", Name: "x", At: time.Hour, Took: 10 * ms},
		{ID: "y", Parent: "x", Service: "gateway", Name: "y", At: time.Hour, Took: 20 * ms},
	}}.build(), "gateway serve 10-90", " gateway y 10-30", "  gateway x 10-20")
}

func TestASampleStaysSmallAndKeepsTheSlowestAndTheRare(t *testing.T) {
	const count, slowest, rare = 50_000, 31_007, 40_001
	sample, traffic := waterfall.NewSample(), &record.Traffic{ID: 1, Tracing: tracing}
	for seq := range int64(count) {
		// Latency keeps rising, so that each request is the slowest for a while.
		r, key := record.Request{Seq: seq, Status: 200, Latency: time.Duration(seq)}, waterfall.Key{Traffic: 1, Seq: seq}
		switch seq {
		case slowest:
			r.Latency = time.Hour
		case rare:
			r.Status, r.Latency = 418, 1
		}
		sample.AddSpan(key, span.Span{ID: "early", Name: strings.Repeat("x", 1000)})
		sample.AddRequest(traffic, &r, "")
		sample.AddSpan(key, span.Span{ID: "late"})
		sample.AddSpan(key, span.Span{ID: "late"})
	}
	held := 0
	for seq := range int64(count) {
		spans, kept := sample.Spans(waterfall.Key{Traffic: 1, Seq: seq})
		if held += len(spans); (seq == slowest || seq == rare) && (!kept || len(spans) != 2) {
			t.Errorf("request %d has %d spans", seq, len(spans))
		}
	}
	if kept := len(sample.Kept()); kept != 100+5+1 || held != 2*kept || sample.Dropped > 0 {
		t.Errorf("%d requests are kept with %d spans, and %d were dropped", kept, held, sample.Dropped)
	}
}
