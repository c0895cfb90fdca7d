package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"github.com/cucumber/godog"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/reports/record"
)

// define gives godog our sentences in the order of their precedence: the user's own before the built-in ones.
func (p *player) define(sc *godog.ScenarioContext) {
	for _, own := range []bool{true, false} {
		for _, sentence := range p.run.Vocabulary {
			planned := slices.ContainsFunc(p.planned.sentences, func(m match) bool { return m.Pattern == sentence.Pattern })
			// Only a suite's hooks and nested steps can lead to a sentence that the feature does not have.
			if sentence.Own == own && sentence.definition == nil && (planned || p.run.Suite != nil) {
				sc.Step(sentence.Pattern, p.handler(sentence))
			}
		}
	}
	if p.run.Suite != nil && p.run.Suite.nests {
		// godog matches a nested step before any hook could reword it.
		sc.Step(`^`, func(ctx context.Context) error { return p.carryOut(ctx, p.meant.words()) })
	}
}

// handler makes a function of a context and one string for each of the pattern's groups.
func (p *player) handler(sentence Sentence) any {
	in := append([]reflect.Type{reflect.TypeFor[context.Context]()}, slices.Repeat([]reflect.Type{reflect.TypeFor[string]()}, sentence.Pattern.NumSubexp())...)
	return reflect.MakeFunc(reflect.FuncOf(in, []reflect.Type{reflect.TypeFor[error]()}, false), func(arguments []reflect.Value) []reflect.Value {
		var words []string
		for _, argument := range arguments[1:] {
			words = append(words, argument.String())
		}
		if sentence.Pattern != p.meant.Pattern || p.next.Text != p.meant.text {
			// godog has matched another wording of the sentence.
			words = p.meant.words()
		}
		ctx, _ := reflect.TypeAssert[context.Context](arguments[0])
		return []reflect.Value{reflect.ValueOf(new(p.carryOut(ctx, words))).Elem()}
	}).Interface()
}

// recognise runs after the suite's hooks, which may have changed the step. It takes off qualifiers and other wordings for godog.
func (p *player) recognise(ctx context.Context, step *godog.Step) (context.Context, error) {
	var err error
	switch p.next = step; {
	case isNested(step):
		p.meant, err = p.run.match(step.Text, plan.AnyKind)
	case step.Text == p.planned.Steps[p.at].Text:
		p.meant = p.planned.sentences[p.at]
	default:
		p.meant, err = p.run.match(step.Text, p.planned.Kinds[p.at])
	}
	if err != nil && p.open {
		p.found = new(judge.Finding{}.Undecided(err.Error()))
		return ctx, err
	}
	if err == nil && !isNested(step) {
		p.call.Step = stepOf(step, p.planned.Step(p.at))
		p.written, step.Text = step.Text, p.meant.text
	}
	return p.call.Into(ctx), nil
}

// stepOf is godog's step with its doc string or table, on the lines of the planned one.
func stepOf(given *godog.Step, planned plan.Step) plan.Step {
	step := plan.Step{Step: record.Step{Keyword: planned.Keyword, Text: given.Text, Line: planned.Line}}
	switch argument := given.Argument; {
	case argument == nil:
	case argument.DocString != nil:
		step.DocString = argument.DocString.Content
	case argument.DataTable != nil && len(argument.DataTable.Rows) > 0:
		for i, written := range argument.DataTable.Rows {
			row := plan.Row{Line: planned.Line}
			if i < len(planned.Table) {
				row.Line = planned.Table[i].Line
			}
			for _, cell := range written.Cells {
				row.Cells = append(row.Cells, cell.Value)
			}
			step.Table = append(step.Table, row)
		}
		step.DocString = step.Table.String()
	}
	return step
}

// carryOut plays the step that godog has called, with the words that it matched.
func (p *player) carryOut(given context.Context, words []string) error {
	step := p.call.Step
	if isNested(p.next) {
		step = stepOf(p.next, step)
	}
	action, err := p.actionFor(step, words)
	if err != nil {
		p.found = new(judge.Finding{}.Undecided(fmt.Sprintf("The step %q cannot be played: %v", step.Text, err)))
		return p.errorOf(*p.found)
	}
	ctx := p.ctx
	if p.meant.Own {
		ctx = withValues{ctx, given}
	}
	p.found = new(p.act(ctx, action, p.meant.Asserts))
	return p.errorOf(*p.found)
}

// withValues is a context that also has the values of another, which a suite's steps and hooks put there.
type withValues struct {
	context.Context
	values context.Context
}

func (c withValues) Value(key any) any {
	if value := c.Context.Value(key); value != nil {
		return value
	}
	return c.values.Value(key)
}

// actionFor binds what godog handed over. While that is what the plan has checked, so is the action, which knows of later steps too.
func (p *player) actionFor(step plan.Step, words []string) (Action, error) {
	checked, sentence := p.planned.Step(p.at), p.planned.sentences[p.at]
	asPlanned := !isNested(p.next) && step.Step == checked.Step && slices.Equal(words, sentence.words())
	if action := p.planned.actions[p.at]; asPlanned && action != nil && (p.rebound == nil || sentence.SetUp) {
		return action, nil
	}
	if p.meant.SetUp {
		return p.lateSetUp(step, words)
	}
	if p.rebound == nil {
		if err := p.rebind(); err != nil {
			return nil, err
		}
	}
	draft, planned := p.rebound, p.planned.draft
	action, err := p.meant.bindWords(draft, step.Step, step.Table, words)
	for _, secret := range draft.Secrets {
		p.Secret(secret)
	}
	unmetered := slices.ContainsFunc(draft.Metered, func(app string) bool { return !slices.Contains(planned.Metered, app) })
	if unmetered || draft.Traced != planned.Traced || draft.Setup.Key() != p.stage.key {
		err = cmp.Or(err, errNotForeseen)
	}
	played := &p.scenario.draft.Intent
	played.loads, played.unused = slices.Concat(planned.Intent.loads, draft.Intent.loads), draft.Intent.unused
	return action, err
}

var errNotForeseen = errors.New("it must be known before the scenario starts, so write it in the feature")

// lateSetUp takes a step on what to start only if it asks for nothing that is not there.
func (p *player) lateSetUp(step plan.Step, words []string) (Action, error) {
	same := func(planned record.Step) bool {
		return planned.Text == step.Text && planned.DocString == step.DocString
	}
	if i := slices.IndexFunc(p.planned.Steps, same); i >= 0 {
		return p.planned.actions[i], nil
	}
	if p.meant.DefinesNames {
		return nil, errNotForeseen
	}
	draft := newBinder(p.run.Options).newDraft(p.planned.File)
	before := draft.Setup.Key()
	action, err := p.meant.bindWords(draft, step.Step, step.Table, words)
	if draft.Setup.Key() != before {
		err = cmp.Or(err, errNotForeseen)
	}
	return action, err
}

// rebind makes the draft as it was before the step under way.
func (p *player) rebind() error {
	draft := p.planned.draft.clone()
	draft.Intent, draft.Secrets, draft.nested = Intent{Header: http.Header{}, Users: draft.Users}, nil, false
	for i, sentence := range p.planned.sentences[:p.at] {
		if sentence.SetUp {
			continue
		}
		if _, err := sentence.bind(draft, p.planned.Steps[i], p.planned.Tables[i]); err != nil {
			return err
		}
	}
	p.rebound = draft
	return nil
}
