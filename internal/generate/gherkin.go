package generate

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/springconfig"
)

const (
	given = "Given"
	when  = "When"
	then  = "Then"

	statusColumn = "<status>"
	lineWidth    = 100
)

type step struct{ keyword, text string }

type scenario struct {
	name  string
	notes []string
	// detour says why it sends another method than the feature's first.
	detour string
	steps  []step
	// statuses are the rows of an outline.
	statuses []string
	lasts    time.Duration
	method   string

	// breaker is the one that it is about, if any, and opens says that it opens it.
	breaker string
	opens   bool
	// fails says why it is known to fail.
	fails string

	// showsRules and showsValues are the lint rules and the settings whose effect it shows.
	showsRules  []string
	showsValues []springconfig.Origin
	// findings are the traps that it shows.
	findings []lint.Finding
	// ofFallback and ofShielding tell its topic, where a Scope goes by that.
	ofFallback, ofShielding bool
}

func (s scenario) slow() bool { return s.lasts >= slowFrom }

// write returns the line of the title.
func (s scenario) write(out *strings.Builder) (line int) {
	out.WriteString("\n")
	if tags := strings.TrimSpace(onlyIf(s.slow(), "@slow ") + onlyIf(len(s.findings) > 0, "@trap")); tags != "" {
		fmt.Fprintf(out, "  %s\n", tags)
	}
	line = 1 + strings.Count(out.String(), "\n")
	var body strings.Builder
	fmt.Fprintf(&body, "  Scenario%s: %s\n", onlyIf(len(s.statuses) > 1, " Outline"), s.name)
	if s.fails != "" {
		s.notes = append(s.notes, "This failed when it was written: "+s.fails+".")
	}
	for _, note := range s.notes {
		writeParagraph(&body, "    ", note)
		body.WriteString("\n")
	}
	writeSteps(&body, s.steps)
	if len(s.statuses) == 1 {
		out.WriteString(strings.ReplaceAll(body.String(), statusColumn, s.statuses[0]))
		return line
	}
	out.WriteString(body.String())
	if len(s.statuses) > 1 {
		out.WriteString("\n    Examples:\n      | status |\n")
		for _, status := range s.statuses {
			fmt.Fprintf(out, "      | %-6s |\n", status)
		}
	}
	return line
}

// WriteDocString follows a step that ends in a colon.
func WriteDocString(out *strings.Builder, text string) {
	const fence = `"""`
	for line := range strings.SplitSeq(fence+"\n"+strings.ReplaceAll(text, fence, `\"\"\"`)+"\n"+fence, "\n") {
		fmt.Fprintf(out, "      %s\n", line)
	}
}

func writeSteps(out *strings.Builder, steps []step) {
	for i, s := range steps {
		if i > 0 && steps[i-1].keyword == s.keyword {
			s.keyword = "And"
		}
		fmt.Fprintf(out, "    %s %s\n", s.keyword, s.text)
	}
}

// writeParagraph breaks lines only before a small letter, so that none reads as a keyword or a tag.
func writeParagraph(out *strings.Builder, indent, text string) {
	line := ""
	for word := range strings.FieldsSeq(text) {
		first, _ := utf8.DecodeRuneInString(word)
		if line != "" && len(indent)+len(line)+len(word) >= lineWidth && unicode.IsLower(first) {
			fmt.Fprintf(out, "%s%s\n", indent, line)
			line = ""
		}
		line = strings.TrimPrefix(line+" "+word, " ")
	}
	fmt.Fprintf(out, "%s%s\n", indent, line)
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Quote writes a text as a step reads it.
func Quote(text string) string { return `"` + escaper.Replace(text) + `"` }

func plural[N int | int64](count N, noun string) string {
	return fmt.Sprintf("%d %s%s", count, noun, onlyIf(count != 1, "s"))
}

// span writes a duration as the steps read it, such as 500ms, 1.5s or 2m.
func span(d time.Duration) string {
	text := d.Truncate(time.Millisecond).String()
	if strings.HasSuffix(text, "m0s") {
		return strings.TrimSuffix(text, "0s")
	}
	return text
}
