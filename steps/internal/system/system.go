// Package system turns a harness file and a scenario's setup into a running gateway with its mocks.
package system

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/link"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/token"
	"github.com/breakertest/breakertest/internal/wiring"
	"github.com/breakertest/breakertest/targets/actuator"
)

// System is a running gateway and all that surrounds it. It serves one scenario at a time,
// and only Close may be called concurrently with its other methods.
type System struct {
	Apps map[string]*App
	// Mocks holds each mock's instances. A mock is absent while the app of its name runs.
	Mocks map[string][]*mock.Client
	// Collector is nil unless some app sends spans that none of the Mocks would get.
	Collector *mock.Client
	// Routes are those that the actuator lists, for a gateway that has no probe.
	Routes []actuator.Route
	// Upstreams names the mock, app or service at which each route ends, by route id.
	Upstreams map[string]string
	// Strays are the routes that end at the fence, each with what to do about it.
	Strays map[string]error
	// Versions describes the libraries and the runtime, by name.
	Versions map[string]string
	// Owned is false for a gateway that was already running.
	Owned bool

	file        *harness.File
	configs     map[string]*springconfig.Config
	minter      *token.Minter
	shapes      map[string]map[string]string
	stack       *stack.Stack
	places      wiring.Places
	collectorAt wiring.Endpoint
	hosts       hostNames
	services    map[string]*service
	links       map[string]*link.Link
	registry    *registry // nil unless Eureka runs

	mu       sync.Mutex
	closed   bool
	cleanups []func()
}

// Reset undoes what a scenario did to the mocks, the services and the registry. It leaves the
// breakers as they are.
func (s *System) Reset(ctx context.Context) error {
	for _, app := range s.Apps {
		if err := app.Died(); err != nil {
			return err
		}
	}
	// Before the mocks' heartbeats resume and hide it.
	if err := s.registry.noteAbsences(ctx); err != nil {
		return err
	}
	resets, resetCtx := errgroup.WithContext(ctx)
	for _, instances := range s.Mocks {
		for _, instance := range instances {
			resets.Go(func() error { return instance.Reset(resetCtx) })
		}
	}
	if s.Collector != nil {
		resets.Go(func() error { return s.Collector.Reset(resetCtx) })
	}
	for _, link := range s.links {
		resets.Go(func() error { return link.Restore(resetCtx) })
	}
	for name := range s.services {
		resets.Go(func() error { return s.StartService(resetCtx, name) })
	}
	if err := resets.Wait(); err != nil {
		return err
	}
	return s.registry.restore(ctx)
}

// Close ends everything that was started for the system.
func (s *System) Close() error {
	s.mu.Lock()
	cleanups := s.cleanups
	s.closed, s.cleanups = true, nil
	s.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	return s.stack.Close()
}

func (s *System) onClose(cleanup func()) {
	s.mu.Lock()
	closed := s.closed
	s.cleanups = append(s.cleanups, cleanup)
	s.mu.Unlock()
	if closed {
		cleanup()
	}
}

func unknown[V any](kind, name string, known map[string]V) error {
	if len(known) == 0 {
		return fmt.Errorf("there is no %s %q: the harness file has none", kind, name)
	}
	return fmt.Errorf("there is no %s %q; the harness file has %s", kind, name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
}
