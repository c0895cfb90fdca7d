package system

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/certificate"
	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/wiring"
)

const probeSwitch = "BREAKERTEST_PROBE"

// startProbed starts an app with the probe. If that is the probe's undoing or the app's, it leaves the
// app stopped, with the reason in Unprobed.
func (s *System) startProbed(ctx context.Context, a *App, trust string) error {
	if os.Getenv(probeSwitch) == "off" {
		a.Unprobed = probeSwitch + " is off"
		return nil
	}
	var own []wiring.Endpoint
	for _, address := range []stack.Address{a.spec.Address, a.spec.Management} {
		own = append(own, wiring.Endpoint(address), wiring.Endpoint{Host: "localhost", Port: address.Port})
	}
	if s.Collector != nil {
		own = append(own, s.collectorAt)
	}
	a.spec.Probe = &probe.Launch{Host: s.stack.BindHost(), Port: a.probeAddress.Port, Token: rand.Text(), Fence: a.wiring.Fence(own...)}
	a.spec.Probe.Fence.Trust = trust

	err := s.launch(ctx, a, a.wiring.JSON)
	if err == nil {
		return nil
	}
	a.Unprobed = probe.CannotAttach(a.Log())
	if failure, ok := errors.AsType[probeFailure](err); ok && a.Unprobed == "" {
		a.Unprobed = failure.Error()
	}
	if a.Unprobed == "" {
		return err
	}
	a.Probe, a.spec.Probe, a.Status = nil, nil, probe.Status{}
	return a.program.Stop()
}

// certifyMocks lets the mocks stand in for https addresses, and returns the certificate for apps to trust.
func (s *System) certifyMocks(ctx context.Context) (string, error) {
	hosts := s.Apps[Gateway].wiring.TLSHosts()
	if len(hosts) == 0 {
		return "", nil
	}
	cert, key, err := certificate.For(hosts)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.file.Path, err)
	}
	for _, instances := range s.Mocks {
		for _, instance := range instances {
			if err := instance.Certify(ctx, cert, key); err != nil {
				return "", err
			}
		}
	}
	return cert, nil
}

func (s *System) describeApps(ctx context.Context) (err error) {
	for _, app := range s.Apps {
		if app.Probe == nil {
			continue
		}
		if app.Described, err = app.Probe.Describe(ctx); err != nil {
			return fmt.Errorf("cannot read what is in force in %s: %w; %s=off runs it with its actuator alone", app.Title, err, probeSwitch)
		}
	}
	return nil
}

// Notes say what the reader of a report must know about how the app ran.
func (a *App) Notes() []string {
	var notes []string
	if a.Unprobed != "" {
		notes = append(notes, fmt.Sprintf("The probe is not in %s: %s. So it is not fenced in, and only its actuator and its files were read.", a.Title, a.Unprobed))
	}
	if a.Status.Unfenced != "" {
		notes = append(notes, fmt.Sprintf("The probe could not fence %s in: %s.", a.Title, a.Status.Unfenced))
	}
	if a.Status.NativeTransportOff {
		notes = append(notes, fmt.Sprintf("Netty's native transport is off in %s, as it would go round the fence.", a.Title))
	}
	return notes
}
