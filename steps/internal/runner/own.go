package runner

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/cucumber/godog"
	"github.com/cucumber/godog/formatters"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/reports/record"
)

// ErrInconclusive leaves a step of the user's own undecided.
var ErrInconclusive = errors.New("inconclusive")

// Call is what a step or a hook of the user's own is given.
type Call struct {
	Session *Session
	Draft   *Draft
	Step    plan.Step
	// TableRead is set once the step has asked for its table.
	TableRead bool
	// Trouble is the first error that the harness gave it, after which it cannot pass.
	Trouble error
}

type callKey struct{}

// Into gives a context in which CallFrom finds the call.
func (c *Call) Into(ctx context.Context) context.Context { return context.WithValue(ctx, callKey{}, c) }

// CallFrom is nil outside a scenario.
func CallFrom(ctx context.Context) *Call {
	call, _ := ctx.Value(callKey{}).(*Call)
	return call
}

// Finding judges the call by the error that it returned.
func (c *Call) Finding(err error) (judge.Finding, error) {
	switch {
	case c.Trouble != nil:
		return judge.Finding{}, c.Trouble
	case err == nil:
		return judge.Did(""), nil
	case errors.Is(err, ErrInconclusive):
		return judge.Finding{}.Undecided(err.Error()), nil
	case errors.Is(err, godog.ErrPending), errors.Is(err, godog.ErrSkip), errors.Is(err, godog.ErrUndefined):
		return judge.Finding{}.Undecided("Part of the scenario was not carried out (" + err.Error() + "). Finish it, or leave the scenario out by a tag."), nil
	}
	return judge.That(false, c.Step.Text, err.Error()), nil
}

// NoteOwnStep allows for what a step of the user's own may do.
func (d *Draft) NoteOwnStep(step record.Step) {
	d.OwnSteps = true
	// Such a step may assert a status that would otherwise show a mistyped path.
	if latest := d.Intent.Latest; latest != nil {
		latest.Statuses = append(latest.Statuses, strings.Fields(step.Text)...)
	}
	d.Secrets = append(d.Secrets, secretsInTable(d.Table)...)
}

// secretsInTable finds the values under a secret's name, and in a table of names and values those beside one.
func secretsInTable(table plan.Table) (secrets []string) {
	for i, row := range table {
		for column, cell := range row.Cells {
			below := i > 0 && secretname.Is(table[0].Cells[column])
			beside := column == 1 && len(row.Cells) == 2 && secretname.Is(row.Cells[0])
			if below || beside {
				secrets = append(secrets, cell)
			}
		}
	}
	return secrets
}

// PatternExample is a pattern as a suggestion shows it.
func PatternExample(pattern string) string { return strings.Trim(pattern, "^$") }

func (d *definition) sentence(pattern *regexp.Regexp) Sentence {
	return Sentence{
		Pattern: pattern, Example: PatternExample(pattern.String()), Own: true, TakesTable: true, definition: d,
		Bind: func(draft *Draft, step record.Step, _ []string) (Action, error) {
			draft.NoteOwnStep(step)
			draft.Intent.Unsettled, draft.nested = 0, draft.nested || d.nests
			return func(context.Context, *Session) (judge.Finding, error) {
				return judge.Finding{}.Undecided("A godog step can be played only in a feature."), nil
			}, nil
		},
	}
}

var keywordKinds = map[formatters.Keyword]plan.Kind{formatters.Given: plan.Given, formatters.When: plan.When, formatters.Then: plan.Then}

// takes reports whether a step of this kind can be the sentence. godog's Given, When and Then each define one kind only.
func (s Sentence) takes(kind plan.Kind) bool {
	return s.definition == nil || s.definition.keyword == formatters.None || kind == plan.AnyKind || keywordKinds[s.definition.keyword] == kind
}

// String is the pattern, with the place of a godog step.
func (s Sentence) String() string {
	if s.definition == nil {
		return s.Pattern.String()
	}
	return s.Pattern.String() + " (" + s.definition.place + ")"
}
