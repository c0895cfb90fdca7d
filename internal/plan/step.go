package plan

import (
	"errors"
	"regexp"
	"strings"

	"github.com/breakertest/breakertest/reports/record"
)

// Step is one that stands alone, with its data table if it has one.
type Step struct {
	record.Step
	Table Table
}

var (
	leadingKeyword = regexp.MustCompile(`^(?i:given|when|then|and|but|\*)\s+`)
	placeInStep    = regexp.MustCompile(`(?m)^step:(\d+:)? `)
)

// ParseStep reads a step as a person types it: with or without its keyword, and with any doc string or table on the lines below.
func ParseStep(text string) (Step, error) {
	const name = "step"
	text = leadingKeyword.ReplaceAllString(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")), "")
	if text == "" {
		return Step{}, errors.New("the step is empty; `breakertest steps` lists the sentences")
	}
	lines, err := splitText(name, strings.NewReader("Feature: Step\nScenario: Step\n* "+text))
	var scenarios []located
	if err == nil {
		scenarios, err = compile(name, lines, nil)
	}
	if err != nil {
		return Step{}, errors.New(placeInStep.ReplaceAllString(err.Error(), ""))
	}
	if len(scenarios) > 1 || len(scenarios[0].Steps) > 1 {
		return Step{}, errors.New("this is more than one step; give one at a time, or put them in a feature")
	}
	return scenarios[0].Step(0), nil
}
