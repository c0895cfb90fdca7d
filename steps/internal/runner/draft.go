package runner

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// Action carries out one step. An error means that the harness could not do its part.
type Action func(context.Context, *Session) (judge.Finding, error)

// Sentence is one entry of the vocabulary.
type Sentence struct {
	Pattern *regexp.Regexp
	Example string
	// SetUp marks a sentence that says what to start. These are bound before all others.
	SetUp bool
	// Asserts marks one that makes a claim, which a step of the user's own may.
	Asserts bool
	// Own marks a sentence of the user's, and Yields a built-in one that gives way to those.
	Own, Yields bool
	TakesTable  bool
	// DefinesNames marks one that makes {name} stand for a user's value, and Measures one that asks for the JVM's own defaults.
	DefinesNames, Measures bool
	// Bind checks a step's words before anything starts, and returns what the step will do.
	Bind func(draft *Draft, step record.Step, words []string) (Action, error)

	// definition is set for a step of a Suite.
	definition *definition
}

// Draft is what is known of a scenario while its steps are being bound.
type Draft struct {
	File *harness.File
	// FS holds Feature, the scenario's file. It is nil for the operating system's.
	FS      fs.FS
	Feature string
	Setup   system.Setup
	// Overlays and Routes say where each of the set-up's was written. Overlays are by app.
	Overlays map[string][]Place
	Routes   []Place

	// Heavy marks a scenario whose load would disturb the timings of one that ran beside it.
	Heavy bool
	// OwnSteps marks a scenario with a step that is not built in.
	OwnSteps bool
	// Traced marks a scenario with a claim on traces, so that the apps are asked to trace all its requests.
	Traced bool
	// Metered names the apps whose metrics must be read when the scenario begins.
	Metered []string
	// Secrets are values that the record must mask.
	Secrets []string
	Intent  Intent
	// Users are those with which the scenario begins.
	Users *users.Table
	// Scope and Table are those of the step being bound.
	Scope Scope
	Table plan.Table

	configs map[string]*springconfig.Config
	dead    []deadKey
	files   files
	// nested is set from a step that plays others, which are not known until then.
	nested bool
}

// Config is an app's Spring config with the scenario's changes.
func (d *Draft) Config(app string) (*springconfig.Config, error) {
	if config := d.configs[app]; config != nil {
		return config, nil
	}
	return nil, fmt.Errorf("this step needs the Spring config of %q; list its files under config in %s", app, d.File.Path)
}
