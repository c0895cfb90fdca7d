package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/load"
)

const (
	// patience is how much longer than every known limit the client waits. A client that hangs
	// up first would hide the call from the breaker.
	patience = 30 * time.Second
	// grace is how long calls get to end when a scenario finishes with its load still running.
	grace = 500 * time.Millisecond
)

// flow is one traffic step's load, from its start until its last request is in the record.
type flow struct {
	record.Traffic
	attack  *load.Attack
	cancel  context.CancelFunc
	timeout time.Duration
	// routes has an entry for each target.
	routes []*judge.Route

	// attempts holds what the mocks saw of the requests that have not ended, by Seq.
	attempts map[int64]attempts
	// unjoined is set when the route's mock gets requests that do not say whose they are.
	unjoined bool
	// unrouted is a target that no route took, so that the gateway answered 404.
	unrouted string
	// ended requests wait for the mocks' hits, and unsettled calls for the breakers' events.
	ended     []record.Request
	unsettled []judge.Call
	summary   judge.Summary
	// listener, if set, hears of each request as it is recorded.
	listener func(*record.Request)
	over     bool
	end      record.TrafficEnd
}

type attempts struct {
	count int
	last  judge.Attempt
	// instance is the one that received the last.
	instance int
}

func (f *flow) route(seq int64) *judge.Route { return f.routes[seq%int64(len(f.routes))] }

func (f *flow) done() bool {
	select {
	case <-f.attack.Done():
		return true
	default:
		return false
	}
}

func (f *flow) unreached() error {
	return fmt.Errorf("%s took no connection: %s", f.BaseURL, f.summary.Unreached)
}

// wind stops the load, and abandons the calls that do not end soon.
func (f *flow) wind(ctx context.Context) {
	f.attack.Stop()
	select {
	case <-f.attack.Done():
	case <-time.After(grace):
	case <-ctx.Done():
	}
	f.cancel()
	<-f.attack.Done()
}

// Send sends a plan's requests to an app and waits for them all. Target URLs are paths.
func (s *Session) Send(ctx context.Context, app string, plan load.Plan) (judge.Finding, error) {
	if plan.Clients > 0 && plan.Clients < int(plan.Count) || plan.Clients == 1 {
		plan.Pause = s.Pause
		if err := poll.Sleep(ctx, s.Pause); err != nil {
			return judge.Finding{}, err
		}
	}
	f, err := s.start(ctx, app, plan)
	if err != nil {
		return judge.Finding{}, err
	}
	return s.await(ctx, f)
}

// StartBackground starts load that runs until StopBackground or the scenario's end.
func (s *Session) StartBackground(ctx context.Context, app string, plan load.Plan) (err error) {
	s.background, err = s.start(ctx, app, plan)
	return err
}

// StopBackground waits for the calls in flight, and makes that load the latest traffic.
func (s *Session) StopBackground(ctx context.Context) (judge.Finding, error) {
	f := s.background
	f.attack.Stop()
	s.mu.Lock()
	s.background = nil
	s.flows = append(slices.DeleteFunc(s.flows, func(other *flow) bool { return other == f }), f)
	s.mu.Unlock()
	return s.await(ctx, f)
}

func (s *Session) start(ctx context.Context, app string, plan load.Plan) (*flow, error) {
	f := &flow{attempts: map[int64]attempts{}, Traffic: record.Traffic{
		ID: int(s.run.traffic.Add(1)), Scenario: s.scenario.id, Step: s.step, BaseURL: s.stage.Apps[app].URL,
		Rate: plan.Rate, EndRate: plan.EndRate, Duration: plan.Duration,
	}}
	plan.Targets = slices.Clone(plan.Targets)
	longest := s.longestDelay
	for i := range plan.Targets {
		route := s.aim(f, app, &plan.Targets[i])
		longest = max(longest, route.TimeLimit, route.ResponseTimeout)
		if route.TimeLimit == 0 || route.RetriesBreaker {
			longest = max(longest, patience)
		}
	}
	plan.Traffic, plan.Epoch, plan.TLS = f.ID, s.run.epoch, s.stage.Apps[app].TLS
	f.timeout = longest + patience
	plan.Timeout, plan.HangUpAfter = f.timeout, s.HangUpAfter

	// The observer must know of the flow before its first hit arrives.
	s.mu.Lock()
	defer s.mu.Unlock()
	f.At = s.Now()
	ctx, f.cancel = context.WithCancel(ctx)
	var err error
	if f.attack, err = load.Start(ctx, plan); err != nil {
		f.cancel()
		return nil, err
	}
	s.run.write(f.Traffic)
	s.flows = append(s.flows, f)
	return f, nil
}

// aim completes a target, and adds it and its route to the flow.
func (s *Session) aim(f *flow, app string, target *load.Target) *judge.Route {
	path := target.URL
	target.URL = strings.TrimSuffix(f.BaseURL, "/") + path
	target.Header = overlay(s.run.File.Headers, s.Header, target.Header)
	if len(target.Body) == 0 {
		target.Body = s.Body
	}
	route := &judge.Route{Known: true, Direct: true, Upstream: app}
	if app == system.Gateway {
		route = s.stage.routeOf(routematch.Request{Method: target.Method, Path: path, Header: target.Header})
	}
	f.routes, f.Targets = append(f.routes, route), append(f.Targets, target.Method+" "+path)
	if route.Known {
		f.Services, f.Breakers = appendNew(f.Services, route.Upstream), appendNew(f.Breakers, route.Breakers...)
	}
	s.Mark("time limit", route.TimeLimit, false)
	s.Mark("response timeout", route.ResponseTimeout, false)
	return route
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func (s *Session) await(ctx context.Context, f *flow) (judge.Finding, error) {
	<-f.attack.Done()
	s.sentUntil = s.Now()
	if err := s.Sync(ctx); err != nil {
		return judge.Finding{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	finding := judge.Did(f.summary.String())
	switch {
	case f.summary.Unreached != "":
		return finding, f.unreached()
	case f.end.Shortfall != "":
		return finding.Undecided(f.end.Shortfall), nil
	case f.summary.Abandoned != "":
		return finding.Undecided("The harness gave up on a request before the gateway ended it: " + f.summary.Abandoned), nil
	}
	return s.routed(f, finding), nil
}

// routed fails traffic that no route took, of which most claims would be true for no reason.
func (s *Session) routed(f *flow, finding judge.Finding) judge.Finding {
	meant := slices.ContainsFunc(s.scenario.Steps, func(step record.Step) bool { return strings.Contains(step.Text, "404") })
	if f.unrouted == "" || meant {
		return finding
	}
	return judge.That(false, "a route that takes "+f.unrouted, "the gateway itself answered 404").
		Because("Check the method and the path. If that is the point, add the step: Then every response has status 404.")
}
