package system

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/wiring"
	"github.com/breakertest/breakertest/targets/actuator"
)

// The ports of an app in a container.
const appPort, managementPort, probePort = 8080, 8081, 18079

// App is a running Spring application.
type App struct {
	// Title is what messages call it, such as "the gateway".
	Title string
	URL   string
	TLS   *tls.Config
	// Actuator is nil if an app given by URL has none, or has Replicas. That of any other may be missing or secured.
	Actuator *actuator.Client
	// Replicas are set if there are several. Each has an actuator, and no URL of its own.
	Replicas []*App
	// Probe is nil for an app given by URL, and for one of which Unprobed says why.
	Probe    probe.Client
	Unprobed string
	// Status and Described are what the probe said once the system was ready.
	Status    probe.Status
	Described probe.App
	// SpanName and SpanDelay are the Name and the Delay of wiring.Tracing.
	SpanName  string
	SpanDelay time.Duration

	name         string
	secrets      []string
	spec         stack.App
	probeAddress stack.Address
	wiring       *wiring.Wiring
	// program is nil for an app given by URL.
	program *stack.Program
	// actuatorURL and header read the parts of the health endpoint that are about starting.
	actuatorURL string
	header      http.Header
}

// Log is all that the app has printed so far, and empty for a gateway given by URL.
func (a *App) Log() string {
	if a.program == nil {
		return ""
	}
	return readLog(a.program)
}

// Died is nil while the app runs, and always for a gateway given by URL.
func (a *App) Died() error {
	if a.program == nil {
		return nil
	}
	status, exited := a.program.Exited()
	if !exited {
		return nil
	}
	return fmt.Errorf("%s died (%s)%s", a.Title, status, quote(lastLines(a.Log()), a.secrets))
}

func (s *System) newApp(name string) *App {
	declared, _ := s.file.App(name)
	app := &App{Title: fmt.Sprintf("the app %q", name), name: name, secrets: s.file.Secrets, header: declared.Actuator.Headers}
	if name == Gateway {
		app.Title = "the " + s.file.Key()
	}
	s.Apps[name] = app
	return app
}

// placeApps comes first, since each app's properties name the others' addresses.
func (s *System) placeApps(setup Setup) (err error) {
	for _, name := range setup.appNames() {
		declared, _ := s.file.App(name)
		spec, host := stack.App{Jar: declared.Jar, Image: declared.Image, Env: declared.Env, Untuned: setup.Production}, s.hosts.claim(name)
		if spec.Address, err = s.stack.Reserve(host, appPort); err != nil {
			return err
		}
		if spec.Management, err = s.stack.Reserve(host, managementPort); err != nil {
			return err
		}
		app := s.newApp(name)
		if app.probeAddress, err = s.stack.Reserve(host, probePort); err != nil {
			return err
		}
		app.spec = spec
		s.places.Apps[name] = wiring.Endpoint(spec.Address)
	}
	return nil
}

func (s *System) startApps(ctx context.Context, setup Setup) (err error) {
	for _, name := range setup.appNames() {
		if s.Apps[name].wiring, err = wiring.Wire(s.file, name, setup.Apps[name], s.places); err != nil {
			return err
		}
	}
	if err := s.startCollector(ctx); err != nil {
		return err
	}
	trust, err := s.certifyMocks(ctx)
	if err != nil {
		return err
	}
	starts, ctx := errgroup.WithContext(ctx)
	for _, app := range s.Apps {
		starts.Go(func() error {
			if err := s.startProbed(ctx, app, trust); err != nil || app.Probe != nil {
				return err
			}
			if app.name == Gateway && !s.routesCanBeChecked() {
				return app.noTraffic(app.Unprobed)
			}
			return s.launch(ctx, app, app.wiring.JSONWithoutProbe)
		})
	}
	return starts.Wait()
}

// launch starts an app, with the probe if its spec has one, and waits until it is ready.
func (s *System) launch(ctx context.Context, a *App, properties func(further map[string]string) string) (err error) {
	further := a.wiring.Tracing.Properties(s.collectorAt)
	maps.Copy(further, map[string]string{
		"server.address":                            s.stack.BindHost(),
		"server.port":                               strconv.Itoa(a.spec.Address.Port),
		"management.server.address":                 s.stack.BindHost(),
		"management.server.port":                    strconv.Itoa(a.spec.Management.Port),
		"management.endpoint.health.probes.enabled": "true",
	})
	a.spec.JSON = properties(further)
	if a.program, err = s.stack.StartApp(ctx, a.spec); err != nil {
		return fmt.Errorf("cannot start %s: %w", a.Title, err)
	}
	a.URL = "http://" + a.program.Reach(a.spec.Address).String()
	a.actuatorURL = strings.TrimRight("http://"+a.program.Reach(a.spec.Management).String()+a.wiring.ActuatorPath, "/")
	a.Actuator = actuator.New(a.actuatorURL, actuator.Options{Header: a.header})
	if launch := a.spec.Probe; launch != nil {
		a.Probe = probe.Connect("http://"+a.program.Reach(a.probeAddress).String(), launch.Token)
	}
	return a.awaitReady(ctx)
}

// Authorize gives a token to the calls to an actuator that has no credentials of its own.
func (a *App) Authorize(token http.Header) {
	for _, one := range a.Replicas {
		one.Authorize(token)
	}
	if a.Actuator != nil && len(a.header) == 0 {
		a.header = token
		a.Actuator = actuator.New(a.actuatorURL, actuator.Options{Header: token, TLS: a.TLS})
	}
}
