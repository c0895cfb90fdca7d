// Package reports turns the records of runs into what people and CI servers read: a page, JUnit,
// Cucumber JSON, JSON and Markdown, live progress, and comparisons. It reads nothing but records.
package reports

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/breakertest/breakertest/reports/internal/page"
	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/record"
)

// Options says what Draw reads and where it writes.
type Options struct {
	// Runs are the out folders of runs, or folders with such below them, or the files of records.
	Runs []string
	// Out is the folder to write to. It is made if need be.
	Out string
	// OwnShard judges a shard by itself. Without it, a missing shard makes the verdict inconclusive.
	OwnShard bool
}

// Summary is the result of the runs that Draw read.
type Summary struct {
	// Verdict is Passed only if every run ended by itself and every planned scenario passed.
	Verdict record.Verdict
	// Page is the path of the HTML report.
	Page string
	// These count scenarios. Traps are those of the passed ones that are tagged @trap.
	Passed, Failed, Inconclusive, NotRun, Traps int

	story *story.Story
}

const (
	pageName  = "report.html"
	sarifName = "findings.sarif"
)

type output struct {
	name  string
	write func(io.Writer, *story.Story) error
	// mark tells the start of such a file from one of the user's own.
	mark *regexp.Regexp
}

func outputs() []output {
	return []output{
		{"junit.xml", writeJUnit, regexp.MustCompile(`<testsuites name="breakertest"`)},
		{"cucumber.json", writeCucumber, regexp.MustCompile(`^\[\s+\{\s+"id": "` + cucumberIDPrefix)},
		{"summary.json", writeJSON, regexp.MustCompile(`^\{\s+"version": 1,\s+"verdict": `)},
		{"summary.md", writeMarkdown, regexp.MustCompile(`^## \S+ breakertest: `)},
		{sarifName, writeSARIF, regexp.MustCompile(`"name": "breakertest"`)},
		{pageName, page.Write, regexp.MustCompile(` · breakertest</title>`)},
	}
}

// Draw writes report.html, junit.xml, cucumber.json, summary.json and summary.md for one or more runs, and for a check findings.sarif.
func Draw(ctx context.Context, options Options) (Summary, error) {
	if options.Out == "" {
		return Summary{}, errors.New("name a folder to write the report to")
	}
	s, err := story.Read(ctx, story.Options{Dirs: options.Runs, OwnShard: options.OwnShard})
	if err == nil {
		err = s.GatherTraces(ctx)
	}
	if err != nil {
		return Summary{}, err
	}
	if err := os.MkdirAll(options.Out, 0o755); err != nil {
		return Summary{}, fmt.Errorf("cannot make the report's folder: %w", err)
	}
	if err := Clear(options.Out); err != nil {
		return Summary{}, err
	}
	for _, output := range outputs() {
		if output.name == sarifName && s.Check == nil {
			continue
		}
		if err := output.save(options.Out, s); err != nil {
			return Summary{}, fmt.Errorf("cannot write %s: %w", output.name, err)
		}
	}
	return Summary{
		Verdict: s.Verdict, Page: filepath.Join(options.Out, pageName), story: s, Traps: s.Traps(),
		Passed: s.Count(record.Passed), Failed: s.Count(record.Failed), Inconclusive: s.Count(record.Inconclusive), NotRun: s.Count(record.Skipped),
	}, nil
}

// save renames a whole file into place, so that no reader meets half of one.
func (o output) save(dir string, s *story.Story) error {
	path := filepath.Join(dir, o.name)
	file, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	buffer := bufio.NewWriter(file)
	if err := errors.Join(o.write(buffer, s), buffer.Flush(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Clear removes the files that Draw wrote to dir. A run calls it first, so that being killed
// cannot leave an earlier run's pass for a CI server to pick up. In a folder that holds no run, it
// refuses a file of such a name that Draw did not write.
//
// Deprecated: only breakertest itself needs this. It keeps working.
func Clear(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, record.FileName)); err != nil {
		for _, output := range outputs() {
			if path := filepath.Join(dir, output.name); output.isForeign(path) {
				return fmt.Errorf("%s is not a report of breakertest's, and would be overwritten; name another folder with --out, or move the file", path)
			}
		}
	}
	for _, output := range outputs() {
		if err := os.Remove(filepath.Join(dir, output.name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot remove the older report: %w", err)
		}
	}
	return nil
}

func (o output) isForeign(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4<<10))
	return !o.mark.Match(start)
}
