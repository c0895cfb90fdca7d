package runner

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/users"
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

// ErrNoTraffic is for a claim on the latest traffic that comes before any.
var ErrNoTraffic = errors.New(`this step speaks of the latest traffic, and there has been none; put a step such as I send 1 request to "GET /path" before it`)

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

func (b *binder) bind(scenario plan.ParsedScenario) *BoundScenario {
	draft := b.newDraft(scenario.File)
	bound := &BoundScenario{ParsedScenario: scenario, draft: draft, actions: make([]Action, len(scenario.Steps))}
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
		if draft.nested && errors.Is(err, ErrNoTraffic) {
			// Nested steps may send some, so this one is bound when it is played.
			bound.actions[i], err = nil, nil
		}
		if err != nil && scenario.HasTag("@generated") {
			err = fmt.Errorf("%w; if the harness file or the config has changed, run breakertest generate again", err)
		}
		if err != nil {
			b.complain(scenario.File, step.Line, err)
		}
	}
	// A hook may give requests what they need to get through.
	draft.OwnSteps = draft.OwnSteps || b.options.Suite != nil && b.options.Suite.hooked
	// That is a copy, which the rows of an outline must not each keep.
	draft.Intent.Users = nil
	return bound
}

// needsProduction goes by the scenario's tag, then by the harness file, and then by its steps.
func (b *binder) needsProduction(s *BoundScenario) (bool, error) {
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

func (b *binder) recognise(scenario plan.ParsedScenario) (sentences []match, ok bool) {
	for i, step := range scenario.Steps {
		if m, err := b.options.match(step.Text, scenario.Kinds[i]); err != nil {
			b.complain(scenario.File, step.Line, err)
		} else {
			sentences = append(sentences, m)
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
