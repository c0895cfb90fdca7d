// Package record is the stored form of a run: everything observed, on one clock.
//
// Every time in a record is a time.Duration since Run.Started. Assertions, reports and
// comparisons all read the record, so they can never disagree about what happened.
package record

import "time"

// Entry is one item of a record: a value of one of this package's entry types.
type Entry interface{ entry() }

// Verdict is the result of a step, a scenario or a run.
type Verdict string

// Inconclusive means that the harness could not do its part; it is never a pass.
// Skipped is for the steps that follow one that did not pass.
const (
	Passed       Verdict = "passed"
	Failed       Verdict = "failed"
	Inconclusive Verdict = "inconclusive"
	Skipped      Verdict = "skipped"
)

// Run is the first entry of every record.
type Run struct {
	Started time.Time `json:"started"`
	Version string    `json:"version"`
	Machine string    `json:"machine"`
	Runtime string    `json:"runtime"`
	Seed    int64     `json:"seed"`
	Shard   string    `json:"shard,omitempty"`
	// Suite is a digest of the scenarios that a shard was cut from, in their order, and SuiteSize their number.
	Suite     string `json:"suite,omitempty"`
	SuiteSize int    `json:"suiteSize,omitempty"`
}

// RunEnd is the last entry. A record without one belongs to a run that was killed.
type RunEnd struct {
	At          time.Duration `json:"at"`
	Interrupted bool          `json:"interrupted,omitempty"`
	// Problem is what stopped the run early, when something did.
	Problem string `json:"problem,omitempty"`
}

// Scenario is written for every planned scenario before the first one starts, so that a
// partial record shows what never ran. IDs count from 1.
type Scenario struct {
	ID          int      `json:"id"`
	Feature     string   `json:"feature"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	File        string   `json:"file"`
	Line        int      `json:"line"`
	Tags        []string `json:"tags,omitempty"`
	Steps       []Step   `json:"steps"`
	// Rerun is the shell command that runs this scenario alone.
	Rerun string `json:"rerun"`
	// Gherkin is empty in older records.
	Gherkin Gherkin `json:"gherkin,omitzero"`
}

// Step is one Gherkin step, a Background's included.
type Step struct {
	Keyword   string `json:"keyword"`
	Text      string `json:"text"`
	DocString string `json:"docString,omitempty"`
	Line      int    `json:"line"`
}

// ScenarioStart marks the moment when a scenario has a clean system to itself.
type ScenarioStart struct {
	Scenario int               `json:"scenario"`
	At       time.Duration     `json:"at"`
	Profiles []string          `json:"profiles,omitempty"`
	Overlays []string          `json:"overlays,omitempty"`
	Versions map[string]string `json:"versions,omitempty"`
}

// ScenarioEnd holds a scenario's verdict. It may come with no ScenarioStart, when the
// system did not start.
type ScenarioEnd struct {
	Scenario int           `json:"scenario"`
	At       time.Duration `json:"at"`
	Verdict  Verdict       `json:"verdict"`
	// Problem explains a verdict that no step explains.
	Problem string `json:"problem,omitempty"`
	// Warnings say why a pass may prove less than it seems. Each starts with a file and line.
	Warnings []string `json:"warnings,omitempty"`
	// Logs holds, by application, the end of its log for a scenario that did not pass.
	Logs map[string]string `json:"logs,omitempty"`
	// Attachments are those of godog steps and hooks.
	Attachments []Attachment `json:"attachments,omitempty"`
}

// StepStart marks the start of Scenario.Steps[Step].
type StepStart struct {
	Scenario int           `json:"scenario"`
	Step     int           `json:"step"`
	At       time.Duration `json:"at"`
}

// StepEnd holds a step's verdict and its evidence. Steps with no StepEnd were skipped.
type StepEnd struct {
	Scenario int           `json:"scenario"`
	Step     int           `json:"step"`
	At       time.Duration `json:"at"`
	Verdict  Verdict       `json:"verdict"`
	Expected string        `json:"expected,omitempty"`
	Observed string        `json:"observed,omitempty"`
	// Cause is the likely reason for a verdict other than passed, or its remedy.
	Cause string `json:"cause,omitempty"`
}

// Fault is a change in how a service behaves. It lasts until the next Fault with the same
// service, instance and path, or one that covers them.
type Fault struct {
	Scenario int           `json:"scenario"`
	At       time.Duration `json:"at"`
	Service  string        `json:"service"`
	// Instance counts from 1; 0 is every instance.
	Instance int `json:"instance,omitempty"`
	// Path is empty for every path.
	Path    string `json:"path,omitempty"`
	Text    string `json:"text"`
	Healthy bool   `json:"healthy,omitempty"`
}

// Transition is a breaker's change of state. An empty From gives the state in which the
// breaker was first seen in the scenario.
type Transition struct {
	Scenario int           `json:"scenario"`
	At       time.Duration `json:"at"`
	// App is "gateway" or the name of another Spring service.
	App     string `json:"app"`
	Breaker string `json:"breaker"`
	From    string `json:"from,omitempty"`
	To      string `json:"to"`
	// Inferred is set when the event was lost and the change was seen only as a new state.
	Inferred bool `json:"inferred,omitempty"`
}

// Limit is a latency that matters in a scenario: a configured timeout or an asserted bound.
type Limit struct {
	Scenario int           `json:"scenario"`
	Label    string        `json:"label"`
	Value    time.Duration `json:"value"`
	Asserted bool          `json:"asserted,omitempty"`
	// Traffic and Status, such as 200 or 5xx, are set for a bound that speaks only of those requests.
	Traffic int    `json:"traffic,omitempty"`
	Status  string `json:"status,omitempty"`
	// Measured is the latency that broke a bound, if one did.
	Measured time.Duration `json:"measured,omitempty"`
}

// Stall is a stretch in which the machine was starved of CPU.
type Stall struct {
	At     time.Duration `json:"at"`
	Length time.Duration `json:"length"`
	// Own is set when the harness itself woke late, so that it may have noticed a response late.
	Own bool `json:"own,omitempty"`
}

func (Run) entry()           {}
func (RunEnd) entry()        {}
func (Scenario) entry()      {}
func (ScenarioStart) entry() {}
func (ScenarioEnd) entry()   {}
func (StepStart) entry()     {}
func (StepEnd) entry()       {}
func (Fault) entry()         {}
func (Transition) entry()    {}
func (Limit) entry()         {}
func (Stall) entry()         {}
func (Traffic) entry()       {}
func (TrafficEnd) entry()    {}
func (Requests) entry()      {}
func (Hits) entry()          {}
