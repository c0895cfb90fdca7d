package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

type junitCounts struct {
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`
	Time     junitSeconds `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped   int         `xml:"skipped,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Time    junitSeconds  `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Steps   string        `xml:"system-out,omitempty"`
	Logs    string        `xml:"system-err,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

type junitSeconds time.Duration

func (s junitSeconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

// writeJUnit writes whatever is neither a pass nor a failure as an error, since CI servers
// show a skipped test as green.
func writeJUnit(w io.Writer, s *story.Story) error {
	all := &junitSuites{Name: "breakertest"}
	notices := junitNotices(s)
	// CI servers merge cases of the same name, and the rows of an outline often share one.
	names := map[[2]string]int{}
	for _, scenario := range s.Scenarios {
		c := newJUnitCase(scenario)
		// A CI server shows each case alone, and a refusal or a note may be why it did not pass.
		if scenario.Verdict != record.Passed {
			c.Steps += notices
		}
		key := [2]string{c.Class, c.Name}
		if names[key]++; names[key] > 1 {
			c.Name += fmt.Sprintf(" #%d", names[key])
		}
		all.add(c, scenario.Run)
	}
	if s.Check != nil {
		for _, c := range junitCheck(s.Check) {
			all.add(c, s.Runs[0])
		}
	}
	if len(s.Problems) > 0 {
		all.add(junitCase{Name: "the run is complete", Class: "breakertest", Error: &junitProblem{
			Message: words.Line(s.Problems[0]), Type: string(record.Inconclusive), Text: words.Text(strings.Join(s.Problems, "\n")),
		}}, s.Runs[0])
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func (all *junitSuites) add(c junitCase, run *story.Run) {
	i := slices.IndexFunc(all.Suites, func(suite *junitSuite) bool { return suite.Name == c.Class })
	if i < 0 {
		i = len(all.Suites)
		all.Suites = append(all.Suites, &junitSuite{Name: c.Class, Timestamp: run.Started.UTC().Format("2006-01-02T15:04:05")})
	}
	suite := all.Suites[i]
	suite.Cases = append(suite.Cases, c)
	for _, counts := range []*junitCounts{&all.junitCounts, &suite.junitCounts} {
		counts.Tests++
		counts.Time += c.Time
		if c.Failure != nil {
			counts.Failures++
		}
		if c.Error != nil {
			counts.Errors++
		}
	}
}

func newJUnitCase(s *story.PlayedScenario) junitCase {
	c := junitCase{Name: words.Line(s.Name), Class: words.Line(s.Feature), File: words.Line(s.File), Time: junitSeconds(s.Length())}
	for _, step := range s.Steps {
		c.Steps += fmt.Sprintf("%-12s %s\n", step.Verdict, words.Line(step.Keyword+" "+step.Text))
		for _, reading := range step.Readings {
			c.Steps += fmt.Sprintf("%-12s %s\n", "  read", reading)
		}
	}
	for _, warning := range s.Warnings {
		c.Steps += fmt.Sprintf("%-12s %s\n", "warning", words.Line(warning))
	}
	if s.Verdict == record.Passed {
		return c
	}
	problem := &junitProblem{Message: headline(s), Type: story.Name(s.Verdict), Text: screen{}.facts(fullExplanation(s)...)}
	if s.Verdict == record.Failed {
		c.Failure = problem
	} else {
		c.Error = problem
	}
	const logSize = 16 << 10
	for _, app := range slices.Sorted(maps.Keys(s.Logs)) {
		c.Logs += words.Text(fmt.Sprintf("log of %s:\n%s\n", app, words.End(s.Logs[app], logSize)))
	}
	return c
}

func junitNotices(s *story.Story) (text string) {
	for _, line := range s.Notices() {
		text += fmt.Sprintf("%-12s %s\n", strings.ToLower(line.Label), words.Start(words.Line(line.Text), noticeSize))
	}
	return text
}

// headline explains in one line why a scenario did not pass.
func headline(s *story.PlayedScenario) string {
	var parts []string
	for _, fact := range s.Explanation() {
		if fact.Label != "step" && fact.Label != "read" {
			parts = append(parts, fact.Label+": "+fact.Text)
		}
	}
	if len(parts) == 0 {
		return story.Name(s.Verdict)
	}
	const size = 500
	return words.Start(words.Line(strings.Join(parts, "; ")), size)
}
