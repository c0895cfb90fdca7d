package reports

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

type cucumberHeading struct {
	ID          string        `json:"id,omitempty"`
	Keyword     string        `json:"keyword"`
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Line        int           `json:"line"`
	Tags        []cucumberTag `json:"tags,omitempty"`
}

type cucumberTag struct {
	Name string `json:"name"`
}

type cucumberFeature struct {
	cucumberHeading
	URI      string            `json:"uri"`
	Elements []cucumberElement `json:"elements"`
}

type cucumberElement struct {
	cucumberHeading
	Type    string         `json:"type"`
	Started string         `json:"start_timestamp,omitempty"`
	Steps   []cucumberStep `json:"steps"`
}

type cucumberStep struct {
	Keyword   string             `json:"keyword"`
	Name      string             `json:"name"`
	Line      int                `json:"line"`
	DocString *cucumberDocString `json:"doc_string,omitempty"`
	Rows      []cucumberRow      `json:"rows,omitempty"`
	Match     struct {
		Location string `json:"location"`
	} `json:"match"`
	Result     cucumberResult      `json:"result"`
	Output     []string            `json:"output,omitempty"`
	Embeddings []cucumberEmbedding `json:"embeddings,omitempty"`
}

type cucumberDocString struct {
	Value       string `json:"value"`
	ContentType string `json:"content_type,omitempty"`
	Line        int    `json:"line"`
}

type cucumberRow struct {
	Cells []string `json:"cells"`
}

type cucumberResult struct {
	Status   record.Verdict `json:"status"`
	Duration time.Duration  `json:"duration"`
	Error    string         `json:"error_message,omitempty"`
}

type cucumberEmbedding struct {
	Name      string `json:"name,omitempty"`
	MediaType string `json:"mime_type"`
	Data      []byte `json:"data"`
}

// cucumberIDPrefix tells our file from one that another Cucumber wrote.
const cucumberIDPrefix = "breakertest-"

// writeCucumber gives each scenario that did not pass a failed step, since plug-ins may show a skipped or pending one as green.
func writeCucumber(w io.Writer, s *story.Story) error {
	features, ids := []*cucumberFeature{}, cucumberIDs{}
	for _, scenario := range s.Scenarios {
		gherkin, uri := scenario.Gherkin, strings.ReplaceAll(scenario.File, `\`, "/")
		// Scenarios come in the order of their files.
		if len(features) == 0 || features[len(features)-1].URI != uri {
			features = append(features, &cucumberFeature{URI: uri, cucumberHeading: cucumberHeading{
				ID: ids.next(cucumberIDPrefix, scenario.Feature), Keyword: cmp.Or(gherkin.Feature.Keyword, "Feature"),
				Name: words.Line(scenario.Feature), Line: max(gherkin.Feature.Line, 1), Tags: cucumberTags(gherkin.FeatureTags),
			}})
		}
		feature := features[len(features)-1]
		feature.Description = cmp.Or(feature.Description, words.Text(gherkin.Feature.Description))
		feature.Elements = append(feature.Elements, cucumberElements(scenario, ids.next(feature.ID+";", scenario.Name))...)
	}
	if whole := cucumberRun(s, ids); len(whole.Elements) > 0 {
		features = append(features, whole)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(features)
}

// cucumberIDs counts the uses of each id, since plug-ins merge what shares one.
type cucumberIDs map[string]int

func (uses cucumberIDs) next(prefix, name string) string {
	id := prefix + strings.ToLower(strings.Join(strings.Fields(words.Line(strings.ReplaceAll(name, ";", " "))), "-"))
	if uses[id]++; uses[id] > 1 {
		return fmt.Sprintf("%s;;%d", id, uses[id])
	}
	return id
}

func cucumberTags(names []string) (tags []cucumberTag) {
	for _, name := range names {
		tags = append(tags, cucumberTag{words.Line(name)})
	}
	return tags
}

// cucumberElements are the scenario, after its Background if it has one.
func cucumberElements(s *story.PlayedScenario, id string) []cucumberElement {
	steps, gherkin := cucumberSteps(s), s.Gherkin
	inherited := max(min(gherkin.Inherited, len(steps)-1), 0)
	scenario := cucumberElement{Type: "scenario", Steps: steps[inherited:], Started: cucumberTime(s.Run.Started.Add(s.Start)), cucumberHeading: cucumberHeading{
		ID: id, Keyword: cmp.Or(gherkin.Keyword, "Scenario"), Name: words.Line(s.Name), Description: words.Text(s.Description), Line: s.Line, Tags: cucumberTags(s.Tags),
	}}
	if inherited == 0 {
		return []cucumberElement{scenario}
	}
	background := cucumberHeading{Keyword: gherkin.Background.Keyword, Name: words.Line(gherkin.Background.Name), Line: gherkin.Background.Line}
	return []cucumberElement{{cucumberHeading: background, Type: "background", Steps: steps[:inherited]}, scenario}
}

func cucumberTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func cucumberSteps(s *story.PlayedScenario) []cucumberStep {
	var steps []cucumberStep
	for i := range s.Steps {
		steps = append(steps, newCucumberStep(s, i))
	}
	if len(steps) == 0 {
		steps = []cucumberStep{{Keyword: "* ", Name: words.Line(s.Name), Line: s.Line, Result: cucumberResult{Status: record.Passed}}}
	}
	last := &steps[len(steps)-1]
	for _, warning := range s.Warnings {
		last.Output = append(last.Output, "warning: "+words.Line(warning))
	}
	if s.Verdict == record.Passed {
		return steps
	}
	// What no step explains goes on the last step, as godog puts an After hook's error, and not on a hook, which many readers ignore.
	blamed := last
	if culprit := s.Culprit(); culprit != nil {
		blamed = &steps[culprit.Number-1]
	}
	blamed.Result.Status, blamed.Result.Error = record.Failed, story.Name(s.Verdict)+"\n"+screen{}.facts(fullExplanation(s)...)
	return steps
}

func newCucumberStep(s *story.PlayedScenario, i int) cucumberStep {
	step := s.Steps[i]
	c := cucumberStep{Keyword: words.Line(step.Keyword) + " ", Name: words.Line(step.Text), Line: step.Line}
	c.Match.Location = fmt.Sprintf("%s:%d", words.Line(s.File), step.Line)
	if c.Result = (cucumberResult{Status: step.Verdict, Duration: max(step.End-step.Start, 0)}); step.Verdict == record.Inconclusive {
		c.Result.Status = record.Failed
	}
	if slices.Contains(s.Gherkin.Tables, i) {
		c.Rows = cucumberRows(step.DocString)
	} else if step.DocString != "" {
		c.DocString = &cucumberDocString{words.Text(step.DocString), s.Gherkin.MediaTypes[i], step.Line + 1}
	}
	if step.Verdict == record.Passed && step.Observed != "" {
		c.Output = []string{words.Text(step.Observed)}
	}
	for _, attached := range s.Attachments {
		if attached.Step == i {
			c.Embeddings = append(c.Embeddings, cucumberEmbedding{words.Line(attached.Name), cmp.Or(attached.MediaType, "application/octet-stream"), append([]byte{}, attached.Body...)})
		}
	}
	return c
}

// Escaped bars are put aside as NUL, which no feature holds, while a row is cut into cells.
var cellEscapes = strings.NewReplacer(`\\`, `\`, `\|`, "\x00", `\n`, "\n")

func cucumberRows(table string) (rows []cucumberRow) {
	for line := range strings.SplitSeq(table, "\n") {
		var row cucumberRow
		for cell := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(cellEscapes.Replace(line), "|"), "|"), "|") {
			row.Cells = append(row.Cells, words.Text(strings.ReplaceAll(strings.Trim(cell, " "), "\x00", "|")))
		}
		rows = append(rows, row)
	}
	return rows
}

// cucumberRun has a failed scenario for each thing that keeps the whole from passing and is no scenario's doing.
func cucumberRun(s *story.Story, ids cucumberIDs) *cucumberFeature {
	feature := &cucumberFeature{URI: "breakertest", cucumberHeading: cucumberHeading{ID: ids.next(cucumberIDPrefix, "run"), Keyword: "Feature", Name: "breakertest", Line: 1}}
	add := func(name string, verdict record.Verdict, why string) {
		line := len(feature.Elements) + 2
		step := cucumberStep{Keyword: "* ", Name: name, Line: line, Result: cucumberResult{Status: record.Failed, Error: string(verdict) + "\n" + why}}
		feature.Elements = append(feature.Elements, cucumberElement{
			cucumberHeading: cucumberHeading{ID: ids.next(feature.ID+";", name), Keyword: "Scenario", Name: name, Line: line},
			Type:            "scenario", Started: cucumberTime(s.Runs[0].Started), Steps: []cucumberStep{step},
		})
	}
	if s.Check != nil {
		for _, c := range junitCheck(s.Check) {
			if c.Failure != nil {
				add(c.Name, record.Failed, c.Failure.Text)
			} else {
				add(c.Name, record.Inconclusive, c.Error.Message)
			}
		}
	}
	if len(s.Problems) > 0 {
		add("the run is complete", record.Inconclusive, words.Text(strings.Join(s.Problems, "\n")))
	}
	return feature
}
