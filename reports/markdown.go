package reports

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// GitHub drops a job summary of more than 1 MB, so lists and texts are cut well short of that.
const (
	mostMarkdownFailures = 50
	mostMarkdownRows     = 500
	markdownFactsSize    = 4 << 10
	markdownCellSize     = 200
)

// noticeSize bounds a refusal or a note in the files that CI servers limit.
const noticeSize = 1 << 10

func writeMarkdown(w io.Writer, s *story.Story) error {
	var text strings.Builder
	fmt.Fprintf(&text, "## %s breakertest: %s\n\n%s\n", emoji(s.Verdict), s.Verdict, totals(s))
	for _, problem := range s.Problems {
		fmt.Fprintf(&text, "\n> **Incomplete:** %s\n", markdownText(problem))
	}
	for _, warning := range s.Warnings() {
		fmt.Fprintf(&text, "\n> **Warning:** %s\n", markdownText(warning))
	}
	for _, line := range s.Notices() {
		fmt.Fprintf(&text, "\n> **%s:** %s\n", line.Label, escapeMarkdown(words.Start(words.Line(line.Text), noticeSize)))
	}
	if s.Check != nil {
		text.WriteString(markdownCheck(s.Check))
	}
	if note := s.TrapNote(); note != "" {
		fmt.Fprintf(&text, "\n%s:\n\n", markdownText(note))
		for _, line := range s.TrapLines() {
			fmt.Fprintf(&text, "- %s\n", escapeMarkdown(words.Start(words.Line(line), noticeSize)))
		}
	}
	groups := s.ByCause()
	for i, group := range groups {
		if i == mostMarkdownFailures {
			fmt.Fprintf(&text, "\nreport.html has %d more.\n", len(groups)-i)
			break
		}
		scenario := group[0]
		// No line of the facts starts with a backtick, so none can close the fence.
		facts := words.Start(screen{}.facts(groupExplanation(group)...), markdownFactsSize)
		fmt.Fprintf(&text, "\n### %s %s\n\n```text\n%s\n```\n", emoji(scenario.Verdict), markdownText(scenario.Name), strings.TrimRight(facts, "\n"))
	}

	text.WriteString("\n<details><summary>All scenarios</summary>\n\n")
	text.WriteString("| verdict | feature | scenario | time | requests | p99 |\n|---|---|---|--:|--:|--:|\n")
	for i, scenario := range s.Scenarios {
		if i == mostMarkdownRows {
			fmt.Fprintf(&text, "\nreport.html has %d more.\n", len(s.Scenarios)-i)
			break
		}
		p99 := ""
		if scenario.Requests > 0 {
			p99 = words.Duration(scenario.Latency.P99)
		}
		fmt.Fprintf(&text, "| %s %s | %s | %s | %s | %s | %s |\n", emoji(scenario.Verdict), story.Name(scenario.Verdict),
			markdownText(scenario.Feature), markdownText(scenario.Name), words.Duration(scenario.Length()), words.Count(scenario.Requests), p99)
	}
	text.WriteString("\n</details>\n")
	_, err := io.WriteString(w, text.String())
	return err
}

func emoji(verdict record.Verdict) string {
	switch verdict {
	case record.Passed:
		return "✅"
	case record.Failed:
		return "❌"
	}
	return "⚠️"
}

var markdownSyntax = regexp.MustCompile("[\\\\`*_\\[\\]|~#!$]|:/|www\\.")

func markdownText(text string) string {
	return escapeMarkdown(words.Start(words.Line(text), markdownCellSize))
}

// escapeMarkdown keeps a line from becoming markup, a link or a new table cell.
func escapeMarkdown(text string) string {
	text = markdownSyntax.ReplaceAllStringFunc(text, func(syntax string) string {
		return syntax[:len(syntax)-1] + `\` + syntax[len(syntax)-1:]
	})
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}
