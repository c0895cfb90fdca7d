package model

import (
	"fmt"
	"slices"
	"time"
)

const (
	// clockError is how far the gateway's clock may be from the record's.
	clockError = 25 * time.Millisecond
	// stampError is how far a transition's recorded time may be from the change itself.
	stampError = 250 * time.Millisecond
	// lateness is how long after it is due a busy gateway may act on a timer or a hang-up.
	lateness = time.Second
)

// mismatch is a point at which the record shows what the model would not do.
type mismatch struct{ expected, observed string }

// apply makes a move, and reports whether the record agrees with what the model then does.
func (s *search) apply(p *position, m move) bool {
	if m.event == nil {
		return s.fireTimer(p)
	}
	e := m.event
	if p.state != Closed || !e.idleWhenClosed() {
		p.now = max(p.now, e.from)
	}
	if p.hasTimer() && p.now > p.due().to+lateness {
		return false // The timer had its turn first, and has said why it does not fit.
	}
	if p.transitions < len(s.transitions) && p.now > s.transitions[p.transitions].At+stampError && !p.wakesOn(e) {
		return s.part(p, func() mismatch { return s.unexplained(p, e) })
	}
	var agrees bool
	switch e.kind {
	case admission:
		agrees = s.admit(p, e)
	case rejection:
		agrees = s.reject(p, e)
	case completion:
		agrees = s.complete(p, m)
	case changeOfState:
		p.enter(p.decided)
		agrees = s.changed(p, e.to, func() string { return fmt.Sprintf("on %s", e.call) })
	default:
		return s.compareReading(p, m)
	}
	if agrees {
		i := slices.Index(p.pending, e)
		p.pending, p.depth = slices.Delete(p.pending, i, i+1), p.depth+1
		if e.then != nil {
			p.await(e.then)
		}
	}
	return agrees
}

// unexplained is for a recorded transition that the model has not made by the time of an event.
func (s *search) unexplained(p *position, e *event) mismatch {
	when := "after the last call"
	if e.call != nil {
		when = fmt.Sprintf("at %s", e.call)
	}
	return mismatch{when + " " + p.describe(), "it had gone " + s.transitions[p.transitions].To}
}

// wakesOn reports whether an event is a call that may find the open wait over.
func (p *position) wakesOn(e *event) bool {
	return e.kind == admission && p.state == Open && p.horizon() > p.due().from
}

func (s *search) admit(p *position, e *event) bool {
	if p.wakesOn(e) {
		p.now = max(p.now, p.due().from)
		p.expire()
		if !s.changed(p, e.to, func() string { return fmt.Sprintf("on %s, the first after its wait", e.call) }) {
			return false
		}
	}
	return p.acquire() || s.part(p, func() mismatch {
		return mismatch{fmt.Sprintf("%s is rejected: %s", e.call, p.describe()), "it was let through: " + e.call.fate}
	})
}

func (s *search) reject(p *position, e *event) bool {
	if p.state == Closed || p.permits > 0 || p.state == Open && p.now > p.due().to {
		return s.part(p, func() mismatch {
			return mismatch{fmt.Sprintf("%s is let through: %s", e.call, p.describe()), e.call.fate}
		})
	}
	// Resilience4j starts to reject a moment before it starts to count rejections.
	if p.state == Open && e.from <= p.entered.to {
		p.unsure++
	}
	return !p.acquire()
}

func (s *search) complete(p *position, m move) bool {
	if m.second > 0 {
		p.now = max(p.now, time.Duration(m.second)*time.Second-s.phase-clockError)
	}
	if m.lingers || p.decided != "" {
		return p.countOnly(m)
	}
	before, window := p.state, p.window
	if p.book(m.second, m.ending.outcome, m.ending.slow); p.state == before {
		return true
	}
	// The change is made by one of the calls that are ending, at the latest just before its answer.
	latest := m.event.to
	for _, e := range p.pending {
		if e.kind == completion && e.from <= p.horizon() {
			latest = e.to
		}
	}
	if p.state == Open {
		window = p.window
	}
	return s.changed(p, latest, func() string {
		if p.state == Closed {
			return fmt.Sprintf("on %s, the last of %d probes", m.event.call, window.total.calls+1)
		}
		return fmt.Sprintf("on %s, with %s", m.event.call, window.total)
	})
}

// countOnly books a call and leaves the state as it is. A lingering move must be one that decides on another.
func (p *position) countOnly(m move) bool {
	if p.count(m.second, m.ending.outcome, m.ending.slow); !m.lingers || p.decided == "" {
		return !m.lingers
	}
	// The move stands for every call of its class, and any of them may be the one that decided.
	change := &event{span: span{p.now, m.event.to}, class: class{kind: changeOfState}, call: m.event.call, id: ^m.event.id}
	for _, e := range p.pending {
		if e.class == m.event.class && e.from <= p.horizon() {
			change.to = e.to
		}
	}
	p.await(change)
	return true
}

func (s *search) fireTimer(p *position) bool {
	due, wait := p.due(), p.wait()
	p.now = max(p.now, due.from)
	p.expire()
	return s.changed(p, min(p.horizon(), due.to+lateness), func() string { return fmt.Sprintf("by its timer, after %s", wait) })
}

// changed checks the state that the model has just entered against the next recorded transition.
func (s *search) changed(p *position, latest time.Duration, when func() string) bool {
	if p.transitions == len(s.transitions) || s.transitions[p.transitions].To != string(p.state) {
		return s.part(p, func() mismatch {
			observed := "it stayed " + string(s.final.State)
			if p.transitions < len(s.transitions) {
				observed = "it next went " + s.transitions[p.transitions].To
			}
			return mismatch{fmt.Sprintf("it goes %s %s", p.state, when()), observed}
		})
	}
	if at := s.transitions[p.transitions].At; at < p.now-stampError || at > latest+stampError {
		return s.part(p, func() mismatch {
			observed := fmt.Sprintf("it did so %s later", rounded(at-latest))
			if at < p.now {
				observed = fmt.Sprintf("it did so %s earlier", rounded(p.now-at))
			}
			return mismatch{fmt.Sprintf("it goes %s %s", p.state, when()), observed}
		})
	}
	p.transitions, p.unsure, p.entered = p.transitions+1, 0, span{p.now, latest}
	if p.state == Closed {
		p.entered = span{}
	}
	return true
}

func (s *search) compareReading(p *position, m move) bool {
	model, actual := p.read(m.second), s.final
	if p.transitions < len(s.transitions) {
		return s.part(p, func() mismatch { return s.unexplained(p, m.event) })
	}
	same := model.State == actual.State && model.tally() == actual.tally() &&
		actual.Rejected <= model.Rejected && actual.Rejected >= model.Rejected-p.unsure
	return same || s.part(p, func() mismatch {
		return mismatch{"after the last call it is " + model.String(), "it is " + actual.String()}
	})
}

// part notes a mismatch if no order got further, and returns false.
func (s *search) part(p *position, explain func() mismatch) bool {
	if depth := p.depth + p.transitions; depth > s.depth {
		s.depth, s.furthest = depth, explain()
	}
	return false
}

// due bounds the moment at which the present state's wait is over.
func (p *position) due() span {
	wait := span{p.wait(), p.wait()}
	if p.state != HalfOpen {
		wait = p.waitRange(p.wait())
	}
	return span{p.entered.from + wait.from, p.entered.to + wait.to}
}

func (p *position) waitRange(mean time.Duration) span {
	spread := time.Duration(float64(mean)*p.settings.Randomization) + time.Millisecond
	return span{mean - spread, mean + spread}
}

func (p *position) age() time.Duration { return rounded(p.now - p.entered.from) }

func (p *position) describe() string {
	switch p.state {
	case Open:
		return fmt.Sprintf("the breaker has been OPEN for %s, and its wait is %s, with %s", p.age(), p.wait(), p.window.total)
	case HalfOpen:
		return fmt.Sprintf("the breaker is HALF_OPEN, with %d of %d probes left", p.permits, p.settings.Probes)
	}
	return fmt.Sprintf("the breaker is CLOSED, with %s", p.window.total)
}

func (t tally) String() string {
	return fmt.Sprintf("%d failed and %d slow among %d in its window", t.failed, t.slow, t.calls)
}

func (r Reading) tally() tally { return tally{r.Calls, r.Failed, r.Slow} }

func (r Reading) String() string {
	return fmt.Sprintf("%s, with %s and %d rejected", r.State, r.tally(), r.Rejected)
}

func rounded(d time.Duration) time.Duration { return d.Round(time.Millisecond) }
