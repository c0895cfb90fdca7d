package system

import (
	"cmp"
	"context"
	"fmt"

	"github.com/breakertest/breakertest/internal/bootjar"
	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/wiring"
)

// checkRoutes makes sure, before any traffic, that no route leads where the user did not point us.
func (s *System) checkRoutes(ctx context.Context) (err error) {
	gateway := s.Apps[Gateway]
	var routes []wiring.RunningRoute
	for _, route := range gateway.Described.Routes {
		routes = append(routes, wiring.RunningRoute{ID: route.ID, URI: route.URI})
	}
	switch {
	case gateway.Probe == nil:
		if s.Routes, err = gateway.listRoutes(ctx); err != nil {
			return cmp.Or(gateway.Died(), fmt.Errorf("cannot check where the gateway's routes lead: %w%s", err, gateway.probeAside()))
		}
		for _, route := range s.Routes {
			routes = append(routes, wiring.RunningRoute{ID: route.ID, URI: route.URI})
		}
	case gateway.Status.Unfenced == "":
		s.Upstreams, s.Strays = gateway.wiring.FencedUpstreams(routes)
		return nil
	case gateway.Described.Kind != probe.WebFluxGateway:
		return gateway.noTraffic(gateway.Status.Unfenced)
	}
	s.Upstreams, err = gateway.wiring.Upstreams(routes)
	return err
}

// routesCanBeChecked holds for the one kind of app that lists all the addresses that it passes requests to.
func (s *System) routesCanBeChecked() bool {
	if jar, err := bootjar.Open(s.file.Gateway.Jar); err == nil {
		defer jar.Close()
		return !s.file.IsService && !jar.IsWebMVC()
	}
	return !s.file.IsService
}

func (a *App) noTraffic(why string) error {
	return fmt.Errorf("no request was sent, since %s cannot be fenced in, and its code may call a real upstream: %s", a.Title, why)
}

func (a *App) probeAside() string {
	if a.Unprobed == "" {
		return ""
	}
	return fmt.Sprintf(" (the probe would need no actuator, but %s)", a.Unprobed)
}
