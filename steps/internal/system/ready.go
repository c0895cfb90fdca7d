package system

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/internal/poll"
)

const (
	appStartLimit = 5 * time.Minute
	// actuatorLag is how long the actuator may stay silent once the app itself listens.
	actuatorLag = time.Minute
	// lastWords is how long a failed app gets to finish its log.
	lastWords = time.Second
)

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
		if a.Probe != nil {
			return a.askProbe(ctx)
		}
		err := a.askActuator(ctx, &listening)
		if errors.Is(err, errNoActuator) && a.name == Eureka {
			return nil // Nothing asks a registry about breakers.
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s did not start: %w%s%s", a.Title, err, quote(springReason(a.Log()), a.secrets), fenceRemedy(a.Log()))
	}
	return nil
}

var fenceRefusal = regexp.MustCompile(`refused by the breakertest fence: (\S+)`)

// fenceRemedy reads the log, since the probe has ended with its JVM.
func fenceRemedy(log string) string {
	match := fenceRefusal.FindStringSubmatch(log)
	if match == nil {
		return ""
	}
	return fmt.Sprintf("\n  The fence refused a connection to %s. In the harness file, put http://%[1]s among a mock's addresses, or tcp://%[1]s among those "+
		"of a service with an image, a command or real: true.", match[1])
}

var (
	errGaveUp     = errors.New("Spring gave up")
	errNoActuator = errors.New("it runs, but has neither the probe nor an actuator; add spring-boot-starter-actuator to its dependencies")
)

// probeFailure says why an app has to run without the probe.
type probeFailure struct{ error }

func (a *App) askProbe(ctx context.Context) (err error) {
	// The agent listens before the app does, so the order of these two matters.
	listens := a.program.Accepts(ctx, a.spec.Address) == nil
	a.Status, err = a.Probe.Status(ctx)
	_, exited := a.program.Exited()
	switch {
	case err != nil && listens && !exited && ctx.Err() == nil && !springGaveUp(a.Log()):
		return poll.Stop(probeFailure{errors.New("the probe does not answer, as when a start script drops the JVM's options")})
	case err != nil:
		return err
	case a.Status.Blind != "":
		return poll.Stop(probeFailure{errors.New(a.Status.Blind)})
	case !a.Status.Ready:
		return errors.New("Spring is still starting")
	case !listens && a.program.Accepts(ctx, a.spec.Address) != nil:
		return poll.Stop(fmt.Errorf("Spring has started, but nothing listens on the port that it was given, %d", a.spec.Address.Port))
	}
	return nil
}

// askActuator notes in listening when the app's own port was first seen open.
func (a *App) askActuator(ctx context.Context, listening *time.Time) error {
	if listening.IsZero() {
		if a.program.Accepts(ctx, a.spec.Address) != nil {
			return fmt.Errorf("nothing listens on the port that it was given, %d", a.spec.Address.Port)
		}
		*listening = time.Now()
	}
	// Spring reports readiness only after its runners, any of which may still end the app.
	// Whatever else the endpoint says, such as 401, the first real call explains better.
	_, body, err := get(ctx, a.actuatorURL+"/health/readiness", a.header)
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
