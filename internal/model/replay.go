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

// History is what was recorded of a gateway's breaker since it was last CLOSED and empty.
// No request may be in flight.
type History struct {
	Config  *springconfig.Config
	Breaker string
	// Epoch is the start of the record's clock. A time window counts seconds of the wall clock.
	Epoch time.Time
	// Traffic is all that was sent to the gateway, whichever route it took.
	Traffic []Traffic
	// Requests yields a traffic's requests, with EndedBy, Source and Attempts filled in.
	Requests func(traffic int) iter.Seq2[record.Request, error]
	Hits     iter.Seq2[record.Hits, error]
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
func Replay(h History) Result {
	expected := fmt.Sprintf("breaker %q does what its settings say on every call", h.Breaker)
	undecided := func(observed, cause string) Result { return Result{record.Inconclusive, expected, observed, cause} }

	settings, err := h.settings()
	if err != nil {
		return undecided("nothing was replayed", err.Error())
	}
	s := search{final: h.Final, phase: time.Duration(h.Epoch.Nanosecond())}
	states := []string{string(Closed)}
	for _, transition := range h.Transitions {
		if transition.Inferred {
			return undecided("nothing was replayed", "Some of the breaker's transitions were lost from its event buffer. Send fewer requests.")
		}
		if transition.From != "" {
			s.transitions, states = append(s.transitions, transition), append(states, transition.To)
		}
	}
	if s.arrivals, err = h.events(&settings); err != nil {
		return undecided("nothing was replayed", err.Error())
	}
	calls := len(s.arrivals)
	if calls == 0 {
		return Result{record.Failed, expected, "no request went through it", "An assertion over no requests never passes."}
	}
	s.arrivals = append(s.arrivals, &event{span: span{h.ReadFrom, h.ReadTo}, class: class{kind: finalReading}})

	switch end, at := s.run(&settings); {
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
	switch {
	case h.Config == nil:
		return Settings{}, errors.New("The gateway's config is not known. Name its files under gateway.config in the harness file.")
	case h.Config.MVC:
		return Settings{}, errors.New("The model describes the WebFlux gateway, and this is the WebMVC one.")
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
