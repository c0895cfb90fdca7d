package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// History is a breaker's states since the scenario began.
type History struct {
	// Transitions start with the state in which the breaker was first seen.
	Transitions []record.Transition
	// Gaps are the moments at which events were found to be lost, perhaps transitions among them.
	Gaps []time.Duration
}

const lostEvents = "The breaker's event buffer overflowed, so transitions may be missing; " +
	"raise its event-consumer-buffer-size, or lower the rate."

// Current is the state that the history ends in.
func (h History) Current() string { return h.Transitions[len(h.Transitions)-1].To }

// between returns the transition that was in force at from, and those up to to.
func (h History) between(from, to time.Duration) []record.Transition {
	first, last := 0, 0
	for i, transition := range h.Transitions {
		if transition.At <= from {
			first = i
		}
		if transition.At <= to {
			last = i
		}
	}
	return h.Transitions[first : last+1]
}

func (h History) lostSince(from time.Duration) bool {
	return len(h.Gaps) > 0 && h.Gaps[len(h.Gaps)-1] >= from
}

// OpenThroughout reports whether the breaker rejected every call between two moments.
func (h History) OpenThroughout(from, to time.Duration) bool {
	for _, transition := range slices.Backward(h.Transitions) {
		if transition.At <= to {
			return transition.At < from && (transition.To == "OPEN" || transition.To == "FORCED_OPEN")
		}
	}
	return false
}

// Becomes judges whether the breaker was in a state at any time within a limit.
func (h History) Becomes(state string, from, limit time.Duration) Finding {
	expected := fmt.Sprintf("%s within %s", state, limit)
	seen := h.between(from, from+limit)
	for _, transition := range seen {
		if transition.To == state && transition.At <= from {
			f := That(true, expected, "it already was "+state)
			if len(h.Transitions) == 1 && len(h.Gaps) == 0 {
				f.Warning = fmt.Sprintf("the breaker has been %s all along, so this shows no recovery; assert first that it opens, or write: is %[1]s", state)
			}
			return f
		} else if transition.To == state {
			return That(true, expected, fmt.Sprintf("%s after %s", state, Brief(transition.At-from)))
		}
	}
	f := That(false, expected, "it stayed "+seen[0].To)
	if len(seen) > 1 {
		f.Observed = "it went " + showList(statesOf(seen))
	}
	if h.lostSince(from) {
		return f.Undecided(lostEvents)
	}
	return f
}

// Stays judges whether the breaker was in one state for a whole stretch.
func (h History) Stays(state string, from, length time.Duration) Finding {
	expected := fmt.Sprintf("%s for %s", state, length)
	switch seen := h.between(from, from+length); {
	case seen[0].To != state:
		return That(false, expected, "it was "+seen[0].To+" from the start")
	case len(seen) > 1:
		return That(false, expected, fmt.Sprintf("%s after %s", seen[1].To, Brief(seen[1].At-from)))
	case h.lostSince(from):
		return That(true, expected, "no transition was seen").Undecided(lostEvents)
	}
	return That(true, expected, "it stayed "+state)
}

// Went judges the whole history.
func (h History) Went(want []string) Finding {
	got := statesOf(h.Transitions)
	f := That(slices.Equal(got, want), showList(want), showList(got))
	// Lost transitions can only have made the true history longer.
	if h.lostSince(0) && len(got) <= len(want) {
		return f.Undecided(lostEvents)
	}
	return f
}

func statesOf(transitions []record.Transition) []string {
	states := make([]string, len(transitions))
	for i, transition := range transitions {
		states[i] = transition.To
	}
	return states
}

func showList(items []string) string {
	const most = 30
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// LastOpening tells when the breaker last opened, and how often it has since it was last closed.
func (h History) LastOpening() (at time.Duration, inARow int) {
	for _, transition := range h.Transitions {
		switch transition.To {
		case "CLOSED":
			inARow = 0
		case "OPEN":
			at, inARow = transition.At, inARow+1
		}
	}
	return at, inARow
}
