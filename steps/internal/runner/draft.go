package runner

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/load"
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
	// Overlays and Routes say where each of the set-up's was written. Overlays are by app.
	Overlays map[string][]Place
	Routes   []Place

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
	dead    []deadKey
	// targetFiles is shared by all the drafts of a run.
	targetFiles map[string]targetFile
}

type targetFile struct {
	targets []load.Target
	err     error
}

// Targets reads a targets file that is named relative to the feature, once for the whole run.
func (d *Draft) Targets(name string) ([]load.Target, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(filepath.Dir(d.Feature), name)
	}
	file, read := d.targetFiles[name]
	if read {
		return file.targets, file.err
	}
	if d.FS != nil {
		file.targets, file.err = load.ReadTargets(d.FS, name, "")
	} else {
		file.targets, file.err = load.ReadTargets(os.DirFS(filepath.Dir(name)), filepath.Base(name), "")
	}
	d.targetFiles[name] = file
	for _, target := range file.targets {
		// A hit keeps only the start of a body.
		d.Secrets = append(d.Secrets, secretname.In(string(target.Body[:min(len(target.Body), mock.MaxBody)]))...)
		d.Secrets = append(d.Secrets, secretname.InHeader(target.Header)...)
	}
	return file.targets, file.err
}

// Config is an app's Spring config with the scenario's changes.
func (d *Draft) Config(app string) (*springconfig.Config, error) {
	if config := d.configs[app]; config != nil {
		return config, nil
	}
	return nil, fmt.Errorf("this step needs the Spring config of %q; list its files under config in %s", app, d.File.Path)
}
