package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/reports/record"
)

// match is a sentence, and a step as that sentence reads it.
type match struct {
	Sentence
	text  string
	scope Scope
}

func (m match) words() []string { return m.Pattern.FindStringSubmatch(m.text)[1:] }

func (m match) bind(draft *Draft, step record.Step, table plan.Table) (Action, error) {
	return m.bindWords(draft, step, table, m.words())
}

func (m match) bindWords(draft *Draft, step record.Step, table plan.Table, words []string) (Action, error) {
	if step.Text, draft.Scope, draft.Table = m.text, m.scope, table; table != nil && !m.TakesTable {
		return nil, LineError{table[0].Line, errors.New(`this step takes no data table, so this one would be ignored; put "Examples:" above it to run the scenario once for each row`)}
	}
	return m.Bind(draft, step, words)
}

// matching lets a step of the user's own go before one that only later releases understand, so that none is taken from them.
func (o Options) matching(text string, kind plan.Kind) []match {
	var found []match
	plain, scope := o.Reword(text)
	for _, sentence := range o.Vocabulary {
		if sentence.Own && sentence.takes(kind) && sentence.Pattern.MatchString(text) {
			found = append(found, match{Sentence: sentence, text: text})
		} else if !sentence.Own && sentence.Pattern.MatchString(plain) {
			found = append(found, match{sentence, plain, scope})
		}
	}
	if slices.ContainsFunc(found, func(m match) bool { return m.Own }) {
		return slices.DeleteFunc(found, func(m match) bool { return m.Yields || m.text != text })
	}
	// godog is shown the plain sentence, and would take it for a suite's step that matches that.
	for _, sentence := range o.Vocabulary {
		if len(found) > 0 && sentence.definition != nil && sentence.takes(kind) && sentence.Pattern.MatchString(plain) {
			found = append(found, match{Sentence: sentence, text: plain})
		}
	}
	return found
}

// defines tells a step from prose, of which a godog pattern with no anchors may match a part.
func (o Options) defines(text string) bool {
	return slices.ContainsFunc(o.matching(text, plan.AnyKind), func(m match) bool { return m.definition == nil || m.Pattern.FindString(text) == text })
}

func (o Options) match(text string, kind plan.Kind) (match, error) {
	found := o.matching(text, kind)
	if len(found) == 1 {
		return found[0], nil
	} else if len(found) > 1 {
		return match{}, fmt.Errorf("the step is ambiguous, as it matches both %s and %s; narrow your own pattern, or reword it and the step", found[0], found[1])
	}
	if other := o.matching(text, plan.AnyKind); len(other) > 0 && other[0].definition != nil {
		return match{}, fmt.Errorf("undefined step: %s\n  %s is defined only for %s; use that keyword, or define it with Step",
			text, other[0], keywordKinds[other[0].definition.keyword])
	}
	var examples []string
	for _, sentence := range o.Vocabulary {
		if sentence.Example != "" {
			examples = append(examples, sentence.Example)
		}
	}
	plain, _ := o.Reword(text)
	remedy := "`breakertest steps` lists them all"
	if strings.ContainsAny(text, "“”‘’") {
		remedy = "the step has curly quotes; write straight ones"
	}
	return match{}, fmt.Errorf("undefined step: %s\n  the nearest sentence is: %s\n  %s",
		strings.ToValidUTF8(text, "?"), cmp.Or(o.Suggest(plain), plan.Nearest(plain, examples)), remedy)
}
