package model

import "time"

// machine is the state machine without a clock: its user says when a wait is over. A Breaker
// knows that moment exactly, and Replay only within bounds.
type machine struct {
	settings *Settings
	state    State
	window   window
	// openings counts how often the breaker has opened since it last closed.
	openings int
	permits  int
	// decided is the state that a call has decided on and not yet entered. Resilience4j takes no lock
	// in between, so other calls are still admitted by the old state, and booked in its window.
	decided State
}

func newMachine(settings *Settings) machine {
	m := machine{settings: settings}
	m.enter(Closed)
	return m
}

func (m *machine) enter(state State) {
	s := m.settings
	m.state, m.permits, m.decided = state, 0, ""
	switch state {
	case Closed:
		m.window, m.openings = newWindow(s.WindowSize, s.MinimumCalls, s.TimeBased), 0
	case Open:
		// The window stays, and calls admitted earlier still land in it.
		m.openings++
	case HalfOpen:
		m.window, m.permits = newWindow(s.Probes, s.MinimumCalls, false), s.Probes
	}
}

// wait is how long the present state lasts before it may expire.
func (m *machine) wait() time.Duration {
	if m.state == Open {
		return m.settings.Wait(m.openings)
	}
	return m.settings.MaxHalfOpenWait
}

// hasTimer reports whether the present state expires without a call.
func (m *machine) hasTimer() bool {
	return m.state == Open && m.settings.Automatic || m.state == HalfOpen && m.decided == "" && m.wait() >= time.Millisecond
}

func (m *machine) expire() {
	if m.state == Open {
		m.enter(HalfOpen)
	} else {
		m.enter(Open)
	}
}

func (m *machine) acquire() bool {
	switch {
	case m.state == Closed:
		return true
	case m.permits > 0:
		m.permits--
		return true
	}
	m.window.rejected++
	return false
}

func (m *machine) book(second int64, outcome Outcome, slow bool) {
	if m.count(second, outcome, slow); m.decided != "" {
		m.enter(m.decided)
	}
}

// count books a call, and leaves any change of state that follows in decided.
func (m *machine) count(second int64, outcome Outcome, slow bool) {
	if outcome == Ignored {
		// Resilience4j sets no upper bound, so a call admitted while CLOSED can add a permit.
		if m.state == HalfOpen {
			m.permits++
		}
		return
	}
	call := tally{calls: 1}
	if outcome == Failure {
		call.failed = 1
	}
	if slow {
		call.slow = 1
	}
	w := &m.window
	w.add(second, call)
	switch {
	case m.state == Open || m.decided != "" || !w.decided():
	case w.rate(w.total.failed) >= m.settings.FailureRate || w.rate(w.total.slow) >= m.settings.SlowCallRate:
		m.decided = Open
	case m.state == HalfOpen:
		m.decided = Closed
	}
}

func (m *machine) read(second int64) Reading {
	w := &m.window
	w.age(second)
	return Reading{
		State: m.state, Calls: w.total.calls, Failed: w.total.failed, Slow: w.total.slow, Rejected: w.rejected,
		FailureRate: w.rate(w.total.failed), SlowCallRate: w.rate(w.total.slow),
	}
}
