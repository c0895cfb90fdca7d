package generate

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/reports/record"
)

// readTried reads an endpoint or a WebMVC route, as an entry for each mock that it calls. The error is the reason for skipping it.
func readTried(options Options, seen survey.Entry) ([]*entry, error) {
	switch {
	case seen.Obstacle != "":
		return nil, obstacle{seen.Obstacle, seen.Status}
	case len(seen.Breakers) == 0:
		return nil, fmt.Errorf("it calls %s through no breaker", strings.Join(seen.Upstreams, " and "))
	case len(seen.Upstreams) == 0:
		return nil, errors.New("it calls no mock, so nothing can be made to fail")
	}
	var entries []*entry
	for _, mock := range seen.Upstreams {
		r := &entry{
			Route: springconfig.Route{ID: seen.Name}, isEndpoint: seen.Endpoint, mock: mock,
			requests: []routematch.Request{seen.Request}, body: seen.Body, trials: readTrials(seen, mock),
		}
		if route, found := options.Config.Route(seen.Name); found && !seen.Endpoint {
			if r.pace = routematch.Pace(route); seen.PostRefused == 0 {
				r.addMethods(options, http.MethodPost)
			}
		}
		for _, name := range seen.Breakers {
			g, err := readGuard(springconfig.Guard{Name: name, Breaker: new(options.Config.Breaker(name))})
			if err != nil {
				return nil, err
			}
			r.guards = append(r.guards, g)
		}
		if err := r.checkNames(); err != nil {
			return nil, err
		}
		entries = append(entries, r)
	}
	return entries, nil
}

// triedDraft writes the scenarios of an endpoint or a WebMVC route.
func (s *suite) triedDraft(entries []*entry) *draft {
	d := &draft{entry: entries[0], suite: s}
	d.keep(nil, "a healthy request")(d.attempt(isServed))
	for i, g := range d.guards {
		if s.shownOn[g.Name] == nil {
			d.entry = entries[max(slices.IndexFunc(entries, func(r *entry) bool { return r.canOpen(r.guards[i]) }), 0)]
			d.addStates(d.guards[i])
		}
	}
	for _, d.entry = range entries {
		d.addTrials(onlyIf(len(entries) > 1, " at "+d.mock))
	}
	if d.entry = entries[len(entries)-1]; !d.isEndpoint {
		d.addHiddenFallbacks()
	}
	return d
}

// canOpen reports whether a fault of the entry's mock opens a breaker.
func (r *entry) canOpen(g *guard) bool {
	_, err := r.withFault(g, func(sc *script, g *guard, fault answer) { sc.open(g, fault) })
	return err == nil
}

func isServed(sc *script) {
	t := sc.trials
	sc.name = "A healthy request reaches " + strings.Join(t.Upstreams, " and ")
	sc.send(1, usual)
	sc.then(status())
	for _, mock := range t.Upstreams {
		sc.then(stated(Quote(mock) + " received " + plural(t.Healthy.Hits[mock], "request")))
	}
	for _, g := range sc.guards {
		sc.also(g.failures())
	}
}

// addTrials shows what each fault of one mock does. where names the mock, if there are several.
func (d *draft) addTrials(where string) {
	var statuses []int
	for _, fault := range d.trials.faults {
		if fault.status >= http.StatusBadRequest {
			statuses = append(statuses, fault.status)
		}
	}
	d.addLate(where)
	d.addStatuses(slices.Sorted(slices.Values(statuses)), where)
	if slices.Contains(d.trials.faults, reset) {
		d.keep(nil, "counting a reset"+where)(d.attempt(counts(reset, "A reset connection"+where)))
	}
	if slices.Contains(d.trials.faults, down) {
		d.keep(nil, "counting a refused connection"+where)(d.attempt(counts(down, "A refused connection"+where)))
	}
}

// closeCall is how near to a late answer a request may end before it is chance whether a client's own timeout came first.
const closeCall = 200 * time.Millisecond

func (d *draft) addLate(where string) {
	t := d.trials
	trial, tried := t.byAnswer[t.late]
	failed := slices.ContainsFunc(d.guards, func(g *guard) bool { return trial.Booked[g.Name].Failures > 0 })
	switch {
	case !tried:
	case trial.EndedBy == record.ByTimeLimiter && t.late.delay == d.limit()+survey.Margin(d.limit()):
		// With several calls to the mock, the delays may add up under one limit.
		if inside := d.limit() - survey.Margin(d.limit()); inside > 0 && d.usualHits() == 1 {
			inTime := t.Healthy
			inTime.Delay = inside
			t.byAnswer[answerAfter(inside)] = inTime
			d.keep(nil, "an answer inside the timeout"+where)(d.attempt(func(sc *script) {
				answersJustInside(sc)
				sc.name = strings.Replace(sc.name, "An answer", "An answer"+where, 1)
			}))
		}
		d.keep(nil, "an answer outside the timeout"+where)(d.attempt(func(sc *script) {
			counts(t.late, fmt.Sprintf("An answer%s just outside the %s", where, sc.describeLimit()))(sc)
			sc.also(endedBy(record.ByTimeLimiter))
		}))
	case failed && (trial.Took-trial.Delay).Abs() < closeCall:
		d.keep(nil, "a late answer"+where)(scenario{}, errors.New("the result would depend on timing"))
	default:
		d.keep(nil, "a late answer"+where)(d.attempt(counts(t.late, fmt.Sprintf("An answer%s after %s", where, span(t.late.delay)))))
	}
}

// showClient asserts what the client got in a trial, and adds that to the scenario's name.
func (sc *script) showClient(fault answer) {
	if sc.err != nil {
		return
	}
	if sc.also(status(), fromFallback()); !sc.isEndpoint {
		sc.also(fromUpstream())
	}
	switch e := sc.simulations[0].endings[0]; {
	case e.status == 0:
	case e.source == record.FromFallback:
		sc.name += "; the client gets the fallback"
	case e.status == fault.status:
		sc.name += "; the client gets the same status"
	default:
		sc.name += fmt.Sprint("; the client gets ", e.status)
	}
}

// opensOnLateAnswers is opensOnSlowCalls where a trial showed that the app waits for a slow answer.
func opensOnLateAnswers(sc *script, g *guard) {
	late := sc.trials.late
	sc.name = fmt.Sprintf("%s opens when calls take longer than %s, though none fails", g.Name, span(g.settings.SlowAfter))
	sc.send(sc.requestsToOpen(g, late), late)
	sc.thenOpened(g, g.slowCalls())
	sc.alsoBehaved(g)
}

// waitsForSlowAnswers reports whether the late answer was a slow success for a breaker.
func (t *trials) waitsForSlowAnswers(g *guard) bool {
	booked := t.byAnswer[t.late].Booked[g.Name]
	return t.late.delay > g.settings.SlowAfter && booked.Successes == 1 && callsOf(booked) == 1 && len(t.failing(g)) > 0
}
