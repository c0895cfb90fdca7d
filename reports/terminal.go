package reports

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// screen is what a writer can show.
type screen struct{ live, colour bool }

func screenOf(w io.Writer) screen {
	var terminal bool
	switch w := w.(type) {
	case *os.File:
		terminal = term.IsTerminal(int(w.Fd()))
	case interface{ IsTerminal() bool }: // The output of another process.
		terminal = w.IsTerminal()
	}
	live := terminal && os.Getenv("TERM") != "dumb"
	return screen{live: live, colour: live && os.Getenv("NO_COLOR") == ""}
}

type colour string

const (
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "1;31"
	green  colour = "32"
	yellow colour = "1;33"
)

func (s screen) paint(c colour, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func colourOf(verdict record.Verdict) colour {
	switch verdict {
	case record.Passed:
		return green
	case record.Failed:
		return red
	}
	return yellow
}

func (s screen) verdict(verdict record.Verdict) string {
	return s.paint(colourOf(verdict), words.Line(strings.ToUpper(story.Name(verdict))))
}

// facts indents the later lines of a text too, so that none can pose as a line of ours.
func (s screen) facts(facts ...story.Fact) string {
	var text strings.Builder
	for _, fact := range facts {
		if fact.Text != "" {
			lines := strings.ReplaceAll(strings.TrimSpace(words.Text(fact.Text)), "\n", "\n            | ")
			fmt.Fprintf(&text, "  %s %s\n", s.paint(faint, fmt.Sprintf("%-9s", fact.Label)), lines)
		}
	}
	return text.String()
}

// WriteText writes the closing summary: a check's findings or each cause of failure, the totals and the page's path.
func (s Summary) WriteText(w io.Writer) error {
	if s.story == nil {
		return nil
	}
	screen := screenOf(w)
	var text strings.Builder
	for _, group := range s.story.ByCause() {
		// A check's failures are among its findings.
		if first := group[0]; s.story.Check == nil || first.Verdict != record.Failed {
			fmt.Fprintf(&text, "\n%s %s\n", screen.verdict(first.Verdict), screen.paint(bold, words.Line(first.Name)))
			text.WriteString(screen.facts(groupExplanation(group)...))
		}
	}
	if s.story.Check != nil {
		text.WriteString("\n" + screen.check(s.story.Check))
	}
	text.WriteString("\n")
	for _, problem := range s.story.Problems {
		fmt.Fprintf(&text, "%s %s\n", screen.paint(yellow, "Incomplete:"), words.Line(problem))
	}
	for _, warning := range s.story.Warnings() {
		fmt.Fprintf(&text, "%s %s\n", screen.paint(yellow, "Warning:"), words.Line(warning))
	}
	for _, line := range s.story.Notices() {
		if s.story.Check != nil && line.Label == "Note" {
			// A check tells of these as it goes.
			continue
		}
		fmt.Fprintf(&text, "%s %s\n", screen.paint(yellow, line.Label+":"), words.Line(line.Text))
	}
	if note := s.story.TrapNote(); note != "" {
		fmt.Fprintf(&text, "%s:\n", note)
		for _, line := range s.story.TrapLines() {
			fmt.Fprintf(&text, "  - %s\n", words.Line(line))
		}
	}
	if hint := s.story.StaleHint(); hint != "" {
		fmt.Fprintf(&text, "%s.\n", hint)
	}
	fmt.Fprintf(&text, "%s: %s\nReport: %s\n", screen.verdict(s.Verdict), totals(s.story), words.Line(s.Page))
	if c := s.story.Check; c != nil && c.Keep != "" {
		fmt.Fprintf(&text, "%s: %s\n", keepIntro, words.Line(c.Keep))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func fullExplanation(s *story.PlayedScenario) []story.Fact {
	facts := append([]story.Fact{{Label: "at", Text: s.Place()}}, s.Explanation()...)
	return append(facts, story.Fact{Label: "rerun", Text: s.Rerun})
}

// groupExplanation explains the first of the scenarios that share a cause, and names the others.
func groupExplanation(group []*story.PlayedScenario) []story.Fact {
	const mostNamed = 10
	facts, others := fullExplanation(group[0]), group[1:]
	if len(others) == 0 {
		return facts
	}
	lines := []string{words.Count(len(others)) + " more, with the same cause"}
	for _, other := range others[:min(len(others), mostNamed)] {
		lines = append(lines, words.Line(other.Place()+" "+other.Name))
	}
	return append(facts, story.Fact{Label: "also", Text: strings.Join(lines, "\n")})
}

func totals(s *story.Story) string {
	return fmt.Sprintf("%s (%s, %s, %s)", s.Tally(),
		words.Plural(len(s.Scenarios), "scenario"), words.Plural(s.Requests(), "request"), words.Duration(s.Length()))
}
