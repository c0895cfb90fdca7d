package system

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/wiring"
)

const connectLimit = 10 * time.Second

// attach joins a gateway that is already running. It cannot be told where our mocks and
// services are, so they listen where it expects them.
func (s *System) attach(ctx context.Context) error {
	declared := s.file.Gateway
	gateway := s.newApp(Gateway)
	gateway.URL = strings.TrimRight(declared.URL, "/")
	gateway.SpanName, gateway.SpanDelay = lookup(s.configs[Gateway], "spring.application.name"), s.attachedSpanDelay()
	var err error
	if gateway.TLS, err = trust(declared.CA); err != nil {
		return err
	}
	if err := checkListens(ctx, gateway); err != nil {
		return err
	}
	if err := s.listenAsUpstreams(ctx); err != nil {
		return err
	}
	if err := s.placeServices(stack.Process); err != nil {
		return err
	}
	for name := range s.services {
		if err := s.StartService(ctx, name); err != nil {
			return err
		}
	}
	if len(declared.Actuator.URLs) == 0 {
		return nil
	}
	gateway.connectActuators(declared.Actuator.URLs)
	if s.file.IsService {
		return nil
	}
	if gateway.wiring, err = wiring.Wire(s.file, Gateway, wiring.Change{}, wiring.Places{}); err != nil {
		return err
	}
	if err := s.checkRoutes(ctx); err != nil {
		return err
	}
	return s.checkStandIns()
}

// checkAttachable refuses what would take a restart of a gateway that is given by URL.
func checkAttachable(file *harness.File, setup Setup) error {
	if setup.Key() != (Setup{}).Key() {
		return errors.New("the gateway is given by url, so a scenario cannot change its config or routes, " +
			"or add apps, instances or a registry; give gateway.jar or gateway.image instead")
	}
	for _, name := range file.ServiceNames() {
		if service := file.Services[name]; !service.Real && (len(service.Command) == 0 || service.TakesPort()) {
			return fmt.Errorf("the gateway is given by url, so it cannot be pointed at the service %q; "+
				"give that a command with a fixed port, or real: true", name)
		}
	}
	return nil
}

// trust gives nil, for the system's authorities, if no file is named.
func trust(caFile string) (*tls.Config, error) {
	if caFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read gateway.ca: %w", err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("gateway.ca, %s, holds no certificate in PEM form", caFile)
	}
	return &tls.Config{RootCAs: authorities}, nil
}

// checkListens sends no request, since any would pass through a route.
func checkListens(ctx context.Context, gateway *App) error {
	address, err := harness.Address(gateway.URL)
	if err != nil {
		return fmt.Errorf("gateway.url %w", err)
	}
	scheme, hostAndPort, _ := strings.Cut(address, "://")
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", hostAndPort)
	if err != nil {
		return fmt.Errorf("no gateway answers at %s: %w; start it, or correct gateway.url", gateway.URL, err)
	}
	defer conn.Close()
	if scheme != "https" {
		return nil
	}
	config := &tls.Config{}
	if gateway.TLS != nil {
		config = gateway.TLS.Clone()
	}
	config.ServerName, _, _ = net.SplitHostPort(hostAndPort)
	if err := tls.Client(conn, config).HandshakeContext(ctx); err != nil {
		return fmt.Errorf("cannot speak TLS with %s: %w; if its authority is private, name the PEM file in gateway.ca", gateway.URL, err)
	}
	return nil
}

// listenAsUpstreams starts an instance of each mock at each of its addresses on this machine.
func (s *System) listenAsUpstreams(ctx context.Context) error {
	for _, name := range s.file.MockNames() {
		for _, address := range s.file.Mocks[name].Addresses {
			at, ok := s.localEndpoint(address)
			if !ok || slices.Contains(s.places.Mocks[name], at) {
				continue
			}
			server, err := mock.Listen(mock.Options{Service: name, Addr: stack.Address(at).String()})
			if err != nil {
				return fmt.Errorf("%w; stop what listens there, or list it under services with real: true", err)
			}
			s.onClose(func() { server.Close() })
			client, err := mock.Connect(ctx, server.ControlURL(), server.Token())
			if err != nil {
				return err
			}
			s.Mocks[name], s.places.Mocks[name] = append(s.Mocks[name], client), append(s.places.Mocks[name], at)
			if err := s.fixAnswers(ctx, name, client, at); err != nil {
				return err
			}
		}
	}
	return nil
}

// localEndpoint is where a mock must listen to get what the gateway sends to an address, if it can.
func (s *System) localEndpoint(address string) (wiring.Endpoint, bool) {
	gateway, err := url.Parse(s.file.Gateway.URL)
	if err != nil || !harness.IsLocal(gateway.Hostname()) {
		return wiring.Endpoint{}, false
	}
	upstream, err := url.Parse(address)
	if err != nil || upstream.Scheme != "http" || !harness.IsLocal(upstream.Hostname()) {
		return wiring.Endpoint{}, false
	}
	at := wiring.Endpoint{Host: upstream.Hostname()}
	if at.Host == "localhost" {
		at.Host = "127.0.0.1"
	}
	at.Port, err = strconv.Atoi(upstream.Port())
	return at, err == nil
}

// checkStandIns refuses a route whose mock exists only in the harness file.
func (s *System) checkStandIns() error {
	for _, route := range s.Routes {
		name := s.Upstreams[route.ID]
		if _, isMock := s.file.Mocks[name]; !isMock {
			continue
		}
		address, _ := harness.Address(route.URI)
		if _, ok := s.localEndpoint(address); !ok {
			return fmt.Errorf("route %q leads to %s, and no mock can take its place behind a gateway that is given by url; "+
				"give gateway.jar or gateway.image, or replace the mock %q by a service with real: true and that address", route.ID, route.URI, name)
		}
	}
	return nil
}
