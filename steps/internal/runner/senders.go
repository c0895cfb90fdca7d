package runner

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/schedule"
	"github.com/breakertest/breakertest/internal/senders"
	"github.com/breakertest/breakertest/reports/record"
)

// Senders are the pods that send a run's traffic steps. They stay from step to step, since
// a breaker would not wait for new ones. Scenarios use them one at a time.
type Senders struct {
	cluster senders.Cluster
	count   int
	// headers are those that the scenarios' steps give.
	headers []http.Header

	// Either the fleet is open, or failure says why it could not be, or it has not been tried.
	fleet   *senders.Fleet
	failure error
}

// NewSenders starts nothing yet.
func NewSenders(cluster senders.Cluster, count int, scenarios []*BoundScenario) *Senders {
	pods := &Senders{cluster: cluster, count: count}
	for _, scenario := range scenarios {
		for _, load := range scenario.draft.Intent.loads {
			pods.headers = append(pods.headers, load.header)
			for _, target := range load.targets {
				pods.headers = append(pods.headers, target.Header)
			}
		}
	}
	return pods
}

// openSenders replaces a fleet that lost a pod. Pods that cannot start are tried once in a run, and each
// scenario hears of it at its first traffic step.
func (r *run) openSenders(ctx context.Context, stage *stage, scenario *BoundScenario) error {
	pods := r.Senders
	if pods == nil || pods.failure != nil || pods.fleet != nil && pods.fleet.Flush(ctx) == nil {
		return nil
	}
	if r.closeSenders(); len(scenario.draft.Intent.loads) == 0 && !scenario.draft.OwnSteps {
		return nil
	}
	options := senders.Options{Cluster: pods.cluster, Count: pods.count, Epoch: r.epoch}
	for _, header := range append(slices.Clip(pods.headers), stage.carried) {
		for _, values := range header {
			options.Tokens = append(options.Tokens, values...)
		}
	}
	if file := r.File.Gateway.CA; file != "" {
		var err error
		if options.CA, err = os.ReadFile(file); err != nil {
			return err
		}
	}
	r.progress.Note("Starting " + judge.Plural(pods.count, "sender"))
	pods.fleet, pods.failure = senders.Open(ctx, options)
	if _, mendable := errors.AsType[senders.SetupError](pods.failure); mendable && ctx.Err() == nil {
		return pods.failure
	}
	return context.Cause(ctx)
}

func (r *run) closeSenders() {
	if r.Senders == nil || r.Senders.fleet == nil {
		return
	}
	if err := r.Senders.fleet.Close(); err != nil {
		r.stager.note(err.Error())
	}
	r.Senders.fleet = nil
}

// sharedAttack is a flow's load on the senders.
type sharedAttack struct {
	*senders.Attack
	write func(record.Entry)
}

// End is called once, as the flow's end is recorded.
func (a sharedAttack) End() record.TrafficEnd {
	a.write(a.Senders())
	return a.Attack.End()
}

// launch starts a flow's load here or on the senders, and returns when it has begun.
func (s *Session) launch(ctx context.Context, f *flow) error {
	pods := s.run.Senders
	if pods == nil {
		return s.observer.launch(ctx, f)
	} else if pods.failure != nil {
		return undecided(pods.failure)
	}
	// The flow is not marked as alone: the senders' clocks are too loosely known to join evidence by time.
	f.Scenario, f.hangsUp, f.stageEnds, f.BaseURL = s.id, f.plan.HangUpAfter > 0, schedule.Ends(f.Stages), cmp.Or(s.run.File.Senders.URL, f.BaseURL)
	if s.traces.passed != nil {
		f.Tracing.OneIn = 1
	}
	attack, err := pods.fleet.Prepare(ctx, s.order(f))
	if err != nil {
		return undecided(err)
	}

	s.mu.Lock()
	sending, cancel := context.WithCancel(ctx)
	f.At, f.attack, f.cancel = attack.Start(sending), sharedAttack{attack, s.write}, cancel
	f.amend = func(next *flow) (int64, error) {
		from, err := attack.Amend(s.order(next))
		return from, undecided(err)
	}
	s.write(f.Traffic)
	s.flows = append(s.flows, f)
	s.mu.Unlock()
	if f.plan.Count == 0 && f.plan.Duration == 0 {
		go s.abortOnShortfall(attack)
	}
	return poll.Sleep(ctx, f.At-s.Now())
}

// abortOnShortfall ends whichever step is under way when background load gives out.
func (s *Session) abortOnShortfall(attack *senders.Attack) {
	if shortfall := attack.End().Shortfall; shortfall != "" && attack.CutShort() {
		s.abort(undecided(errors.New(shortfall)))
	}
}

// order aims a flow at the app's address as pods know it.
func (s *Session) order(f *flow) senders.Order {
	plan := f.plan
	plan.Tracing, plan.Targets, plan.Vary = f.Tracing, slices.Clone(f.addressed), nil
	if inside := s.run.File.Senders.URL; inside != "" {
		for i, target := range plan.Targets {
			plan.Targets[i].URL = inside + strings.TrimPrefix(target.URL, s.stage.Apps[f.app].URL)
		}
	}
	return senders.Order{Plan: plan, Users: f.users, FirstUser: f.firstUser}
}

// flushSenders waits for the results that are on their way while load is running. Its error tells of a lost sender.
func (s *Session) flushSenders(ctx context.Context) error {
	if s.run.Senders == nil || s.background == nil {
		return nil
	}
	if err := s.run.Senders.fleet.Flush(ctx); err != nil {
		return undecided(err)
	}
	if attack := s.background.attack.(sharedAttack); attack.CutShort() {
		return undecided(errors.New(attack.Attack.End().Shortfall))
	}
	return nil
}

// undecided makes the senders' trouble the reason for an inconclusive step.
func undecided(err error) error {
	if err == nil {
		return nil
	}
	return Refusal(judge.Finding{}.Undecided(err.Error()))
}
