package check

import (
	"iter"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/reports/record"
)

// Results are what became of a check's scenarios, in the order in which they were planned.
type Results []*result

type result struct {
	id   int
	name string
	// file is a path, and line the scenario's, or in an outline its row's.
	file    string
	line    int
	verdict record.Verdict
	// culprit is the step that did not pass.
	culprit record.StepEnd
	opened  []string
	// hungUp is set if a client left before its answer came.
	hungUp bool
}

// spot is the title of a scenario, in a file of the plan.
type spot struct {
	file string
	line int
}

// ReadResults goes through the entries of a record.
func ReadResults(entries iter.Seq2[record.Entry, error]) (Results, error) {
	var results Results
	byID := map[int]*result{}
	for entry, err := range entries {
		if err != nil {
			return nil, err
		}
		switch e := entry.(type) {
		case record.Scenario:
			byID[e.ID] = &result{id: e.ID, name: e.Name, file: e.File, line: e.Line}
			results = append(results, byID[e.ID])
		case record.ScenarioEnd:
			byID[e.Scenario].verdict = e.Verdict
		case record.StepEnd:
			if e.Verdict != record.Passed {
				byID[e.Scenario].culprit = e
			}
		case record.Transition:
			if e.To == "OPEN" && e.From != "" {
				byID[e.Scenario].opened = appendNew(byID[e.Scenario].opened, e.Breaker)
			}
		case record.Requests:
			byID[e.Scenario].hungUp = byID[e.Scenario].hungUp || slices.ContainsFunc(e.Items, func(r record.Request) bool { return r.Break == record.BreakHangUp })
		}
	}
	return results, nil
}

// at is the scenario with that title, or an outline's first row. It may be nil.
func (results Results) at(title spot) (first *result) {
	for _, r := range results {
		if filepath.Base(r.file) == title.file && r.line >= title.line && (first == nil || r.line < first.line) {
			first = r
		}
	}
	return first
}

func (r *result) passed() bool { return r != nil && r.verdict == record.Passed }

var capitalised = regexp.MustCompile(`^(An?|The|Status|Failures|While) `)

// shows is the scenario's title as part of a sentence.
func (r *result) shows() string { return capitalised.ReplaceAllStringFunc(r.name, strings.ToLower) }

// opener is the first scenario in which a breaker opened, or nil.
func (results Results) opener(breaker string) *result {
	if i := slices.IndexFunc(results, func(r *result) bool { return slices.Contains(r.opened, breaker) }); i >= 0 {
		return results[i]
	}
	return nil
}
