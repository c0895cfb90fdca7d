package reports

import (
	"math"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/reports/record"
)

const markup = `<img src=x onerror=alert(1)></script>`

// cut adds two requests that a time limit cuts off. The gateway sent its span of the second, which is the slower.
func (s *sample) cut(zipkin string) *sample {
	start := s.plan("cut", nil, "I send 2 requests").begin()
	s.traffic++
	s.write(record.Traffic{
		ID: s.traffic, Scenario: s.id, At: start, Targets: []string{"GET /api/ai/chat"}, Breakers: []string{"aiCB"},
		Tracing: span.Tracing{Prefix: "5b8efff798038103d269b6", Alone: true},
	})
	for seq := range int64(2) {
		due := start + time.Duration(seq)*2*time.Second + 500*ms
		s.write(
			record.Requests{Scenario: s.id, Traffic: s.traffic, Items: []record.Request{
				{Seq: seq, Due: due, Latency: 1100*ms + time.Duration(seq)*100*ms, Status: 503, EndedBy: record.ByTimeLimiter, Source: record.FromFallback, Attempts: 1},
			}},
			record.Hits{Scenario: s.id, Service: "ai-service", Instance: 1, Items: []record.Hit{
				{At: due + 100*ms, Traffic: s.traffic, Seq: seq, Method: "GET", Path: "/chat", Status: 200, Delay: 1500 * ms},
			}},
			record.BreakerEvents{Scenario: s.id, App: "gateway", Items: []record.BreakerEvent{
				{At: due + 1050*ms, Took: time.Second, Breaker: "aiCB", Type: "ERROR", Error: "java.util.concurrent.TimeoutException: within 1000ms"},
			}})
	}
	s.write(record.Traces{Batch: span.Batch{Scenario: s.id, Zipkin: zipkin, Items: []span.Trace{{Traffic: s.traffic, Seq: 1, Spans: []span.Span{
		{ID: "a", Parent: span.ClientID, Service: "gateway", Name: markup, At: start + 2500*ms, Took: 1200 * ms, Tags: []span.Tag{{Name: markup, Value: markup}}},
	}}}}})
	s.step(0, 4*time.Second, passed)
	s.write(record.ScenarioEnd{Scenario: s.id, At: s.now, Verdict: record.Passed})
	return s
}

func TestTheWaterfallInChromium(t *testing.T) {
	const cut = "aicb--cut"
	b := newBrowser(t)
	page := draw(t, newSample(t, "").cut("http://127.0.0.1:9411").end())
	openSlowest := func(b browser, anchor string) {
		b.click("#" + anchor + " button.slowest")
		b.do(chromedp.KeyEvent(kb.Enter))
	}

	b.run("a click opens a request that has no spans", func(b browser) {
		b.open(page, cut)
		b.wantTexts(".waterfall", "")
		y := b.box(".latency .u-over").Top + evaluate[float64](b, `timelines.get("aicb--cut").scatter.drawn[0].y`)
		b.do(chromedp.MouseClickXY(b.tick(cut, "0.5s"), y))
		b.wantTexts(".waterfall :is(h3, .shares li, a)", "Request 1 of step 1 took 1.1s|950ms in ai-service|100ms in gateway|50ms in the fallback of gateway")
		b.wantTexts(".waterfall .what", "client GET /api/ai/chat time limiter → 503 fallback|gateway as the client saw it|"+
			"gateway breaker aiCB counted a failure: TimeoutException|ai-service GET /chat cut off; 200 was due after 1.5s|gateway fallback wrote the response")
		whole, attempt, planned := b.box(".of-request .lasted"), b.box(".of-attempt .lasted"), b.box(".of-attempt .planned")
		for want, pixel := range map[float64]float64{100: attempt.Left, 1050: attempt.Right, 1600: planned.Right} {
			if got := 1100 * (pixel - whole.Left) / (whole.Right - whole.Left); math.Abs(got-want) > 8 {
				b.t.Errorf("an edge of the attempt is drawn at %.0fms, want %.0fms", got, want)
			}
		}
	})

	b.run("keys open it, show a span's text as text, and close it", func(b browser) {
		b.open(page, cut)
		openSlowest(b, cut)
		b.wantTexts(".waterfall .of-span .what", "gateway "+markup)
		b.do(chromedp.KeyEvent(kb.Tab))
		if got := evaluate[string](b, `document.activeElement.href`); got != "http://127.0.0.1:9411/zipkin/traces/5b8efff798038103d269b60000000001" {
			b.t.Errorf("the link leads to %q", got)
		}
		followed := evaluate[bool](b, `new Promise((tell) => {
			addEventListener("click", (event) => { tell(!event.defaultPrevented); event.preventDefault(); }, { once: true });
			document.activeElement.click();
		})`)
		if !followed {
			b.t.Error("the page keeps the link from being followed")
		}
		b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab + kb.Enter))
		b.wantTexts(".waterfall .part[open] dd", "0ms into the request|"+markup)
		b.do(chromedp.KeyEvent(kb.Escape))
		b.wantTexts(".waterfall", "")
		b.do(chromedp.KeyEvent(kb.ArrowLeft + kb.Enter))
		b.wantTexts(".waterfall h3", "Request 1 of step 1 took 1.1s")
	})

	b.run("a record cannot make the link a script", func(b browser) {
		b.open(draw(b.t, newSample(b.t, "").cut("javascript:alert(1)//").end()), cut)
		openSlowest(b, cut)
		b.wantTexts(".waterfall :is(h3, a)", "Request 2 of step 1 took 1.2s")
	})

	b.run("in a large run the slowest has one, and others lead to one like them", func(b browser) {
		b.open(draw(b.t, newSample(b.t, "").outage(500, 400*ms).steady("small", record.Passed, 30, ms).end()), outage)
		if got := evaluate[int](b, `Object.keys(readChart(document.querySelector("#aicb--small .timeline")).waterfalls.byPoint).length`); got != 30 {
			b.t.Errorf("%d of a small scenario's 30 requests have a waterfall", got)
		}
		openSlowest(b, outage)
		b.wantTexts(".waterfall :is(.of-breaker, .of-attempt) b, .waterfall .of-request .length", "9s|gateway|ai-service")
		evaluate[bool](b, `(({ chart, waterfall }) => !waterfall.open(chart.points.find(({ index }) => !chart.waterfalls.byPoint[index])))(timelines.get("aicb--an-outage"))`)
		b.wantTexts(".waterfall .of-breaker b", "")
		b.click(".waterfall .nearest")
		b.wantTexts(".waterfall .of-breaker b", "gateway")
	})

	b.run("it fits a phone", func(b browser) {
		b.do(chromedp.EmulateViewport(390, 800))
		b.open(page, cut)
		openSlowest(b, cut)
		if width, track := evaluate[float64](b, `document.documentElement.scrollWidth`), b.box(".of-attempt .extent"); width > 390 || track.Right-track.Left < 280 {
			b.t.Errorf("the page is %v wide, and a bar has %+v", width, track)
		}
	})
}
