// Package plan decides what a run does: it reads Gherkin, refuses whatever would run less
// than its author wrote, and selects, shards and orders the scenarios.
package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/reports/record"
)

// Limits on input. Anything past one is refused before it is expanded.
const (
	MaxFileBytes = 1 << 20
	MaxFileLines = 10_000
	// MaxLineBytes stays below the 64 KiB line at which godog's scanner gives up.
	MaxLineBytes = 60_000
	MaxScenarios = 10_000
	// MaxExpandedBytes bounds a file once its Backgrounds and Examples are written out.
	MaxExpandedBytes = 16 << 20
)

// Options say which scenarios to load.
type Options struct {
	// FS holds the files; nil means the operating system's.
	FS fs.FS
	// Paths are folders, files and FILE:LINE[:LINE...].
	Paths []string
	// Tags is a tag expression; empty selects everything.
	Tags string
	// Defined, if set, tells whether a text is a step. It finds steps that Gherkin took for
	// prose because their keyword is missing or misspelt past recognition.
	Defined func(text string) bool
}

// ParsedScenario is one scenario, or one Examples row of an outline.
type ParsedScenario struct {
	Feature     string
	Name        string
	Description string
	File        string
	// Line is that of the Examples row for an outline.
	Line int
	// Tags keep their @, and include those of the Feature, the Rule and the Examples.
	Tags []string
	// Steps start with the Backgrounds' and have their placeholders filled.
	Steps []record.Step
	// Tables has the data tables, by the index of their steps. Such a step's DocString spells its table out.
	Tables map[int]Table
	// Inherited counts the Backgrounds' steps. SetsScene marks each of those, and each that is written with Given.
	Inherited int
	SetsScene []bool
	// Kinds has the kind of each step.
	Kinds   []Kind
	Gherkin record.Gherkin
	// Source is this scenario alone as Gherkin, with exactly these steps.
	Source string
}

// Step gives one of the steps with its table.
func (s ParsedScenario) Step(i int) Step { return Step{s.Steps[i], s.Tables[i]} }

// HasTag reports whether the scenario carries a tag, written with its @.
func (s ParsedScenario) HasTag(tag string) bool { return slices.Contains(s.Tags, tag) }

// Load returns the selected scenarios in the order written, each once. It never returns
// none without an error, and the error lists the problems of every file.
func Load(options Options) ([]ParsedScenario, error) {
	matches, err := parseTags(options.Tags)
	if err != nil {
		return nil, err
	}
	disk := options.FS
	if disk == nil {
		disk = osFS{}
	}
	files, err := findFiles(disk, options.Paths)
	if err != nil {
		return nil, err
	}

	var selected []ParsedScenario
	var problems []error
	seenTags := map[string]bool{}
	for _, file := range files {
		scenarios, err := readFeature(disk, file.name, options.Defined)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		for _, line := range file.lines {
			problems = append(problems, checkLine(scenarios, line, matches, options.Tags))
		}
		for _, scenario := range scenarios {
			if !file.whole && !slices.ContainsFunc(file.lines, scenario.covers) {
				continue
			}
			for _, tag := range scenario.Tags {
				seenTags[tag] = true
			}
			if matches(scenario.Tags) {
				selected = append(selected, scenario.ParsedScenario)
			}
		}
		if len(selected) > MaxScenarios {
			return nil, fmt.Errorf("%s: a run takes at most %d scenarios; name fewer paths or add a tag filter", file.name, MaxScenarios)
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	if len(selected) == 0 {
		inUse := "they have no tags, so leave the filter out"
		if len(seenTags) > 0 {
			inUse = "their tags are " + strings.Join(slices.Sorted(maps.Keys(seenTags)), ", ")
		}
		return nil, fmt.Errorf("the tag filter %q selects none of the scenarios in %s; %s", options.Tags, strings.Join(options.Paths, ", "), inUse)
	}
	return selected, nil
}

// checkLine makes sure that FILE:LINE picks something, even where other paths do.
func checkLine(scenarios []located, line int, matches tagFilter, filter string) error {
	covered := false
	nearest := scenarios[0]
	for _, scenario := range scenarios {
		if scenario.covers(line) {
			if matches(scenario.Tags) {
				return nil
			}
			covered = true
		}
		if abs(scenario.Line-line) < abs(nearest.Line-line) {
			nearest = scenario
		}
	}
	if covered {
		return problemAt(nearest.File, line, "the tag filter %q leaves out what this line selects; drop the filter or the line", filter)
	}
	return problemAt(nearest.File, line, "no scenario is on this line; the nearest is %s:%d (%s)", nearest.File, nearest.Line, nearest.Name)
}

func problemAt[N int | int64](file string, line N, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", file, line, fmt.Sprintf(format, args...))
}

func abs[N ~int | ~int64](n N) N { return max(n, -n) }
