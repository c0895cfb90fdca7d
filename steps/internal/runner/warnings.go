package runner

import (
	"fmt"
	"slices"

	"github.com/breakertest/breakertest/internal/judge"
)

// proof notes what a scenario set out to show, to tell a pass that shows nothing.
type proof struct {
	asserted bool
	// faults are those that a request must reach a mock to meet.
	faults []plannedFault
	// asked are the subjects of the steps about what a mock received.
	asked []Subject
}

type plannedFault struct {
	Subject
	line int
}

// warnings say why a pass may prove less than it seems. Each case can be meant, so none changes the verdict.
func (s *Session) warnings() ([]string, error) {
	var warnings []string
	warn := func(line int, text string) {
		warnings = append(warnings, fmt.Sprintf("%s:%d: %s", s.scenario.File, line, text))
	}
	// A step of the user's own may assert, or send requests that go unrecorded.
	own := s.scenario.draft.OwnSteps
	if !s.proof.asserted && !own {
		warn(s.scenario.Line, "this scenario asserts nothing; add a Then step")
	}
	if own && len(s.flows) == 0 {
		return warnings, nil
	}

	var err error
	unmet := slices.DeleteFunc(slices.Clone(s.proof.faults), func(fault plannedFault) bool {
		for range s.hits(&err, fault.Subject) {
			return true
		}
		return false
	})
	for _, fault := range unmet {
		expected := slices.ContainsFunc(s.proof.asked, func(asked Subject) bool { return asked.Mock == fault.Mock && asked.Path == fault.Path })
		// A Background or an outline may hold more faults than each of its scenarios needs.
		spare := fault.line < s.scenario.Line && len(unmet) < len(s.proof.faults)
		switch whole := (Subject{Mock: fault.Mock, Instance: fault.Instance}); {
		case expected || spare:
		case len(s.flows) == 0:
			warn(fault.line, "no request met this fault, as the scenario sends none; add a step that sends requests")
		default:
			warn(fault.line, fmt.Sprintf("no request met this fault, as %s received %s; if that is meant, add the step: Then %s received 0 requests",
				whole, judge.Paths(s.hits(&err, whole)), fault.Subject))
		}
	}
	return warnings, err
}
