package runner

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/steps/internal/system"
)

type binder struct {
	options  Options
	resolved map[string]resolution
	problems []string

	targetFiles map[string]targetFile
	secrets     []string
}

type resolution struct {
	configs map[string]*springconfig.Config
	dead    []deadKey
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
	draft.Intent.Header, draft.Overlays, draft.targetFiles = http.Header{}, map[string][]Place{}, b.targetFiles
	for _, name := range b.options.OverlayFiles {
		draft.Overlays[system.Gateway] = append(draft.Overlays[system.Gateway], Place{File: name})
	}
	bound := &Scenario{Scenario: scenario, draft: draft, actions: make([]Action, len(scenario.Steps))}
	sentences, ok := b.recognise(scenario)
	if bound.sentences = sentences; !ok {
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
		} else if draft.Intent.Latest != nil {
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
		result.dead = b.deadKeys(draft, result.configs)
		b.resolved[key] = result
		if result.err != nil {
			b.complain(draft.Feature, line, result.err)
		}
	}
	draft.configs, draft.dead = result.configs, result.dead
	return result.err == nil
}
