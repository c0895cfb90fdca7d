// Package findings holds what a check concluded, as the record stores it.
package findings

import (
	"fmt"
	"slices"
)

// Report is the outcome of one check. Its fields are stored, so add to them and never change one.
type Report struct {
	// Findings are ranked, the most important first.
	Findings []Finding `json:"findings"`
	Breakers []Breaker `json:"breakers"`
	Entries  []Entry   `json:"entries"`
	// Keep is the shell command that turns the check into scenarios of the project's own.
	Keep string `json:"keep"`
}

// Finding is one cause, wherever it shows.
type Finding struct {
	ID       string `json:"id"`
	Severity string `json:"severity"`
	// Message says what will happen. Fix holds the lines to write, and comments that start with "#".
	Message string  `json:"message"`
	Fix     string  `json:"fix"`
	Places  []Place `json:"places"`
	// Proved is false for what was only read from the config.
	Proved bool `json:"proved"`
	// Scenario is the id of the one whose last request is the proof, or 0. Shows is what else was seen.
	Scenario int    `json:"scenario,omitempty"`
	Shows    string `json:"shows,omitempty"`
	// Breakers and Entries are those that it is about.
	Breakers []string `json:"breakers,omitempty"`
	Entries  []string `json:"entries,omitempty"`
}

// Fails reports whether the finding is a warning or worse.
func (f Finding) Fails() bool { return f.Severity != "note" }

// Place is a line of a file. Line is 0 where only the file is known.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Breaker says whether a breaker was seen to open.
type Breaker struct {
	Name   string `json:"name"`
	Opened bool   `json:"opened"`
	// Scenario opened it, or else Reason says why none did.
	Scenario int    `json:"scenario,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Chance says at which failure rate it trips by chance about once in 10,000 calls, and ChanceRate is that share.
	Chance     string  `json:"chance,omitempty"`
	ChanceRate float64 `json:"chanceRate,omitempty"`
}

// Entry is a route or an endpoint.
type Entry struct {
	Name     string `json:"name"`
	Endpoint bool   `json:"endpoint,omitempty"`
	Calls    []Call `json:"calls,omitempty"`
	// Obstacle says why no healthy request got through. MayHideBreaker is set if only such a request could show its breakers.
	Obstacle       string `json:"obstacle,omitempty"`
	MayHideBreaker bool   `json:"mayHideBreaker,omitempty"`
}

// Call is an upstream with the breakers around it, outermost first. Upstream is empty for breakers that guard no mock.
type Call struct {
	Upstream string   `json:"upstream"`
	Breakers []string `json:"breakers"`
}

// Fails reports whether any finding is a warning or worse.
func (r Report) Fails() bool { return slices.ContainsFunc(r.Findings, Finding.Fails) }

// Complete reports whether there are breakers, and all were seen to open.
func (r Report) Complete() bool {
	return len(r.Breakers) > 0 && !slices.ContainsFunc(r.Breakers, func(b Breaker) bool { return !b.Opened }) &&
		!slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.MayHideBreaker })
}
