package runner

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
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
	if takesPause(plan) {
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

func takesPause(plan load.Plan) bool {
	return plan.Clients > 0 && plan.Clients < int(plan.Count) || plan.Clients == 1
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

// Amend has running load take up what requests now carry, and when clients hang up.
func (s *Session) Amend() error {
	f := s.background
	if f == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.newFlow(f.ID, f.app, load.Plan{Targets: f.bare, Order: f.plan.Order}, f.firstUser)
	from, err := f.amend(next)
	if err != nil {
		return err
	}
	for i, way := range next.evidence.Routes {
		f.rerouted = f.rerouted || way.ID != f.evidence.Routes[i].ID
	}
	f.Tracing.OwnIDs = f.Tracing.OwnIDs || next.Tracing.OwnIDs
	f.evidence.Reroute(from, next.evidence.Routes)
	f.plan.Timeout, f.hangsUp, f.change = max(f.plan.Timeout, next.plan.Timeout), f.hangsUp || s.HangUpAfter > 0, change{at: s.Now(), line: s.lineOf(s.step)}
	return nil
}

func (s *Session) start(ctx context.Context, app string, plan load.Plan) (*flow, error) {
	// Starting again from the first user would keep the app's caches warmer than real users do.
	var served int64
	s.mu.Lock()
	for _, earlier := range s.flows {
		served += earlier.end.Sent
	}
	s.mu.Unlock()
	f := s.newFlow(int(s.run.traffic.Add(1)), app, plan, served)
	return f, s.launch(ctx, f)
}

// newFlow gives a plan what the scenario's requests carry, and enough time.
func (s *Session) newFlow(id int, app string, plan load.Plan, firstUser int64) *flow {
	bare := plan.Targets
	plan.Targets = slices.Clone(bare)
	for i := range plan.Targets {
		plan.Targets[i] = completed(plan.Targets[i], s.Header, s.Body)
	}
	f := s.stage.newFlow(id, app, plan, s.users, firstUser)
	longest := s.longestDelay
	for _, way := range f.evidence.Routes {
		s.mark(record.Limit{Label: "time limit", Value: way.TimeLimit})
		s.mark(record.Limit{Label: "response timeout", Value: way.ResponseTimeout})
		longest = max(longest, way.TimeLimit, way.ResponseTimeout)
		if way.TimeLimit == 0 || way.RetriesBreaker || way.Opaque {
			longest = max(longest, patience)
		}
	}
	f.Step, f.bare, f.plan.Timeout, f.plan.HangUpAfter = s.step, bare, longest+patience, s.HangUpAfter
	return f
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
	switch shared, isShared := f.attack.(sharedAttack); {
	case isShared && shared.CutShort():
		return finding, Refusal(finding.Undecided(f.end.Shortfall))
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
	r := f.evidence.Unrouted
	if r == nil || slices.Contains(s.scenario.draft.Intent.loadAt(s.lineOf(f.Step)).Statuses, strconv.Itoa(r.Status)) {
		return finding
	}
	meant := fmt.Sprintf("If that is the point, add the step: Then every response has status %d.", r.Status)
	if !s.stage.Owned {
		// The answer may be that of an upstream which is not ours.
		s.proof.warnings = append(s.proof.warnings, warning{s.lineOf(f.Step), fmt.Sprintf("%s got a %d, so perhaps no route took it. %s", f.targetOf(r.Seq), r.Status, meant)})
		return finding
	}
	entry := "a route"
	if f.app != system.Gateway || s.run.File.IsService {
		entry = "an endpoint"
	}
	return judge.That(false, entry+" that takes "+f.targetOf(r.Seq), fmt.Sprintf("%s itself answered %d", s.stage.Apps[f.app].Title, r.Status)).
		Because("Check the method and the path. " + meant)
}
