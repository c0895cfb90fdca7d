package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/replica"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/source"
	"github.com/breakertest/breakertest/steps/internal/subject"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/actuator"
)

// stage is a running system, on which scenarios with one set-up play in turn.
type stage struct {
	*system.System
	*stager
	key      string
	subjects map[string]*subject.Subject
	// These are by app, or by replica where it has several. blind says why one has no source, and clocks are those last recorded.
	clocks  map[string]source.Clock
	sources map[string]source.Breakers
	blind   map[string]error
	// unread are the probed apps whose actuator has turned down a request for its breakers.
	unread map[string]bool
	// carried are the headers of every request: the harness file's, and any token.
	carried http.Header
	// fenced are the addresses that the fence refused outside any scenario.
	fenced []string
	// calledPaths are those that the apps' own code has asked each mock for, in the preflight.
	calledPaths map[string][]string
	// keys are the properties that each app's jar declares, once they have been needed.
	keys  map[string][]string
	spans spanSource
	// used is set once requests may have changed the system.
	used bool
}

func (s *stage) now() time.Duration { return time.Since(s.epoch) }

// shownName is an app's name for the reader, to whom a service is no gateway.
func (s *stage) shownName(app string) string {
	if app == system.Gateway {
		return s.file.Key()
	}
	return app
}

func (s *stage) findSources(ctx context.Context) error {
	for name, app := range s.Apps {
		if app.Probe != nil {
			probed, err := source.FromProbe(ctx, name, app.Probe, s.epoch)
			if err != nil {
				return fmt.Errorf("%s: %w", app.Title, err)
			}
			s.sources[name] = probed
			continue
		}
		if len(app.Replicas) > 0 {
			if err := s.watchReplicas(ctx, app); err != nil {
				return err
			}
			continue
		}
		if app.Actuator == nil {
			s.blind[name] = fmt.Errorf("%s has no actuator that the harness knows of; set %s.actuator.url in the harness file", app.Title, s.file.Key())
			continue
		}
		_, err := app.Actuator.Breakers(ctx)
		switch {
		case err == nil:
			s.sources[name] = source.FromActuator(name, app.Actuator, s.epoch, s.Owned)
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
	for _, name := range slices.Sorted(maps.Keys(s.sources)) {
		if err := s.sources[name].Reset(ctx); err != nil {
			return fmt.Errorf("%s: %w", s.App(name).Title, err)
		}
		if clock := s.sources[name].Clock(); clock.Measured && (!s.clocks[name].Measured || clock.Offset != s.clocks[name].Offset) {
			s.clocks[name] = clock
			s.write(record.Clock{App: name, Offset: clock.Offset, Uncertainty: clock.Uncertainty})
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
	for name, breakers := range s.sources {
		if s.subjects[replica.App(name)].DropsCalls() {
			continue
		}
		if busy, err := breakers.Busy(ctx); err != nil {
			return false, fmt.Errorf("%s: %w", s.App(name).Title, err)
		} else if busy {
			return false, nil
		}
	}
	return true, nil
}
