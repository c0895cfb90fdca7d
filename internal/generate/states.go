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

// faults are those that may open a breaker, the quickest first.
func (r *entry) faults(g *guard) []answer {
	if r.trials != nil {
		return r.trials.failing(g)
	}
	var faults []answer
	for _, other := range append([]*guard{g}, r.guards...) {
		for _, code := range other.StatusCodes.Value {
			if fault := answerWith(code); code >= http.StatusBadRequest && !slices.Contains(faults, fault) {
				faults = append(faults, fault)
			}
		}
	}
	faults = append(faults, reset, down)
	if r.limit() > 0 {
		faults = append(faults, hang)
	}
	return faults
}

// withFault writes a scenario with the first fault that will do.
func (r *entry) withFault(g *guard, write func(*script, *guard, answer)) (scenario, error) {
	var reason error
	for _, fault := range r.faults(g) {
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
	return scenario{}, cmp.Or(reason, r.whyNeverOpens(g))
}

// whyNeverOpens names what keeps every fault from opening a breaker.
func (r *entry) whyNeverOpens(g *guard) error {
	at := slices.Index(r.guards, g)
	inner := slices.IndexFunc(r.guards[at+1:], func(other *guard) bool { return other.Fallback != "" })
	switch {
	case r.trials != nil && len(r.trials.failing(g)) == 0:
		return errors.New("it counted none of the faults that were tried as a failure")
	case inner >= 0:
		return fmt.Errorf("the fallback of %s, which lies inside it, hides the upstream's failures from it", r.guards[at+1+inner].Name)
	case at > 0:
		return fmt.Errorf("%w, as it counts none or %s opens first", errNeverOpens, r.guards[0].Name)
	}
	return errNeverOpens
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
	sc.send(sc.requestsFor(g, successes), sc.healthy())
	last := sc.openWithTheLastRequest(g, fault)
	sc.name = fmt.Sprintf("%s opens at %s in %s, and not before", g.Name, plural(last.Failed, "failure"), plural(last.Calls, "call"))
	sc.showsRules = []string{"config-inheritance", "missing-instance"}
	sc.alsoBehaved(g)
}

// requestsFor is how many healthy requests make at least some calls through a breaker.
func (r *entry) requestsFor(g *guard, calls int) int {
	each := 1
	if r.trials != nil {
		each = max(callsOf(r.trials.Healthy.Booked[g.Name]), 1)
	}
	return (calls + each - 1) / each
}

// alsoBehaved checks every call where the scenario's own steps rest on a trial of one request.
func (sc *script) alsoBehaved(g *guard) {
	if sc.trials != nil {
		sc.also(g.behaved())
	}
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
	sc.opens = true
	if _, certain := sc.agreed(g.is(model.Open)); !certain && g.settings.Automatic && sc.simulations[0].read(g).State == model.Open {
		sc.sitOut(g, 1, false)
		return
	}
	sc.then(g.is(model.Open), window)
}

func (sc *script) open(g *guard, fault answer) {
	sc.send(sc.requestsToOpen(g, fault), fault)
	sc.opens = true
	sc.also(g.is(model.Open))
}

func shields(sc *script, g *guard, fault answer) {
	sc.name, sc.ofShielding = fmt.Sprintf("While %s is open, no request reaches %s", g.Name, sc.mock), true
	sc.open(g, fault)
	count := 3
	if 10*sc.pace > g.settings.OpenWait {
		count = 1
	}
	sc.send(count, sc.healthy())
	sc.expect(receivedNone, endedBy(record.ByOpenBreaker))
	if sc.also(status()); sc.trials == nil {
		sc.also(g.rejections())
		return
	}
	// The request that opened it may have been retried, and so refused too.
	sc.then(g.rejectedSome())
	if _, certain := sc.agreed(receivedNone); !certain {
		sc.name = fmt.Sprintf("While %s is open, it rejects calls", g.Name)
	}
}

// shieldsOtherRoute shows that two routes have one breaker between them.
func shieldsOtherRoute(other *entry) func(*script, *guard, answer) {
	return func(sc *script, g *guard, fault answer) {
		sc.name = fmt.Sprintf("Failures here open %s for route %s too", g.Name, other.ID)
		sc.showsRules = []string{"shared-breaker"}
		if len(other.requests[0].Header)+len(sc.request.Header) > 0 {
			sc.fail(fmt.Errorf("route %q needs other headers", other.ID))
		}
		if sc.open(g, fault); other.pace > sc.pace {
			sc.wait(other.pace)
		}
		sc.play(when, "I send 1 request to "+Quote(other.requests[0].String()), func(sim *simulation) { sim.advance(sc.pace) })
		sc.then(func(sim *simulation) string {
			return onlyIf(!sim.breakers[g.Name].Clone().Admit(), Quote(other.mock)+" received 0 requests")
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
		sc.send(1, sc.healthy())
		sc.expect(receivedNone)
		sc.then(g.is(model.Open))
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
	if requests := sc.requestsFor(g, g.probes()); requests > 1 {
		sc.send(requests-1, sc.healthy())
		sc.then(g.is(model.HalfOpen))
	}
	sc.send(1, sc.healthy())
	sc.expect(sc.gotThrough())
	sc.then(g.is(model.Closed))
	sc.alsoBehaved(g)
}

func reopens(sc *script, g *guard, fault answer) {
	failing := springconfig.CallsToReach(g.Breaker.FailureRate.Value, g.probes())
	sc.name = fmt.Sprintf("%s opens again after %s in %s", g.Name, plural(failing, "failure"), plural(g.probes(), "probe"))
	sc.open(g, fault)
	sc.sitOut(g, 1, false)
	if good := sc.requestsFor(g, g.probes()-failing+1) - 1; good > 0 {
		sc.send(good, sc.healthy())
		sc.then(g.is(model.HalfOpen))
	}
	sc.send(failing, fault)
	sc.expect(received)
	sc.then(g.is(model.Open), g.failures())
	if next, _ := g.Breaker.Wait(2); next > g.settings.OpenWait {
		sc.name += ", this time for " + span(next)
		sc.sitOut(g, 2, true)
		sc.send(1, sc.healthy())
		sc.then(sc.gotThrough())
	}
}

func (g *guard) describeWait() string {
	least, most := g.Breaker.Wait(1)
	if least == most {
		return span(least)
	}
	return span(least) + " to " + span(most.Truncate(10*time.Millisecond))
}
