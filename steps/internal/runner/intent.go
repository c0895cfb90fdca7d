package runner

import (
	"net/http"
	"slices"

	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/load"
)

// Intent is what a scenario's steps mean to send and to find, as far as it is known before they run.
type Intent struct {
	// Header and Body are what requests carry as of the step being bound.
	Header http.Header
	Body   []byte
	// Users are those of the step being bound, with stand-ins for what they keep, and LogIns the steps that keep it.
	// Users is nil in a scenario that defines no names.
	Users  *users.Table
	LogIns []LogIn
	// Mix has the targets and the order of the latest mix.
	Mix *load.Plan
	// Raised marks a step that raises the rate.
	Raised bool
	// Latest is the traffic that assertions speak of, and Background the load that is running. Each may be nil.
	Latest, Background *Load
	// ExpectsStop marks an assertion that requests go no further than the app.
	ExpectsStop bool
	// Faults marks a step that changes a mock, and OwnBodies one that gives it a body.
	Faults, OwnBodies bool
	// Unsettled is the line of a fault under running load, until a step lets it act.
	Unsettled int
	// LintRules are those of which a step asserts a finding.
	LintRules []string

	loads []*Load
	// unused are the settings that no step has taken up yet.
	unused []setting
}

// Load is a traffic step, and what later steps assert of it.
type Load struct {
	// Statuses are such as 401 or 4xx.
	Statuses []string
	// BrokenBodies marks an assertion that some responses break off.
	BrokenBodies bool

	// Stages are those of the load, if it has any.
	Stages []record.Stage

	app     string
	users   *users.Table
	logIns  []LogIn
	logsIn  bool
	targets []load.Target
	header  http.Header
	body    []byte
	line    int
}

// Sends notes a traffic step. Its targets are shared, and never changed.
func (i *Intent) Sends(app string, plan load.Plan, line int) {
	i.Latest = &Load{app: app, targets: plan.Targets, header: i.Header.Clone(), body: i.Body, line: line, Stages: plan.Stages, logIns: i.LogIns}
	if i.Users != nil {
		i.Latest.users = i.Users.First()
	}
	i.loads = append(i.loads, i.Latest)
	if i.Uses(OfRequests); takesPause(plan) {
		i.Uses(OfPace)
	}
}

// LogsIn notes that the latest traffic step is a log-in.
func (i *Intent) LogsIn(logIn LogIn) {
	logIn.Target = i.Completed(logIn.Target)
	i.Latest.logsIn, i.LogIns = true, append(slices.Clip(i.LogIns), logIn)
	for _, keep := range logIn.Keeps {
		i.Users = i.Users.With(keep.Name, nil)
	}
}

// Completed gives a target what requests carry as of the step being bound.
func (i *Intent) Completed(target load.Target) load.Target {
	return completed(target, i.Header, i.Body)
}

// InScope lists the loads so far that a scope takes its requests from.
func (i *Intent) InScope(scope Scope) []*Load {
	if scope.Whole {
		return slices.DeleteFunc(slices.Clone(i.loads), func(l *Load) bool { return l.logsIn })
	}
	return i.loads[max(slices.Index(i.loads, i.Latest), 0):][:min(len(i.loads), 1)]
}

// Requests lists what a load's requests can be called.
func (l *Load) Requests() (names []string) {
	for _, target := range l.targets {
		if names = append(names, target.Method+" "+target.URL); target.Name != "" {
			names = append(names, target.Name)
		}
	}
	return names
}

func (i *Intent) loadAt(line int) *Load {
	return i.loads[slices.IndexFunc(i.loads, func(l *Load) bool { return l.line == line })]
}

func (i *Intent) asserts(status string) bool {
	return slices.ContainsFunc(i.loads, func(l *Load) bool { return slices.Contains(l.Statuses, status) })
}

// Setting is a kind of step that shapes later ones. Its text says what is wrong if none follows.
type Setting string

// The settings of requests, of their pace, of their mix, and of random faults.
const (
	OfRequests Setting = "no request is sent after this step; move it above the traffic"
	OfPace     Setting = "only requests that are sent one after another are spaced out, and none follows this step"
	OfMix      Setting = "no step sends this mix; add one, such as: I send 100 requests per second for 10s to the mix"
	OfChance   Setting = "no fault follows this seed; move it above the fault"
)

type setting struct {
	Setting
	line int
}

// Sets notes a setting, which running load takes up at once.
func (i *Intent) Sets(kind Setting, line int) {
	if kind != OfRequests || i.Background == nil {
		i.unused = append(i.unused, setting{kind, line})
	}
}

// Uses notes a step that takes up the settings of a kind.
func (i *Intent) Uses(kind Setting) {
	i.unused = slices.DeleteFunc(i.unused, func(s setting) bool { return s.Setting == kind })
}
