package reports

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/internal/change"
	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// CompareOptions names two runs, and how far a figure may move between them: by Tolerance of
// its old value, plus Slack. Two runs of the same code need both; docs/reports.md has the rules.
type CompareOptions struct {
	// Old and New are each a run's out folder, or a folder whose subfolders hold its shards.
	Old, New string
	// Tolerance is in percent.
	Tolerance float64
	Slack     time.Duration
}

// Comparison is what changed between two runs.
type Comparison struct {
	// Verdict is Failed if anything got worse. Otherwise it is Inconclusive if something may have, or the new
	// run is incomplete or has an inconclusive scenario. A failure that both runs share leaves it Passed.
	Verdict record.Verdict

	options CompareOptions
	result  change.Result
	gaps    []string
	failing int
}

// Compare reads two runs and finds what got better or worse.
func Compare(ctx context.Context, options CompareOptions) (Comparison, error) {
	if options.Tolerance < 0 || math.IsNaN(options.Tolerance) || math.IsInf(options.Tolerance, 0) || options.Slack < 0 {
		return Comparison{}, errors.New("the tolerance and the slack must each be 0 or more")
	}
	before, err := story.Read(ctx, story.Options{Dirs: []string{options.Old}, Except: []string{options.New}, OwnShard: true})
	if err != nil {
		return Comparison{}, err
	}
	// One shard may be held against the same shard, but not against a whole run.
	alone := len(before.Runs) == 1 && before.Runs[0].Shard != ""
	after, err := story.Read(ctx, story.Options{Dirs: []string{options.New}, Except: []string{options.Old}, OwnShard: alone})
	if err != nil {
		return Comparison{}, err
	}
	c := Comparison{Verdict: record.Passed, options: options, gaps: after.Problems, failing: after.Count(record.Failed)}
	c.result = *change.Find(before, after, change.Tolerance{Share: options.Tolerance / 100, Slack: options.Slack})
	if c.result.Scenarios == 0 {
		return Comparison{}, fmt.Errorf("%s and %s have no scenario in common; name two runs of the same features", options.Old, options.New)
	}
	if count := after.Count(record.Inconclusive); count > 0 {
		c.gaps = append(c.gaps, words.Plural(count, "scenario")+" ended inconclusive")
	}
	if count := c.result.Unjudged(); count > 0 {
		c.gaps = append(c.gaps, words.Plural(count, "change")+" may be for the worse, and cannot be judged; run again on a quiet machine, with the same seed or more requests")
	}
	if c.result.Count(change.Worse) > 0 {
		c.Verdict = record.Failed
	} else if len(c.gaps) > 0 {
		c.Verdict = record.Inconclusive
	}
	return c, nil
}

func (c Comparison) conclusion() string {
	switch c.Verdict {
	case record.Failed:
		return "worse"
	case record.Passed:
		return "no worse"
	}
	return "inconclusive"
}

func (c Comparison) totals() string {
	text := fmt.Sprintf("%d worse and %d better, among %s of %s; tolerance %s%% plus %s",
		c.result.Count(change.Worse), c.result.Count(change.Better), words.Plural(c.result.Figures, "figure"),
		words.Plural(c.result.Scenarios, "scenario"), words.Number(c.options.Tolerance), words.Duration(c.options.Slack))
	if c.failing > 0 {
		text += "; " + words.Plural(c.failing, "scenario") + " failed in the new run"
	}
	return text
}

func doubt(c change.Change) string {
	if c.Doubt == "" {
		return ""
	}
	return " (not judged: " + c.Doubt + ")"
}

// WriteText writes the comparison for a terminal or a log.
func (c Comparison) WriteText(w io.Writer) error {
	screen := screenOf(w)
	colours := map[change.Direction]colour{change.Worse: red, change.Better: green, change.Changed: faint}
	var text strings.Builder
	var last change.Change
	for _, row := range c.result.Changes {
		if row.Scenario != last.Scenario || row.Direction != last.Direction {
			fmt.Fprintf(&text, "%s %s %s\n", screen.paint(colours[row.Direction], strings.ToUpper(string(row.Direction))),
				screen.paint(bold, words.Line(row.Scenario.Name)), screen.paint(faint, "("+words.Line(row.Scenario.Place())+")"))
		}
		fmt.Fprintf(&text, "  %s: %s → %s%s\n", words.Line(row.What), row.Old, row.New, doubt(row))
		last = row
	}
	if text.Len() > 0 {
		text.WriteString("\n")
	}
	for _, gap := range c.gaps {
		fmt.Fprintf(&text, "%s %s\n", screen.paint(yellow, "In the new run:"), words.Line(gap))
	}
	fmt.Fprintf(&text, "%s: %s\n", screen.paint(colourOf(c.Verdict), strings.ToUpper(c.conclusion())), c.totals())
	_, err := io.WriteString(w, text.String())
	return err
}

// WriteMarkdown writes the comparison for a CI job's page or a pull request.
func (c Comparison) WriteMarkdown(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "## %s breakertest compare: %s\n\n%s\n", emoji(c.Verdict), c.conclusion(), c.totals())
	for _, gap := range c.gaps {
		fmt.Fprintf(&text, "\n> **In the new run:** %s\n", markdownText(gap))
	}
	for i, row := range c.result.Changes {
		if i == 0 {
			text.WriteString("\n| change | scenario | figure | old | new |\n|---|---|---|--:|--:|\n")
		}
		if i == mostMarkdownRows {
			fmt.Fprintf(&text, "\nThere are %d more.\n", len(c.result.Changes)-i)
			break
		}
		fmt.Fprintf(&text, "| %s | %s | %s%s | %s | %s |\n", row.Direction, markdownText(row.Scenario.Name), markdownText(row.What), doubt(row), row.Old, row.New)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
