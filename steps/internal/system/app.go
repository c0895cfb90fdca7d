package system

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/wiring"
	"github.com/breakertest/breakertest/targets/actuator"
)

const (
	// The ports of an app in a container.
	appPort, managementPort = 8080, 8081

	appStartLimit = 5 * time.Minute
	// actuatorLag is how long the actuator may stay silent once the app itself listens.
	actuatorLag = time.Minute
	// lastWords is how long a failed app gets to finish its log.
	lastWords = time.Second
)

// App is a running Spring application.
type App struct {
	URL string
	TLS *tls.Config
	// Actuator is nil if a gateway given by URL has none.
	Actuator *actuator.Client

	name    string
	secrets []string
	spec    stack.App
	wiring  *wiring.Wiring
	// program is nil for a gateway given by URL.
	program *stack.Program
	// healthURL and header read the parts of the health endpoint that are about starting.
	healthURL string
	header    http.Header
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
	return fmt.Errorf("%s died (%s)%s", a.title(), status, quote(lastLines(a.Log()), a.secrets))
}

func (a *App) title() string {
	if a.name == Gateway {
		return "the gateway"
	}
	return fmt.Sprintf("the app %q", a.name)
}

// placeApps comes first, since each app's properties name the others' addresses.
func (s *System) placeApps(setup Setup) (err error) {
	for _, name := range setup.appNames() {
		declared, _ := s.file.App(name)
		spec, host := stack.App{Jar: declared.Jar, Image: declared.Image, Env: declared.Env}, s.hosts.claim(name)
		if spec.Address, err = s.stack.Reserve(host, appPort); err != nil {
			return err
		}
		if spec.Management, err = s.stack.Reserve(host, managementPort); err != nil {
			return err
		}
		s.Apps[name] = &App{name: name, secrets: s.file.Secrets, spec: spec, header: declared.Actuator.Headers}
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
	starts, ctx := errgroup.WithContext(ctx)
	for _, app := range s.Apps {
		starts.Go(func() error {
			if err := app.launch(ctx, s.stack); err != nil {
				return fmt.Errorf("cannot start %s: %w", app.title(), err)
			}
			s.onClose(app.Actuator.Close)
			return app.awaitReady(ctx)
		})
	}
	return starts.Wait()
}

func (a *App) launch(ctx context.Context, programs *stack.Stack) (err error) {
	a.spec.JSON = a.wiring.JSONWithoutProbe(map[string]string{
		"server.address":                            programs.BindHost(),
		"server.port":                               strconv.Itoa(a.spec.Address.Port),
		"management.server.address":                 programs.BindHost(),
		"management.server.port":                    strconv.Itoa(a.spec.Management.Port),
		"management.endpoint.health.probes.enabled": "true",
	})
	if a.program, err = programs.StartApp(ctx, a.spec); err != nil {
		return err
	}
	a.URL = "http://" + a.program.Reach(a.spec.Address).String()
	base := "http://" + a.program.Reach(a.spec.Management).String() + a.wiring.ActuatorPath
	a.Actuator, a.healthURL = actuator.New(base, actuator.Options{Header: a.header}), strings.TrimRight(base, "/")+"/health"
	return nil
}

func (a *App) awaitReady(ctx context.Context) error {
	var listening, failing time.Time
	err := poll.Until(ctx, appStartLimit, func(ctx context.Context) error {
		if status, exited := a.program.Exited(); exited {
			return poll.Stop(fmt.Errorf("it ended with %s", status))
		}
		// A thread of the app's own can keep the JVM alive after Spring has given up.
		if failing.IsZero() && springGaveUp(a.Log()) {
			failing = time.Now()
		}
		if !failing.IsZero() {
			if time.Since(failing) > lastWords {
				return poll.Stop(errGaveUp)
			}
			return errGaveUp
		}
		err := a.probe(ctx, &listening)
		if errors.Is(err, errNoActuator) && a.name == Eureka {
			return nil // Nothing asks a registry about breakers.
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s did not start: %w%s", a.title(), err, quote(springReason(a.Log()), a.secrets))
	}
	return nil
}

var (
	errGaveUp     = errors.New("Spring gave up")
	errNoActuator = errors.New("it runs, but has no actuator; add spring-boot-starter-actuator to its dependencies")
)

// probe notes in listening when the app's own port was first seen open.
func (a *App) probe(ctx context.Context, listening *time.Time) error {
	if listening.IsZero() {
		if a.program.Accepts(ctx, a.spec.Address) != nil {
			return fmt.Errorf("nothing listens on the port that it was given, %d", a.spec.Address.Port)
		}
		*listening = time.Now()
	}
	// Spring reports readiness only after its runners, any of which may still end the app.
	// Whatever else the endpoint says, such as 401, the first real call explains better.
	_, body, err := get(ctx, a.healthURL+"/readiness", a.header)
	switch {
	case err == nil && gjson.GetBytes(body, "status").Str == "OUT_OF_SERVICE":
		return errors.New("its readiness is still OUT_OF_SERVICE")
	case err == nil:
		return nil
	}
	overdue := time.Since(*listening) > actuatorLag
	if overdue || springStarted(a.Log()) {
		closed := a.program.Accepts(ctx, a.spec.Management) != nil
		_, exited := a.program.Exited()
		switch {
		case exited, springGaveUp(a.Log()): // The next round says why.
		case closed:
			return poll.Stop(errNoActuator)
		case overdue:
			return poll.Stop(fmt.Errorf("its actuator takes connections but gives no answer: %w", err))
		}
	}
	return fmt.Errorf("its actuator does not answer: %w", err)
}
