// Package change finds what got better or worse between two runs, and tells it from noise.
package change

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/record"
)

// Direction is how a Change counts.
type Direction string

// Changed is for what is worth a look but proves nothing.
const (
	Worse   Direction = "worse"
	Better  Direction = "better"
	Changed Direction = "changed"
)

// Change is one difference in one scenario.
type Change struct {
	Direction      Direction
	Scenario       *story.PlayedScenario
	What, Old, New string
	// Doubt says why a difference past the tolerance counts as neither better nor worse.
	Doubt string
	// Unjudged is set when that difference may be for the worse.
	Unjudged bool
}

// Tolerance is how far a figure may move: to Old × (1 + Share) + Slack.
type Tolerance struct {
	Share float64
	Slack time.Duration
}

// Result lists changes, the worse ones first.
type Result struct {
	Changes []Change
	// Scenarios counts those in both runs, and Figures the pairs of numbers that were held against each other.
	Scenarios, Figures int
}

// Count is how many changes have a direction.
func (r *Result) Count(direction Direction) int {
	count := 0
	for _, change := range r.Changes {
		if change.Direction == direction {
			count++
		}
	}
	return count
}

// Unjudged is how many changes may be for the worse.
func (r *Result) Unjudged() int {
	return len(slices.DeleteFunc(slices.Clone(r.Changes), func(c Change) bool { return !c.Unjudged }))
}

// Find pairs scenarios by feature and name, so moving one within or between files changes nothing.
func Find(before, after *story.Story, tolerance Tolerance) *Result {
	result := &Result{}
	unpaired := slices.Clone(before.Scenarios)
	partners := map[*story.PlayedScenario]*story.PlayedScenario{}
	// The rows of an outline can share a name, so those with the same steps are paired first.
	for _, key := range []func(*story.PlayedScenario) string{nameAndSteps, name} {
		waiting := map[string][]*story.PlayedScenario{}
		for _, old := range unpaired {
			waiting[key(old)] = append(waiting[key(old)], old)
		}
		for _, s := range after.Scenarios {
			if olds := waiting[key(s)]; partners[s] == nil && len(olds) > 0 {
				partners[s], waiting[key(s)] = olds[0], olds[1:]
				unpaired = slices.DeleteFunc(unpaired, func(old *story.PlayedScenario) bool { return old == olds[0] })
			}
		}
	}

	for _, s := range after.Scenarios {
		if old := partners[s]; old != nil {
			result.Scenarios++
			(&pair{result, tolerance, old, s}).compare()
			continue
		}
		added := Change{Direction: Changed, Scenario: s, What: "verdict", Old: "absent", New: story.Name(s.Verdict)}
		if s.Verdict == record.Failed {
			added.Direction = Worse
		}
		result.Changes = append(result.Changes, added)
	}
	for _, old := range unpaired {
		result.Changes = append(result.Changes, Change{Direction: Changed, Scenario: old, What: "verdict", Old: story.Name(old.Verdict), New: "absent"})
	}
	order := []Direction{Worse, Better, Changed}
	slices.SortStableFunc(result.Changes, func(a, b Change) int { return slices.Index(order, a.Direction) - slices.Index(order, b.Direction) })
	return result
}

// A secret's digest differs from run to run.
var digest = regexp.MustCompile(`\[masked:[0-9a-f]+\]`)

func withoutDigests(text string) string { return digest.ReplaceAllString(text, "[masked]") }

func name(s *story.PlayedScenario) string { return withoutDigests(s.Feature + "\n" + s.Name) }

func nameAndSteps(s *story.PlayedScenario) string {
	var text strings.Builder
	for _, step := range s.Steps {
		fmt.Fprintf(&text, "\n%s\n%s", step.Text, step.DocString)
	}
	return name(s) + withoutDigests(text.String())
}
