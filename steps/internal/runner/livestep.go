package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/internal/shell"
	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// Played is how one step on a live system ended. Its texts keep no secret.
type Played struct {
	judge.Finding
	// Number counts from 1 since the last reset, and is what messages call a line. It is 0 for a reset.
	Number int
	Text   string
}

// Evidence is what a sentence judges, where a person's own requests could falsify that.
type Evidence int

// The kinds of evidence. Present is such as a breaker's state, to which a person's requests rightly add.
const (
	Present Evidence = iota
	// StepTraffic is the requests of traffic steps, and what came of them.
	StepTraffic
	// EveryCall is all that a breaker has seen, each call of which must be a step's.
	EveryCall
)

// draftFor binds the steps that say what to start.
func (l *Live) draftFor(steps []plan.Step) (*Draft, error) {
	b := newBinder(l.options)
	draft := b.newDraft("")
	draft.Traced = true // Any later step may be a claim on traces.
	draft.Setup.Production = l.options.File.JVM == harness.ProductionJVM && l.options.File.Gateway.URL == ""
	for _, step := range steps {
		m, err := l.options.match(step.Text, plan.AnyKind)
		if err != nil {
			return nil, err
		}
		links := len(draft.Setup.Links)
		if !m.DefinesNames {
			_, err = m.bind(draft, step.Step, step.Table)
		}
		if isLink := len(draft.Setup.Links) > links; m.DefinesNames || !m.SetUp && !isLink {
			return nil, fmt.Errorf("this step does not say what to start; once the system is up, play it with: %s", shell.Words("breakertest", "do", step.Text))
		} else if err != nil {
			return nil, err
		}
	}
	var err error
	draft.configs, err = system.Resolve(draft.File, draft.Setup)
	return draft, err
}

// Do plays a step. An error is bad input, and leaves everything as it was.
func (l *Live) Do(ctx context.Context, step plan.Step, evidence func(example string) Evidence) (Played, error) {
	m, err := l.options.match(step.Text, plan.AnyKind)
	if err != nil {
		return Played{}, l.hidden(err)
	}
	stale := l.stale(ctx)
	var played Played
	if m.SetUp && !m.DefinesNames {
		played, err = l.doSetUp(ctx, step)
	} else {
		played, err = l.doNext(ctx, m, step, evidence(m.Example))
	}
	if err != nil {
		return played, l.hidden(err)
	}
	if stale != "" {
		stale = "the system is out of date, as " + stale + "; start it again with breakertest down and breakertest up"
		if m.Asserts && played.Verdict == record.Passed {
			played.Finding = played.Undecided("This holds, but " + stale + ".")
		} else {
			played.Warning = strings.TrimSpace(played.Warning + "\n" + stale)
		}
	}
	played.Text = step.Text
	for _, text := range []*string{&played.Text, &played.Expected, &played.Observed, &played.Cause, &played.Warning} {
		if l.scenario != nil {
			*text = l.scenario.run.record.Masked(*text)
		}
	}
	return played, nil
}

// stale says what has changed since the start. The environment does not count, as a step starts nothing.
func (l *Live) stale(ctx context.Context) string {
	if change := l.keeper.stale(ctx, l.options); change != "" {
		return change
	}
	configs, err := system.Resolve(l.options.File, l.draft.Setup)
	if err != nil {
		return "its config has changed"
	}
	return l.keeper.systems[0].configs.change(configsOf(configs))
}

// doSetUp begins a new scenario, as such a step does in a feature.
func (l *Live) doSetUp(ctx context.Context, step plan.Step) (Played, error) {
	if !slices.ContainsFunc(l.setUp, func(own plan.Step) bool { return own.Text == step.Text && own.DocString == step.DocString }) {
		draft, err := l.draftFor(append(slices.Clip(l.setUp), step))
		if err != nil {
			return Played{}, err
		}
		if draft.Setup.Key() != l.stage.key {
			return Played{}, needsStart(step)
		}
	}
	if err := l.Reset(ctx); err != nil {
		return Played{Finding: judge.Finding{}.Undecided(err.Error())}, nil
	}
	return Played{Finding: judge.Did("the breakers are closed and empty, and the mocks are healthy")}, nil
}

func needsStart(step plan.Step) error {
	text := step.Text
	if step.DocString != "" {
		text += "\n\"\"\"\n" + step.DocString + "\n\"\"\""
	}
	return fmt.Errorf("this step needs another start of the system; run breakertest down, and give the step to up: %s", shell.Words("breakertest", "up", text))
}

func (l *Live) doNext(ctx context.Context, m match, step plan.Step, evidence Evidence) (Played, error) {
	const remedy = "Begin again with: breakertest do 'the gateway is running'"
	s := l.scenario
	if s == nil {
		return Played{Finding: judge.Finding{}.Undecided("The system could not be reset. " + remedy)}, nil
	}
	if err := context.Cause(s.lasting); err != nil {
		return Played{Finding: judge.Finding{}.Undecided(fmt.Sprintf("The harness has lost track of the system (%v). %s", err, remedy))}, nil
	}
	draft, number := s.scenario.draft.clone(), len(s.scenario.Steps)+1
	step.Line = number
	if m.DefinesNames && draft.Intent.Users == nil {
		draft.Intent.Users = users.Anonymous()
	}
	action, err := m.bind(draft, step.Step, step.Table)
	switch {
	case err != nil:
		return Played{}, errors.New(secretname.Hide(err.Error(), draft.Secrets...))
	case draft.Setup.Key() != l.stage.key:
		return Played{}, needsStart(step)
	case m.SetUp && draft.Intent.Latest != nil:
		return Played{}, errors.New("this step must come before any traffic. " + remedy)
	case m.SetUp:
		s.users = draft.Intent.Users
	}
	for _, secret := range draft.Secrets {
		s.Secret(secret)
	}
	// A person takes time between steps, in which running load meets a fault.
	draft.Secrets, draft.Intent.Unsettled = nil, 0
	scenario := s.scenario
	scenario.draft, scenario.Steps = draft, append(scenario.Steps, step.Step)
	scenario.sentences, scenario.actions = append(scenario.sentences, m), append(scenario.actions, action)

	finding := s.play(ctx, evidence)
	if m.Measures && !draft.Setup.Production && l.options.File.Gateway.Jar != "" {
		finding.Warning = cmp.Or(finding.Warning, "this JVM is tuned to start quickly, and so is slower than in production; a load test belongs in a feature")
	}
	return Played{Finding: finding, Number: number}, nil
}

// clone gives a draft that a step may change and that can be dropped if the step is refused. It reads files anew.
func (d *Draft) clone() *Draft {
	c := *d
	c.files, c.Metered, c.Overlays = newFiles(), nil, maps.Clone(d.Overlays)
	c.Setup.Links, c.Intent.Header, c.Intent.unused = slices.Clip(d.Setup.Links), d.Intent.Header.Clone(), slices.Clone(d.Intent.unused)
	return &c
}
