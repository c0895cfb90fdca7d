package runner

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/springconfig"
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
	// Bind checks a step's words before anything starts, and returns what the step will do.
	Bind func(draft *Draft, step record.Step, words []string) (Action, error)
}

// Draft is what is known of a scenario while its steps are being bound.
type Draft struct {
	File *harness.File
	// FS holds Feature, the scenario's file. It is nil for the operating system's.
	FS      fs.FS
	Feature string
	Setup   system.Setup

	// Sent and Background say whether an earlier step sent traffic, and whether background load is running.
	Sent, Background bool
	// Heavy marks a scenario whose load would disturb the timings of one that ran beside it.
	Heavy bool
	// OwnSteps marks a scenario with a step that is not built in.
	OwnSteps bool
	// Metered names the apps whose metrics must be read when the scenario begins.
	Metered []string
	// Secrets are values that the record must mask.
	Secrets []string
	Intent  Intent

	configs map[string]*springconfig.Config
}

// Config is an app's Spring config with the scenario's changes.
func (d *Draft) Config(app string) (*springconfig.Config, error) {
	if config := d.configs[app]; config != nil {
		return config, nil
	}
	return nil, fmt.Errorf("this step needs the Spring config of %q; list its files under config in %s", app, d.File.Path)
}
