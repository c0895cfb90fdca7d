package reports

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/breakertest/breakertest/reports/record"
)

// These are the anchors of the samples.
const outage, probe = "aicb--an-outage", "aicb--a-probe-closes-it"

func TestThePageInChromium(t *testing.T) {
	b := newBrowser(t)
	page := draw(t, newSample(t, "").outage(1000, 400*ms).probe().steady("a failure", record.Failed, 5, 7*ms, "@trap").plan("never ran", nil, "a step").end())

	b.run("failures come first", func(b browser) {
		b.open(page, "")
		b.wantTexts("#verdict, #failures .place, #failures .observed, #failures .rerun code", "failed|ai.feature:32|aiCB is CLOSED|breakertest run ai.feature:30")
		b.wantTexts(".scenario[open] .name", "a failure")
	})

	b.run("lanes, tables and figures match the record", func(b browser) {
		b.open(page, outage)
		b.wantTexts("#aicb--an-outage .figures b", "400ms|800|3s|1.04×")
		b.wantTexts("#aicb--an-outage .legend b", "9,999|1|400|9,600")
		b.wantTexts("#aicb--an-outage .by-outcome .total td:is(:nth-child(3), :last-child)", "20,000|9s")
		b.wantTexts("#aicb--an-outage .by-step td:nth-child(2)", "20,000|5,000|7,000|8,000")
		b.wantTexts("#aicb--an-outage .states .span", "CLOSED|OPEN|HALF_OPEN|CLOSED")
		zero := b.tick(outage, "0s")
		second := (b.tick(outage, "10s") - zero) / 10
		for selector, want := range map[string][2]float64{"#aicb--an-outage .span.OPEN": {5.4, 14.98}, "#aicb--an-outage .span.faulty": {5, 12}} {
			span := b.box(selector)
			if from, to := (span.Left-zero)/second, (span.Right-zero)/second; math.Abs(from-want[0]) > 0.03 || math.Abs(to-want[1]) > 0.03 {
				b.t.Errorf("%s is drawn from %.2fs to %.2fs, want %v", selector, from, to, want)
			}
		}
		b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, zero+5.1*second, b.box("#aicb--an-outage .rates").Top+50))
		b.wantTexts("#aicb--an-outage .tooltip div:not(:first-child)", "asked: 1,000/s|sent: 1,000/s|at ai-service: 2,000/s")
	})

	b.run("the slowest request is painted in its place, and hovering shows it", func(b browser) {
		b.open(page, outage)
		x := b.tick(outage, "2s")
		y := b.box("#aicb--an-outage .latency .u-over").Top + evaluate[float64](b, `timelines.get("aicb--an-outage").scatter.uplot.valToPos(9000, "y")`)
		canvas := b.box("#aicb--an-outage .latency canvas")
		painted := evaluate[string](b, fmt.Sprintf(
			`document.querySelector("#aicb--an-outage .latency canvas").getContext("2d").getImageData(%f, %f, 1, 1).data.slice(0, 3).join(", ")`, x-canvas.Left, y-canvas.Top))
		if legend := evaluate[string](b, `getComputedStyle(document.querySelector("#aicb--an-outage .legend .served")).backgroundColor`); legend != "rgb("+painted+")" {
			b.t.Errorf("the canvas has %s there, and the legend %s", painted, legend)
		}
		b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
		b.wantTexts("#aicb--an-outage .tooltip div", "9s upstream → 200|GET /api/ai/chat|request 2,001 of step 1, due at 2.000s|reached the upstream once")
		b.click("#aicb--an-outage .legend button")
		b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
		b.wantTexts("#aicb--an-outage .tooltip b", "")
	})

	b.run("zooming", func(b browser) {
		b.open(page, outage)
		y := b.box("#aicb--an-outage .latency").Top + 20
		b.do(chromedp.DragAndDropXY(b.tick(outage, "4s"), y, b.tick(outage, "6s"), y, 2))
		b.wantTexts("#aicb--an-outage .states .span", "CLOSED|OPEN")
		if open, want := b.box("#aicb--an-outage .span.OPEN").Left, b.tick(outage, "5.4s"); math.Abs(open-want) > 1 {
			b.t.Errorf("OPEN starts at pixel %v, and 5.4s is at %v", open, want)
		}
		b.do(chromedp.KeyEvent("0"))
		b.wantTexts("#aicb--an-outage .states .span", "CLOSED|OPEN|HALF_OPEN|CLOSED")
		b.click("#aicb--an-outage .steps li button.number")
		b.wantTexts("#aicb--an-outage .faults .span", "answers 500")
	})

	b.run("five requests stay apart beside a long wait, and keys reach each", func(b browser) {
		b.open(page, probe)
		b.do(chromedp.Focus(chromedp.CSS("#aicb--a-probe-closes-it .stage")))
		last := 0.0
		for i, want := range []string{"5ms|body 0", "6ms|body 1", "7ms|body 2", "8ms|body 3", "9ms|body 4", "12ms"} {
			b.do(chromedp.KeyEvent(kb.ArrowRight))
			b.wantTexts("#aicb--a-probe-closes-it .tooltip :is(b, code)", want)
			ring := b.box("#aicb--a-probe-closes-it .ring").Left
			if ring < last+50 {
				b.t.Errorf("request %d is %v pixels from the one before", i+1, ring-last)
			}
			last = ring
		}
		b.click("#aicb--a-probe-closes-it .controls input")
		b.wantTexts("#aicb--a-probe-closes-it .idle", "")
	})

	b.run("filtering", func(b browser) {
		b.open(page, "")
		b.click(`#filters label:has([value="passed"])`)
		b.wantTexts(".scenario .name", "an outage|a probe closes it")
		b.do(chromedp.SendKeys(chromedp.CSS(`#filters [name="words"]`), "WAIT"))
		b.wantTexts(".scenario .name, #shown", "1 of 4 shown|a probe closes it")
		b.open(page, "")
		b.click("#failures a")
		b.wantTexts(".scenario .name", "an outage|a probe closes it|a failure|never ran")
		b.do(chromedp.Focus(chromedp.CSS("#filters select")), chromedp.KeyEvent(kb.End))
		b.wantTexts(".scenario .name", "a failure")
	})

	b.run("the other theme, on a phone", func(b browser) {
		b.open(page, outage)
		const colours = `[getComputedStyle(document.body).backgroundColor, timelines.get("aicb--an-outage").scatter.colours.ink]`
		before := evaluate[[2]string](b, colours)
		b.click("#theme")
		if after := evaluate[[2]string](b, colours); after[0] == before[0] || after[1] == before[1] {
			b.t.Errorf("page and chart colours went from %v to %v", before, after)
		}
		b.do(chromedp.EmulateViewport(400, 800), chromedp.Poll[chromedp.Void](`document.documentElement.scrollWidth <= 400`), chromedp.ResetViewport())
	})

	b.run("users' text stays text", func(b browser) {
		b.open(draw(b.t, hostileRun(b.t)), "")
		b.do(chromedp.Focus(chromedp.CSS(".stage")), chromedp.KeyEvent(kb.ArrowRight))
		for _, selector := range []string{".name", ".sentence", ".faults .span", ".tooltip code", ".log summary", ".readings code", ".masthead .notice:last-child", "#failures .observed"} {
			if text := b.texts(selector); !strings.Contains(text, "<img src=x onerror=alert(1)></script>") || !strings.Contains(text, "서비스") {
				b.t.Errorf("%s shows %q", selector, text)
			}
		}
		if images := evaluate[int](b, "document.images.length"); images != 0 {
			b.t.Errorf("the text made %d images", images)
		}
	})
}
