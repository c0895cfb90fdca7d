package runner

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/load"
)

// patience is how much longer than every known limit the client waits. A client that hangs
// up first would hide the call from the breaker.
const patience = 30 * time.Second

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
func (s *Session) StartBackground(ctx context.Context, app string, plan load.Plan) error {
	f, err := s.start(ctx, app, plan)
	if err == nil {
		s.background = f
	}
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
	plan.Targets = slices.Clone(plan.Targets)
	for i := range plan.Targets {
		plan.Targets[i] = completed(plan.Targets[i], s.Header, s.Body)
	}
	f := s.stage.newFlow(int(s.run.traffic.Add(1)), app, plan)
	longest := s.longestDelay
	for _, way := range f.evidence.Routes {
		s.Mark("time limit", way.TimeLimit, false)
		s.Mark("response timeout", way.ResponseTimeout, false)
		longest = max(longest, way.TimeLimit, way.ResponseTimeout)
		if way.TimeLimit == 0 || way.RetriesBreaker || way.Opaque {
			longest = max(longest, patience)
		}
	}
	f.Step, f.plan.Timeout, f.plan.HangUpAfter = s.step, longest+patience, s.HangUpAfter
	return f, s.launch(ctx, f)
}

// completed gives a target what a scenario's requests carry, where it has none of its own.
func completed(target load.Target, header http.Header, body []byte) load.Target {
	target.Header = overlay(header, target.Header)
	if len(target.Body) == 0 {
		target.Body = body
	}
	return target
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
		return finding.Undecided("The harness gave up on a request before " + s.stage.Apps[f.app].Title + " ended it: " + f.summary.Abandoned), nil
	}
	return s.routed(f, finding), nil
}

// routed fails traffic that no route took, of which most claims would be true for no reason.
func (s *Session) routed(f *flow, finding judge.Finding) judge.Finding {
	meant := slices.ContainsFunc(s.scenario.Steps, func(step record.Step) bool { return strings.Contains(step.Text, "404") })
	if f.evidence.Unrouted == 0 || !s.stage.Owned || meant {
		return finding
	}
	entry := "a route"
	if f.app != system.Gateway || s.run.File.IsService {
		entry = "an endpoint"
	}
	return judge.That(false, entry+" that takes "+f.Targets[f.evidence.Unrouted-1], s.stage.Apps[f.app].Title+" itself answered 404").
		Because("Check the method and the path. If that is the point, add the step: Then every response has status 404.")
}
