// Package subject knows an app under test: its entry points, the way that a request takes through it,
// and what its exceptions mean.
package subject

import (
	"context"
	"maps"
	"slices"

	"github.com/breakertest/breakertest/internal/attribution"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// Subject is one running app.
type Subject struct {
	// Described is what the probe last said, and Config the app's files with that laid over them.
	Described probe.App
	Config    *springconfig.Config

	name   string
	kind   kind
	file   *harness.File
	system *system.System
	files  *springconfig.Config

	matcher   *routematch.Matcher
	endpoints endpoints
	// anyRoute is the way of every request that matches no route for sure.
	anyRoute *attribution.Way
	// touched is what healthy requests showed of the entry points whose way is written in code.
	touched map[string]touch
}

type touch struct{ breakers, upstreams []string }

// New takes the app of that name in a system. Its files may be nil.
func New(file *harness.File, running *system.System, name string, files *springconfig.Config) *Subject {
	s := &Subject{name: name, file: file, system: running, files: files, touched: map[string]touch{}}
	switch app := running.Apps[name]; {
	case app.Probe != nil:
		s.kind = kindOf(app.Described.Kind)
		s.take(app.Described)
		return s
	case name == system.Gateway && !file.IsService:
		s.kind, s.Config = kindOf(probe.WebFluxGateway), files.InForce(probe.App{Routes: describedRoutes(running.Routes, files)})
	default:
		s.kind, s.Config = kindOf(probe.Service), files.InForce(probe.App{})
	}
	s.matcher = routematch.NewMatcher(s.Config)
	return s
}

func (s *Subject) take(described probe.App) {
	s.Described, s.Config, s.endpoints = described, s.files.InForce(described), newEndpoints(described.Endpoints)
	s.matcher, s.anyRoute = routematch.NewMatcher(s.Config), nil
}

// Probed reports whether the app has the probe.
func (s *Subject) Probed() bool { return s.system.Apps[s.name].Probe != nil }

// Refresh asks the probe again, since a breaker that is made in code exists only after its first call.
func (s *Subject) Refresh(ctx context.Context) error {
	if !s.Probed() {
		return nil
	}
	described, err := s.system.Apps[s.name].Probe.Describe(ctx)
	if err == nil {
		s.take(described)
	}
	return err
}

// Signs tell who ended a call from its exception.
func (s *Subject) Signs() attribution.Signs { return s.kind.signs }

// DropsCalls reports whether a call ends when its client leaves.
func (s *Subject) DropsCalls() bool { return s.kind.dropsCalls }

// Learn notes what a request to an entry point touched.
func (s *Subject) Learn(entry string, breakers, upstreams []string) {
	known := s.touched[entry]
	s.touched[entry] = touch{union(known.breakers, breakers), union(known.upstreams, upstreams)}
}

func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(slices.Clip(list), item)
		}
	}
	return list
}

// callable are the mocks that the app's own code may call on a request's behalf.
func (s *Subject) callable() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.system.Mocks)), func(name string) bool {
		return s.file.Token != nil && s.file.Token.Issuer == name
	})
}

// hasRealServices reports whether the app's code may call something that is not ours.
func (s *Subject) hasRealServices() bool {
	return slices.ContainsFunc(s.file.ServiceNames(), func(name string) bool { return s.file.Services[name].Real })
}
