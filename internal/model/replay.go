package model

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
)

// History is what was recorded of a breaker since it was last CLOSED and empty.
// No request may be in flight.
type History struct {
	Config       *springconfig.Config
	App, Breaker string
	// Epoch is the start of the record's clock on the app's wall clock, whose seconds a time window counts.
	Epoch time.Time
	// These say how well the app's clock was measured.
	ClockUnknown     bool
	ClockUncertainty time.Duration
	// Traffic is all that was sent to the gateway, whichever route it took.
	Traffic []Traffic
	// Requests yields a traffic's requests, with EndedBy, Source and Attempts filled in.
	Requests func(traffic int) iter.Seq2[record.Request, error]
	Hits     iter.Seq2[record.Hits, error]
	// Events are the breakers' own, and nil unless every one of them was heard.
	Events iter.Seq2[record.BreakerEvents, error]
	// InCode says that some calls took a way that is written in code, so that only Events show them.
	InCode bool
	// Reactive apps cancel a call that times out, and HungUp says that a client may have cancelled one.
	Reactive, HungUp bool
	// Transitions are this breaker's, in order.
	Transitions []record.Transition
	// Final was read after the last request ended, at some moment from ReadFrom to ReadTo.
	// Its rates are not used.
	Final            Reading
	ReadFrom, ReadTo time.Duration
}

// Traffic is one step's load and where it went.
type Traffic struct {
	record.Traffic
	// Routes holds the route id of each of the Targets, or "" where that is not known.
	Routes []string
}

// Result is the verdict of a replay, with its evidence.
type Result struct {
	Verdict                   record.Verdict
	Expected, Observed, Cause string
}

// Replay puts a history through the model of its config. It passes if some order of the
// overlapping calls explains every admission, rejection and transition and the final counts, and
// fails if none does. Where evidence is missing before any disagreement, it is inconclusive.
//
// It goes by what the client and the mocks saw, which owes nothing to the breaker, and turns to the
// breaker's own events only where that cannot decide.
func Replay(h History) Result {
	settings, err := h.settings()
	if err != nil {
		return h.undecided("nothing was replayed", err.Error())
	}
	if slices.ContainsFunc(h.Transitions, func(t record.Transition) bool { return t.Inferred }) {
		return h.undecided("nothing was replayed", "Some of the breaker's transitions were lost from its event buffer. Send fewer requests.")
	}
	result := h.replayWitnessed(settings)
	if result.Verdict == record.Inconclusive && h.Events != nil {
		result = h.replayAccount(settings)
	}
	if doubt := h.clockDoubt(settings); result.Verdict == record.Failed && doubt != "" {
		return h.undecided(result.Observed, doubt)
	}
	return result
}

// clockDoubt says why the app's clock may be all that makes model and record part.
func (h History) clockDoubt(settings Settings) string {
	tolerated := stampError / 2
	if settings.TimeBased {
		tolerated = clockError
	}
	switch {
	case h.ClockUnknown:
		return "The app's clock could not be measured, and may be why the model disagrees. That takes a breaker that exists before the scenario, and an actuator that lets it be reset."
	case h.ClockUncertainty > tolerated:
		return fmt.Sprintf("The app's clock is known only to within %s, which may be why the model disagrees. Run the harness nearer to the app.", rounded(h.ClockUncertainty))
	}
	return ""
}

func (h History) replayWitnessed(settings Settings) Result {
	if h.InCode || h.Config.MVC {
		return h.undecided("nothing was replayed", "Only a WebFlux gateway's routes can be replayed without the probe, and this app has no probe.")
	}
	arrivals, err := h.events(&settings)
	if err != nil {
		return h.undecided("nothing was replayed", err.Error())
	}
	return h.search(settings, arrivals)
}

func (h History) expected() string {
	return fmt.Sprintf("breaker %q does what its settings say on every call", h.Breaker)
}

func (h History) undecided(observed, cause string) Result {
	return Result{record.Inconclusive, h.expected(), observed, cause}
}

// search looks for an order of the calls that explains the history.
func (h History) search(settings Settings, arrivals []*event) Result {
	expected, undecided := h.expected(), h.undecided
	s := search{final: h.Final, phase: time.Duration(h.Epoch.Nanosecond()), arrivals: arrivals}
	states := []string{string(Closed)}
	for _, transition := range h.Transitions {
		if transition.From != "" {
			s.transitions, states = append(s.transitions, transition), append(states, transition.To)
		}
	}
	calls := len(s.arrivals)
	if calls == 0 {
		return Result{record.Failed, expected, "no request went through it", "An assertion over no requests never passes."}
	}
	s.arrivals = append(s.arrivals, &event{span: span{h.ReadFrom, h.ReadTo}, class: class{kind: finalReading}})

	end, at := s.run(&settings)
	if end == parted {
		// Such orders are rare and many, so they are tried last.
		wider := s
		wider.lingering = true
		end, at = wider.run(&settings)
	}
	switch {
	case end == agreed:
		return Result{record.Passed, expected, fmt.Sprintf("it did on %d of %[1]d, and went %s", calls, excerpt(states)), ""}
	case end == gaveUp:
		return undecided("too many calls overlap to try every order of them", "Send fewer requests at once, or end with a few sent one after another.")
	case end == parted && refusalsOverlapRejections(s.arrivals):
		return undecided(s.furthest.observed, "Refused and rejected requests overlap, and the record may have taken one for the other. Use `resets connections`, or send them one after another.")
	case end == parted:
		return h.failure(s.furthest)
	case at.due != "":
		return h.failure(mismatch{fmt.Sprintf("%s %s", at, at.due), at.fate})
	default:
		return undecided(fmt.Sprintf("it did up to %s", at), fmt.Sprintf("That request cannot be replayed: %s.", at.fate))
	}
}

// refusalsOverlapRejections reports whether two calls that look alike to the client and leave no
// hit were in flight together. arrivals are in order of time.
func refusalsOverlapRejections(arrivals []*event) bool {
	var refusedUntil, rejectedUntil time.Duration
	for _, e := range arrivals {
		refused, rejected := e.kind == admission && e.call.refused, e.kind == rejection
		switch {
		case refused && e.from < rejectedUntil, rejected && e.from < refusedUntil:
			return true
		case refused:
			refusedUntil = max(refusedUntil, e.to)
		case rejected:
			rejectedUntil = max(rejectedUntil, e.to)
		}
	}
	return false
}

func (h History) settings() (Settings, error) {
	if h.Config == nil {
		return Settings{}, errors.New("The app's config is not known. Name its files under config in the harness file.")
	}
	const unmodelled = "transition-to-state-after-wait-duration"
	for _, block := range h.Config.Lineage(springconfig.CircuitBreakers, h.Breaker) {
		if slices.Contains(block.Keys(), unmodelled) {
			return Settings{}, fmt.Errorf("The model leaves out %s, which %s sets.", unmodelled, block)
		}
	}
	settings, err := SettingsOf(h.Config.Breaker(h.Breaker))
	if err != nil {
		return settings, fmt.Errorf("The model needs every setting, but %w.", err)
	}
	return settings, nil
}

func (h History) failure(m mismatch) Result {
	if h.Config.Probed() {
		return Result{record.Failed, m.expected, m.observed, fmt.Sprintf(
			"Breaker %q did not follow the settings in force, so code may be changing its state or what it counts. `breakertest explain --live` shows the settings that were replayed.", h.Breaker)}
	}
	return Result{record.Failed, m.expected, m.observed, fmt.Sprintf(
		"The running breaker %q differs from its config files, perhaps through Java code or another source of properties. `breakertest explain` shows the settings that were replayed.", h.Breaker)}
}

func excerpt(states []string) string {
	const shown = 8
	if len(states) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(states[:shown], ", "), len(states)-shown)
	}
	return strings.Join(states, ", ")
}
