package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/actuator"
)

// ErrInconclusive makes a step inconclusive instead of failed, when its error wraps it.
var ErrInconclusive = runner.ErrInconclusive

// Vocabulary takes steps of your own.
type Vocabulary struct {
	sentences []runner.Sentence
	err       error
}

// Step adds a step. The pattern is a regular expression for the step's whole text, and words
// are its groups. Scenario has its doc string or table. An error from run fails the step,
// and is shown as what was observed.
func (v *Vocabulary) Step(pattern string, run func(ctx context.Context, s *Scenario, words []string) error) {
	compiled, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		v.err = errors.Join(v.err, fmt.Errorf("the pattern of step %q: %w", pattern, err))
		return
	}
	v.sentences = append(v.sentences, runner.Sentence{
		Pattern: compiled, Example: runner.PatternExample(pattern), Asserts: true, Own: true, TakesTable: true,
		Bind: func(draft *runner.Draft, step record.Step, groups []string) (runner.Action, error) {
			draft.NoteOwnStep(step)
			whole := plan.Step{Step: step, Table: draft.Table}
			return func(ctx context.Context, session *runner.Session) (judge.Finding, error) {
				call := &runner.Call{Session: session, Draft: draft, Step: whole}
				finding, err := call.Finding(run(call.Into(ctx), &Scenario{call}, groups))
				if whole.Table != nil && !call.TableRead {
					finding.Warning = "this step never read its table; call Table in its code, or remove the table"
				}
				return finding, err
			}, nil
		},
	})
}

func (o Options) addVocabulary(to *runner.Options) (err error) {
	known, own := builtIn(), &Vocabulary{}
	if o.Steps != nil {
		o.Steps(own)
	}
	to.Vocabulary, to.Reword, to.Suggest = slices.Concat(known.sentences, own.sentences), known.reword, suggest
	if o.ScenarioInitializer != nil {
		if to.Suite, err = runner.ReadSuite(o.ScenarioInitializer); err != nil {
			return err
		}
		to.Vocabulary = append(to.Vocabulary, to.Suite.Sentences...)
	}
	return own.err
}

// Scenario is what a step or a hook of your own can see and do. Once one of its methods has returned an
// error, the step cannot pass.
type Scenario struct{ call *runner.Call }

// ScenarioFrom gives the scenario under way to a godog step or hook, from the context that it was called with.
// It serves from the Before hooks to the After hooks. It is nil if breakertest is not running the suite.
func ScenarioFrom(ctx context.Context) *Scenario {
	if call := runner.CallFrom(ctx); call != nil {
		return &Scenario{call}
	}
	return nil
}

func (s *Scenario) note(err error) error {
	if s.call.Trouble == nil {
		s.call.Trouble = err
	}
	return err
}

func (s *Scenario) refuse(err error) error {
	return s.note(runner.Refusal(judge.That(false, s.call.Step.Text, err.Error())))
}

func (s *Scenario) subject(name string) (runner.Subject, error) {
	w := &words{Draft: s.call.Draft}
	if w.mock(name); w.err != nil {
		return runner.Subject{}, s.refuse(w.err)
	}
	return runner.Subject{Mock: name}, nil
}

// DocString is the text under the step, if any.
func (s *Scenario) DocString() string {
	if s.call.Step.Table != nil {
		return ""
	}
	return s.call.Step.DocString
}

// Table is the data table under the step, row by row and with any row of headings. It is nil if there is none.
func (s *Scenario) Table() (rows [][]string) {
	s.call.TableRead = true
	for _, row := range s.call.Step.Table {
		rows = append(rows, slices.Clone(row.Cells))
	}
	return rows
}

// GatewayURL is where the gateway listens. Requests that you send there yourself are not recorded.
func (s *Scenario) GatewayURL() string { return s.call.Session.System().Apps[system.Gateway].URL }

// SetHeader sets a header on all later requests, such as a token that the step made.
func (s *Scenario) SetHeader(name, value string) {
	if secretname.Is(name) {
		s.call.Session.Secret(value)
	}
	s.call.Session.Header.Set(name, value)
	_ = s.note(s.call.Session.Amend())
}

// Program has a mock answer by a script, whose seed is the scenario's. The report shows it as a fault.
func (s *Scenario) Program(ctx context.Context, name string, script mock.Script) error {
	subject, err := s.subject(name)
	if err != nil {
		return err
	}
	subject.Path = script.Path
	return s.note(s.call.Session.Inject(ctx, subject, s.call.Session.Script(s.call.Step.Text, script)))
}

// Responses returns the latest traffic step's requests in the order sent, as they were received.
// Of background load, it waits for those that have been sent.
func (s *Scenario) Responses(ctx context.Context) ([]record.Request, error) {
	var all []record.Request
	finding, err := s.call.Session.JudgeRequests(ctx, func(requests judge.Requests) judge.Finding {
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
	finding, err := s.call.Session.JudgeHits(ctx, subject, func(hits judge.Hits) judge.Finding {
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
	breaker, err := s.call.Session.Breaker(ctx, system.Gateway, name)
	return breaker.Breaker, s.note(err)
}
