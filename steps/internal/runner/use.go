package runner

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/load"
)

// use is a request that scenarios will send.
type use struct {
	app    string
	target load.Target
	// senders is empty in a survey.
	senders []sender
	// users are nil if the target has no names to fill in, and logIns give them theirs.
	users  *users.Table
	logIns []LogIn
	logsIn bool
}

type sender struct {
	scenario *BoundScenario
	line     int
}

// usesBySetup lists the requests of a targets file once, however many scenarios send them.
func usesBySetup(scenarios []*BoundScenario) map[string][]use {
	type source struct {
		setup, app string
		first      *load.Target
		users      *users.Table
	}
	type shared struct {
		*Load
		setup   string
		senders []sender
	}
	var distinct []*shared
	bySource := map[source][]*shared{}
	for _, scenario := range scenarios {
		if scenario.HasTag("@fresh") {
			continue
		}
		for _, l := range scenario.draft.Intent.loads {
			from := source{scenario.setupKey(), l.app, &l.targets[0], l.users}
			i := slices.IndexFunc(bySource[from], func(s *shared) bool { return sameHeader(s.header, l.header) && bytes.Equal(s.body, l.body) })
			if i < 0 {
				i, distinct = len(bySource[from]), append(distinct, &shared{Load: l, setup: from.setup})
				bySource[from] = append(bySource[from], distinct[len(distinct)-1])
			}
			bySource[from][i].senders = append(bySource[from][i].senders, sender{scenario, l.line})
		}
	}
	uses := map[string][]use{}
	for _, s := range distinct {
		for _, target := range s.targets {
			uses[s.setup] = append(uses[s.setup], use{s.app, completed(target, s.header, s.body), slices.Clip(s.senders), s.users, s.logIns, s.logsIn})
		}
	}
	return uses
}

func sameHeader(a, b http.Header) bool { return maps.EqualFunc(a, b, slices.Equal) }

func (u use) String() string { return u.target.Method + " " + u.target.URL }

func (u use) sameRequest(other use) bool {
	a, b := u.target, other.target
	return a.Method == b.Method && a.URL == b.URL && sameHeader(a.Header, b.Header) && bytes.Equal(a.Body, b.Body)
}

// foresees reports whether the scenario may mean its request to be stopped with this status.
func (s sender) foresees(status int) bool {
	draft := s.scenario.draft
	intent, setup := &draft.Intent, draft.Setup.Apps[system.Gateway]
	turnedAway := status >= http.StatusMultipleChoices && status < http.StatusInternalServerError
	switch {
	case draft.OwnSteps, intent.OwnBodies, intent.ExpectsStop && !intent.Faults:
		return true
	case intent.asserts(strconv.Itoa(status)), intent.asserts(strconv.Itoa(status/100) + "xx"):
		return turnedAway || !intent.Faults && status >= http.StatusInternalServerError
	default:
		return !turnedAway && len(setup.Overlays)+len(setup.Routes) > 0
	}
}
