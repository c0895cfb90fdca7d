package reports

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// This file has a check's findings in each format.

const keepIntro = "To keep these as scenarios of your own"

// packageFolders are left out on a terminal, since a class's name finds it.
var packageFolders = regexp.MustCompile(`^.*src/main/(java|kotlin)/(.*/)?`)

func findingFacts(f *story.Finding) []story.Fact {
	return []story.Fact{{Label: "proof", Text: f.Evidence()}, {Label: "at", Text: f.Where()}, {Label: "fix", Text: f.Remedy()}}
}

func (s screen) check(c *story.Check) string {
	var text strings.Builder
	for _, f := range c.Findings {
		tone := red
		if !f.Fails() {
			tone = faint
		}
		fmt.Fprintf(&text, "%s %s %s\n", s.paint(tone, words.Line(f.Severity)+":"), s.paint(bold, words.Line(f.Message)), s.paint(faint, "["+words.Line(f.ID)+"]"))
		proof := story.Fact{Label: "proved", Text: f.Evidence()}
		if !f.Proved {
			proof = story.Fact{Label: "unproved", Text: "only read from the config"}
		}
		text.WriteString(s.facts(proof, story.Fact{Label: "fix", Text: packageFolders.ReplaceAllString(f.Where(), "") + ": " + f.Remedy()}))
	}
	if coverage := c.Coverage(); len(coverage) > 0 {
		text.WriteString("\nCoverage\n")
		for _, line := range coverage {
			fmt.Fprintf(&text, "  %s %s\n", s.paint(faint, fmt.Sprintf("%-11s", line.Label)), words.Line(line.Text))
		}
	}
	return text.String()
}

func markdownCheck(c *story.Check) string {
	var text strings.Builder
	long := func(text string) string { return escapeMarkdown(words.Start(words.Line(text), noticeSize)) }
	for _, f := range c.Findings[:min(len(c.Findings), mostMarkdownFailures)] {
		sign := emoji(record.Failed)
		if !f.Fails() {
			sign = "ℹ️"
		}
		fmt.Fprintf(&text, "\n### %s %s: %s\n\n%s.\n\n```text\n%s```\n", sign, markdownText(f.Severity), markdownText(f.ID), long(f.Message),
			words.Start(screen{}.facts(findingFacts(f)...), markdownFactsSize))
	}
	text.WriteString("\n### Coverage\n\n")
	coverage := c.Coverage()
	for _, line := range coverage[:min(len(coverage), mostMarkdownFailures)] {
		fmt.Fprintf(&text, "- **%s:** %s\n", line.Label, long(line.Text))
	}
	if c.Keep != "" {
		fmt.Fprintf(&text, "\n%s: %s\n", keepIntro, long(c.Keep))
	}
	return text.String()
}

// junitCheck has a case for each finding that fails and for each breaker, since the scenarios that prove a flaw pass.
func junitCheck(c *story.Check) (cases []junitCase) {
	for _, f := range c.Findings {
		if f.Fails() {
			cases = append(cases, junitCase{Name: words.Line(f.ID + " at " + f.Where()), Class: "findings", Failure: &junitProblem{
				Message: words.Line(f.Message), Type: words.Line(f.Severity), Text: screen{}.facts(findingFacts(f)...),
			}})
		}
	}
	unexercised := func(name, why string) {
		cases = append(cases, junitCase{Name: words.Line(name), Class: "coverage", Error: &junitProblem{Message: words.Line(why), Type: string(record.Inconclusive)}})
	}
	for _, b := range c.Breakers {
		if !b.Opened {
			unexercised(b.Name+" opens", b.Reason)
		}
	}
	for _, entry := range c.Entries {
		if entry.MayHideBreaker {
			unexercised(entry.Name+" is reached", entry.Obstacle)
		}
	}
	if len(c.Breakers) == 0 {
		unexercised("a breaker opens", "no breaker was seen")
	}
	return cases
}

func writeSARIF(w io.Writer, s *story.Story) error {
	var all []lint.Finding
	for _, f := range s.Check.Findings {
		message := f.Message + "\n\nProof: " + f.Evidence()
		result := lint.Finding{Rule: f.ID, Severity: lint.Severity(f.Severity), Message: message, Fix: f.Fix}
		if len(f.Places) > 0 {
			result.File, result.Line = f.Places[0].File, f.Places[0].Line
		}
		all = append(all, result)
	}
	return lint.WriteSARIF(w, all)
}

type jsonFinding struct {
	ID       string           `json:"id"`
	Severity string           `json:"severity"`
	Proved   bool             `json:"proved"`
	Message  string           `json:"message"`
	Proof    string           `json:"proof,omitempty"`
	Link     string           `json:"link,omitempty"`
	File     string           `json:"file"`
	Line     int              `json:"line"`
	Places   []findings.Place `json:"places"`
	Fix      string           `json:"fix"`
	Breakers []string         `json:"breakers,omitempty"`
	Entries  []string         `json:"entryPoints,omitempty"`
}

type jsonCoverage struct {
	Breakers map[string]jsonBreaker `json:"breakers"`
	Entries  []findings.Entry       `json:"entryPoints"`
}

type jsonBreaker struct {
	Opened bool   `json:"opened"`
	Link   string `json:"link,omitempty"`
	Reason string `json:"reason,omitempty"`
	// ChanceRate is the share of failures at which it trips by chance about once in 10,000 calls.
	ChanceRate float64 `json:"chanceRate,omitempty"`
}

func linkTo(s *story.PlayedScenario) string {
	if s == nil {
		return ""
	}
	return pageName + "#" + s.Anchor
}

func newJSONCheck(c *story.Check) ([]jsonFinding, *jsonCoverage) {
	all, coverage := []jsonFinding{}, &jsonCoverage{Breakers: map[string]jsonBreaker{}, Entries: append([]findings.Entry{}, c.Entries...)}
	for _, f := range c.Findings {
		finding := jsonFinding{
			ID: f.ID, Severity: f.Severity, Proved: f.Proved, Message: f.Message, Link: linkTo(f.Proof),
			Places: f.Places, Fix: f.Fix, Breakers: f.Breakers, Entries: f.Entries,
		}
		if f.Proved {
			finding.Proof = f.Evidence()
		}
		if len(f.Places) > 0 {
			finding.File, finding.Line = f.Places[0].File, f.Places[0].Line
		}
		all = append(all, finding)
	}
	for _, b := range c.Breakers {
		coverage.Breakers[b.Name] = jsonBreaker{b.Opened, linkTo(b.Opener), b.Reason, b.ChanceRate}
	}
	return all, coverage
}
