package reports

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/reports/record"
)

func (b browser) wantAddress(want string) {
	b.t.Helper()
	if got := evaluate[string](b, "decodeURIComponent(location.hash)"); got != want {
		b.t.Errorf("the address ends in %q, want %q", got, want)
	}
}

func (b browser) back() {
	b.t.Helper()
	evaluate[bool](b, `new Promise((done) => { addEventListener("popstate", () => done(true), { once: true }); history.back(); })`)
}

func (b browser) want(condition string) {
	b.t.Helper()
	if !evaluate[bool](b, condition) {
		b.t.Errorf("not so: %s", condition)
	}
}

// wantNothingCut looks for text that overflows its box or the window.
func (b browser) wantNothingCut(selector string) {
	b.t.Helper()
	cut := evaluate[[]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((node) => node.checkVisibility() &&
		(node.scrollWidth > node.clientWidth + 1 || node.getBoundingClientRect().right > innerWidth)).map((node) => node.textContent.slice(0, 60))`, selector))
	if len(cut) > 0 || b.texts(selector) == "" {
		b.t.Errorf("of %s, these are cut: %q", selector, cut)
	}
}

// slowRun fails a bound on the second of two loads.
func slowRun(t *testing.T) string {
	s := newSample(t, "")
	s.plan("느린 응답", nil, "I send 1 request", "I send 1 request", "p99 latency of responses with status 200 is below 100ms").begin()
	s.write(record.Fault{Scenario: s.id, At: s.now, Service: "ai-service", Text: "is down"}, record.Fault{Scenario: s.id, At: s.now + 5*ms, Service: "ai-service", Text: "is healthy", Healthy: true})
	for step := range 2 {
		s.load(step, 0, 0)
		s.send(record.Request{Due: s.now, Latency: 300 * ms, Status: 200, EndedBy: record.ByUpstream, Attempts: 1})
		s.step(step, 300*ms, passed)
		s.write(record.TrafficEnd{Traffic: s.traffic, At: s.now, Asked: 1, Sent: 1})
	}
	s.step(2, ms, record.StepEnd{Verdict: record.Failed})
	s.write(record.Limit{Scenario: s.id, Label: "p99 of status 200 below", Value: 100 * ms, Asserted: true, Traffic: s.traffic, Status: "200", Measured: 300 * ms},
		record.ScenarioEnd{Scenario: s.id, At: s.now, Verdict: record.Failed})
	return s.end()
}

func TestLinksStateAndSmallWindowsInChromium(t *testing.T) {
	b := newBrowser(t)
	page := draw(t, newSample(t, "").outage(100, 400*ms).probe().steady("a failure", record.Failed, 5, 7*ms, "@trap").steady("a failure", record.Passed, 5, 7*ms).end())
	checked := draw(t, checkRun(t, findings.Report{Findings: []findings.Finding{provedMethod, readAsNote}, Breakers: []findings.Breaker{opened, unopened}}))

	b.run("any scenario has a link, which opening it puts into the address", func(b browser) {
		b.open(page, "aicb--a-failure--2")
		b.wantTexts(".scenario.passed[open] .name", "a failure")
		b.click("#" + probe + " .name")
		b.wantAddress("#" + probe)
		b.do(chromedp.Reload())
		b.wantTexts(".scenario.passed[open] .name", "a probe closes it")
		b.wantTexts("#"+probe+" .changes", "aiCB: CLOSED → OPEN → HALF_OPEN → CLOSED")
	})

	b.run("a reload keeps the filter and the theme, and the cards follow the filter", func(b browser) {
		b.open(page, "")
		b.click(`#filters label:has([value="passed"])`)
		b.click("#theme")
		b.do(chromedp.Reload())
		b.wantAddress("#&verdict=passed&theme=dark")
		b.wantTexts(".failure b, #shown", "3 of 4 shown")
		b.want(`document.documentElement.dataset.theme === "dark"`)
	})

	b.run("Back returns to the filter and the place", func(b browser) {
		b.open(page, "")
		b.click(".more")
		b.want(`scrollY > 0`)
		b.back()
		b.want(`scrollY === 0`)
		b.click(`#filters label:has([value="passed"])`)
		evaluate[string](b, `location.hash = "aicb--a-failure"`)
		b.wantTexts(".scenario[open] .name, #shown", "|a failure")
		b.back()
		b.wantTexts("#filters label:has(:checked), #shown", "passed 3|3 of 4 shown")
	})

	b.run("search finds tags, features and lines", func(b browser) {
		for words, want := range map[string]string{"@headline": "1 of 4 shown", "ai.feature:21": "1 of 4 shown", "aicb": "", "nothing": "0 of 4 shown"} {
			b.open(page, "&words="+words)
			b.wantTexts("#shown", want)
		}
	})

	b.run("a chart that is hidden while the theme changes gets the new colours", func(b browser) {
		b.open(page, outage)
		ink := fmt.Sprintf(`timelines.get(%q).scatter.colours.ink`, outage)
		b.click(`#filters label:has([value="failed"])`)
		b.click("#theme")
		b.click(`#filters label:has([value=""])`)
		b.do(chromedp.Poll[chromedp.Void](ink + ` === getComputedStyle(document.body).color`))
	})

	b.run("keys reach the slowest request and keep it through a zoom, and the mouse pans", func(b browser) {
		b.open(page, outage)
		b.do(chromedp.Focus(chromedp.CSS("#"+outage+" .stage")), chromedp.KeyEvent("s"), chromedp.KeyEvent("+"), chromedp.KeyEvent("+"))
		b.wantTexts("#"+outage+" .tooltip b", "9s")
		b.want(`(({ top, bottom }) => top >= 0 && bottom <= innerHeight)(document.querySelector(".tooltip:not(:empty)").getBoundingClientRect())`)
		from := fmt.Sprintf(`timelines.get(%q).axis.from`, outage)
		before, stage := evaluate[float64](b, from), b.box("#"+outage+" .latency")
		shift := func(p *input.DispatchMouseEventParams) {
			p.Modifiers, p.Button = int64(chromedp.ModifierShift), input.MouseButtonLeft
		}
		b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, stage.Right-50, stage.Top+20, shift),
			chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, stage.Right-350, stage.Top+20, shift),
			chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, stage.Right-350, stage.Top+20, shift))
		b.want(fmt.Sprintf("%s > %f + 1000", from, before))
		b.wantTexts("#"+outage+" .fault-times tbody tr:first-child td", "5.000s|12.000s|ai-service answers 500")
	})

	b.run("a bound keeps its scope, and a step that takes no time is shown with its requests", func(b browser) {
		b.open(draw(b.t, slowRun(b.t)), "aicb--느린-응답")
		b.wantTexts(".figures li.failed > *, .span-label", "latency|300ms|asserted: p99 of status 200 below 100ms|is down")
		b.want(`[...timelines.values()][0].chart.limits[0].start === 300`)
		b.click(".steps li:last-child button.number")
		b.do(chromedp.Focus(chromedp.CSS(".stage")), chromedp.KeyEvent(kb.ArrowRight))
		b.wantTexts(".tooltip b", "300ms")
	})

	b.run("a check opens with its findings, each linked to its proof, and the map", func(b browser) {
		b.open(checked, "")
		b.wantTexts("main > :first-child h3", "The fallback takes only POST|No bulkhead is set")
		b.wantTexts(".node.failed b", "ai|no breaker")
		b.wantTexts(".node.passed b", "aiCB")
		b.click(".finding a")
		b.wantTexts(".scenario[open] .name", "a probe closes it")
		b.back()
		b.want(`scrollY === 0`)
	})

	b.run("nothing is cut at 390px", func(b browser) {
		b.do(chromedp.EmulateViewport(390, 800))
		defer b.do(chromedp.ResetViewport())
		b.open(page, outage)
		b.wantNothingCut("html, .columns > div, .brief, .lane-name, .lane-name b, .legend button, .by-outcome td, .plot-name div")
		b.wantTexts("#"+outage+" :is(.faults, .states) small", "fault|breaker")
		if ticks := b.texts("#" + outage + " .timeline .ticks span"); strings.Count(ticks, "|") < 3 {
			b.t.Errorf("the axis has the ticks %s", ticks)
		}
		b.open(checked, "")
		b.wantNothingCut("html, .finding, .node, .node b, #coverage dd")
		b.open(draw(t, loadTest(t, 2000*ms, 2900)), "")
		b.wantNothingCut("html, .columns > div, .capacity, .by-part td")
		b.wantTexts(".by-request tbody th", "users|<chat>")
		b.wantTexts(".capacity td.level", "held|broke")
	})

	b.run("with scripts off, a notice stands in for the chart", func(b browser) {
		b.open(page, "")
		b.wantTexts(".needs-scripts", "")
		b.do(scriptsOff(true))
		b.open(page, "")
		b.do(scriptsOff(false))
		if notice := b.texts(".needs-scripts, #filters"); !strings.HasPrefix(notice, "The chart needs scripts") {
			b.t.Errorf("the page shows %q", notice)
		}
	})
}

func scriptsOff(off bool) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, err := cdp.Call(ctx, t, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: off})
		return err
	})
}
