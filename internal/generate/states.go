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
func (r *route) withFault(g *guard, write func(*script, *guard, answer)) (scenario, error) {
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
		s, err := r.attempt(func(sc *script) { write(sc, g, fault) })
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

func opensAtThreshold(sc *script, g *guard, fault answer) {
	rate := g.Breaker.FailureRate.Value
	successes := g.sample() - springconfig.CallsToReach(rate, g.sample()) + 1
	if rate == 100 && (g.settings.TimeBased || g.sample() < g.settings.WindowSize) {
		// A success would stay in the window and keep the rate below 100%.
		successes = 0
	}
	sc.send(successes, healthy)
	last := sc.openWithTheLastRequest(g, fault)
	sc.name = fmt.Sprintf("%s opens at %s in %s, and not before", g.Name, plural(last.Failed, "failure"), plural(last.Calls, "call"))
	sc.showsRules = []string{"config-inheritance"}
}

func waitsForMinimum(sc *script, g *guard, fault answer) {
	sc.openWithTheLastRequest(g, fault)
	sc.name = fmt.Sprintf("%s needs %d calls before it opens, even if all of them fail", g.Name, g.Breaker.Minimum())
	sc.showsRules = []string{"minimum-calls"}
}

// openWithTheLastRequest returns the window that opened the breaker.
func (sc *script) openWithTheLastRequest(g *guard, fault answer) model.Reading {
	sc.send(sc.requestsToOpen(g, fault)-1, fault)
	if len(sc.steps) > 0 {
		sc.then(g.is(model.Closed), g.failures())
	}
	sc.send(1, fault)
	last := sc.simulations[0].read(g)
	sc.thenOpened(g, g.failures())
	return last
}

// thenOpened asserts that the breaker is open. If its timer may already have ended that, the state
// that follows has to show it.
func (sc *script) thenOpened(g *guard, window fact) {
	if _, certain := sc.agreed(g.is(model.Open)); !certain && g.settings.Automatic && sc.simulations[0].read(g).State == model.Open {
		sc.sitOut(g, 1, false)
		return
	}
	sc.then(g.is(model.Open), window)
}

func (sc *script) open(g *guard, fault answer) {
	sc.send(sc.requestsToOpen(g, fault), fault)
	sc.also(g.is(model.Open))
}

func shields(sc *script, g *guard, fault answer) {
	sc.name = fmt.Sprintf("While %s is open, no request reaches %s", g.Name, sc.mock)
	sc.open(g, fault)
	count := 3
	if 10*sc.pace > g.settings.OpenWait {
		count = 1
	}
	sc.send(count, healthy)
	sc.then(receivedNone, endedBy(record.ByOpenBreaker))
	sc.also(status(), g.rejections())
}

// shieldsOtherRoute shows that two routes have one breaker between them.
func shieldsOtherRoute(other *route) func(*script, *guard, answer) {
	return func(sc *script, g *guard, fault answer) {
		sc.name = fmt.Sprintf("Failures here open %s for route %s too", g.Name, other.ID)
		sc.showsRules = []string{"shared-breaker"}
		if len(other.requests[0].Header)+len(sc.request.Header) > 0 || other.pace > sc.pace {
			sc.fail(fmt.Errorf("route %q needs other headers or a slower pace", other.ID))
		}
		sc.open(g, fault)
		sc.play(when, "I send 1 request to "+quote(other.requests[0].String()), func(sim *simulation) { sim.advance(sc.pace) })
		sc.then(func(sim *simulation) string {
			return onlyIf(!sim.breakers[g.Name].Clone().Admit(), quote(other.mock)+" received 0 requests")
		})
		sc.then(g.fact(func(model.Reading) string { return "has rejected at least 1 call" }))
	}
}

// sitOut waits until the breaker takes probes after its nth opening in a row. If asked, and if the
// wait is long enough for that, it shows that shortly before then the breaker still refuses.
func (sc *script) sitOut(g *guard, opening int, showRefusal bool) {
	least, most := g.Breaker.Wait(opening)
	// Steps take time of their own, and on a busy machine a lot of it.
	early := (least - sc.pace - min(max(least/5, 1500*time.Millisecond), 5*time.Second)).Truncate(100 * time.Millisecond)
	if showRefusal && early > 0 {
		sc.wait(early)
		sc.send(1, healthy)
		sc.then(receivedNone, g.is(model.Open))
		most -= early
	}
	sc.wait(most + 100*time.Millisecond)
	if g.settings.Automatic {
		sc.then(g.fact(func(r model.Reading) string { return onlyIf(r.State == model.HalfOpen, "becomes HALF_OPEN within 1s") }))
	}
}

// probes is the number of results on which a half-open breaker decides.
func (g *guard) probes() int { return min(g.settings.Probes, g.settings.MinimumCalls) }

func closesAfterWait(sc *script, g *guard, fault answer) {
	sc.name = fmt.Sprintf("%s stays open for %s, then closes after %s", g.Name, g.describeWait(), plural(g.probes(), "good probe"))
	sc.showsValues = []springconfig.Origin{g.Breaker.WaitInOpen.Origin}
	sc.open(g, fault)
	sc.sitOut(g, 1, true)
	if g.probes() > 1 {
		sc.send(g.probes()-1, healthy)
		sc.then(g.is(model.HalfOpen))
	}
	sc.send(1, healthy)
	sc.then(fromUpstream(), g.is(model.Closed))
}

func reopens(sc *script, g *guard, fault answer) {
	failing := springconfig.CallsToReach(g.Breaker.FailureRate.Value, g.probes())
	sc.name = fmt.Sprintf("%s opens again after %s in %s", g.Name, plural(failing, "failure"), plural(g.probes(), "probe"))
	sc.open(g, fault)
	sc.sitOut(g, 1, false)
	if good := g.probes() - failing; good > 0 {
		sc.send(good, healthy)
		sc.then(g.is(model.HalfOpen))
	}
	sc.send(failing, fault)
	sc.then(received, g.is(model.Open), g.failures())
	if next, _ := g.Breaker.Wait(2); next > g.settings.OpenWait {
		sc.name += ", this time for " + span(next)
		sc.sitOut(g, 2, true)
		sc.send(1, healthy)
		sc.then(fromUpstream())
	}
}

func (g *guard) describeWait() string {
	least, most := g.Breaker.Wait(1)
	if least == most {
		return span(least)
	}
	return span(least) + " to " + span(most.Truncate(10*time.Millisecond))
}
