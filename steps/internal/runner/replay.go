package runner

import (
	"context"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/replica"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// Replay puts the recorded history of a breaker, on one app or replica, through the model. No load may be running.
func (s *Session) Replay(ctx context.Context, app, name string) (judge.Finding, error) {
	config, err := s.Config(ctx, app)
	if err != nil {
		return judge.Finding{}, err
	}
	history := model.History{
		Config: config, App: app, Breaker: name, ReadFrom: s.Now(),
		Requests: s.run.record.Requests, Hits: s.run.record.Hits(s.scenario.id),
	}
	read := func() (Breaker, error) {
		if err := s.Follow(ctx, name); err != nil {
			return Breaker{}, err
		}
		return s.fromSource(app, name)
	}
	b, err := read()
	// The state and the events are read one after the other, and a timer can fire in between.
	for reads := 1; err == nil && b.Current() != b.State && reads < 3; reads++ {
		b, err = read()
	}
	if err != nil {
		return judge.Finding{}, err
	}
	s.readBreaker(app, name, s.stage.sources[app].Name(), b.Breaker)
	if len(b.Gaps) > 0 || b.Current() != b.State {
		return judge.Finding{}.Undecided("Some of the breaker's events were not seen, so its history cannot be replayed. Lower the rate, or without the probe, raise its event-consumer-buffer-size."), nil
	}
	clock := s.stage.sources[app].Clock()
	history.Epoch, history.ClockUnknown, history.ClockUncertainty = s.run.epoch.Add(clock.Offset), !clock.Measured, clock.Uncertainty
	history.ReadTo, history.Transitions = s.Now(), b.Transitions
	history.Final = model.Reading{State: model.State(b.State), Calls: b.Calls, Failed: b.Failed, Slow: b.Slow, Rejected: b.Rejected}
	s.addTraffic(&history)
	// Nothing but a replica's own events shows which of the requests it got.
	if subject := s.stage.subjects[replica.App(app)]; subject.Probed() || replica.App(app) != app {
		history.Events, history.Reactive = s.run.record.BreakerEvents(s.scenario.id), !subject.Described.Servlet
	}
	result := model.Replay(history)
	return judge.Finding{Verdict: result.Verdict, Expected: result.Expected, Observed: result.Observed, Cause: result.Cause}, nil
}

func (s *Session) addTraffic(history *model.History) {
	history.InCode = history.App != system.Gateway || s.run.File.IsService
	for _, f := range s.flows {
		history.HungUp = history.HungUp || f.hangsUp
		if f.app != system.Gateway {
			continue
		}
		traffic := model.Traffic{Traffic: f.Traffic}
		history.InCode = history.InCode || f.rerouted
		for _, way := range f.evidence.Routes {
			traffic.Routes, history.InCode = append(traffic.Routes, way.ID), history.InCode || way.Opaque
		}
		history.Traffic = append(history.Traffic, traffic)
	}
}
