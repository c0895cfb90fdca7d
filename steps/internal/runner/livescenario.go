package runner

import (
	"context"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/attribution"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/relay"
	"github.com/breakertest/breakertest/reports/record"
)

// liveScenario is a session beside which a person sends requests of their own. Those count in the breakers, as they would
// in production, and never as a step's traffic.
type liveScenario struct {
	*Session
	// lasting ends with the scenario, or when its evidence can no longer be collected.
	lasting context.Context
	end     func()
	relays  map[string]*relay.Relay
	// unmetered says by app why its metrics could not be read at the start.
	unmetered map[string]error

	// overlapped are the flows during which a person's request was in flight, and settled those for which that is final.
	overlapped, settled map[*flow]bool
	// undecided are the steps that were inconclusive, where a feature would have gone no further.
	undecided []int
	// strayHits is set once a mock has been called outside every flow. The observer's lock guards it.
	strayHits bool
}

func newLiveScenario(lasting context.Context, r *run, l *Live) *liveScenario {
	s := &liveScenario{
		Session: newSession(r, l.stage, &BoundScenario{id: 1, draft: l.draft.clone()}, r.halt), lasting: lasting, relays: l.relays,
		unmetered: map[string]error{}, overlapped: map[*flow]bool{}, settled: map[*flow]bool{},
	}
	s.write = func(entry record.Entry) {
		if hits, is := entry.(record.Hits); is {
			if hits.Items = slices.DeleteFunc(hits.Items, s.isStray); len(hits.Items) == 0 {
				return
			}
			entry = hits
		}
		r.write(entry)
	}
	return s
}

// readMetrics does so for every app, since any later step may ask what has risen.
func (s *liveScenario) readMetrics(ctx context.Context) {
	for _, app := range s.stage.appsAndReplicas() {
		client, err := s.Actuator(app)
		if client != nil {
			s.metricsStart[app], err = client.Metrics(ctx)
		}
		s.unmetered[app] = err
	}
}

// activity is that of all relays.
func (s *liveScenario) activity() (all relay.Activity) {
	for _, one := range s.relays {
		a := one.Activity()
		if all.InFlight, all.Abandoned = all.InFlight+a.InFlight, all.Abandoned || a.Abandoned; a.LastEnded.After(all.LastEnded) {
			all.LastEnded = a.LastEnded
		}
	}
	return all
}

func (s *liveScenario) visitedSince(at time.Duration) bool {
	return s.activity().Since(s.run.epoch.Add(at))
}

// isStray is for a hit that names no request, which a scenario would put down to its latest traffic. It needs the lock.
func (s *liveScenario) isStray(hit record.Hit) bool {
	if hit.Traffic != 0 || isTelemetry(hit) {
		return false
	}
	stray := !slices.ContainsFunc(s.flows, func(f *flow) bool {
		// An app's own code may go on calling after it has answered.
		return hit.At >= f.At && (!f.over || hit.At <= f.end.At || f.joinsByTime() && !s.visitedSince(f.At))
	})
	s.strayHits = s.strayHits || stray
	return stray
}

// joinsByTime reports whether some of the flow's evidence names no request, and so may be another's.
func (f *flow) joinsByTime() bool {
	return f.evidence.Unjoined || slices.ContainsFunc(f.evidence.Routes, func(way *attribution.Way) bool { return way.Opaque || !way.Known })
}

// play plays the scenario's last step. Load that the step leaves running outlasts the command, unless that is interrupted.
func (s *liveScenario) play(command context.Context, evidence Evidence) judge.Finding {
	for _, app := range s.scenario.draft.Metered {
		if err := s.unmetered[app]; err != nil {
			return judge.Finding{}.Undecided(err.Error())
		}
	}
	ctx, interrupt := context.WithCancel(s.lasting)
	defer context.AfterFunc(command, interrupt)()

	// Otherwise a failure is put down to one fault replacing another, though a person may have met both.
	s.proof.faults = nil
	lingering := s.mayLinger(ctx)
	finding := s.playStep(ctx, len(s.scenario.Steps)-1)
	if command.Err() != nil {
		finding = judge.Finding{}.Undecided("The step was interrupted.")
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.flows {
		if !s.settled[f] {
			s.overlapped[f] = s.overlapped[f] || s.visitedSince(f.At) || lingering && f.Step == s.step
			// An app may still be at work on a request whose client hung up.
			s.settled[f] = f.over && !f.hangsUp
		}
	}
	s.scope = s.scenario.draft.Scope
	defer func() { s.scope = Scope{} }()
	switch {
	case finding.Verdict == record.Inconclusive:
		s.undecided = append(s.undecided, s.step)
	case evidence == EveryCall && (s.visitedSince(s.began) || s.strayHits):
		return judge.Finding{}.Undecided("The breaker has also seen requests that no step sent, so its history cannot be replayed. " +
			"Begin again with: breakertest do 'the gateway is running'")
	case evidence != StepTraffic || len(s.flows) == 0:
	case slices.ContainsFunc(s.scoped(), func(f *flow) bool { return f.end.Shortfall != "" || slices.Contains(s.undecided, f.Step) }):
		return judge.Finding{}.Undecided("This traffic was not sent as its step asked; send it again.")
	case slices.ContainsFunc(s.scoped(), func(f *flow) bool { return s.overlapped[f] && f.joinsByTime() }):
		return judge.Finding{}.Undecided("A request of your own was in flight during this traffic, and the app's calls do not say which request they serve; " +
			"send the traffic again, with none of your own.")
	}
	return finding
}

// mayLinger reports whether the app may still be working on a person's request whose client has left.
func (s *liveScenario) mayLinger(ctx context.Context) bool {
	if !s.activity().Abandoned {
		return false
	}
	for _, instances := range s.stage.Mocks {
		for _, instance := range instances {
			if calls, err := instance.InFlight(ctx); err != nil || calls > 0 {
				return true
			}
		}
	}
	return false
}
