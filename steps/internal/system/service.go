package system

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/link"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/vacancy"
	"github.com/breakertest/breakertest/internal/wiring"
)

const serviceStartLimit = 2 * time.Minute

// service is a further server, such as Redis, that a scenario can stop and start.
type service struct {
	spec stack.Service
	// program is nil while the service is stopped.
	program *stack.Program
}

func (s *System) placeServices(runtime string) error {
	for _, name := range s.file.ServiceNames() {
		declared := s.file.Services[name]
		if declared.Real {
			continue
		}
		address := stack.Address{Host: s.stack.BindHost(), Port: declared.Port}
		if runtime == stack.Container || len(declared.Command) == 0 || declared.TakesPort() {
			var err error
			if address, err = s.stack.Reserve(s.hosts.claim(name), declared.Port); err != nil {
				return err
			}
		}
		spec := stack.Service{
			Image: declared.Image, Args: declared.Args, ImagePort: declared.Port,
			Dir: filepath.Dir(s.file.Path), Env: map[string]string{}, Address: address,
		}
		for _, word := range declared.Command {
			spec.Command = append(spec.Command, harness.Expand(word, address.Host, address.Port))
		}
		ownPort := address.Port
		if len(declared.Command) == 0 {
			ownPort = declared.Port // Inside the container, whichever port is published.
		}
		for variable, value := range declared.Env {
			spec.Env[variable] = harness.Expand(value, address.Host, ownPort)
		}
		s.services[name], s.places.Services[name] = &service{spec: spec}, wiring.Endpoint(address)
	}
	return nil
}

// placeLinks has the apps reach these services through a proxy.
func (s *System) placeLinks(names []string) error {
	s.links = map[string]*link.Link{}
	for _, name := range names {
		address, err := s.stack.Reserve(name, 0)
		if err != nil {
			return err
		}
		opened, err := link.Open(address.String(), s.services[name].spec.Address.String())
		if err != nil {
			return fmt.Errorf("cannot open the link to %q: %w", name, err)
		}
		s.onClose(opened.Close)
		s.links[name], s.places.Services[name] = opened, wiring.Endpoint(address)
	}
	return nil
}

// Link is the way to a service that the set-up names among its Links.
func (s *System) Link(name string) *link.Link { return s.links[name] }

// StartService returns once the service accepts connections. It leaves a running one alone.
func (s *System) StartService(ctx context.Context, name string) error {
	service, err := s.service(name)
	if err != nil {
		return err
	}
	if service.program != nil {
		if _, exited := service.program.Exited(); !exited {
			return nil
		}
		if err := s.StopService(ctx, name); err != nil {
			return err
		}
	}
	program, err := s.stack.StartService(ctx, service.spec)
	if err != nil {
		return fmt.Errorf("cannot start the service %q: %w", name, err)
	}
	err = poll.Until(ctx, serviceStartLimit, func(ctx context.Context) error {
		if status, exited := program.Exited(); exited {
			return poll.Stop(fmt.Errorf("it ended with %s", status))
		}
		if program.Accepts(ctx, service.spec.Address) != nil {
			return fmt.Errorf("nothing listens on port %d; it must stay in the foreground and listen there", service.spec.Address.Port)
		}
		return nil
	})
	if err != nil {
		_ = program.Stop() // Closing the system removes whatever is left.
		return fmt.Errorf("the service %q did not start: %w%s", name, err, quote(lastLines(readLog(program)), s.file.Secrets))
	}
	service.program = program
	return nil
}

// StopService returns once the service refuses connections. It leaves a stopped one alone.
func (s *System) StopService(_ context.Context, name string) error {
	service, err := s.service(name)
	if err != nil || service.program == nil {
		return err
	}
	program := service.program
	service.program = nil
	err = program.Stop()
	if err == nil && len(service.spec.Command) > 0 {
		err = vacancy.Check(service.spec.Address.String())
	}
	if err != nil {
		return fmt.Errorf("cannot stop the service %q: %w", name, err)
	}
	return nil
}

func (s *System) service(name string) (*service, error) {
	if service := s.services[name]; service != nil {
		return service, nil
	}
	if s.file.Services[name].Real {
		return nil, fmt.Errorf("the service %q is real, so it is not ours to stop or start; give it an image or a command", name)
	}
	return nil, unknown("service", name, s.file.Services)
}
