package runner

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/subject"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/load"
)

const (
	warmUpTimeout = 20 * time.Second
	// warmUpBurst is enough requests for the JVM to compile the paths that they take.
	warmUpBurst   = 100
	warmUpClients = 4
)

// warmUp takes every route, and the endpoints in use, through the proxy, fallback and rejection paths, so
// that no scenario pays for class loading and every lazy breaker exists. Only the preflight's answers matter.
func (s *stage) warmUp(ctx context.Context, uses []use) error {
	s.used = true
	if err := s.warmApps(ctx); err != nil {
		return err
	}
	targets := s.routeTargets()
	if err := targets.round(ctx, warmUpBurst); err != nil {
		return err
	}
	var err error
	if targets.endpoints, err = s.preflight(ctx, uses); err != nil {
		return err
	}
	for _, answer := range []mock.Answer{{Status: http.StatusInternalServerError}, {Reply: record.ReplyReset}} {
		if err := s.programAll(ctx, answer); err != nil {
			return err
		}
		if err := targets.round(ctx, 0); err != nil {
			return err
		}
	}
	if err := s.programAll(ctx, mock.Answer{}); err != nil {
		return err
	}
	if breakers := s.sources[system.Gateway]; breakers != nil {
		if err := breakers.ForceOpen(ctx); err != nil {
			return err
		}
	}
	return targets.round(ctx, warmUpBurst)
}

// warmApps sends each app the requests that the harness file lists for it.
func (s *stage) warmApps(ctx context.Context) error {
	for name := range s.Apps {
		declared, _ := s.file.App(name)
		var targets []load.Target
		for _, request := range declared.WarmUp {
			method, path, _ := strings.Cut(request, " ")
			targets = append(targets, s.address(name, load.Target{Method: method, URL: path}))
		}
		if _, err := send(ctx, load.Plan{Targets: targets, Count: int64(2 * len(targets)), Clients: warmUpClients, Tracing: s.tracingFor(load.Plan{})}); err != nil {
			return err
		}
	}
	return nil
}

// warmUpTargets keeps apart the routes with a rate limiter, which need a pause, and the endpoints, whose
// code may be slow or may change something.
type warmUpTargets struct {
	free, paced, endpoints []load.Target
	pause                  time.Duration
	tracing                func(load.Plan) span.Tracing
}

// routeTargets gives a request for each route that does not end at a real service.
func (s *stage) routeTargets() (targets warmUpTargets) {
	main := s.subjects[system.Gateway]
	targets.tracing = s.tracingFor
	for _, entry := range main.Entries(s.carried) {
		target := targetOf(entry)
		if entry.Endpoint || entry.Obstacle != nil || main.MayReachReal(s.way(system.Gateway, target)) {
			continue
		}
		if pace := main.Pace(entry.Name); pace > 0 {
			targets.paced, targets.pause = append(targets.paced, s.address(system.Gateway, target)), max(targets.pause, pace)
		} else {
			targets.free = append(targets.free, s.address(system.Gateway, target))
		}
	}
	return targets
}

func targetOf(entry subject.Entry) load.Target {
	return load.Target{Method: entry.Request.Method, URL: entry.Request.Path, Header: entry.Request.Header, Body: []byte(entry.Body)}
}

func (t warmUpTargets) round(ctx context.Context, burst int) error {
	for _, plan := range []load.Plan{
		{Targets: t.free, Count: int64(len(t.free) + burst), Clients: warmUpClients},
		{Targets: t.endpoints, Count: int64(len(t.endpoints)), Clients: warmUpClients},
		{Targets: t.paced, Count: int64(len(t.paced)), Clients: 1, Pause: t.pause},
	} {
		plan.Tracing = t.tracing(plan)
		if _, err := send(ctx, plan); err != nil {
			return err
		}
	}
	return poll.Sleep(ctx, t.pause)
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

// send is for requests that go into no record.
func send(ctx context.Context, plan load.Plan) ([]record.Request, error) {
	if len(plan.Targets) == 0 {
		return nil, nil
	}
	plan.Epoch, plan.Timeout, plan.Clients = time.Now(), warmUpTimeout, min(plan.Clients, int(plan.Count))
	attack, err := load.Start(ctx, plan)
	if err != nil {
		return nil, fmt.Errorf("warm-up: %w", err)
	}
	<-attack.Done()
	return attack.Take(), ctx.Err()
}
