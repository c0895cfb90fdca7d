package generate

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
)

// withFault writes a scenario with the first fault that will do, the quickest first.
func (r *route) withFault(g *guard, write func(*trial, *guard, answer)) (scenario, error) {
	var faults []answer
	for _, other := range append([]*guard{g}, r.guards...) {
		codes := other.StatusCodes.Value
		if i := slices.IndexFunc(codes, func(code int) bool { return code >= http.StatusBadRequest }); i >= 0 {
			faults = append(faults, answerWith(codes[i]))
		}
	}
	faults = append(faults, reset, down)
	if r.limit() > 0 {
		faults = append(faults, hang)
	}
	var reason error
	for _, fault := range faults {
		if g.harmless[fault] {
			continue
		}
		s, err := r.attempt(func(t *trial) { write(t, g, fault) })
		if err == nil {
			return s, nil
		}
		if g.harmless[fault] = errors.Is(err, errNeverOpens); reason == nil && !g.harmless[fault] {
			reason = err
		}
	}
	return scenario{}, cmp.Or(reason, errNeverOpens)
}

// sample is the number of calls over which a threshold is shown: the whole window where that can
// be filled, and else the fewest calls on which the breaker acts.
func (g *guard) sample() int {
	if s := g.settings; !s.TimeBased && s.WindowSize <= maxRequests {
		return s.WindowSize
	}
	return g.Breaker.Minimum()
}

func opensAtThreshold(t *trial, g *guard, fault answer) {
	rate := g.Breaker.FailureRate.Value
	successes := g.sample() - springconfig.CallsToReach(rate, g.sample()) + 1
	if rate == 100 && (g.settings.TimeBased || g.sample() < g.settings.WindowSize) {
		// A success would stay in the window and keep the rate below 100%.
		successes = 0
	}
	t.send(successes, healthy)
	last := t.openWithTheLastRequest(g, fault)
	t.name = fmt.Sprintf("%s opens at %s in %s, and not before", g.Name, plural(last.Failed, "failure"), plural(last.Calls, "call"))
	t.showsRules = []string{"config-inheritance"}
}

func waitsForMinimum(t *trial, g *guard, fault answer) {
	t.openWithTheLastRequest(g, fault)
	t.name = fmt.Sprintf("%s needs %d calls before it opens, even if all of them fail", g.Name, g.Breaker.Minimum())
	t.showsRules = []string{"minimum-calls"}
}

// openWithTheLastRequest returns the window that opened the breaker.
func (t *trial) openWithTheLastRequest(g *guard, fault answer) model.Reading {
	t.send(t.requestsToOpen(g, fault)-1, fault)
	if len(t.steps) > 0 {
		t.then(g.is(model.Closed), g.failures())
	}
	t.send(1, fault)
	last := t.worlds[0].read(g)
	t.thenOpened(g, g.failures())
	return last
}

// thenOpened asserts that the breaker is open. If its timer may already have ended that, the state
// that follows has to show it.
func (t *trial) thenOpened(g *guard, window fact) {
	if _, certain := t.agreed(g.is(model.Open)); !certain && g.settings.Automatic && t.worlds[0].read(g).State == model.Open {
		t.sitOut(g, 1, false)
		return
	}
	t.then(g.is(model.Open), window)
}

func (t *trial) open(g *guard, fault answer) {
	t.send(t.requestsToOpen(g, fault), fault)
	t.also(g.is(model.Open))
}

func shields(t *trial, g *guard, fault answer) {
	t.name = fmt.Sprintf("While %s is open, no request reaches %s", g.Name, t.mock)
	t.open(g, fault)
	count := 3
	if 10*t.pace > g.settings.OpenWait {
		count = 1
	}
	t.send(count, healthy)
	t.then(receivedNone, endedBy(record.ByOpenBreaker))
	t.also(status(), g.rejections())
}

// shieldsOtherRoute shows that two routes have one breaker between them.
func shieldsOtherRoute(other *route) func(*trial, *guard, answer) {
	return func(t *trial, g *guard, fault answer) {
		t.name = fmt.Sprintf("Failures here open %s for route %s too", g.Name, other.ID)
		t.showsRules = []string{"shared-breaker"}
		if len(other.requests[0].Header)+len(t.request.Header) > 0 || other.pace > t.pace {
			t.fail(fmt.Errorf("route %q needs other headers or a slower pace", other.ID))
		}
		t.open(g, fault)
		t.play(when, "I send 1 request to "+quote(other.requests[0].String()), func(w *world) { w.advance(t.pace) })
		t.then(func(w *world) string {
			return onlyIf(!w.breakers[g.Name].Clone().Admit(), quote(other.mock)+" received 0 requests")
		})
		t.then(g.fact(func(model.Reading) string { return "has rejected at least 1 call" }))
	}
}

// sitOut waits until the breaker takes probes after its nth opening in a row. If asked, and if the
// wait is long enough for that, it shows that shortly before then the breaker still refuses.
func (t *trial) sitOut(g *guard, opening int, showRefusal bool) {
	least, most := g.Breaker.Wait(opening)
	// Steps take time of their own, and on a busy machine a lot of it.
	early := (least - t.pace - min(max(least/5, 1500*time.Millisecond), 5*time.Second)).Truncate(100 * time.Millisecond)
	if showRefusal && early > 0 {
		t.wait(early)
		t.send(1, healthy)
		t.then(receivedNone, g.is(model.Open))
		most -= early
	}
	t.wait(most + 100*time.Millisecond)
	if g.settings.Automatic {
		t.then(g.fact(func(r model.Reading) string { return onlyIf(r.State == model.HalfOpen, "becomes HALF_OPEN within 1s") }))
	}
}

// probes is the number of results on which a half-open breaker decides.
func (g *guard) probes() int { return min(g.settings.Probes, g.settings.MinimumCalls) }

func closesAfterWait(t *trial, g *guard, fault answer) {
	t.name = fmt.Sprintf("%s stays open for %s, then closes after %s", g.Name, g.describeWait(), plural(g.probes(), "good probe"))
	t.showsValues = []springconfig.Origin{g.Breaker.WaitInOpen.Origin}
	t.open(g, fault)
	t.sitOut(g, 1, true)
	if g.probes() > 1 {
		t.send(g.probes()-1, healthy)
		t.then(g.is(model.HalfOpen))
	}
	t.send(1, healthy)
	t.then(fromUpstream(), g.is(model.Closed))
}

func reopens(t *trial, g *guard, fault answer) {
	failing := springconfig.CallsToReach(g.Breaker.FailureRate.Value, g.probes())
	t.name = fmt.Sprintf("%s opens again after %s in %s", g.Name, plural(failing, "failure"), plural(g.probes(), "probe"))
	t.open(g, fault)
	t.sitOut(g, 1, false)
	if good := g.probes() - failing; good > 0 {
		t.send(good, healthy)
		t.then(g.is(model.HalfOpen))
	}
	t.send(failing, fault)
	t.then(received, g.is(model.Open), g.failures())
	if next, _ := g.Breaker.Wait(2); next > g.settings.OpenWait {
		t.name += ", this time for " + span(next)
		t.sitOut(g, 2, true)
		t.send(1, healthy)
		t.then(fromUpstream())
	}
}

func (g *guard) describeWait() string {
	least, most := g.Breaker.Wait(1)
	if least == most {
		return span(least)
	}
	return span(least) + " to " + span(most.Truncate(10*time.Millisecond))
}
