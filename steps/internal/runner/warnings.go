package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/judge"
)

// proof notes what a scenario set out to show, to tell a pass that shows nothing.
type proof struct {
	asserted bool
	faults   []*plannedFault
	// spared are the claims that a mock received nothing, or at most so much.
	spared []claim
	sensed []sensing
	// warnings are the steps' own.
	warnings []warning
}

type claim struct {
	Subject
	step  int
	count int64
	bound judge.Bound
}

// sensing is a claim that needs no request to show an outage of a mock or a service.
type sensing struct {
	at    time.Duration
	shows func(name string, isMock bool) bool
}

type warning struct {
	line int
	text string
}

// JudgesApp notes a claim on an app as a whole, to which all the traffic so far may have added.
func (s *Session) JudgesApp() { s.credit(func(*flow) bool { return true }) }

// Senses notes such a claim that would show some outages with no request.
func (s *Session) Senses(shows func(name string, isMock bool) bool) {
	s.JudgesApp()
	s.proof.sensed = append(s.proof.sensed, sensing{s.Now(), shows})
}

// JudgesWhatLedHere notes a claim that requests were turned away, which is one on the traffic that caused it too.
func (s *Session) JudgesWhatLedHere() {
	latest := s.flows[len(s.flows)-1]
	s.credit(func(f *flow) bool {
		return f.mayPassAny() || slices.Equal(f.Targets, latest.Targets) || slices.ContainsFunc(f.Breakers, func(name string) bool { return slices.Contains(latest.Breakers, name) })
	})
}

func (s *Session) credit(judges func(*flow) bool) {
	for _, f := range s.flows {
		f.judged = f.judged || judges(f)
	}
}

// warnings say why a pass may prove less than it seems. Each case can be meant, so only a strict run heeds them.
func (s *Session) warnings() ([]string, error) {
	var err error
	found := slices.Concat(s.proof.warnings, s.unmetFaults(&err), s.hopelessPaths(&err))
	// A step of the user's own may assert, or send requests that go unrecorded.
	switch {
	case s.scenario.draft.OwnSteps:
	case !s.proof.asserted:
		found = append(found, warning{s.scenario.Line, "this scenario asserts nothing; add a Then step"})
	default:
		found = slices.Concat(found, s.unjudgedTraffic(), s.unusedSettings())
	}
	slices.SortStableFunc(found, func(a, b warning) int { return cmp.Compare(a.line, b.line) })
	var texts []string
	for _, w := range found {
		texts = append(texts, fmt.Sprintf("%s:%d: %s", s.scenario.File, w.line, w.text))
	}
	return texts, err
}

func (s *Session) unjudgedTraffic() (found []warning) {
	for _, f := range s.flows {
		switch line := s.lineOf(f.Step); {
		case f.judged:
		case f.Step > s.lastClaim:
			found = append(found, warning{line, "no step judges this traffic; add a Then step after it"})
		case !s.scenario.SetsScene[f.Step]:
			found = append(found, warning{line, "no step judges this traffic, as steps on responses speak only of the latest; " +
				"add a Then step after it, or if it only sets the scene, write it with Given"})
		}
	}
	return found
}

// unusedSettings leaves out a Background's, which may serve only some of its scenarios.
func (s *Session) unusedSettings() (found []warning) {
	for _, unused := range s.scenario.draft.Intent.unused {
		if unused.line >= s.lineOf(s.scenario.Inherited) {
			found = append(found, warning{unused.line, string(unused.Setting)})
		}
	}
	return found
}

// hopelessPaths finds the claims that a path was spared, where no request of the scenario could have had it.
func (s *Session) hopelessPaths(err *error) (found []warning) {
	for _, c := range s.proof.spared {
		faulted := slices.ContainsFunc(s.proof.faults, func(fault *plannedFault) bool { return fault.Mock == c.Mock && fault.Path == c.Path })
		if c.Path != "" && c.count == 0 && !faulted && !s.mayReach(err, c.Subject) {
			found = append(found, warning{s.lineOf(c.step), fmt.Sprintf("no request of this scenario could match %q, and %q received %s; "+
				"write the path as the mock sees it, or leave it out", c.Path, c.Mock, judge.Paths(s.hits(err, Subject{Mock: c.Mock})))})
		}
	}
	return found
}

// mayReach goes by the paths that the mock has seen. A target that never got there may lose any leading segments on the way.
func (s *Session) mayReach(err *error, subject Subject) bool {
	paths := mock.Script{Path: subject.Path}
	arrived := map[string]bool{}
	for hit := range s.hits(err, Subject{Mock: subject.Mock}) {
		if paths.Covers(hit.Path) {
			return true
		}
		if i := slices.IndexFunc(s.flows, func(f *flow) bool { return f.ID == hit.Traffic }); i >= 0 {
			arrived[s.flows[i].targetOf(hit.Seq)] = true
		}
	}
	for _, f := range s.flows {
		for _, target := range f.Targets {
			for rest, more := target, !arrived[target]; more; {
				if _, rest, more = strings.Cut(rest, "/"); more && paths.Covers("/"+rest) {
					return true
				}
			}
		}
	}
	return slices.ContainsFunc(s.stage.calledPaths[subject.Mock], paths.Covers)
}

func (s *Session) lineOf(step int) int { return s.scenario.Steps[step].Line }
