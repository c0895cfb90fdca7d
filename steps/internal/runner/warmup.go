package runner

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/load"
)

const (
	warmUpTimeout = 20 * time.Second
	// warmUpBurst is enough requests for the JVM to compile the paths that they take.
	warmUpBurst   = 100
	warmUpClients = 4
)

// warmUp takes every route through the proxy, fallback and rejection paths, so that no scenario
// pays for class loading and every lazy breaker exists. What it gets back does not matter.
func (s *stage) warmUp(ctx context.Context, file *harness.File) error {
	s.used = true
	if err := s.warmApps(ctx, file); err != nil {
		return err
	}
	free, paced, pause := s.warmUpTargets(file)
	round := func(burst int) error {
		if err := send(ctx, load.Plan{Targets: free, Count: int64(len(free) + burst), Clients: warmUpClients}); err != nil {
			return err
		}
		if len(paced) == 0 {
			return nil
		}
		if err := send(ctx, load.Plan{Targets: paced, Count: int64(len(paced)), Clients: 1, Pause: pause}); err != nil {
			return err
		}
		return poll.Sleep(ctx, pause)
	}

	if err := round(warmUpBurst); err != nil {
		return err
	}
	for _, answer := range []mock.Answer{{Status: http.StatusInternalServerError}, {Reply: record.ReplyReset}} {
		if err := s.programAll(ctx, answer); err != nil {
			return err
		}
		if err := round(0); err != nil {
			return err
		}
	}
	if err := s.programAll(ctx, mock.Answer{}); err != nil {
		return err
	}
	if gateway := s.watches[system.Gateway]; gateway != nil {
		if err := gateway.forceOpen(ctx); err != nil {
			return err
		}
	}
	return round(warmUpBurst)
}

// warmApps sends each app the requests that the harness file lists for it.
func (s *stage) warmApps(ctx context.Context, file *harness.File) error {
	for name, app := range s.Apps {
		declared, _ := file.App(name)
		var targets []load.Target
		for _, request := range declared.WarmUp {
			method, path, _ := strings.Cut(request, " ")
			targets = append(targets, load.Target{Method: method, URL: app.URL + path, Header: file.Headers})
		}
		if err := send(ctx, load.Plan{Targets: targets, Count: int64(2 * len(targets)), Clients: warmUpClients}); err != nil {
			return err
		}
	}
	return nil
}

// warmUpTargets gives a request for each route that does not end at a real service. Those of
// routes with a rate limiter come apart, with the pause that they need.
func (s *stage) warmUpTargets(file *harness.File) (free, paced []load.Target, pause time.Duration) {
	config := s.configs[system.Gateway]
	for _, route := range s.Routes {
		request, found := describedRequest(route.Predicate)
		var pace time.Duration
		if config != nil {
			if derived, err := routematch.DeriveFrom(config, route.ID, routematch.Request{Header: file.Headers}); err == nil {
				request, found = derived, true
			}
			if configured, ok := config.Route(route.ID); ok {
				pace = routematch.Pace(configured)
			}
		}
		if !found || s.mayReachReal(file, request) {
			continue
		}
		target := load.Target{Method: request.Method, URL: s.Apps[system.Gateway].URL + request.Path, Header: overlay(file.Headers, request.Header)}
		if pace > 0 {
			paced, pause = append(paced, target), max(pause, pace)
		} else {
			free = append(free, target)
		}
	}
	return free, paced, pause
}

func (s *stage) mayReachReal(file *harness.File, request routematch.Request) bool {
	route := s.routeOf(request)
	for id, upstream := range s.Upstreams {
		if file.Services[upstream].Real && (!route.Known || route.ID == id) {
			return true
		}
	}
	return false
}

func (s *stage) programAll(ctx context.Context, answer mock.Answer) error {
	for _, instances := range s.Mocks {
		for _, instance := range instances {
			if err := instance.Program(ctx, mock.Script{Turns: []mock.Answer{answer}}); err != nil {
				return err
			}
		}
	}
	return nil
}

func send(ctx context.Context, plan load.Plan) error {
	if len(plan.Targets) == 0 {
		return nil
	}
	plan.Epoch, plan.Timeout, plan.Clients = time.Now(), warmUpTimeout, min(plan.Clients, int(plan.Count))
	attack, err := load.Start(ctx, plan)
	if err != nil {
		return fmt.Errorf("warm-up: %w", err)
	}
	<-attack.Done()
	return ctx.Err()
}
