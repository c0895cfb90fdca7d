package reports

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/breakertest/breakertest/internal/testenv"
)

// browser is a headless Chromium with one tab. Any console message, exception or network request fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	const patience = 2 * time.Minute
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.NoSandbox, chromedp.WindowSize(1400, 1200), chromedp.WSURLReadTimeout(patience),
		// The browser's own services must stay offline too.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	var mu sync.Mutex
	var complaints []string
	err := chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, fmt.Sprintf("exception: %+v", e.ExceptionDetails.Exception))
		case *runtime.EventConsoleAPICalled:
			complaints = append(complaints, fmt.Sprintf("console.%s", e.Type))
		case *log.EventEntryAdded:
			complaints = append(complaints, "log: "+e.Entry.Text)
		case *network.EventRequestWillBeSent:
			if url := e.Request.URL; !strings.HasSuffix(url, pageName) && !strings.HasPrefix(url, "data:") {
				complaints = append(complaints, "request: "+url)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		for _, complaint := range complaints {
			t.Error(complaint)
		}
	})
	return browser{t, ctx}
}

func (b browser) run(name string, test func(browser)) {
	b.t.Run(name, func(t *testing.T) { test(browser{t, b.ctx}) })
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

// open loads a page afresh, and follows a link to one scenario.
func (b browser) open(summary Summary, anchor string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate("file://"+summary.Page+"#"+anchor))
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// evaluate waits for a frame first, so that the page has drawn what came before.
func evaluate[T any](b browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T]("new Promise(requestAnimationFrame).then(() => ("+expression+"))", chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// texts joins the visible elements that match, with "|".
func (b browser) texts(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf(
		`[...document.querySelectorAll(%q)].filter((node) => node.checkVisibility()).map((node) => node.textContent.trim()).join("|")`, selector))
}

func (b browser) wantTexts(selector, want string) {
	b.t.Helper()
	if got := b.texts(selector); got != want {
		b.t.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

type box struct {
	Left   float64 `json:"left"`
	Right  float64 `json:"right"`
	Top    float64 `json:"top"`
	Bottom float64 `json:"bottom"`
}

func (b browser) box(selector string) box {
	b.t.Helper()
	return evaluate[box](b, fmt.Sprintf(`document.querySelector(%q).getBoundingClientRect().toJSON()`, selector))
}

// tick is where the time axis of a scenario shows a label.
func (b browser) tick(anchor, label string) float64 {
	b.t.Helper()
	tick := evaluate[box](b, fmt.Sprintf(
		`[...document.querySelectorAll("#%s .timeline .ticks span")].find((node) => node.textContent === %q).getBoundingClientRect().toJSON()`, anchor, label))
	return (tick.Left + tick.Right) / 2
}
