// Package runner joins the planner, the system under test, the load and the record into a run.
package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/secretname"
)

// Options describe a run.
type Options struct {
	File       *harness.File
	Vocabulary []Sentence
	// Suite, if set, has its sentences in Vocabulary.
	Suite *Suite
	// Reword gives a step in the words of the built-in sentences, with its qualifiers taken off.
	Reword func(text string) (string, Scope)
	// Suggest gives the sentence that an undefined step may mean, or nothing.
	Suggest func(text string) string
	FS      fs.FS
	Paths   []string
	Tags    string
	// Without is a tag whose scenarios do not apply to this system.
	Without string
	// Overlays are Spring YAML documents laid over the gateway's config, under each scenario's own.
	Overlays []string
	// OverlayFiles names each of them.
	OverlayFiles []string
	Shard        plan.Shard
	Shuffle      bool
	Seed         int64

	Runtime     string
	Parallel    int
	FailOnTraps bool
	FailFast    bool
	Strict      bool
	Out         string
	Output      io.Writer
	// Provide, if set, makes an app's jar before it is needed.
	Provide func(ctx context.Context, app string, notify func(string)) error
	// Rerun gives the shell command that runs one scenario alone.
	Rerun func(plan.ParsedScenario) string
	// Keeper, if set, lends the run its systems, and has them back afterwards.
	Keeper *Keeper
	// Senders, if set, send the traffic steps.
	Senders *Senders

	links bool
}

// BoundScenario is a scenario whose every step is known and checked.
type BoundScenario struct {
	plan.ParsedScenario
	id        int
	draft     *Draft
	sentences []match
	actions   []Action
	suite     suite
}

func (s *BoundScenario) setupKey() string { return s.draft.Setup.Key() }

const mostProblems = 20

// Plan selects the scenarios and checks them, starting nothing. Its errors keep no secret.
func Plan(ctx context.Context, options Options) ([]*BoundScenario, error) {
	b := newBinder(options)
	scenarios, err := b.plan(ctx)
	if err != nil {
		return nil, errors.New(secretname.Hide(err.Error(), b.secrets...))
	}
	return scenarios, nil
}

func (b *binder) plan(ctx context.Context) ([]*BoundScenario, error) {
	options := b.options
	loaded, err := plan.Load(plan.Options{
		FS: options.FS, Paths: options.Paths, Tags: options.Tags,
		Defined: options.defines,
	})
	if err != nil {
		return nil, err
	}
	loaded = slices.DeleteFunc(loaded, func(s plan.ParsedScenario) bool { return s.HasTag(options.Without) })
	if len(loaded) == 0 {
		return nil, fmt.Errorf("every selected scenario is tagged %s; pick that Spring Boot line with --boot", options.Without)
	}

	scenarios := make([]*BoundScenario, len(loaded))
	for i, scenario := range loaded {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		scenarios[i] = b.bind(scenario)
		b.secrets = append(b.secrets, scenarios[i].draft.Secrets...)
		if len(b.problems) >= mostProblems {
			b.problems = append(b.problems, "there may be more problems; mend these first")
			break
		}
	}
	if len(b.problems) > 0 {
		return nil, errors.New(strings.Join(b.problems, "\n"))
	}
	if options.Shard.Count > 0 {
		whole := suiteOf(options, scenarios)
		for _, scenario := range scenarios {
			scenario.suite = whole
		}
	}
	scenarios, err = plan.Split(scenarios, options.Shard, (*BoundScenario).setupKey, func(s *BoundScenario) time.Duration { return s.Estimate() })
	// The record need not repeat a feature's description for every row of its outlines.
	described := map[string]bool{}
	for _, scenario := range scenarios {
		if described[scenario.File] {
			scenario.Gherkin.Feature.Description = ""
		}
		described[scenario.File] = true
	}
	return scenarios, err
}

// Digest is equal for scenarios with the same file, name, tags and steps.
func (s *BoundScenario) Digest() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(s.File+"\n"+s.Source)))
}

// Setups counts the different systems that the scenarios need.
func Setups(scenarios []*BoundScenario) int {
	return len(plan.Order(scenarios, (*BoundScenario).setupKey, 0))
}
