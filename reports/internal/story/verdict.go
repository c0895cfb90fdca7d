package story

import (
	"fmt"
	"strings"

	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// judge lets a scenario pass only if its end says so and no step says otherwise.
func (s *PlayedScenario) judge() {
	for _, step := range s.Steps {
		switch step.Verdict {
		case record.Passed, record.Failed, record.Inconclusive, record.Skipped:
		default:
			step.Verdict, step.End = record.Inconclusive, s.End
		}
	}
	culprit := s.Culprit()
	switch {
	case s.Verdict == record.Failed || culprit != nil && culprit.Verdict == record.Failed && s.Verdict != record.Inconclusive:
		s.Verdict = record.Failed
	case !s.started || s.Verdict == record.Skipped:
		s.Verdict = record.Skipped
	case s.Verdict != record.Passed || culprit != nil:
		s.Verdict = record.Inconclusive
	}
	if s.started && !s.ended {
		s.Problem = "the record ends in the middle of this scenario"
	}
}

func (s *Story) judge(ownShard bool) {
	for _, run := range s.Runs {
		name := "the run"
		if len(s.Runs) > 1 {
			name += " in " + run.Dir
		}
		switch {
		case run.End == nil:
			s.Problems = append(s.Problems, fmt.Sprintf("%s was killed, or is still going: its record stops after %s", name, words.Duration(run.Length)))
		case run.End.Problem != "":
			s.Problems = append(s.Problems, name+" stopped early: "+run.End.Problem)
		case run.End.Interrupted:
			s.Problems = append(s.Problems, name+" was interrupted")
		}
	}
	if !ownShard {
		s.Problems = append(s.Problems, shardProblems(s.Runs)...)
	}
	if skipped := s.Count(record.Skipped); skipped > 0 {
		s.Problems = append(s.Problems, words.Plural(skipped, "scenario")+" never ran")
	}
	if len(s.Scenarios) == 0 && s.Check == nil {
		s.Problems = append(s.Problems, "no scenario was planned")
	}

	switch {
	case s.Count(record.Failed) > 0 || s.Check != nil && s.Check.fails:
		s.Verdict = record.Failed
	case s.Count(record.Inconclusive) > 0 || len(s.Problems) > 0 || s.Check != nil && s.Check.incomplete:
		s.Verdict = record.Inconclusive
	default:
		s.Verdict = record.Passed
	}
}

// Name is a verdict as reports spell it.
func Name(verdict record.Verdict) string {
	if verdict == record.Skipped {
		return "not run"
	}
	return string(verdict)
}

// Tally is such as "2 failed, 10 passed".
func (s *Story) Tally() string {
	if s.Check != nil && len(s.Runs) == 1 {
		return s.Check.Tally()
	}
	var parts []string
	for _, verdict := range []record.Verdict{record.Failed, record.Inconclusive, record.Skipped, record.Passed} {
		if count := s.Count(verdict); count > 0 {
			parts = append(parts, words.Count(count)+" "+Name(verdict))
		}
	}
	if len(parts) == 0 {
		return "no scenarios"
	}
	return strings.Join(parts, ", ")
}

// TrapNote warns that a green @trap scenario is bad news about the config. It is empty with no traps.
func (s *Story) TrapNote() string {
	if len(s.NamedTraps()) == 0 {
		return ""
	}
	return words.Plural(s.Traps(), "@trap scenario") + " passed, so these traps are present in the config that ran"
}

// Warnings lists the scenarios' warnings once each, though a Background or an outline repeats them.
func (s *Story) Warnings() []string {
	const mostListed = 20
	var warnings []string
	seen := map[string]bool{}
	for _, scenario := range s.Scenarios {
		for _, warning := range scenario.Warnings {
			if !seen[warning] {
				seen[warning], warnings = true, append(warnings, warning)
			}
		}
	}
	if more := len(warnings) - mostListed; more > 0 {
		return append(warnings[:mostListed], fmt.Sprintf("%s more, which report.html shows with their scenarios", words.Count(more)))
	}
	return warnings
}
