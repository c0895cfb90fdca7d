package reports

import (
	"encoding/json"
	"io"
	"math"
	"time"

	"github.com/breakertest/breakertest/internal/replica"
	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// These types are the promised shape of summary.json: add fields, and never change one.
type jsonSummary struct {
	Version      int            `json:"version"`
	Verdict      record.Verdict `json:"verdict"`
	Passed       int            `json:"passed"`
	Failed       int            `json:"failed"`
	Inconclusive int            `json:"inconclusive"`
	NotRun       int            `json:"notRun"`
	Traps        int            `json:"traps"`
	Requests     int64          `json:"requests"`
	Problems     []string       `json:"problems"`
	Refusals     []jsonRefusal  `json:"refusals"`
	Notes        []string       `json:"notes"`
	// Only a check has these two.
	Findings []jsonFinding `json:"findings,omitzero"`
	Coverage *jsonCoverage `json:"coverage,omitzero"`
	// Causes groups the scenarios that did not pass, by their links. NamedTraps says what the passed @trap ones show.
	Causes     [][]string     `json:"causes,omitempty"`
	NamedTraps []string       `json:"namedTraps,omitempty"`
	Runs       []jsonRun      `json:"runs"`
	Scenarios  []jsonScenario `json:"scenarios"`
}

type jsonRefusal struct {
	Address string   `json:"address"`
	Apps    []string `json:"apps"`
	Count   int64    `json:"count"`
	Remedy  string   `json:"remedy"`
}

type jsonRun struct {
	record.Run
	Duration millis `json:"durationMs"`
	Stalled  millis `json:"stalledMs"`
	Killed   bool   `json:"killed"`
}

type jsonScenario struct {
	Feature  string        `json:"feature"`
	Name     string        `json:"name"`
	File     string        `json:"file"`
	Line     int           `json:"line"`
	Link     string        `json:"link"`
	Tags     []string      `json:"tags,omitempty"`
	Verdict  string        `json:"verdict"`
	Problem  string        `json:"problem,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
	Rerun    string        `json:"rerun"`
	Duration millis        `json:"durationMs"`
	Steps    []jsonStep    `json:"steps"`
	Latency  jsonLatency   `json:"latency,omitzero"`
	Outcomes []jsonOutcome `json:"outcomes,omitempty"`
	Changes  []jsonChange  `json:"transitions,omitempty"`
	Figures  []jsonFigure  `json:"figures,omitempty"`
}

type jsonStep struct {
	Text     string         `json:"text"`
	Line     int            `json:"line"`
	Verdict  record.Verdict `json:"verdict"`
	Expected string         `json:"expected,omitempty"`
	Observed string         `json:"observed,omitempty"`
	Cause    string         `json:"cause,omitempty"`
	Latency  jsonLatency    `json:"latency,omitzero"`
	Requests []jsonPart     `json:"requests,omitempty"`
	Stages   []jsonPart     `json:"stages,omitempty"`
	Senders  []jsonSender   `json:"senders,omitempty"`
	Capacity *jsonCapacity  `json:"capacity,omitempty"`
	Readings []jsonReading  `json:"readings,omitempty"`
	Earlier  int64          `json:"earlierReadings,omitempty"`
}

type jsonReading struct {
	At     millis `json:"atMs"`
	App    string `json:"app,omitempty"`
	Source string `json:"source"`
	Name   string `json:"name"`
	Text   string `json:"text,omitempty"`
	// Values has nil for NaN and the infinities, which JSON lacks.
	Values map[string]*float64 `json:"values,omitempty"`
	Times  int64               `json:"times"`
}

type jsonLatency struct {
	Count int64  `json:"count"`
	Min   millis `json:"minMs"`
	P50   millis `json:"p50Ms"`
	P90   millis `json:"p90Ms"`
	P95   millis `json:"p95Ms"`
	P99   millis `json:"p99Ms"`
	P999  millis `json:"p999Ms"`
	Max   millis `json:"maxMs"`
}

type jsonOutcome struct {
	EndedBy string `json:"endedBy"`
	Status  int    `json:"status"`
	Answer  string `json:"answer"`
	jsonLatency
}

type jsonChange struct {
	At      millis `json:"atMs"`
	App     string `json:"app"`
	Replica int    `json:"replica,omitempty"`
	Breaker string `json:"breaker"`
	From    string `json:"from"`
	To      string `json:"to"`
}

type jsonFigure struct {
	Measure story.Measure `json:"measure"`
	Of      string        `json:"of"`
	Value   float64       `json:"value"`
	Never   bool          `json:"never,omitempty"`
}

type millis time.Duration

func (m millis) MarshalJSON() ([]byte, error) { return json.Marshal(words.Millis(time.Duration(m))) }

func writeJSON(w io.Writer, s *story.Story) error {
	summary := jsonSummary{
		Version: 1, Verdict: s.Verdict, Traps: s.Traps(), Requests: s.Requests(),
		Passed: s.Count(record.Passed), Failed: s.Count(record.Failed), Inconclusive: s.Count(record.Inconclusive), NotRun: s.Count(record.Skipped),
		Problems: append([]string{}, s.Problems...), Notes: append([]string{}, s.Notes()...), Refusals: []jsonRefusal{}, Scenarios: []jsonScenario{},
	}
	if s.Check != nil {
		summary.Findings, summary.Coverage = newJSONCheck(s.Check)
	}
	for _, group := range s.ByCause() {
		var links []string
		for _, scenario := range group {
			links = append(links, linkTo(scenario))
		}
		summary.Causes = append(summary.Causes, links)
	}
	for _, trap := range s.NamedTraps() {
		summary.NamedTraps = append(summary.NamedTraps, trap.Text)
	}
	for _, r := range s.Refusals() {
		summary.Refusals = append(summary.Refusals, jsonRefusal{r.Address, r.Apps, r.Count, story.RefusalRemedy})
	}
	for _, run := range s.Runs {
		summary.Runs = append(summary.Runs, jsonRun{run.Run, millis(run.Length), millis(story.Stalled(run.Stalls)), run.End == nil})
	}
	for _, scenario := range s.Scenarios {
		summary.Scenarios = append(summary.Scenarios, newJSONScenario(scenario))
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(summary)
}

func newJSONScenario(s *story.PlayedScenario) jsonScenario {
	scenario := jsonScenario{
		Feature: s.Feature, Name: s.Name, File: s.File, Line: s.Line, Link: linkTo(s), Tags: s.Tags, Verdict: story.Name(s.Verdict),
		Problem: s.Problem, Warnings: s.Warnings, Rerun: s.Rerun, Duration: millis(s.Length()), Latency: newJSONLatency(s.Latency),
	}
	for _, step := range s.Steps {
		scenario.Steps = append(scenario.Steps, jsonStep{
			Text: step.Keyword + " " + step.Text, Line: step.Line, Verdict: step.Verdict, Expected: step.Expected, Observed: step.Observed, Cause: step.Cause,
			Readings: newJSONReadings(step, s.Start), Earlier: step.EarlierReadings,
		})
	}
	for _, traffic := range s.Loads() {
		step := &scenario.Steps[traffic.Step]
		step.Latency, step.Requests, step.Stages = newJSONLatency(traffic.Latency), newJSONParts(traffic.ByRequest), newJSONParts(traffic.ByStage)
		step.Senders = newJSONSenders(traffic.Senders)
	}
	for _, found := range s.Capacities {
		scenario.Steps[found.Step].Capacity = newJSONCapacity(found)
	}
	for _, o := range s.Outcomes {
		scenario.Outcomes = append(scenario.Outcomes, jsonOutcome{o.EndedBy.String(), o.Status, o.Answer(), newJSONLatency(o.Percentiles)})
	}
	for _, t := range s.Changes() {
		app, number := replica.Split(t.App)
		scenario.Changes = append(scenario.Changes, jsonChange{millis(t.At - s.Start), app, number, t.Breaker, t.From, t.To})
	}
	for _, figure := range s.Figures {
		scenario.Figures = append(scenario.Figures, jsonFigure(figure))
	}
	return scenario
}

func newJSONReadings(step *story.Step, start time.Duration) []jsonReading {
	var readings []jsonReading
	for _, r := range step.Readings {
		values := map[string]*float64{}
		for name, value := range r.Whole.Values {
			values[name] = nil
			if !math.IsNaN(value) && !math.IsInf(value, 0) {
				values[name] = &value
			}
		}
		readings = append(readings, jsonReading{millis(r.At - start), r.App, r.Source, r.Whole.Name, r.Whole.Text, values, r.Times})
	}
	return readings
}

func newJSONLatency(p story.Percentiles) jsonLatency {
	return jsonLatency{p.Count, millis(p.Min), millis(p.P50), millis(p.P90), millis(p.P95), millis(p.P99), millis(p.P999), millis(p.Max)}
}
