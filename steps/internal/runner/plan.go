// Package runner joins the planner, the system under test, the load and the record into a run.
package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// Options describe a run.
type Options struct {
	File       *harness.File
	Vocabulary []Sentence
	FS         fs.FS
	Paths      []string
	Tags       string
	// Without is a tag whose scenarios do not apply to this system.
	Without string
	// Overlays are Spring YAML documents laid over the gateway's config, under each scenario's own.
	Overlays []string
	Shard    plan.Shard
	Shuffle  bool
	Seed     int64

	Runtime     string
	Parallel    int
	FailOnTraps bool
	FailFast    bool
	Out         string
	Output      io.Writer
	// Provide, if set, makes an app's jar before it is needed.
	Provide func(ctx context.Context, app string, notify func(string)) error
	// Rerun gives the shell command that runs one scenario alone.
	Rerun func(plan.Scenario) string
}

// Scenario is a scenario whose every step is known and checked.
type Scenario struct {
	plan.Scenario
	id      int
	draft   *Draft
	actions []Action
}

func (s *Scenario) setupKey() string { return s.draft.Setup.Key() }

const mostProblems = 20

// Plan selects the scenarios and checks them, starting nothing.
func Plan(options Options) ([]*Scenario, error) {
	loaded, err := plan.Load(plan.Options{
		FS: options.FS, Paths: options.Paths, Tags: options.Tags,
		Defined: func(text string) bool { return len(matching(options.Vocabulary, text)) > 0 },
	})
	if err != nil {
		return nil, err
	}
	loaded = slices.DeleteFunc(loaded, func(s plan.Scenario) bool { return s.HasTag(options.Without) })
	if len(loaded) == 0 {
		return nil, fmt.Errorf("every selected scenario is tagged %s; pick that Spring Boot line with --boot", options.Without)
	}

	b := binder{options: options, resolved: map[string]resolution{}}
	scenarios := make([]*Scenario, len(loaded))
	for i, scenario := range loaded {
		scenarios[i] = b.bind(scenario)
		if len(b.problems) >= mostProblems {
			b.problems = append(b.problems, "there may be more problems; mend these first")
			break
		}
	}
	if len(b.problems) > 0 {
		return nil, errors.New(strings.Join(b.problems, "\n"))
	}
	return plan.Split(scenarios, options.Shard, (*Scenario).setupKey, func(s *Scenario) time.Duration { return s.Estimate() })
}

type binder struct {
	options  Options
	resolved map[string]resolution
	problems []string
}

type resolution struct {
	configs map[string]*springconfig.Config
	err     error
}

func matching(vocabulary []Sentence, text string) []Sentence {
	var found []Sentence
	for _, sentence := range vocabulary {
		if sentence.Pattern.MatchString(text) {
			found = append(found, sentence)
		}
	}
	return found
}

// complain notes a problem once, though a Background or an outline repeats its step.
func (b *binder) complain(file string, line int, err error) {
	if problem := fmt.Sprintf("%s:%d: %v", file, line, err); !slices.Contains(b.problems, problem) {
		b.problems = append(b.problems, problem)
	}
}

func (b *binder) bind(scenario plan.Scenario) *Scenario {
	draft := &Draft{File: b.options.File, FS: b.options.FS, Feature: scenario.File, Setup: system.Setup{
		Apps: map[string]system.AppSetup{system.Gateway: {Overlays: slices.Clone(b.options.Overlays)}},
	}}
	draft.Intent.Header = http.Header{}
	bound := &Scenario{Scenario: scenario, draft: draft, actions: make([]Action, len(scenario.Steps))}
	sentences, ok := b.recognise(scenario)
	if !ok {
		return bound
	}
	bindStep := func(i int) (err error) {
		step := scenario.Steps[i]
		bound.actions[i], err = sentences[i].Bind(draft, step, sentences[i].Pattern.FindStringSubmatch(step.Text)[1:])
		return err
	}

	setupLine := scenario.Line
	for i, step := range scenario.Steps {
		if !sentences[i].SetUp {
			continue
		}
		if err := bindStep(i); err != nil {
			b.complain(scenario.File, step.Line, err)
			return bound
		}
		setupLine = step.Line
	}
	if !b.resolve(draft, setupLine) {
		return bound
	}
	for i, step := range scenario.Steps {
		var err error
		if !sentences[i].SetUp {
			err = bindStep(i)
		} else if draft.Sent {
			err = errors.New("this step says what to start, so it must come before any traffic; move it up, or begin a new scenario")
		}
		if err != nil && scenario.HasTag("@generated") {
			err = fmt.Errorf("%w; if the harness file or the config has changed, run breakertest generate again", err)
		}
		if err != nil {
			b.complain(scenario.File, step.Line, err)
		}
	}
	return bound
}

func (b *binder) recognise(scenario plan.Scenario) (sentences []Sentence, ok bool) {
	for _, step := range scenario.Steps {
		switch found := matching(b.options.Vocabulary, step.Text); len(found) {
		case 1:
			sentences = append(sentences, found[0])
		case 0:
			var examples []string
			for _, sentence := range b.options.Vocabulary {
				if sentence.Example != "" {
					examples = append(examples, sentence.Example)
				}
			}
			remedy := "`breakertest steps` lists them all"
			if strings.ContainsAny(step.Text, "“”‘’") {
				remedy = "the step has curly quotes; write straight ones"
			}
			b.complain(scenario.File, step.Line, fmt.Errorf("undefined step: %s\n  the nearest sentence is: %s\n  %s",
				strings.ToValidUTF8(step.Text, "?"), plan.Nearest(step.Text, examples), remedy))
		default:
			b.complain(scenario.File, step.Line, fmt.Errorf("the step matches both %s and %s; narrow your own pattern", found[0].Pattern, found[1].Pattern))
		}
	}
	return sentences, len(sentences) == len(scenario.Steps)
}

// resolve reads the config once for each set-up, and reports its fault once.
func (b *binder) resolve(draft *Draft, line int) bool {
	key := draft.Setup.Key()
	result, seen := b.resolved[key]
	if !seen {
		result.configs, result.err = system.Resolve(draft.File, draft.Setup)
		b.resolved[key] = result
		if result.err != nil {
			b.complain(draft.Feature, line, result.err)
		}
	}
	draft.configs = result.configs
	return result.err == nil
}

// Setups counts the different systems that the scenarios need.
func Setups(scenarios []*Scenario) int { return len(plan.Order(scenarios, (*Scenario).setupKey, 0)) }
