package steps

import (
	"regexp"

	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// Sentence describes one built-in step.
type Sentence struct {
	Topic   string
	Example string
	// DocString is an example of the text under the step, for a step that takes one.
	DocString string
	Meaning   string
	// Table is an example of the table under the step, for a step that takes one.
	Table string
}

// Sentences lists the built-in steps by topic.
func Sentences() []Sentence { return builtIn().described }

type topic struct {
	name string
	add  func(*vocabulary)
	// asserts marks a topic of claims, and scoped one whose claims take qualifiers.
	asserts, scoped bool
}

type vocabulary struct {
	topic     topic
	sentences []runner.Sentence
	described []Sentence
}

// binding checks a step's words before anything starts, and returns what the step will do.
type binding func(*words) runner.Action

type doc struct {
	example, docString, table, meaning string
	setUp, optionalDocString           bool
	// unscoped marks a sentence that takes no qualifier, though its topic does.
	unscoped bool
	// later marks a sentence that a user may have defined before it was built in, so that theirs still counts.
	later bool
	// These are as in runner.Sentence.
	definesNames, measures bool
	// acts marks a sentence that asserts nothing, though its topic does.
	acts bool
}

const breakerTopic = "Breakers"

func builtIn() *vocabulary {
	v := &vocabulary{}
	for _, v.topic = range []topic{
		{name: "Set-up", add: setUpSteps},
		{name: "Faults", add: faultSteps},
		{name: "Traffic", add: trafficSteps},
		{name: "Load tests", add: loadTestSteps},
		{name: breakerTopic, add: breakerSteps, asserts: true},
		{name: "Responses", add: responseSteps, asserts: true, scoped: true},
		{name: "Limits", add: limitSteps, asserts: true, scoped: true},
		{name: "Upstreams", add: upstreamSteps, asserts: true, scoped: true},
		{name: "Traces", add: traceSteps, asserts: true, scoped: true},
		{name: "Metrics", add: metricSteps, asserts: true},
		{name: "Applications", add: appSteps, asserts: true},
		{name: "Config", add: configSteps, asserts: true},
	} {
		v.topic.add(v)
	}
	return v
}

// Step adds a sentence. Cucumber's editor extension finds steps by this name and a literal pattern.
func (v *vocabulary) Step(pattern string, bind binding, d doc) {
	topic := v.topic
	v.described = append(v.described, Sentence{Topic: topic.name, Example: d.example, DocString: d.docString, Table: d.table, Meaning: d.meaning})
	v.sentences = append(v.sentences, runner.Sentence{
		Pattern: regexp.MustCompile(pattern), Example: d.example, SetUp: d.setUp, Asserts: topic.asserts && !d.acts,
		Yields: d.later, TakesTable: d.table != "", DefinesNames: d.definesNames, Measures: d.measures,
		Bind: func(draft *runner.Draft, step record.Step, groups []string) (runner.Action, error) {
			w := &words{Draft: draft, step: step, groups: groups}
			w.checkPlace(topic, d)
			action := bind(w)
			w.checkReplicasTaken()
			if !w.takesNoTime {
				draft.Intent.Unsettled = 0
			}
			if draft.Scope != (runner.Scope{}) {
				action = draft.Scope.Within(action)
			}
			return action, w.err
		},
	})
}

// checkPlace looks at what stands under the step, around it and before it.
func (w *words) checkPlace(of topic, d doc) {
	switch takes, has := d.docString != "", w.step.DocString != ""; {
	case d.table != "" || d.optionalDocString:
	case takes && !has:
		w.refuse(`this step needs a doc string under it, between two lines of """`)
	case has && !takes:
		w.refuse("this step takes no doc string, so the one under it would be ignored; remove it")
	}
	switch {
	case w.Scope.OfRequests() == runner.Scope{}:
	case of.scoped && !d.unscoped:
		w.checkScope()
	default:
		w.refuse("only a claim on responses or on what a mock received can be narrowed or widened; leave out:%s", w.Scope)
	}
	if of.name == breakerTopic && w.Intent.Raised {
		w.refuse("raising the rate resets the breakers after each rate that breaks, so their state says nothing; use a scenario with a fixed rate")
	}
	if of.asserts && w.Intent.Users != nil {
		if name := w.Intent.Users.Mentioned(w.step.Text); name != "" {
			w.refuse("{%s} is filled in only in requests, so this claim would look for those very characters; write a value", name)
		}
	}
}
