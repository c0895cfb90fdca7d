package runner

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/attribution"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
)

// plannedFault is one that some request should meet.
type plannedFault struct {
	Subject
	step        int
	from, until time.Duration
	// replacedBy is the step that ended it, if one did.
	replacedBy int
	// answers should each be given at least once. An outage has none.
	answers []mock.Answer
}

// replace ends the faults that a change to a subject covers.
func (p *proof) replace(by Subject, at time.Duration, step int) {
	for _, fault := range p.faults {
		// Any new answer brings a mock back up.
		covered := by.Path == "" || by.Path == fault.Path || fault.answers == nil
		if fault.replacedBy == 0 && fault.Mock == by.Mock && (by.Instance == 0 || by.Instance == fault.Instance) && covered {
			fault.until, fault.replacedBy = at, step
		}
	}
}

func (s *Session) unmetFaults(err *error) (found []warning) {
	if s.scenario.draft.OwnSteps && len(s.flows) == 0 {
		return nil
	}
	why := map[*plannedFault]string{}
	for _, fault := range s.proof.faults {
		if text := s.whyUnmet(err, fault); text != "" {
			why[fault] = text
		}
	}
	for _, fault := range s.proof.faults {
		// A Background may hold more faults than each of its scenarios needs, and a scenario may overrule one.
		spare := fault.step < s.scenario.Inherited && (len(why) < len(s.proof.faults) || fault.replacedBy >= s.scenario.Inherited)
		if why[fault] != "" && !spare {
			found = append(found, warning{s.lineOf(fault.step), why[fault]})
		}
	}
	return found
}

func (s *Session) whyUnmet(err *error, fault *plannedFault) string {
	if fault.answers == nil {
		return s.whyOutageUnmet(err, fault)
	}
	var received int64
	due := slices.Clone(fault.answers)
	for hit := range s.hits(err, fault.Subject) {
		if !fault.holds(hit.At) {
			continue
		}
		received++
		if due = slices.DeleteFunc(due, func(answer mock.Answer) bool { return gave(hit, answer) }); len(due) == 0 {
			return ""
		}
	}
	if received > 0 {
		return fmt.Sprintf("the turn of %s never came in the %s that %s received; send more, or leave that answer out",
			describe(due[0]), judge.Plural(received, "request"), fault.Subject)
	}
	if slices.ContainsFunc(s.proof.spared, func(c claim) bool {
		return c.Mock == fault.Mock && (c.Path == fault.Path || c.Path == "") && c.step > fault.step && c.bound.Max == 0
	}) &&
		s.sentDuring(err, fault) {
		return ""
	}
	whole := Subject{Mock: fault.Mock, Instance: fault.Instance}
	meanwhile := func(yield func(record.Hit) bool) {
		for hit := range s.hits(err, whole) {
			if fault.holds(hit.At) && !yield(hit) {
				return
			}
		}
	}
	return s.whyUnsent(err, fault, fmt.Sprintf("%s received %s; if that is meant, add the step: Then %s received 0 requests", whole, judge.Paths(meanwhile), fault.Subject))
}

func (s *Session) whyOutageUnmet(err *error, fault *plannedFault) string {
	instances := len(s.stage.Mocks[fault.Mock])
	if slices.ContainsFunc(s.proof.sensed, func(by sensing) bool { return fault.holds(by.at) && by.shows(fault.Mock, instances > 0) }) {
		return ""
	}
	// An outage leaves no hit, so whose turn it was must be counted.
	var before, during int
	for r, way := range s.sentBefore(err, fault.until) {
		switch {
		case !s.mayLead(way, fault.Mock):
		case r.Due+r.Latency < fault.from:
			before++
		case fault.replacedBy != fault.step+1 || r.EndedBy != record.ByUpstream:
			if during++; fault.Instance == 0 || during == instances || (before+during-1)%instances+1 == fault.Instance {
				return ""
			}
		}
	}
	switch {
	case during > 0:
		return fmt.Sprintf("the load balancer may never have picked this instance; send at least %d requests", instances)
	case fault.replacedBy == fault.step+1:
		return fmt.Sprintf("no request met this fault, as line %d replaces it first; let time pass in between", s.lineOf(fault.replacedBy))
	}
	return s.whyUnsent(err, fault, fmt.Sprintf("none of the requests goes to %q", fault.Mock))
}

// overruled explains a failure by a step that undid the one just before it.
func (s *Session) overruled() string {
	for _, fault := range s.proof.faults {
		if fault.replacedBy == fault.step+1 && fault.replacedBy != s.scenario.Inherited {
			return fmt.Sprintf("Line %d replaces the answer of line %d, and does not add to it.", s.lineOf(fault.replacedBy), s.lineOf(fault.step))
		}
	}
	return ""
}

func (s *Session) whyUnsent(err *error, fault *plannedFault, otherwise string) string {
	const unmet = "no request met this fault, as "
	switch {
	case len(s.flows) == 0:
		return unmet + "the scenario sends none; add a step that sends requests"
	case s.sentDuring(err, fault):
		return unmet + otherwise
	case fault.replacedBy != 0:
		return unmet + fmt.Sprintf("line %d replaces it first; send requests in between, or give each a path", s.lineOf(fault.replacedBy))
	}
	return unmet + "it comes after the last one; move it above the traffic, or send more"
}

func (f *plannedFault) holds(at time.Duration) bool { return f.from <= at && at <= f.until }

func gave(hit record.Hit, answer mock.Answer) bool {
	return hit.Reply == answer.Reply && (answer.Status == 0 || hit.Status == answer.Status) && hit.Delay >= answer.Delay+answer.Spread.Min
}

func describe(answer mock.Answer) string {
	text := fmt.Sprint(answer.Status)
	if answer.Reply == record.ReplyStream {
		text = "the stream"
	} else if answer.Reply != record.ReplyStatus {
		text = "a broken answer"
	}
	if answer.Delay > 0 {
		text += " after " + answer.Delay.String()
	}
	return text
}

// mayLead errs towards yes. Any request may need a service such as Redis.
func (s *Session) mayLead(way *attribution.Way, name string) bool {
	return len(s.stage.Mocks[name]) == 0 || !way.Known || !way.Mocked || way.Opaque || way.Upstream == name
}

// sentDuring reports whether a request was under way while a fault held.
func (s *Session) sentDuring(err *error, fault *plannedFault) bool {
	for r := range s.sentBefore(err, fault.until) {
		if r.Due+r.Latency >= fault.from {
			return true
		}
	}
	return false
}

func (s *Session) sentBefore(err *error, moment time.Duration) iter.Seq2[record.Request, *attribution.Way] {
	return func(yield func(record.Request, *attribution.Way) bool) {
		for _, f := range s.flows {
			for r := range until(err, s.run.record.Requests(f.ID)) {
				if r.Due+r.Lag <= moment && !yield(r, f.evidence.Route(r.Seq)) {
					return
				}
			}
		}
	}
}
