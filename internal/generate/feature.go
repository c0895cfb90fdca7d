package generate

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// draft gathers a route's scenarios, and the reasons for those that could not be written.
type draft struct {
	*route
	scenarios []scenario
	skips     []Skip
}

// keep returns a function that takes a scenario or the reason for having none.
func (d *draft) keep(about *guard, topic string) func(scenario, error) {
	return func(s scenario, err error) {
		if about != nil {
			s.breaker = about.Name
		}
		if err == nil {
			d.scenarios = append(d.scenarios, s)
			return
		}
		i := slices.IndexFunc(d.skips, func(skip Skip) bool { return skip.Breaker == s.breaker && skip.Reason == err.Error() })
		if i < 0 {
			i, d.skips = len(d.skips), append(d.skips, Skip{Route: d.ID, Breaker: s.breaker, Reason: err.Error()})
		}
		d.skips[i].Topics = append(d.skips[i].Topics, topic)
	}
}

// newDraft writes a route's scenarios. A breaker's states are shown on the first route that can,
// which shownOn remembers.
func newDraft(r *route, shownOn map[string]*route) *draft {
	d := &draft{route: r}
	wiring := scenario{name: "The route has its breaker" + onlyIf(len(r.guards) > 1, "s")}
	for _, g := range r.guards {
		wiring.steps = append(wiring.steps, step{then, fmt.Sprintf("the gateway has route %s with breaker %s", quote(r.ID), quote(g.Name))})
	}
	d.scenarios = append(d.scenarios, wiring)

	for _, g := range r.guards {
		if other := shownOn[g.Name]; other != nil {
			d.keep(g, "sharing")(r.withFault(g, shieldsOtherRoute(other)))
		} else if d.addStates(g) {
			shownOn[g.Name] = r
		}
	}
	if r.limit() > 0 {
		d.keep(nil, "an answer inside the timeout")(r.attempt(answersJustInside))
		d.keep(nil, "an answer outside the timeout")(r.attempt(answersJustOutside))
		d.keep(nil, "counting a timeout")(r.attempt(counts(hang, "A timeout")))
	}
	d.addStatuses()
	d.keep(nil, "counting a reset")(r.attempt(counts(reset, "A reset connection")))
	d.keep(nil, "counting a refused connection")(r.attempt(counts(down, "A refused connection")))
	for i, request := range r.requests {
		if i > 0 && request.Method == http.MethodPost && r.retries(request.Method) {
			d.keep(nil, "retrying a POST")(r.attemptWith(request, counts(reset, "A POST whose connection is reset")))
		}
		if (i == 0 || request.Method == http.MethodPost) && slices.ContainsFunc(r.guards, func(g *guard) bool { return g.Fallback != "" }) {
			d.keep(nil, "the fallback for "+request.Method)(r.attemptWith(request, fallsBack))
		}
	}
	return d
}

// addStates reports whether the breaker could be opened.
func (d *draft) addStates(g *guard) bool {
	before := len(d.scenarios)
	d.keep(g, "the failure threshold")(d.withFault(g, opensAtThreshold))
	if g.Breaker.Minimum() > 1 {
		d.keep(g, "the minimum of calls")(d.withFault(g, waitsForMinimum))
	}
	d.keep(g, "shielding")(d.withFault(g, shields))
	d.keep(g, "closing")(d.withFault(g, closesAfterWait))
	d.keep(g, "reopening")(d.withFault(g, reopens))
	opened := len(d.scenarios) > before

	// Where a timeout always comes first, the scenario on counting a timeout shows that.
	if d.limit() == 0 || g.settings.SlowAfter < d.limit() {
		d.keep(g, "slow calls")(d.attempt(func(sc *script) { opensOnSlowCalls(sc, g) }))
	}
	// Requests sent at once would meet a rate limiter before the bulkhead.
	if room := g.Breaker.MaxConcurrentCalls.Value; room > 0 && room < maxAtOnce && d.RateLimiter == nil && g == d.tightestBulkhead() {
		d.keep(g, "the bulkhead")(d.attempt(func(sc *script) { fillsBulkhead(sc, g) }))
	}
	return opened
}

// tightestBulkhead is the one that refuses a call first.
func (r *route) tightestBulkhead() *guard {
	tightest := r.guards[0]
	for _, g := range r.guards {
		least, room := tightest.Breaker.MaxConcurrentCalls.Value, g.Breaker.MaxConcurrentCalls.Value
		if least == 0 || room > 0 && room < least {
			tightest = g
		}
	}
	return tightest
}

func (d *draft) addStatuses() {
	var outlines []scenario
	for _, status := range d.statuses() {
		s, err := d.attempt(counts(answerWith(status), fmt.Sprint("Status ", status)))
		if err != nil {
			d.keep(nil, fmt.Sprint("counting ", status))(s, err)
			continue
		}
		outlines = addToOutline(outlines, s, status)
	}
	d.scenarios = append(d.scenarios, outlines...)
}

func (d *draft) text(profiles []string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "@generated\nFeature: Route %s%s\n", d.ID, onlyIf(len(profiles) > 0, " with profile "+strings.Join(profiles, ",")))
	for _, paragraph := range d.describe() {
		out.WriteString("\n")
		writeParagraph(&out, "  ", paragraph)
	}

	background := []step{{given, "the gateway is running" + onlyIf(len(profiles) > 0, " with profile "+quote(strings.Join(profiles, ",")))}}
	header := d.requests[0].Header
	for _, name := range slices.Sorted(maps.Keys(header)) {
		background = append(background, step{given, fmt.Sprintf("requests carry header %s with value %s", quote(name), quote(header.Get(name)))})
	}
	if d.pace > 0 {
		background = append(background, step{given, "requests are sent " + span(d.pace) + " apart"})
	}
	out.WriteString("\n  Background:\n")
	writeSteps(&out, background)
	for _, s := range d.scenarios {
		s.write(&out)
	}
	return out.String()
}

func (d *draft) describe() []string {
	var way []string
	for i, filter := range d.Filters {
		switch at := slices.IndexFunc(d.guards, func(g *guard) bool { return g.Position == i }); {
		case at >= 0:
			way = append(way, "breaker "+d.guards[at].Name)
		case filter.Name == "Retry":
			way = append(way, "a Retry filter")
		case filter.Name == "RequestRateLimiter":
			way = append(way, "a rate limiter")
		}
	}
	paragraphs := []string{fmt.Sprintf("Requests pass %s on their way to %s.", strings.Join(way, ", then "), d.mock)}
	for _, g := range d.guards {
		window := plural(g.settings.WindowSize, "call")
		if g.settings.TimeBased {
			window = plural(g.settings.WindowSize, "second")
		}
		paragraphs[0] += fmt.Sprintf(" Over the last %s, a failure rate of %g%% opens %s for %s.", window, g.Breaker.FailureRate.Value, g.Name, g.describeWait())
	}
	for _, s := range d.scenarios {
		if s.detour != "" && !slices.Contains(paragraphs, s.detour) {
			paragraphs = append(paragraphs, s.detour)
		}
	}
	if len(d.assumptions) > 0 {
		paragraphs = append(paragraphs, "These scenarios assume that "+strings.Join(d.assumptions, ", and that ")+".")
	}
	for _, skip := range d.skips {
		paragraphs = append(paragraphs, "Not covered: "+skip.What()+", because "+skip.Reason+".")
	}
	return paragraphs
}
