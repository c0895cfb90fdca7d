package tune

import (
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/generate"
	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// Locator finds a request that passes a breaker, as generate.Options.Target does.
type Locator func(breaker, route, method string) (generate.Target, error)

// mostProofRate keeps a proof within what a laptop can send and serve.
const mostProofRate = 500

// proof is a feature whose scenarios hold on the real app if the settings are in force and the figures are right.
func (s *subject) proof(a *Answer, chosen Assessment, locate Locator) string {
	method := http.MethodGet
	if s.route != nil && s.route.Retry != nil && len(s.route.Retry.Methods.Value) > 0 {
		method = s.route.Retry.Methods.Value[0]
	}
	target, err := locate(a.Breaker, a.Route, method)
	if err != nil {
		s.warn("there is no feature to prove it: %v", err)
		return ""
	}
	w := &proofWriter{subject: s, Target: target, g: &chosen.guard, traffic: a.search.traffic}
	if w.traffic.Rate > mostProofRate {
		w.traffic.Rate = mostProofRate
	}
	if w.Pace > 0 {
		w.traffic.Rate = min(w.traffic.Rate, 1/w.Pace.Seconds())
	}
	w.background(a.Proposed)
	w.healthy()
	w.boundary()
	if a.search.seesErrors {
		w.outage("Errors open it", "answers "+s.failure.String()+w.delay(), erroring(w.traffic))
	}
	if a.search.seesHangs {
		w.outage("A hang opens it", "hangs", taking(forever))
	}
	return w.String()
}

type proofWriter struct {
	strings.Builder
	*subject
	generate.Target
	g       *guard
	traffic Traffic
}

func (w *proofWriter) line(text string, args ...any) { fmt.Fprintf(w, text+"\n", args...) }

func (w *proofWriter) step(text string, args ...any) { w.line("    "+text, args...) }

func (w *proofWriter) scenario(title string, args ...any) { w.line("\n  Scenario: "+title, args...) }

func (w *proofWriter) background(p *Proposal) {
	w.line("Feature: %s is tuned\n\n  Background:", w.breaker.Name)
	if p == nil {
		w.step("Given %s", w.Start)
	} else {
		w.step(`# Once these lines are in the app's config, drop them and "with:", so that the config itself is tested.`)
		w.step("Given %s with:", w.Start)
		generate.WriteDocString(&w.Builder, strings.TrimSpace(remarks.ReplaceAllString(p.YAML, "")))
	}
	for _, step := range w.Steps {
		w.step("And %s", step)
	}
	if w.Body != "" {
		w.step("And requests carry body:")
		generate.WriteDocString(&w.Builder, w.Body)
	}
}

var remarks = regexp.MustCompile(` # (was|as now) .*`)

func (w *proofWriter) delay() string {
	l := w.traffic.Latency
	median, p99 := format(max(l.Median.Round(time.Millisecond), time.Millisecond)), format(max(l.P99.Round(time.Millisecond), time.Millisecond))
	switch {
	case l.P99 == 0:
		return ""
	case median == p99:
		return " after " + median
	}
	return fmt.Sprintf(" after a median of %s and a p99 of %s", median, p99)
}

func (w *proofWriter) load() string {
	return fmt.Sprintf("%s requests per second", strconv.FormatFloat(significant(w.traffic.Rate, 3), 'f', -1, 64))
}

// fill puts successes into the window, as a healthy service would have.
func (w *proofWriter) fill(keyword string) {
	if w.g.TimeBased {
		w.step("%s I send %s for %ds to %q", keyword, w.load(), w.g.WindowSize, w.Request)
	} else {
		w.step("%s I send %d requests to %q", keyword, w.g.WindowSize, w.Request)
	}
}

// healthy is left out where a chance trip within it would make it flaky. A mock has no bursts, which only makes it safer.
func (w *proofWriter) healthy() {
	const seconds, mostRisk = 20, 1e-4
	t := w.traffic
	t.Burst = 0
	b := w.g.bookings(t)
	if t.Rate*seconds < 5 || seconds/w.g.falseTrips(t, b, w.g.overflow(t)).seconds() > mostRisk {
		return
	}
	w.scenario("Everyday failures leave it closed")
	w.fill("Given")
	share := math.Round(t.Failures*1e4) / 100
	switch {
	case share == 0 || share == 100:
		w.step("And %q answers 200%s", w.Mock, w.delay())
	case w.delay() == "":
		w.step("And %q answers %s with a chance of %v%%", w.Mock, w.failure, share)
	default:
		w.step("And %q answers %s%s with a chance of %v%% and 200%[3]s with a chance of %[5]v%%", w.Mock, w.failure, w.delay(), share, math.Round((100-share)*100)/100)
	}
	w.step("When I send %s for %ds to %q", w.load(), seconds, w.Request)
	w.step("Then breaker %q went CLOSED", w.breaker.Name)
	w.step("And breaker %q behaved as configured", w.breaker.Name)
}

// boundary shows the count on which the time to a false trip rests, since no run can wait for one.
func (w *proofWriter) boundary() {
	need := springconfig.CallsToReach(float64(w.g.FailureRate), w.g.WindowSize)
	if w.g.TimeBased || w.g.outside.on[errored] || w.g.books[errored] != model.Failure || need < 2 {
		return
	}
	w.scenario("It takes %d failures in %d calls to open it", need, w.g.WindowSize)
	w.fill("Given")
	w.step("And %q answers %s", w.Mock, w.failure)
	w.step("When I send %d requests to %q", need-1, w.Request)
	w.step("Then breaker %q is CLOSED", w.breaker.Name)
	w.step("When I send 1 request to %q", w.Request)
	w.step("Then breaker %q is OPEN", w.breaker.Name)
}

func (w *proofWriter) outage(title, fault string, f fault) {
	o := w.g.outage(w.traffic, f, fullSteps)
	if !o.Opens {
		return
	}
	// The margin is for a busy machine.
	within := time.Duration(math.Ceil(o.SecondsToOpen.High*1.05+1)) * time.Second
	w.scenario("%s in about %s", title, span(o.SecondsToOpen.Mean))
	w.fill("Given")
	w.step("And background load of %s to %q", w.load(), w.Request)
	w.step("When %q %s", w.Mock, fault)
	w.step("Then breaker %q becomes OPEN within %s", w.breaker.Name, format(within))
}
