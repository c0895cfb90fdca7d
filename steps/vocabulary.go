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
}

// Sentences lists the built-in steps by topic.
func Sentences() []Sentence { return builtIn().described }

type vocabulary struct {
	topic     string
	asserts   bool
	sentences []runner.Sentence
	described []Sentence
}

// binding checks a step's words before anything starts, and returns what the step will do.
type binding func(*words) runner.Action

type doc struct {
	example, docString, meaning string
	setUp                       bool
	// acts marks a sentence that asserts nothing, though its topic does.
	acts bool
}

func builtIn() *vocabulary {
	v := &vocabulary{}
	for _, topic := range []struct {
		name    string
		add     func(*vocabulary)
		asserts bool
	}{
		{"Set-up", setUpSteps, false},
		{"Faults", faultSteps, false},
		{"Traffic", trafficSteps, false},
		{"Breakers", breakerSteps, true},
		{"Responses", responseSteps, true},
		{"Upstreams", upstreamSteps, true},
		{"Metrics", metricSteps, true},
		{"Applications", appSteps, true},
		{"Config", configSteps, true},
	} {
		v.topic, v.asserts = topic.name, topic.asserts
		topic.add(v)
	}
	return v
}

// Step adds a sentence. Cucumber's editor extension finds steps by this name and a literal pattern.
func (v *vocabulary) Step(pattern string, bind binding, d doc) {
	v.described = append(v.described, Sentence{Topic: v.topic, Example: d.example, DocString: d.docString, Meaning: d.meaning})
	v.sentences = append(v.sentences, runner.Sentence{
		Pattern: regexp.MustCompile(pattern), Example: d.example, SetUp: d.setUp, Asserts: v.asserts && !d.acts,
		Bind: func(draft *runner.Draft, step record.Step, groups []string) (runner.Action, error) {
			w := &words{Draft: draft, step: step, groups: groups}
			switch takes, has := d.docString != "", step.DocString != ""; {
			case takes && !has:
				w.refuse(`this step needs a doc string under it, between two lines of """`)
			case has && !takes:
				w.refuse("this step takes no doc string, so the one under it would be ignored; remove it")
			}
			action := bind(w)
			if !w.takesNoTime {
				draft.Intent.Unsettled = 0
			}
			return action, w.err
		},
	})
}
