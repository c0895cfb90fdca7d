package runner

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/load"
)

// Intent is what a scenario's steps mean to send and to find, as far as the preflight needs it.
type Intent struct {
	// Header and Body are what requests carry as of the step being bound.
	Header http.Header
	Body   []byte
	// Statuses are those that a step asserts, such as 401 or 4xx.
	Statuses []string
	// ExpectsStop marks an assertion that requests go no further than the app.
	ExpectsStop bool
	// Faults marks a step that changes a mock, and OwnBodies one that gives it a body.
	Faults, OwnBodies bool

	sends []use
}

// use is a request that a scenario will send.
type use struct {
	app    string
	target load.Target
	line   int
	// scenario is nil in a survey.
	scenario *Scenario
}

// Sends notes a traffic step's targets.
func (i *Intent) Sends(app string, targets []load.Target, line int) {
	for _, target := range targets {
		i.sends = append(i.sends, use{app: app, target: completed(target, i.Header, i.Body), line: line})
	}
}

func usesBySetup(scenarios []*Scenario) map[string][]use {
	uses := map[string][]use{}
	for _, scenario := range scenarios {
		if scenario.HasTag("@fresh") {
			continue
		}
		key := scenario.setupKey()
		for _, u := range scenario.draft.Intent.sends {
			u.scenario = scenario
			uses[key] = append(uses[key], u)
		}
	}
	return uses
}

func (u use) String() string { return u.target.Method + " " + u.target.URL }

// key is the same for uses that send the same request.
func (u use) key() string { return fmt.Sprint(u, u.target.Header, string(u.target.Body)) }

// foresees reports whether the scenario may mean its request to be stopped with this status.
func (u use) foresees(status int) bool {
	draft := u.scenario.draft
	intent, setup := draft.Intent, draft.Setup.Apps[system.Gateway]
	turnedAway := status >= http.StatusMultipleChoices && status < http.StatusInternalServerError
	switch {
	case draft.OwnSteps, intent.OwnBodies, intent.ExpectsStop && !intent.Faults:
		return true
	case slices.Contains(intent.Statuses, strconv.Itoa(status)), slices.Contains(intent.Statuses, strconv.Itoa(status/100)+"xx"):
		return turnedAway || !intent.Faults && status >= http.StatusInternalServerError
	default:
		return !turnedAway && len(setup.Overlays)+len(setup.Routes) > 0
	}
}
