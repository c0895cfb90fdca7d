package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// RefusalRemedy is what to do about an address that the fence refused.
const RefusalRemedy = "the fence lets an app reach only what the harness file names; add the address to a mock's addresses or, if load may reach it, to a service with real: true"

// Refusal is all the connections to one address that the fence refused.
type Refusal struct {
	Address string
	// Apps are sorted.
	Apps  []string
	Count int64
	// First is the scenario of the first one. It is nil if that came while starting or warming up.
	First *PlayedScenario
}

func (r Refusal) String() string {
	when := "while starting or warming up"
	if r.First != nil {
		when = fmt.Sprintf("in %s:%d", r.First.File, r.First.Line)
	}
	if r.Count > 1 {
		when = fmt.Sprintf("(%s times, first %s)", words.Count(r.Count), when)
	}
	return fmt.Sprintf("%s tried to connect to %s %s", strings.Join(r.Apps, " and "), r.Address, when)
}

// refusals are by address.
type refusals map[string]Refusal

func (all refusals) add(r Refusal) {
	if earlier, ok := all[r.Address]; ok {
		r.Count, r.First = r.Count+earlier.Count, earlier.First
		r.Apps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.Apps, r.Apps))))
	}
	all[r.Address] = r
}

func (r *Run) addRefusal(e record.Refusal) {
	r.refusals.add(Refusal{e.Address, []string{e.App}, e.Count, r.scenarios[e.Scenario]})
}

// Refusals has one item for each address, whichever apps and runs met it.
func (s *Story) Refusals() []Refusal {
	all := refusals{}
	for _, run := range s.Runs {
		for _, refusal := range run.refusals {
			all.add(refusal)
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b Refusal) int { return cmp.Compare(a.Address, b.Address) })
}

// Notes lists the runs' notes once each, though every start of an app and every shard repeats them.
func (s *Story) Notes() []string {
	var notes []string
	seen := map[string]bool{"": true}
	for _, run := range s.Runs {
		for _, note := range run.notes {
			if !seen[note] {
				seen[note], notes = true, append(notes, note)
			}
		}
	}
	return notes
}

// Notices are the Refusals, their remedy and the Notes, as lines for people.
func (s *Story) Notices() []Fact {
	var refused, notes []Fact
	for _, refusal := range s.Refusals() {
		refused = append(refused, Fact{"Refused", refusal.String()})
	}
	if len(refused) > 0 {
		refused = append(shortList(refused), Fact{"Remedy", RefusalRemedy})
	}
	for _, note := range s.Notes() {
		notes = append(notes, Fact{"Note", note})
	}
	return append(refused, shortList(notes)...)
}

func shortList(lines []Fact) []Fact {
	const mostListed = 50
	if more := len(lines) - mostListed; more > 0 {
		return append(lines[:mostListed], Fact{lines[0].Label, words.Count(more) + " more, which summary.json lists"})
	}
	return lines
}
