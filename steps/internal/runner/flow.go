package runner

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/attribution"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/schedule"
	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/load"
)

// grace is how long calls get to end when a scenario finishes with its load still running.
const grace = 500 * time.Millisecond

// attack is load under way, from this process or from senders.
type attack interface {
	Take() []record.Request
	Stop()
	Done() <-chan struct{}
	End() record.TrafficEnd
}

// flow is one traffic step's load, from its start until its last request is in the record.
type flow struct {
	record.Traffic
	app    string
	plan   load.Plan
	attack attack
	cancel context.CancelFunc
	// amend has the attack take up another flow's targets, and returns the first Seq that follows them.
	amend func(next *flow) (from int64, err error)
	// addressed are the plan's targets before the users' values are put in.
	addressed []load.Target
	users     *users.Table

	// ended requests wait for the mocks' hits, and then join the evidence.
	ended    []record.Request
	evidence attribution.Traffic
	summary  judge.Summary
	// listener, if set, hears of each request as it is recorded.
	listener func(*record.Request)
	over     bool
	end      record.TrafficEnd

	// lastSent is when the latest of the ended requests left, and heard that or the time of a later hit.
	lastSent, heard time.Duration
	// hangsUp says that some of its clients may have left early, and rerouted that a new header changed a route.
	hangsUp, rerouted bool

	// The rest belongs to the session. bare are the targets as the step gave them.
	bare []load.Target
	// change is the last step since the start that claims on this traffic must have seen the effect of.
	change change
	judged bool
	// logsIn marks the users' first requests, which are no part of the load.
	logsIn bool
	// firstUser is where its targets begin among the users.
	firstUser int64
	// stageEnds has the first Seq after each of its stages.
	stageEnds []int64
}

type change struct {
	at   time.Duration
	line int
	// heals marks the end of a fault, after which a look back at it may be meant.
	heals bool
}

// dueBy counts the requests that a steady rate has asked for by a moment.
func (f *flow) dueBy(at time.Duration) int64 { return 1 + int64((at-f.At).Seconds()*f.Rate) }

func (f *flow) targetOf(seq int64) string { return f.Targets[seq%int64(len(f.Targets))] }

// mayPassAny reports whether the requests may pass breakers that the flow does not list.
func (f *flow) mayPassAny() bool {
	return f.rerouted || slices.ContainsFunc(f.evidence.Routes, func(way *attribution.Way) bool { return !way.Known || way.Opaque || way.Direct })
}

// unlessStale withdraws a pass that rests only on requests from before the last change.
func (f *flow) unlessStale(finding judge.Finding, newest time.Duration) judge.Finding {
	if newest >= f.change.at {
		return finding
	}
	stale := fmt.Sprintf("request was sent before line %d took effect; send some after it, or move this step above it", f.change.line)
	switch {
	case finding.Verdict == record.Passed && f.change.heals:
		finding.Warning = "every " + stale
	case finding.Verdict == record.Passed:
		return finding.Undecided("Every " + stale + ".")
	case f.over && f.end.At < f.change.at:
		return finding.Because("Every " + stale + ".")
	}
	return finding
}

// newFlow aims a plan, whose target URLs are paths, at an app. If there are users, each target goes through them in turn.
func (s *stage) newFlow(id int, app string, plan load.Plan, table *users.Table, firstUser int64) *flow {
	f := &flow{
		Traffic:  record.Traffic{ID: id, BaseURL: s.Apps[app].URL, Rate: plan.Rate, EndRate: plan.EndRate, Duration: plan.Duration, Stages: plan.Stages},
		evidence: attribution.Traffic{ID: id, SignedIn: mock.NameHeader},
		app:      app, plan: plan, users: table, firstUser: firstUser,
	}
	f.plan.Traffic, f.plan.Epoch, f.plan.TLS = id, s.epoch, s.Apps[app].TLS
	var ways []*attribution.Way
	for _, target := range plan.Targets {
		way := s.wayOfAll(app, target, table)
		ways, f.addressed = append(ways, way), append(f.addressed, s.address(app, target))
		if way.Known {
			f.Services = appendNew(appendNew(f.Services, way.Upstream), way.Upstreams...)
			f.Breakers = appendNew(f.Breakers, way.Breakers...)
		}
	}
	for _, i := range plan.Round() {
		target := plan.Targets[i]
		f.evidence.Routes, f.Targets = append(f.evidence.Routes, ways[i]), append(f.Targets, target.Method+" "+target.URL)
		if target.Name != "" {
			f.Names = append(f.Names, target.Name)
		}
	}
	f.plan.Targets = f.addressed
	f.plan = table.InTurn(f.plan, firstUser)
	s.describeTracing(f)
	return f
}

// wayOfAll is unknown if the users' values lead a target to different entry points.
func (s *stage) wayOfAll(app string, target load.Target, table *users.Table) *attribution.Way {
	if table == nil {
		return s.way(app, target)
	}
	target.Body = nil
	t := table.Template(target)
	way := s.way(app, t.Fill(table.Rows[0]))
	if way.Known && t.HeadVaries() && slices.ContainsFunc(table.Rows, func(row []string) bool { return s.way(app, t.Fill(row)).ID != way.ID }) {
		return &attribution.Way{}
	}
	return way
}

func (s *stage) way(app string, target load.Target) *attribution.Way {
	return s.subjects[app].Way(routematch.Request{Method: target.Method, Path: target.URL, Header: overlay(s.carried, target.Header)})
}

// address completes a target whose URL is a path.
func (s *stage) address(app string, target load.Target) load.Target {
	target.URL, target.Header = strings.TrimSuffix(s.Apps[app].URL, "/")+target.URL, overlay(s.carried, target.Header)
	return target
}

// launch starts a flow's load. The observer must know of the flow before its first hit arrives.
func (o *observer) launch(ctx context.Context, f *flow) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	// An app may still be at work on a request whose client hung up.
	f.evidence.Alone = f.plan.Count > 0 && f.plan.Clients <= 1 && f.plan.HangUpAfter == 0
	for _, other := range o.flows {
		if !other.over || other.hangsUp {
			f.evidence.Alone = false
		}
	}
	f.Scenario, f.At, f.hangsUp = o.id, o.stage.now(), f.plan.HangUpAfter > 0
	if o.traces.passed != nil {
		f.Tracing.OneIn = 1
	}
	f.Tracing.Alone, f.stageEnds = f.evidence.Alone, schedule.Ends(f.Stages)
	f.plan.Tracing = f.Tracing
	ctx, f.cancel = context.WithCancel(ctx)
	local, err := load.Start(ctx, f.plan)
	if err != nil {
		f.cancel()
		return err
	}
	f.attack, f.amend = local, func(next *flow) (int64, error) { return local.Amend(next.plan) }
	o.write(f.Traffic)
	o.flows = append(o.flows, f)
	return nil
}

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

// stopAndDrain stops the load, and abandons the calls that do not end soon.
func (f *flow) stopAndDrain(ctx context.Context) {
	f.attack.Stop()
	select {
	case <-f.attack.Done():
	case <-time.After(grace):
	case <-ctx.Done():
	}
	f.cancel()
	<-f.attack.Done()
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// overlay returns the headers of all layers, where a later one replaces a name.
func overlay(layers ...http.Header) http.Header {
	merged := http.Header{}
	for _, layer := range layers {
		for name, values := range layer {
			merged[http.CanonicalHeaderKey(name)] = values
		}
	}
	return merged
}
