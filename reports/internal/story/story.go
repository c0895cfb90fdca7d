// Package story boils records down to what reports tell: verdicts, percentiles, resilience
// figures and a thinned timeline. Of most requests it keeps one bit at most.
package story

import (
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/waterfall"
	"github.com/breakertest/breakertest/reports/record"
)

// Story is one or more runs, told as one.
type Story struct {
	Verdict record.Verdict
	// Problems are what keeps the whole from passing, whatever its scenarios say.
	Problems []string
	Runs     []*Run
	// Scenarios are in the order of their files and lines.
	Scenarios []*PlayedScenario
	// Check is nil unless some run was one.
	Check *Check
}

// Run is one record.
type Run struct {
	record.Run
	Dir string
	// End is nil for a run that was killed.
	End    *record.RunEnd
	Length time.Duration
	Stalls []record.Stall

	entries   int
	scenarios map[int]*PlayedScenario
	traffic   map[int]*Traffic
	refusals  refusals
	notes     []string
	check     *record.Check
}

// PlayedScenario is a planned scenario and all that became of it. Its times are those of its Run.
type PlayedScenario struct {
	record.Scenario
	Run *Run
	// Anchor is its id in the page.
	Anchor string
	// Verdict is Skipped for a scenario that never ran.
	Verdict    record.Verdict
	Problem    string
	Warnings   []string
	Start, End time.Duration
	Setup      record.ScenarioStart
	Logs       map[string]string
	// Attachments are those of godog steps and hooks.
	Attachments []record.Attachment

	Steps       []*Step
	Traffic     []*Traffic
	Faults      []*Fault
	Transitions []record.Transition
	Limits      []record.Limit
	Stalls      []record.Stall
	Capacities  []record.Capacity

	Requests int64
	Latency  Percentiles
	Outcomes []*Outcome
	Figures  []Figure
	Points   []Point
	Rates    Rates
	// Hits is empty when there are too many to draw one by one.
	Hits []Hit
	// Traces are empty until GatherTraces, and then those of some Points, the most telling first.
	Traces []*Trace

	started, ended bool
	hitCount       int64
	batches        int
	tally          *tally
	traced         waterfall.Set
}

// Step is a step and its evidence. Verdict is Skipped for one that never started.
type Step struct {
	record.Step
	// Number counts from 1.
	Number                    int
	Verdict                   record.Verdict
	Start, End                time.Duration
	Expected, Observed, Cause string
	// Readings are the last that the step judged, and EarlierReadings counts the rest.
	Readings        []Reading
	EarlierReadings int64
}

// Traffic is the load of one step.
type Traffic struct {
	record.Traffic
	// End is nil for load that was still running when the record ended.
	End     *record.TrafficEnd
	Latency Percentiles
	// Outcomes are those of this load alone.
	Outcomes []*Outcome
	// Phases split background load by the step during which it was sent.
	Phases []*Phase
	// ByRequest is empty for a load of one request, or of very many.
	ByRequest, ByStage []*Part
	// Senders are empty for load that the harness sent itself.
	Senders []record.Sender

	breakdown
}

// TopRate is 0 for requests that were sent at no rate.
func (t *Traffic) TopRate() float64 {
	top := max(t.Rate, t.EndRate)
	for _, stage := range t.Stages {
		top = max(top, stage.Rate)
	}
	return top
}

// Count is how many scenarios have a verdict.
func (s *Story) Count(verdict record.Verdict) int {
	count := 0
	for _, scenario := range s.Scenarios {
		if scenario.Verdict == verdict {
			count++
		}
	}
	return count
}

// Troubles are the failed scenarios, then the inconclusive ones.
func (s *Story) Troubles() []*PlayedScenario {
	var troubles []*PlayedScenario
	for _, verdict := range []record.Verdict{record.Failed, record.Inconclusive} {
		for _, scenario := range s.Scenarios {
			if scenario.Verdict == verdict {
				troubles = append(troubles, scenario)
			}
		}
	}
	return troubles
}

// Traps counts the passed scenarios that are tagged @trap: each shows a flaw to be present.
func (s *Story) Traps() int {
	count := 0
	for _, scenario := range s.Scenarios {
		if scenario.Verdict == record.Passed && scenario.IsTrap() {
			count++
		}
	}
	return count
}

// Requests counts the requests of every scenario.
func (s *Story) Requests() int64 {
	var count int64
	for _, scenario := range s.Scenarios {
		count += scenario.Requests
	}
	return count
}

// Length adds up the runs' lengths.
func (s *Story) Length() time.Duration {
	var length time.Duration
	for _, run := range s.Runs {
		length += run.Length
	}
	return length
}

// IsTrap reports whether the scenario is tagged @trap.
func (s *PlayedScenario) IsTrap() bool { return slices.Contains(s.Tags, "@trap") }

// Length is 0 for a scenario that never started.
func (s *PlayedScenario) Length() time.Duration { return s.End - s.Start }

// Culprit is the step that decided a verdict other than passed, or nil.
func (s *PlayedScenario) Culprit() *Step {
	for _, verdict := range []record.Verdict{record.Failed, record.Inconclusive} {
		for _, step := range s.Steps {
			if step.Verdict == verdict {
				return step
			}
		}
	}
	return nil
}

// Place is the file and line of the Culprit, or else of the scenario.
func (s *PlayedScenario) Place() string {
	line := s.Line
	if step := s.Culprit(); step != nil {
		line = step.Line
	}
	return fmt.Sprintf("%s:%d", s.File, line)
}

// Fact is one labelled line of an explanation.
type Fact struct{ Label, Text string }

// Explanation says why a scenario did not pass.
func (s *PlayedScenario) Explanation() []Fact {
	var facts []Fact
	if step := s.Culprit(); step != nil {
		facts = []Fact{
			{"step", step.Keyword + " " + step.Text}, {"expected", step.Expected}, {"observed", step.Observed},
			{"read", step.LastReading()}, {"cause", step.Cause},
		}
		if step.Expected == step.Text {
			facts = facts[1:]
		}
	}
	facts = append(facts, Fact{"problem", s.Problem})
	return slices.DeleteFunc(facts, func(fact Fact) bool { return fact.Text == "" })
}

// Stalled adds up the time in which the harness was kept from running.
func Stalled(stalls []record.Stall) time.Duration {
	var total time.Duration
	for _, stall := range stalls {
		total += stall.Length
	}
	return total
}

// BreakerName leaves out the app for the gateway's own breakers.
func BreakerName(t record.Transition) string {
	if t.App == gatewayApp || t.App == "" {
		return t.Breaker
	}
	return t.Breaker + " on " + t.App
}

const gatewayApp = "gateway"

// Changes are the transitions without the breakers' first sightings.
func (s *PlayedScenario) Changes() []record.Transition {
	return slices.DeleteFunc(slices.Clone(s.Transitions), func(t record.Transition) bool { return t.From == "" })
}
