package runner

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/system"
)

type binder struct {
	options  Options
	resolved map[string]resolution
	problems []string

	files   files
	secrets []string
}

func newBinder(options Options) *binder {
	return &binder{options: options, resolved: map[string]resolution{}, files: newFiles(), secrets: secretsOf(options.File)}
}

type resolution struct {
	configs map[string]*springconfig.Config
	dead    []deadKey
	err     error
}

// match is a sentence, and a step as that sentence reads it.
type match struct {
	Sentence
	text  string
	scope Scope
}

func (m match) bind(draft *Draft, step record.Step, table plan.Table) (Action, error) {
	if step.Text, draft.Scope, draft.Table = m.text, m.scope, table; table != nil && !m.TakesTable {
		return nil, LineError{table[0].Line, errors.New(`this step takes no data table, so this one would be ignored; put "Examples:" above it to run the scenario once for each row`)}
	}
	return m.Bind(draft, step, m.Pattern.FindStringSubmatch(step.Text)[1:])
}

// matching lets a step of the user's own go before one that only later releases understand, so that none is taken from them.
func (b *binder) matching(text string) []match {
	var found []match
	plain, scope := b.options.Reword(text)
	for _, sentence := range b.options.Vocabulary {
		if sentence.Own && sentence.Pattern.MatchString(text) {
			found = append(found, match{Sentence: sentence, text: text})
		} else if !sentence.Own && sentence.Pattern.MatchString(plain) {
			found = append(found, match{sentence, plain, scope})
		}
	}
	if slices.ContainsFunc(found, func(m match) bool { return m.Own }) {
		return slices.DeleteFunc(found, func(m match) bool { return m.Yields || m.text != text })
	}
	return found
}

// LineError is a problem on another line than its step's, such as a table's row.
type LineError struct {
	Line int
	Err  error
}

func (e LineError) Error() string { return e.Err.Error() }

// complain notes a problem once, though a Background or an outline repeats its step.
func (b *binder) complain(file string, line int, err error) {
	if placed, is := errors.AsType[LineError](err); is {
		line = placed.Line
	}
	if problem := fmt.Sprintf("%s:%d: %v", file, line, err); !slices.Contains(b.problems, problem) {
		b.problems = append(b.problems, problem)
	}
}

func (b *binder) newDraft(feature string) *Draft {
	draft := &Draft{File: b.options.File, FS: b.options.FS, Feature: feature, Setup: system.Setup{
		Apps: map[string]system.AppSetup{system.Gateway: {Overlays: slices.Clone(b.options.Overlays)}},
	}}
	draft.Intent.Header, draft.Overlays, draft.files = http.Header{}, map[string][]Place{}, b.files
	for _, name := range b.options.OverlayFiles {
		draft.Overlays[system.Gateway] = append(draft.Overlays[system.Gateway], Place{File: name})
	}
	return draft
}

func (b *binder) bind(scenario plan.Scenario) *Scenario {
	draft := b.newDraft(scenario.File)
	bound := &Scenario{Scenario: scenario, draft: draft, actions: make([]Action, len(scenario.Steps))}
	sentences, ok := b.recognise(scenario)
	if bound.sentences = sentences; !ok {
		return bound
	}
	bindStep := func(i int) (err error) {
		bound.actions[i], err = sentences[i].bind(draft, scenario.Steps[i], scenario.Tables[i])
		return err
	}
	if slices.ContainsFunc(sentences, func(m match) bool { return m.DefinesNames }) {
		draft.Intent.Users = users.Anonymous()
	}
	var err error
	if draft.Setup.Production, err = b.needsProduction(bound); err != nil {
		b.complain(scenario.File, scenario.Line, err)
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
	draft.Users = draft.Intent.Users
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
	// That is a copy, which the rows of an outline must not each keep.
	draft.Intent.Users = nil
	return bound
}

// needsProduction goes by the scenario's tag, then by the harness file, and then by its steps.
func (b *binder) needsProduction(s *Scenario) (bool, error) {
	const productionTag, quickTag = "@production-jvm", "@quick-jvm"
	switch file := b.options.File; {
	case s.HasTag(productionTag) && s.HasTag(quickTag):
		return false, fmt.Errorf("this scenario has both %s and %s; remove one, from it or from its feature", productionTag, quickTag)
	case file.Gateway.URL != "", s.HasTag(quickTag):
		return false, nil
	case s.HasTag(productionTag):
		return true, nil
	case file.JVM != "":
		return file.JVM == harness.ProductionJVM, nil
	}
	return slices.ContainsFunc(s.sentences, func(m match) bool { return m.Measures }), nil
}

func (b *binder) recognise(scenario plan.Scenario) (sentences []match, ok bool) {
	for _, step := range scenario.Steps {
		if m, err := b.match(step.Text); err != nil {
			b.complain(scenario.File, step.Line, err)
		} else {
			sentences = append(sentences, m)
		}
	}
	return sentences, len(sentences) == len(scenario.Steps)
}

func (b *binder) match(text string) (match, error) {
	found := b.matching(text)
	if len(found) == 1 {
		return found[0], nil
	} else if len(found) > 1 {
		return match{}, fmt.Errorf("the step matches both %s and %s; narrow your own pattern", found[0].Pattern, found[1].Pattern)
	}
	var examples []string
	for _, sentence := range b.options.Vocabulary {
		if sentence.Example != "" {
			examples = append(examples, sentence.Example)
		}
	}
	plain, _ := b.options.Reword(text)
	remedy := "`breakertest steps` lists them all"
	if strings.ContainsAny(text, "“”‘’") {
		remedy = "the step has curly quotes; write straight ones"
	}
	return match{}, fmt.Errorf("undefined step: %s\n  the nearest sentence is: %s\n  %s",
		strings.ToValidUTF8(text, "?"), cmp.Or(b.options.Suggest(plain), plan.Nearest(plain, examples)), remedy)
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
