package story

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// ByCause groups the Troubles that have one verdict and one cause. With no cause, they must have expected and observed the same.
func (s *Story) ByCause() (groups [][]*PlayedScenario) {
	index := map[[4]string]int{}
	for _, scenario := range s.Troubles() {
		key := [4]string{string(scenario.Verdict), scenario.Problem}
		if step := scenario.Culprit(); step != nil && step.Cause != "" {
			key[1] = step.Cause
		} else if step != nil {
			key[1], key[2], key[3] = step.Text, step.Expected, step.Observed
		}
		i, known := index[key]
		if !known || key[1] == "" {
			i, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], scenario)
	}
	return groups
}

// Trap is a flaw that passed scenarios show to be present.
type Trap struct {
	Text  string
	First *PlayedScenario
	Count int
}

// A generated scenario names each of its traps in a paragraph.
var trapParagraph = regexp.MustCompile(`^Trap \(([\w-]+)\): (.*)\.$`)

// NamedTraps lists each trap once. A check has none, as its findings tell of them.
func (s *Story) NamedTraps() (traps []Trap) {
	index := map[string]int{}
	for _, scenario := range s.Scenarios {
		if scenario.Verdict != record.Passed || !scenario.IsTrap() || scenario.Run.check != nil {
			continue
		}
		var texts []string
		for paragraph := range strings.SplitSeq(scenario.Description, "\n\n") {
			if match := trapParagraph.FindStringSubmatch(strings.Join(strings.Fields(paragraph), " ")); match != nil {
				texts = append(texts, match[2]+" ["+match[1]+"]")
			}
		}
		if texts == nil {
			texts = []string{scenario.Name}
		}
		for _, text := range texts {
			i, known := index[text]
			if !known {
				i, index[text], traps = len(traps), len(traps), append(traps, Trap{Text: text, First: scenario})
			}
			traps[i].Count++
		}
	}
	return traps
}

// Where is the first scenario's place, and how many more show the trap.
func (t Trap) Where() string {
	if t.Count == 1 {
		return t.First.Place()
	}
	return fmt.Sprintf("%s and %d more", t.First.Place(), t.Count-1)
}

// TrapLines are the first NamedTraps, for reports that must stay short.
func (s *Story) TrapLines() (lines []string) {
	const mostListed = 12
	traps := s.NamedTraps()
	for _, trap := range traps[:min(len(traps), mostListed)] {
		lines = append(lines, trap.Text+" ("+trap.Where()+")")
	}
	if more := len(traps) - mostListed; more > 0 {
		lines = append(lines, words.Count(more)+" more, which report.html lists")
	}
	return lines
}

// StaleHint is for failed scenarios that were generated, which a change of settings may have outdated.
func (s *Story) StaleHint() string {
	if s.Check != nil || !slices.ContainsFunc(s.Scenarios, func(s *PlayedScenario) bool {
		return s.Verdict == record.Failed && slices.Contains(s.Tags, "@generated")
	}) {
		return ""
	}
	return "If the settings have changed since the generated scenarios were written, run breakertest generate again"
}
