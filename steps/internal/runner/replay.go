package runner

import (
	"context"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// Replay puts a gateway breaker's recorded history through the model. No load may be running.
func (s *Session) Replay(ctx context.Context, name string) (judge.Finding, error) {
	history := model.History{
		Config: s.stage.configs[system.Gateway], Breaker: name, Epoch: s.run.epoch, ReadFrom: s.Now(),
		Requests: s.run.record.Requests, Hits: s.run.record.Hits(s.scenario.id),
	}
	b, err := s.Breaker(ctx, system.Gateway, name)
	// The state and the events are read one after the other, and a timer can fire in between.
	for reads := 1; err == nil && b.Current() != b.State && reads < 3; reads++ {
		b, err = s.Breaker(ctx, system.Gateway, name)
	}
	if err != nil {
		return judge.Finding{}, err
	}
	if len(b.Gaps) > 0 || b.Current() != b.State {
		return judge.Finding{}.Undecided("Some of the breaker's transitions were not seen, so its history cannot be replayed."), nil
	}
	history.ReadTo, history.Transitions = s.Now(), b.Transitions
	history.Final = model.Reading{State: model.State(b.State), Calls: b.Calls, Failed: b.Failed, Slow: b.Slow, Rejected: b.Rejected}
	for _, f := range s.flows {
		if f.routes[0].Direct {
			continue
		}
		traffic := model.Traffic{Traffic: f.Traffic}
		for _, route := range f.routes {
			traffic.Routes = append(traffic.Routes, route.ID)
		}
		history.Traffic = append(history.Traffic, traffic)
	}
	return judge.Finding(model.Replay(history)), nil
}
