package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// Check is what the checks among the runs concluded, joined to their scenarios.
type Check struct {
	Findings []*Finding
	Breakers []Breaker
	Entries  []findings.Entry
	Keep     string

	fails, incomplete bool
}

// Finding has a nil Proof if no scenario shows it.
type Finding struct {
	findings.Finding
	Proof *PlayedScenario
}

// Breaker has a nil Opener unless it opened.
type Breaker struct {
	findings.Breaker
	Opener *PlayedScenario
}

func (s *Story) joinChecks() {
	for _, run := range s.Runs {
		if run.check == nil {
			continue
		}
		s.Check = cmp.Or(s.Check, &Check{Keep: run.check.Keep})
		c := s.Check
		for _, f := range run.check.Findings {
			c.Findings = append(c.Findings, &Finding{f, run.scenarios[f.Scenario]})
		}
		for _, b := range run.check.Breakers {
			c.Breakers = append(c.Breakers, Breaker{b, run.scenarios[b.Scenario]})
		}
		c.Entries = append(c.Entries, run.check.Entries...)
		c.fails, c.incomplete = c.fails || run.check.Fails(), c.incomplete || !run.check.Complete()
	}
}

// Evidence is the last request of the proof, the fault that it met and its answer, and then what else was seen.
func (f *Finding) Evidence() string {
	if !f.Proved {
		return "none; this is only read from the config"
	}
	if f.Proof == nil || len(f.Proof.Steps) == 0 {
		return f.Shows
	}
	if len(f.Proof.Traffic) == 0 {
		return f.Proof.Steps[len(f.Proof.Steps)-1].Text
	}
	traffic := f.Proof.Traffic[len(f.Proof.Traffic)-1]
	var last *Point
	for i, point := range f.Proof.Points {
		if point.Traffic == traffic && (last == nil || point.Seq > last.Seq) {
			last = &f.Proof.Points[i]
		}
	}
	if last == nil || len(traffic.Targets) == 0 {
		return f.Shows
	}
	text := traffic.Targets[0]
	for _, fault := range f.Proof.Faults {
		if !fault.Healthy && fault.holds(last.Due) {
			text += ", while " + fault.Subject() + " " + fault.Text + ","
		}
	}
	switch kind := last.Outcome.Kind; {
	case kind.Break == record.BreakHangUp:
		text += " had no answer after "
	case kind.Fallback:
		text += fmt.Sprintf(" got the fallback's %d in ", kind.Status)
	default:
		text += " got " + kind.Answer() + " in "
	}
	return strings.TrimSuffix(text+words.Duration(last.Latency)+"; "+f.Shows, "; ")
}

// Where is the first place, and how many more there are.
func (f *Finding) Where() string {
	switch len(f.Places) {
	case 0:
		return ""
	case 1:
		return f.Places[0].String()
	}
	return fmt.Sprintf("%s and %d more", f.Places[0], len(f.Places)-1)
}

// Advice is the words of the fix, and Lines what is to be written.
func (f *Finding) Advice() string { return strings.Join(f.fixLines(true), "; ") }

// Lines is empty for a fix that is all Advice.
func (f *Finding) Lines() string { return strings.Join(f.fixLines(false), "\n") }

func (f *Finding) fixLines(comments bool) (lines []string) {
	for line := range strings.SplitSeq(f.Fix, "\n") {
		if text, isComment := strings.CutPrefix(line, "# "); isComment == comments {
			lines = append(lines, text)
		}
	}
	return lines
}

// Remedy is the fix as plain text, on one line if only one is to be written.
func (f *Finding) Remedy() string {
	if strings.Contains(f.Lines(), "\n") {
		return cmp.Or(f.Advice(), "write") + "\n" + f.Lines()
	}
	return strings.TrimSpace(f.Advice() + " " + f.Lines())
}

// Tally is such as "2 warnings, 1 note; 1 of 2 breakers opened".
func (c *Check) Tally() string {
	var parts []string
	for _, severity := range []string{"error", "warning", "note"} {
		if count := len(slices.DeleteFunc(slices.Clone(c.Findings), func(f *Finding) bool { return f.Severity != severity })); count > 0 {
			parts = append(parts, words.Plural(count, severity))
		}
	}
	opened := "no breaker was seen"
	if len(c.Breakers) > 0 {
		opened = fmt.Sprintf("%d of %s opened", len(c.Opened()), words.Plural(len(c.Breakers), "breaker"))
	}
	return cmp.Or(strings.Join(parts, ", "), "no findings") + "; " + opened
}

// Opened names the breakers that were seen to open.
func (c *Check) Opened() (names []string) {
	for _, b := range c.Breakers {
		if b.Opened {
			names = append(names, b.Name)
		}
	}
	return names
}

// Coverage says what became of every breaker and entry point, with one line for those that share their fate.
func (c *Check) Coverage() []Fact {
	var all groups
	for _, b := range c.Breakers {
		if b.Opened {
			all.add("opened", "", b.Name)
		}
	}
	for _, b := range c.Breakers {
		if !b.Opened {
			all.add("not opened", ": "+b.Reason, b.Name)
		}
	}
	for _, b := range c.Breakers {
		if b.Chance != "" {
			all.add("false trips", ": "+b.Chance, b.Name)
		}
	}
	for _, label := range []string{"guarded", "unguarded", "no upstream", "not reached"} {
		for _, entry := range c.Entries {
			if fate, detail := Fate(entry); fate == label {
				all.add(label, detail, entry.Name)
			}
		}
	}
	var facts []Fact
	for _, g := range all {
		facts = append(facts, Fact{g.label, strings.Join(g.names, ", ") + g.detail})
	}
	return facts
}

// Fate says whether an entry point was reached, and whether breakers guard its calls.
func Fate(entry findings.Entry) (label, detail string) {
	var unguarded []string
	for _, call := range entry.Calls {
		if len(call.Breakers) == 0 {
			unguarded = append(unguarded, call.Upstream)
		}
	}
	switch {
	case entry.Obstacle != "":
		return "not reached", ": " + entry.Obstacle
	case len(entry.Calls) == 0:
		return "no upstream", ""
	case len(unguarded) == 0:
		return "guarded", ""
	case len(unguarded) < len(entry.Calls):
		return "unguarded", " (its call to " + strings.Join(unguarded, ", ") + ")"
	}
	return "unguarded", ""
}

type (
	groups     []*namedGroup
	namedGroup struct {
		label, detail string
		names         []string
	}
)

func (all *groups) add(label, detail, name string) {
	i := slices.IndexFunc(*all, func(g *namedGroup) bool { return g.label == label && g.detail == detail })
	if i < 0 {
		i, *all = len(*all), append(*all, &namedGroup{label: label, detail: detail})
	}
	(*all)[i].names = append((*all)[i].names, name)
}
