package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"github.com/cucumber/godog"
	"github.com/cucumber/godog/formatters"
)

// godog has no dry run, and does not tell whether its T has failed. This file reads both from its unexported fields, and
// writes none. A version of godog that lacks one of them gives an error.

// Suite is a team's own godog steps and hooks.
type Suite struct {
	initialize func(*godog.ScenarioContext)
	// Sentences are its steps, as far as planning needs them. godog alone calls them.
	Sentences []Sentence
	// hooked marks a suite with hooks, and nests one with a step that plays others.
	hooked, nests bool
}

// definition is what godog knows of a step of a Suite.
type definition struct {
	keyword formatters.Keyword
	nests   bool
	place   string
}

// ReadSuite lists what an initializer registers, and calls none of it.
func ReadSuite(initialize func(*godog.ScenarioContext)) (suite *Suite, err error) {
	problem := "the ScenarioInitializer panicked"
	defer func() {
		if reason := recover(); reason != nil {
			suite, err = nil, fmt.Errorf("%s: %v", problem, reason)
		}
	}()
	var registered *godog.ScenarioContext
	godog.TestSuite{
		ScenarioInitializer: func(sc *godog.ScenarioContext) { registered = sc; initialize(sc) },
		Options:             &godog.Options{ShowStepDefinitions: true, Format: "progress", Output: io.Discard},
	}.Run()

	problem = "breakertest cannot read the steps of this version of godog; require the version in breakertest's go.mod"
	suite = &Suite{initialize: initialize}
	fields := reflect.ValueOf(registered).Elem().FieldByName("suite").Elem()
	for _, hooks := range []string{"beforeScenarioHandlers", "beforeStepHandlers", "afterStepHandlers", "afterScenarioHandlers"} {
		suite.hooked = suite.hooked || fields.FieldByName(hooks).Len() > 0
	}
	for _, step := range fields.FieldByName("steps").Seq2() {
		step = step.Elem()
		defined := &definition{
			keyword: formatters.Keyword(step.FieldByName("Keyword").Int()), nests: step.FieldByName("Nested").Bool(),
			place: fmt.Sprintf("%s:%d", filepath.Base(step.FieldByName("File").String()), step.FieldByName("Line").Int()),
		}
		suite.nests = suite.nests || defined.nests
		suite.Sentences = append(suite.Sentences, defined.sentence(regexp.MustCompile(step.FieldByName("Expr").Elem().FieldByName("expr").String())))
	}
	return suite, nil
}

// failureOf gives what was reported to a scenario's T. godog misses what comes after a step, or from a step that drops its context.
func failureOf(t godog.TestingT) error {
	fields := reflect.ValueOf(t).Elem()
	if !fields.FieldByName("failed").Bool() {
		if t.Skipped() {
			return godog.ErrSkip
		}
		return nil
	}
	var texts []string
	for _, text := range fields.FieldByName("failMessages").Seq2() {
		texts = append(texts, strings.TrimSpace(text.String()))
	}
	// Fatal only logs its message.
	if logged := fields.FieldByName("logMessages"); len(texts) == 0 && logged.Len() > 0 {
		texts = append(texts, logged.Index(logged.Len()-1).String())
	}
	return errors.New(cmp.Or(strings.Join(texts, "\n"), "godog.T was told to fail"))
}
