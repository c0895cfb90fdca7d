package runner

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/internal/waterfall"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// Session is one scenario's use of a system. Steps act through it, and it records what follows.
type Session struct {
	// These shape the traffic steps that follow, and after Amend the load that is running.
	Header      http.Header
	Body        []byte
	Pause       time.Duration
	HangUpAfter time.Duration
	// Seed decides the random faults that follow.
	Seed int64

	*observer
	run      *run
	scenario *BoundScenario
	step     int
	abort    context.CancelCauseFunc
	// troubled is set when the system may not be fit for another scenario.
	troubled bool

	logStart     map[string]int
	metricsStart map[string]model.Vector
	longestDelay time.Duration
	sentUntil    time.Duration
	limits       []record.Limit
	proof        proof
	// lastClaim is the latest step that asserted anything.
	lastClaim int

	// readings are what the step under way has judged.
	readings []record.Reading

	stopObserving func()
	background    *flow
	// users is nil in a scenario that defines no names.
	users *users.Table
	// scope is that of the step under way, and judgedUpTo how many requests of running load it judges.
	scope      Scope
	judgedUpTo int64
	capacity   *record.Capacity
}

func newSession(r *run, stage *stage, scenario *BoundScenario, abort context.CancelCauseFunc) *Session {
	return &Session{
		Header: http.Header{}, Seed: r.Seed, observer: newObserver(stage, scenario.id, r.write), run: r, scenario: scenario, abort: abort, users: scenario.draft.Users,
		logStart: map[string]int{}, metricsStart: map[string]model.Vector{},
	}
}

func (s *Session) begin(ctx context.Context) error {
	if err := s.stage.clean(ctx); err != nil {
		return err
	}
	if s.scenario.draft.Traced {
		s.traces.passed = map[string]waterfall.Set{}
	}
	for _, app := range s.scenario.draft.Metered {
		client, err := s.Actuator(app)
		if err != nil {
			return err
		}
		if s.metricsStart[app], err = client.Metrics(ctx); err != nil {
			return err
		}
	}
	if !s.scenario.HasTag("@fresh") {
		for name, app := range s.stage.Apps {
			s.logStart[name] = len(app.Log())
		}
	}
	gateway := s.scenario.draft.Setup.Apps[system.Gateway]
	overlays := slices.Clone(gateway.Overlays)
	for _, route := range gateway.Routes {
		overlays = append(overlays, "# route "+route.ID+"\n"+route.YAML)
	}
	s.began = s.Now()
	s.run.write(record.ScenarioStart{
		Scenario: s.scenario.id, At: s.began, Versions: s.stage.Versions, Overlays: overlays,
		Profiles: slices.Concat(s.run.File.Gateway.Profiles, gateway.Profiles),
	})
	if err := s.Sync(ctx); err != nil {
		return err
	}
	s.stopObserving = s.observe(ctx, s.abort)
	return nil
}

// finish ends any load that still runs, and makes sure that the evidence was whole to the end.
func (s *Session) finish(ctx context.Context) judge.Finding {
	s.stopObserving()
	closing := judge.Did("")
	for _, f := range s.flows {
		if !f.over {
			f.stopAndDrain(ctx)
		}
	}
	err := context.Cause(ctx)
	if err == nil {
		err = s.Sync(ctx)
	}
	if err == nil {
		err = s.keepTraces(ctx)
	}
	if err != nil {
		s.salvage()
		return s.trouble(ctx, err)
	}
	if f := s.background; f != nil && f.summary.Unreached != "" {
		return s.trouble(ctx, f.unreached())
	} else if f != nil && f.end.Shortfall != "" {
		closing = closing.Undecided(f.end.Shortfall)
	} else if f != nil {
		closing = s.routed(f, closing)
	}
	return closing
}

// Now is the time on the run's clock.
func (s *Session) Now() time.Duration { return s.run.now() }

// System is what the scenario runs on.
func (s *Session) System() *system.System { return s.stage.System }

// Mask hides the run's secrets in what a step shows.
func (s *Session) Mask() judge.Mask { return s.run.record }

// Log is what an app has written since the scenario began.
func (s *Session) Log(app string) string {
	log := s.stage.Apps[app].Log()
	return log[min(s.logStart[app], len(log)):]
}

// Secret has a value masked from now on.
func (s *Session) Secret(value string) { s.run.record.Mask(value) }

// MetricsAtStart needs the app to be named in Draft.Metered.
func (s *Session) MetricsAtStart(app string) model.Vector { return s.metricsStart[app] }

// stallNotice is how long after its end a stall may take to be reported.
const stallNotice = 70 * time.Millisecond

// Stalls are the stretches so far in which the machine was starved, up to the last traffic step's end.
func (s *Session) Stalls() judge.Stalls {
	time.Sleep(s.sentUntil + stallNotice - s.Now())
	s.run.stallsMu.Lock()
	defer s.run.stallsMu.Unlock()
	if pods := s.run.Senders; pods != nil && pods.fleet != nil {
		// Other tasks on this machine delay neither the app nor the senders.
		return s.run.stalls.Own().With(pods.fleet.Stalls())
	}
	return slices.Clip(s.run.stalls)
}

// mark records a latency that matters in this scenario, once.
func (s *Session) mark(limit record.Limit) {
	if limit.Scenario = s.scenario.id; limit.Value > 0 && !slices.Contains(s.limits, limit) {
		s.limits = append(s.limits, limit)
		s.run.write(limit)
	}
}

// MarkAsserted records a bound on the latency of the latest traffic.
func (s *Session) MarkAsserted(limit record.Limit) {
	if limit.Asserted, limit.Label = true, strings.TrimSpace(strings.TrimSpace(s.scope.String())+" "+limit.Label); !s.scope.Whole {
		limit.Traffic = s.flows[len(s.flows)-1].ID
	}
	s.mark(limit)
}
