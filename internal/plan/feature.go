package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/breakertest/breakertest/reports/record"
)

// located is a scenario with the stretches of its file in which FILE:LINE picks it.
type located struct {
	ParsedScenario
	spans []span
}

type span struct{ first, last int64 }

func (l located) covers(line int) bool {
	return slices.ContainsFunc(l.spans, func(s span) bool { return s.first <= int64(line) && int64(line) <= s.last })
}

// scope is what a scenario inherits from the Feature, Rule, Backgrounds and outline around it.
type scope struct {
	tags  []*messages.Tag
	steps []*messages.Step
	spans []span
	// background is the first one with steps.
	background record.Heading
}

func (s scope) with(title *messages.Location, tags []*messages.Tag, steps []*messages.Step) scope {
	lines := span{title.Line, title.Line}
	if len(tags) > 0 {
		lines.first = tags[0].Location.Line
	}
	if len(steps) > 0 {
		last := steps[len(steps)-1]
		lines.last = last.Location.Line
		if doc := last.DocString; doc != nil {
			lines.last = doc.Location.Line + int64(strings.Count(doc.Content, "\n")) + 2
		}
		if table := last.DataTable; table != nil {
			lines.last = table.Rows[len(table.Rows)-1].Location.Line
		}
	}
	return scope{slices.Concat(s.tags, tags), slices.Concat(s.steps, steps), append(slices.Clip(s.spans), lines), s.background}
}

// compiler turns one parsed file into scenarios, and gathers its problems on the way.
type compiler struct {
	file    string
	lines   []string
	feature *messages.Feature
	dialect *gherkin.Dialect
	defined func(string) bool
	// shared is what all its scenarios have of the Feature.
	shared record.Gherkin

	scenarios []located
	expanded  int
	problems  []string
}

func readFeature(disk fs.FS, name string, defined func(string) bool) ([]located, error) {
	lines, err := readLines(disk, name)
	if err != nil {
		return nil, err
	}
	return compile(name, lines, defined)
}

func compile(name string, lines []string, defined func(string) bool) ([]located, error) {
	feature, err := parseGherkin(name, lines)
	if err != nil {
		return nil, err
	}
	c := compiler{file: name, lines: lines, feature: feature, defined: defined,
		dialect: gherkin.DialectsBuiltin().GetDialect(feature.Language)}
	c.shared.Feature = record.Heading{Keyword: feature.Keyword, Description: dedent(feature.Description), Line: int(feature.Location.Line)}
	for _, tag := range feature.Tags {
		c.shared.FeatureTags = append(c.shared.FeatureTags, tag.Name)
	}
	c.checkProse(feature.Location, feature.Description, false)
	outer := scope{}.with(feature.Location, feature.Tags, nil)
	for _, child := range feature.Children {
		switch {
		case child.Background != nil:
			outer = c.background(outer, child.Background)
		case child.Scenario != nil:
			c.scenario(outer, child.Scenario)
		case child.Rule != nil:
			c.rule(outer, child.Rule)
		}
	}
	if len(c.scenarios) == 0 && len(c.problems) == 0 {
		c.refuse(feature.Location.Line, `this feature has no scenario; add a "Scenario:" with steps, or delete the file`)
	}
	if len(c.problems) > 0 {
		return nil, errors.New(strings.Join(c.problems, "\n"))
	}
	return c.scenarios, nil
}

// refuse notes a problem once, though every row of an outline may meet it.
func (c *compiler) refuse(line int64, format string, args ...any) {
	const mostPerFile = 20
	problem := problemAt(c.file, line, format, args...).Error()
	if len(c.problems) < mostPerFile && !slices.Contains(c.problems, problem) {
		c.problems = append(c.problems, problem)
	}
}

func (c *compiler) rule(outer scope, rule *messages.Rule) {
	c.checkProse(rule.Location, rule.Description, false)
	inner := outer.with(rule.Location, rule.Tags, nil)
	for _, child := range rule.Children {
		if child.Scenario != nil {
			c.scenario(inner, child.Scenario)
			continue
		}
		inner = c.background(inner, child.Background)
		if len(rule.Children) == 1 {
			c.refuse(child.Background.Location.Line, `no scenario follows this Background in its Rule, so it would never run; add a "Scenario:"`)
		}
	}
}

func (c *compiler) background(outer scope, background *messages.Background) scope {
	c.checkProse(background.Location, background.Description, true)
	if len(outer.steps) == 0 {
		outer.background = record.Heading{Keyword: background.Keyword, Name: background.Name, Line: int(background.Location.Line)}
	}
	return outer.with(background.Location, nil, background.Steps)
}

func (c *compiler) scenario(outer scope, scenario *messages.Scenario) {
	before := len(c.problems)
	c.checkProse(scenario.Location, scenario.Description, true)
	if len(scenario.Steps) == 0 && len(c.problems) == before {
		c.refuse(scenario.Location.Line, "this scenario has no steps, so it would pass without checking anything; add steps that start with Given, When or Then")
	}
	if len(scenario.Examples) > 0 || slices.Contains(c.dialect.ScenarioOutlineKeywords(), scenario.Keyword) {
		c.outline(outer, scenario)
		return
	}
	c.add(outer.with(scenario.Location, scenario.Tags, scenario.Steps), scenario, scenario.Name, scenario.Location.Line, nil)
}

// add writes a scenario out in full, for godog to run exactly what was planned.
func (c *compiler) add(in scope, scenario *messages.Scenario, name string, line int64, values row) {
	if c.expanded > MaxExpandedBytes {
		return
	}
	planned := ParsedScenario{Feature: c.feature.Name, Name: name, Description: dedent(values.fill(scenario.Description)), File: c.file, Line: int(line)}
	if name == "" {
		planned.Name = fmt.Sprintf("line %d", line)
	}
	for _, tag := range in.tags {
		if !planned.HasTag(tag.Name) {
			planned.Tags = append(planned.Tags, tag.Name)
		}
	}

	var source strings.Builder
	fmt.Fprintf(&source, "# language: %s\n%s: %s\n%s\n%s: %s\n", c.feature.Language, c.feature.Keyword, c.feature.Name,
		strings.Join(planned.Tags, " "), c.dialect.ScenarioKeywords()[0], planned.Name)
	planned.Inherited = len(in.steps) - len(scenario.Steps)
	planned.Gherkin = c.shared
	planned.Gherkin.Keyword, planned.Gherkin.Background, planned.Gherkin.Inherited = scenario.Keyword, in.background, planned.Inherited
	kind := AnyKind
	for i, written := range in.steps {
		kind = kindOf(written, kind)
		planned.Kinds, planned.SetsScene = append(planned.Kinds, kind), append(planned.SetsScene, kind == Given || i < planned.Inherited)
		step := record.Step{Keyword: strings.TrimSpace(written.Keyword), Text: plainSpaces(values.fill(written.Text)), Line: int(written.Location.Line)}
		if strings.Contains(step.Text, "\n") {
			c.refuse(line, `this row puts a line break into the step on line %d; write \\n for a backslash and an n, or use a doc string`, step.Line)
		}
		fmt.Fprintf(&source, "%s%s\n", written.Keyword, step.Text)
		if doc := written.DocString; doc != nil {
			step.DocString = values.fill(doc.Content)
			escaped := strings.ReplaceAll(step.DocString, doc.Delimiter, strings.Repeat(`\`+doc.Delimiter[:1], 3))
			fmt.Fprintf(&source, "%s%s\n%s\n%[1]s\n", doc.Delimiter, doc.MediaType, escaped)
			planned.noteMediaType(i, doc.MediaType)
		}
		if table := c.table(written.DataTable, values); table != nil {
			if planned.Tables == nil {
				planned.Tables = map[int]Table{}
			}
			planned.Tables[i], step.DocString = table, table.String()
			planned.Gherkin.Tables = append(planned.Gherkin.Tables, i)
			fmt.Fprintln(&source, step.DocString)
		}
		planned.Steps = append(planned.Steps, step)
		if c.expanded+source.Len() > MaxExpandedBytes {
			break
		}
	}
	planned.Source = source.String()

	for text := range strings.Lines(planned.Source) {
		if len(text) > MaxLineBytes+1 {
			c.refuse(line, "with its values filled in, a line of this scenario is longer than %d bytes; shorten the values", MaxLineBytes)
		}
	}
	if c.expanded += len(planned.Source) + len(planned.Description); c.expanded > MaxExpandedBytes {
		c.refuse(line, "with its Backgrounds and Examples written out, this file is larger than %d MiB; split it", MaxExpandedBytes>>20)
	}
	c.scenarios = append(c.scenarios, located{planned, in.spans})
}

func (s *ParsedScenario) noteMediaType(step int, mediaType string) {
	if mediaType == "" {
		return
	}
	if s.Gherkin.MediaTypes == nil {
		s.Gherkin.MediaTypes = map[int]string{}
	}
	s.Gherkin.MediaTypes[step] = mediaType
}

func dedent(description string) string {
	lines := strings.Split(description, "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
