package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/actuator"
)

// ErrInconclusive makes a step inconclusive instead of failed, when its error wraps it.
var ErrInconclusive = errors.New("inconclusive")

// Vocabulary takes steps of your own.
type Vocabulary struct {
	sentences []runner.Sentence
	err       error
}

// Step adds a step. The pattern is a regular expression for the step's whole text, and words
// are its groups. An error from run fails the step, and is shown as what was observed.
func (v *Vocabulary) Step(pattern string, run func(ctx context.Context, s *Scenario, words []string) error) {
	compiled, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		v.err = errors.Join(v.err, fmt.Errorf("the pattern of step %q: %w", pattern, err))
		return
	}
	v.sentences = append(v.sentences, runner.Sentence{
		Pattern: compiled, Asserts: true, Own: true,
		Bind: func(draft *runner.Draft, step record.Step, groups []string) (runner.Action, error) {
			draft.OwnSteps = true
			// Such a step may assert a status that would otherwise show a mistyped path.
			if latest := draft.Intent.Latest; latest != nil {
				latest.Statuses = append(latest.Statuses, strings.Fields(step.Text)...)
			}
			return func(ctx context.Context, session *runner.Session) (judge.Finding, error) {
				s := &Scenario{session: session, draft: draft, step: step}
				err := run(ctx, s, groups)
				switch {
				case s.trouble != nil:
					return judge.Finding{}, s.trouble
				case errors.Is(err, ErrInconclusive):
					return judge.Finding{}.Undecided(err.Error()), nil
				case err != nil:
					return judge.That(false, step.Text, err.Error()), nil
				}
				return judge.Did(""), nil
			}, nil
		},
	})
}

func (o Options) addVocabulary(to *runner.Options) error {
	known, own := builtIn(), &Vocabulary{}
	if o.Steps != nil {
		o.Steps(own)
	}
	to.Vocabulary, to.Reword, to.Suggest = slices.Concat(known.sentences, own.sentences), known.reword, suggest
	return own.err
}

// Scenario is what a step of your own can see and do. Once one of its methods has returned an
// error, the step cannot pass.
type Scenario struct {
	session *runner.Session
	draft   *runner.Draft
	step    record.Step
	trouble error
}

func (s *Scenario) note(err error) error {
	if s.trouble == nil {
		s.trouble = err
	}
	return err
}

func (s *Scenario) refuse(err error) error {
	return s.note(runner.Refusal(judge.That(false, s.step.Text, err.Error())))
}

func (s *Scenario) subject(name string) (runner.Subject, error) {
	w := &words{Draft: s.draft}
	if w.mock(name); w.err != nil {
		return runner.Subject{}, s.refuse(w.err)
	}
	return runner.Subject{Mock: name}, nil
}

// DocString is the text under the step, if any.
func (s *Scenario) DocString() string { return s.step.DocString }

// GatewayURL is where the gateway listens. Requests that you send there yourself are not recorded.
func (s *Scenario) GatewayURL() string { return s.session.System().Apps[system.Gateway].URL }

// SetHeader sets a header on all later requests, such as a token that the step made.
func (s *Scenario) SetHeader(name, value string) {
	if secretname.Is(name) {
		s.session.Secret(value)
	}
	s.session.Header.Set(name, value)
	_ = s.note(s.session.Amend())
}

// Program has a mock answer by a script, whose seed is the scenario's. The report shows it as a fault.
func (s *Scenario) Program(ctx context.Context, name string, script mock.Script) error {
	subject, err := s.subject(name)
	if err != nil {
		return err
	}
	subject.Path = script.Path
	return s.note(s.session.Inject(ctx, subject, s.session.Script(s.step.Text, script)))
}

// Responses returns the latest traffic step's requests in the order sent, as they were received.
// Of background load, it waits for those that have been sent.
func (s *Scenario) Responses(ctx context.Context) ([]record.Request, error) {
	var all []record.Request
	finding, err := s.session.JudgeRequests(ctx, func(requests judge.Requests) judge.Finding {
		all = slices.SortedFunc(requests, func(a, b record.Request) int { return cmp.Compare(a.Seq, b.Seq) })
		if slices.ContainsFunc(all, judge.Abandoned) {
			return judge.Finding{}.Undecided("Some requests did not end.")
		}
		return judge.Did("")
	})
	if err == nil && finding.Verdict != record.Passed {
		err = runner.Refusal(finding)
	}
	return all, s.note(err)
}

// Received returns what a mock received from the latest traffic step.
func (s *Scenario) Received(ctx context.Context, name string) ([]record.Hit, error) {
	subject, err := s.subject(name)
	if err != nil {
		return nil, err
	}
	var all []record.Hit
	finding, err := s.session.JudgeHits(ctx, subject, func(hits judge.Hits) judge.Finding {
		all = slices.Collect(hits)
		return judge.Did("")
	})
	if err == nil && finding.Verdict != record.Passed {
		err = runner.Refusal(finding)
	}
	return all, s.note(err)
}

// Breaker reads one of the gateway's breakers.
func (s *Scenario) Breaker(ctx context.Context, name string) (actuator.Breaker, error) {
	breaker, err := s.session.Breaker(ctx, system.Gateway, name)
	return breaker.Breaker, s.note(err)
}
