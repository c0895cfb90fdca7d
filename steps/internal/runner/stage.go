package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/actuator"
)

// stage is a running system, on which scenarios with one set-up play in turn.
type stage struct {
	*system.System
	key     string
	configs map[string]*springconfig.Config
	// watches follow each app's breakers. blind says why an app has no watch.
	watches map[string]*watch
	blind   map[string]error
	// used is set once requests may have changed the system.
	used bool
}

func (r *run) startStage(ctx context.Context, scenario *Scenario, fresh bool) (*stage, error) {
	release, err := r.machine.takeToStart(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if fresh && r.File.Gateway.URL != "" {
		return nil, errors.New("@fresh asks for a new gateway, and one given by url cannot be restarted; remove the tag, or give gateway.jar or gateway.image")
	}
	if config := scenario.draft.configs[system.Gateway]; config != nil {
		for _, doubt := range config.ProfileDoubts() {
			r.progress.Note(doubt)
		}
	}
	started, err := r.launcher.Start(ctx, scenario.draft.Setup)
	if err != nil {
		return nil, err
	}
	s := &stage{
		System: started, key: scenario.setupKey(), configs: scenario.draft.configs,
		watches: map[string]*watch{}, blind: map[string]error{}, used: !started.Owned,
	}
	err = s.findBreakers(ctx, r.epoch)
	if err == nil && s.Owned && !fresh {
		err = s.warmUp(ctx, r.File)
	}
	if err != nil {
		return nil, errors.Join(s.blame(err), s.Close())
	}
	return s, nil
}

func (s *stage) findBreakers(ctx context.Context, epoch time.Time) error {
	for name, app := range s.Apps {
		if app.Actuator == nil {
			s.blind[name] = fmt.Errorf("%q has no actuator that the harness knows of; set gateway.actuator.url in the harness file", name)
			continue
		}
		_, err := app.Actuator.Breakers(ctx)
		switch {
		case err == nil:
			s.watches[name] = newWatch(name, app.Actuator, epoch, s.Owned)
		case errors.Is(err, actuator.ErrNotExposed) && (name != system.Gateway || !s.Owned || !s.hasBreakers()):
			s.blind[name] = err
		default:
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (s *stage) hasBreakers() bool {
	return slices.ContainsFunc(s.Routes, func(route actuator.Route) bool { return len(route.Breakers) > 0 })
}

// died reports an app that has stopped by itself.
func (s *stage) died() error {
	for _, name := range slices.Sorted(maps.Keys(s.Apps)) {
		if err := s.Apps[name].Died(); err != nil {
			return err
		}
	}
	return nil
}

// blame prefers an app's death to the error that followed from it. The death shows a little
// later than the broken connection does.
func (s *stage) blame(err error) error {
	if !s.Owned || errors.Is(err, context.Canceled) {
		return err
	}
	var death error
	_, _ = poll.Holds(context.Background(), time.Second, func() (bool, error) {
		death = s.died()
		return death != nil, nil
	})
	if death != nil {
		return deathError{death}
	}
	return err
}

// deathError is the system's fault, where any other error in a scenario is the harness's.
type deathError struct{ error }

const settleTime = 30 * time.Second

// clean leaves the mocks healthy, no call in flight, and every breaker closed and empty.
func (s *stage) clean(ctx context.Context) error {
	if s.used {
		if err := s.Reset(ctx); err != nil {
			return err
		}
		idle, err := poll.Holds(ctx, settleTime, func() (bool, error) { return s.idle(ctx) })
		if err != nil {
			return err
		}
		if !idle {
			return fmt.Errorf("calls from before this scenario were still in flight after %s", settleTime)
		}
	}
	for name, watch := range s.watches {
		if err := watch.reset(ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	s.used = true
	return nil
}

func (s *stage) idle(ctx context.Context) (bool, error) {
	for _, instances := range s.Mocks {
		for _, instance := range instances {
			if calls, err := instance.InFlight(ctx); err != nil || calls > 0 {
				return false, err
			}
		}
	}
	// The gateway drops a call when its client leaves, but a servlet app carries on with it.
	for name := range s.watches {
		if name == system.Gateway {
			continue
		}
		samples, err := s.Apps[name].Actuator.Metrics(ctx)
		if err != nil && !errors.Is(err, actuator.ErrNotExposed) {
			return false, err
		}
		active := 0.0
		for _, sample := range samples {
			if sample.Metric["__name__"] == "http_server_requests_active_seconds_count" {
				active += float64(sample.Value)
			}
		}
		// The request for the metrics may be counted among them.
		if active > 1 {
			return false, nil
		}
	}
	return true, nil
}
