package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/bootjar"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/token"
	"github.com/breakertest/breakertest/internal/wiring"
)

// Options configures a Launcher.
type Options struct {
	File *harness.File
	// Runtime is auto (the default), container or process.
	Runtime string
	// Links is set if some scenario delays or cuts a link.
	Links bool
	// Notify receives a line about a choice or a wait. It may be called concurrently.
	Notify func(string)
	// Provide, if set, is called before an app's jar is needed. Such jars come from a cache, and last.
	Provide func(ctx context.Context, app string) error
}

// Launcher starts the systems of one run. It is safe for concurrent use.
type Launcher struct {
	options Options
	runtime *stack.Runtime
	minter  *token.Minter
	// attached is the system that is using a gateway given by URL.
	attached atomic.Pointer[System]
}

// NewLauncher picks the runtime, checks its prerequisites and clears what killed runs have left.
func NewLauncher(ctx context.Context, options Options) (*Launcher, error) {
	file := options.File
	if options.Notify == nil {
		options.Notify = func(string) {}
	}
	if options.Provide == nil {
		if err := checkJar(file.Key(), file.Gateway); err != nil {
			return nil, err
		}
	}
	needs := stack.Options{
		Kind:      options.Runtime,
		JREImage:  jreImage(file),
		LocalOnly: localOnly(file),
		Notify:    options.Notify,
	}
	if options.Links && needs.Kind == stack.Container {
		return nil, errors.New("a step on a link needs a proxy on this machine's loopback, which containers cannot reach; use --runtime process")
	} else if options.Links {
		needs.LocalOnly = cmp.Or(needs.LocalOnly, "a scenario's link runs through a proxy on this machine's loopback")
	}
	for _, name := range file.ServiceNames() {
		needs.Services = append(needs.Services, stack.Service{Image: file.Services[name].Image, Command: file.Services[name].Command})
	}
	if file.Gateway.URL == "" {
		for _, name := range file.AppNames() {
			app, _ := file.App(name)
			needs.Jars = needs.Jars || app.Jar != ""
			if app.Image != "" {
				needs.AppImages = append(needs.AppImages, app.Image)
			}
		}
	} else if slices.Contains([]string{"", stack.Auto, stack.Container}, needs.Kind) {
		needs.Kind = stack.Process // A running gateway is on no network of ours.
	}
	minter, err := token.New(file)
	if err != nil {
		return nil, err
	}
	runtime, err := stack.Open(ctx, needs)
	if err != nil {
		return nil, err
	}
	return &Launcher{options: options, runtime: runtime, minter: minter}, nil
}

// localOnly names a service that exists only on this machine's loopback.
func localOnly(file *harness.File) string {
	for _, name := range file.ServiceNames() {
		service := file.Services[name]
		if !service.Real && service.Image == "" {
			return fmt.Sprintf("the service %q is a local command", name)
		}
		if service.Real && slices.ContainsFunc(slices.AppendSeq(slices.Clone(service.Addresses), maps.Values(service.Properties)), isLocal) {
			return fmt.Sprintf("the real service %q is on this machine's loopback", name)
		}
	}
	return ""
}

// isLocal takes a URL or a host name.
func isLocal(address string) bool {
	parsed, err := url.Parse(address)
	return harness.IsLocal(address) || err == nil && harness.IsLocal(parsed.Hostname())
}

func checkJar(name string, app harness.App) error {
	if app.Jar == "" {
		return nil
	}
	info, err := os.Stat(app.Jar)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("the jar of %q is missing: %s; build it (mvn package, or gradle bootJar), or correct the harness file", name, app.Jar)
	case err != nil:
		return fmt.Errorf("cannot read the jar of %q: %w", name, err)
	case info.IsDir():
		return fmt.Errorf("the jar of %q is a folder: %s; name the jar itself in the harness file", name, app.Jar)
	}
	return nil
}

// Runtime is container or process.
func (l *Launcher) Runtime() string { return l.runtime.Kind() }

// Start returns once every app is ready, and its calls are known to end at our mocks or at services
// that the harness file names. If it fails, it leaves nothing running.
func (l *Launcher) Start(ctx context.Context, setup Setup) (*System, error) {
	file := l.options.File
	configs, err := Resolve(file, setup)
	if err != nil {
		return nil, err
	}
	setup = setup.normal()
	if err := l.provideJars(ctx, setup); err != nil {
		return nil, err
	}
	programs, err := l.runtime.NewStack()
	if err != nil {
		return nil, err
	}
	s := &System{
		Apps: map[string]*App{}, Mocks: map[string][]*mock.Client{}, Versions: l.runtime.Versions(), Owned: file.Gateway.URL == "",
		file: file, configs: configs, minter: l.minter, shapes: map[string]map[string]string{},
		stack: programs, hosts: hostNames{}, services: map[string]*service{},
		places: wiring.Places{
			Mocks: map[string][]wiring.Endpoint{}, Services: map[string]wiring.Endpoint{}, Apps: map[string]wiring.Endpoint{},
			Registered: setup.Registered,
		},
	}
	switch {
	case s.Owned:
		err = l.start(ctx, s, setup)
	case l.attached.CompareAndSwap(nil, s):
		s.onClose(func() { l.attached.Store(nil) })
		err = s.attach(ctx)
	default:
		err = errors.New("a gateway that is given by url serves one scenario at a time; leave out --parallel")
	}
	if err != nil {
		return nil, errors.Join(cmp.Or(ctx.Err(), err), s.Close())
	}
	return s, nil
}

func (l *Launcher) provideJars(ctx context.Context, setup Setup) error {
	for _, name := range setup.appNames() {
		app, _ := l.options.File.App(name)
		if app.Jar != "" && l.options.Provide != nil {
			if err := l.options.Provide(ctx, name); err != nil {
				return err
			}
		}
		if err := checkJar(name, app); err != nil {
			return err
		}
	}
	return nil
}

func (l *Launcher) start(ctx context.Context, s *System, setup Setup) error {
	l.options.Notify("Starting " + setup.describe(s.file.Key()))
	if err := s.placeApps(setup); err != nil {
		return err
	}
	s.Apps[Gateway].spec.Lasting = l.options.Provide != nil
	if err := s.placeServices(l.Runtime()); err != nil {
		return err
	}
	if err := s.placeLinks(setup.Links); err != nil {
		return err
	}
	if err := s.startUpstreams(ctx, setup); err != nil {
		return err
	}
	if err := s.startApps(ctx, setup); err != nil {
		return withJavaRemedy(err, l.Runtime())
	}
	if jar, err := bootjar.Open(s.file.Gateway.Jar); err == nil { // An image has no jar to read.
		maps.Copy(s.Versions, jar.Versions())
		jar.Close()
	}
	if flags := s.Apps[Gateway].spec.JVMFlags(); len(flags) > 0 {
		s.Versions["JVM flags"] = strings.Join(flags, " ")
	}
	if s.file.Gateway.Jar != "" && !setup.Production {
		s.Versions["JVM"] = "tuned to start quickly, and so slower than in production"
	} else if setup.Production {
		s.Versions["JVM"] = "its own defaults"
	}
	if s.Apps[Eureka] != nil {
		s.registry = newRegistry(s, s.configs)
	}
	// A gateway may make routes from what the registry lists.
	if err := s.registry.restore(ctx); err != nil {
		return err
	}
	if err := s.describeApps(ctx); err != nil {
		return err
	}
	return s.checkRoutes(ctx)
}

// Close ends every system that still runs or is starting.
func (l *Launcher) Close() error {
	if s := l.attached.Load(); s != nil {
		_ = s.Close() // The runtime reports the same error.
	}
	return l.runtime.Close()
}
