package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cucumber/godog"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/reports/record"
)

// player has godog play one scenario, and turns what its hooks hear into the record. The verdict is never godog's exit code.
type player struct {
	*Session
	// ctx is the scenario's. godog's ends too early for load that is still running, and users' steps may replace it.
	ctx     context.Context
	planned *BoundScenario
	// rebound is nil for as long as godog hands over what was planned.
	rebound *Draft
	call    Call
	t       godog.TestingT

	// at is the feature's step that godog has reached, though it be skipped. open is set while that one is under way.
	at   int
	open bool
	// written is its text, while godog is shown the built-in sentence in its place.
	written string
	// next is the step that godog is about to call, which may be a nested one, and meant its sentence.
	next  *godog.Step
	meant match
	// found is the finding of the latest of our steps within the open one.
	found *judge.Finding
	// told is the error that godog has of the latest step.
	told error

	// last is the finding of the last of the steps that are done, and afterwards that of the After hooks.
	last, afterwards judge.Finding
	done             int
	attachments      attachments
}

// perform returns when the steps and hooks have ended.
func (s *Session) perform(ctx context.Context) *player {
	p := &player{Session: s, ctx: ctx, planned: s.scenario, last: judge.Did(""), afterwards: judge.Did("")}
	// Other workers read the plan, so what playing changes is a copy.
	played := *s.scenario
	played.draft = new(*played.draft)
	s.scenario = &played
	p.call = Call{Session: s, Draft: played.draft}

	// A hook's panic escapes from godog, and a testing.T's Fatal ends the goroutine.
	ended := make(chan error)
	go func() {
		err := errors.New("a step or a hook ended its goroutine, as the Fatal of a testing.T does; use godog.T(ctx)")
		defer func() {
			if reason := recover(); reason != nil {
				err = fmt.Errorf("a hook or the ScenarioInitializer panicked: %v", reason)
			}
			ended <- err
		}()
		godog.TestSuite{ScenarioInitializer: p.initialize, Options: &godog.Options{
			// Not strict, so that godog takes the first pattern that matches. Our hooks refuse all that strict mode would.
			Format: "progress", Output: io.Discard, DefaultContext: p.call.Into(ctx),
			FeatureContents: []godog.Feature{{Name: played.File, Contents: []byte(played.Source)}},
		}}.Run()
		err = nil
	}()
	if err := <-ended; err != nil && p.open {
		p.endStep(err)
	} else if err != nil {
		p.afterwards = p.judgeHooks(err)
	}

	// What a godog step judges is credited step by step, so only a scenario with no traffic of ours is spared the warnings.
	played.draft.OwnSteps = slices.ContainsFunc(played.sentences, func(m match) bool { return m.Own && (m.definition == nil || len(s.flows) == 0) })
	return p
}

// initialize puts our hooks on both sides of the suite's, and our steps after its steps.
func (p *player) initialize(sc *godog.ScenarioContext) {
	sc.Before(func(ctx context.Context, _ *godog.Scenario) (context.Context, error) {
		p.t = godog.T(ctx)
		p.beginStep()
		return ctx, nil
	})
	sc.StepContext().Before(func(ctx context.Context, step *godog.Step) (context.Context, error) {
		if !isNested(step) {
			p.beginStep()
		}
		return p.call.Into(ctx), nil
	})
	sc.StepContext().After(func(ctx context.Context, step *godog.Step, _ godog.StepResultStatus, _ error) (context.Context, error) {
		if !isNested(step) {
			step.Text, p.written = cmp.Or(p.written, step.Text), ""
		}
		return p.call.Into(ctx), nil
	})
	if suite := p.run.Suite; suite != nil {
		suite.initialize(sc)
	}
	p.define(sc)
	sc.StepContext().Before(p.recognise)
	sc.StepContext().After(p.afterStep)
	sc.After(p.afterScenario)
}

// isNested tells a step that another returned in godog.Steps from one of the feature.
func isNested(step *godog.Step) bool { return step.Id == "" }

func (p *player) beginStep() {
	if p.open || p.last.Verdict != record.Passed {
		return
	}
	p.open, p.found, p.meant = true, nil, match{}
	p.call.Step = p.planned.Step(p.at)
	p.startStep(p.at)
}

func (p *player) afterStep(ctx context.Context, step *godog.Step, _ godog.StepResultStatus, err error) (context.Context, error) {
	if isNested(step) {
		p.noteNested(err)
		return ctx, nil
	}
	p.attachments.add(p.at, godog.Attachments(ctx))
	p.at, p.told = p.at+1, err
	if !p.open {
		return ctx, nil
	}
	if p.endStep(err); err == nil && p.last.Verdict != record.Passed {
		// godog has seen no reason to skip the rest.
		p.told = p.errorOf(p.last)
		return ctx, p.told
	}
	return ctx, nil
}

// noteNested keeps a nested step's undecided verdict, which godog passes on as mere text.
func (p *player) noteNested(err error) {
	if err == nil || !p.open || p.found != nil && p.found.Verdict != record.Passed {
		return
	}
	for _, undecided := range []error{ErrInconclusive, godog.ErrPending, godog.ErrSkip, godog.ErrUndefined} {
		if strings.HasSuffix(err.Error(), ": "+undecided.Error()) {
			p.found = new(judge.Finding{}.Undecided(err.Error()))
		}
	}
}

// endStep takes the error of the step and its hooks. Of our own steps, the finding says more.
func (p *player) endStep(err error) {
	p.open, p.done = false, p.done+1
	if p.found != nil && p.found.Verdict != record.Passed {
		p.last = *p.found
	} else {
		p.last = p.attempt(p.ctx, func(context.Context, *Session) (judge.Finding, error) {
			return p.call.Finding(p.withFailureOfT(err))
		})
	}
	switch {
	case p.last.Verdict != record.Passed:
	case p.planned.sentences[p.step].definition != nil:
		p.creditGodogStep()
	case p.found != nil:
		p.last = *p.found
	case p.meant.definition == nil:
		p.last = p.last.Undecided("godog did not call this step.")
	}
	p.recordStep(p.last)
}

func (p *player) withFailureOfT(err error) error {
	if p.t == nil {
		return err
	}
	failure := failureOf(p.t)
	if errors.Is(failure, godog.ErrSkip) {
		return cmp.Or(err, failure)
	}
	return cmp.Or(failure, err)
}

// creditGodogStep takes a Then step for a claim on all the traffic so far, as it may look where we cannot.
func (p *player) creditGodogStep() {
	p.proof.asserted = true
	if kind := p.planned.Kinds[p.step]; kind == plan.Then || kind == plan.AnyKind {
		p.lastClaim = p.step
		p.JudgesApp()
	}
}

func (p *player) afterScenario(ctx context.Context, _ *godog.Scenario, err error) (context.Context, error) {
	p.attachments.addMore(godog.Attachments(ctx))
	if p.last.Verdict == record.Passed {
		p.afterwards = p.judgeHooks(err)
	} else if err != nil && (p.told == nil || err.Error() != p.told.Error()) {
		p.afterwards = judge.That(false, hooksExpected, err.Error())
	}
	return ctx, nil
}

const hooksExpected = "hooks that end with no error"

func (p *player) judgeHooks(err error) judge.Finding {
	p.call.Step.Text = hooksExpected
	return p.attempt(p.ctx, func(context.Context, *Session) (judge.Finding, error) {
		return p.call.Finding(p.withFailureOfT(err))
	})
}

// errorOf is a finding as the suite's hooks hear of it.
func (p *player) errorOf(finding judge.Finding) error {
	text := p.run.record.Masked(Refusal(finding).Error())
	switch finding.Verdict {
	case record.Passed:
		return nil
	case record.Failed:
		return errors.New(text)
	}
	return fmt.Errorf("%w: %s", ErrInconclusive, text)
}
