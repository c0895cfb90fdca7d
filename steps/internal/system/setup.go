package system

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/wiring"
)

const (
	// Gateway is the name of the app under test.
	Gateway = harness.Gateway
	// Eureka is the name of the on-demand app that serves as the registry.
	Eureka = harness.Registry

	maxInstances = 20
)

// Setup is what a scenario's config steps ask for.
type Setup struct {
	// Apps are the gateway, which runs even if it is left out, and on-demand Spring services of
	// the harness file, each replacing the mock of its name.
	Apps map[string]AppSetup `json:",omitempty"`
	// Instances gives the mocks that have more than one instance.
	Instances map[string]int `json:",omitempty"`
	// Registered names the mocks found through Eureka, not the simple discovery client.
	// If there are any, Eureka runs.
	Registered []string `json:",omitempty"`
	// Links names the services that the apps reach through a proxy, which can delay or cut the link.
	Links []string `json:",omitempty"`
	// Production has the apps' JVMs keep their own defaults.
	Production bool `json:",omitempty"`
}

// AppSetup is what a scenario lays over one app's config.
type AppSetup = wiring.Change

// RouteChange changes the route with its ID, or adds it.
type RouteChange = wiring.RouteChange

// Key is equal for setups that can share a system.
func (s Setup) Key() string {
	key, _ := json.Marshal(s.normal()) // Strings, numbers and maps of them always marshal.
	return string(key)
}

// normal spells out what is implied and drops what says nothing.
func (s Setup) normal() Setup {
	normal := Setup{
		Apps:       map[string]AppSetup{Gateway: {}},
		Instances:  maps.Clone(s.Instances),
		Registered: slices.Compact(slices.Sorted(slices.Values(s.Registered))),
		Links:      slices.Compact(slices.Sorted(slices.Values(s.Links))),
		Production: s.Production,
	}
	if len(s.Registered) > 0 {
		normal.Apps[Eureka] = AppSetup{}
	}
	for name, app := range s.Apps {
		// Appending nothing to nil makes an empty list nil.
		normal.Apps[name] = AppSetup{
			Profiles: append([]string(nil), app.Profiles...),
			Overlays: append([]string(nil), app.Overlays...),
			Routes:   append([]RouteChange(nil), app.Routes...),
		}
	}
	maps.DeleteFunc(normal.Instances, func(_ string, count int) bool { return count == 1 })
	return normal
}

func (s Setup) appNames() []string { return slices.Sorted(maps.Keys(s.Apps)) }

// describe lists the apps, as in: eureka, gateway (profile discovery).
func (s Setup) describe(underTest string) string {
	names := s.appNames()
	for i, name := range names {
		if name == Gateway {
			names[i] = underTest
		}
		if profiles := s.Apps[name].Profiles; len(profiles) > 0 {
			names[i] += " (profile " + strings.Join(profiles, ",") + ")"
		}
	}
	if s.Production {
		return strings.Join(names, ", ") + " with the JVM's own defaults"
	}
	return strings.Join(names, ", ")
}

// Resolve checks a setup and gives each app's config as the user meant it, or nil for an app
// with no config files. It starts nothing.
func Resolve(file *harness.File, setup Setup) (map[string]*springconfig.Config, error) {
	if err := checkMocks(file, setup); err != nil {
		return nil, err
	}
	setup = setup.normal()
	if file.Gateway.URL != "" {
		if err := checkAttachable(file, setup); err != nil {
			return nil, err
		}
	}
	configs := map[string]*springconfig.Config{}
	for _, name := range setup.appNames() {
		if _, ok := file.App(name); !ok {
			return nil, unknown("app", name, file.Apps)
		}
		var err error
		if configs[name], err = wiring.Config(file, name, setup.Apps[name]); err != nil {
			return nil, err
		}
	}
	return configs, nil
}

func checkMocks(file *harness.File, setup Setup) error {
	for _, name := range append(slices.Sorted(maps.Keys(setup.Instances)), setup.Registered...) {
		if _, runs := setup.Apps[name]; runs {
			return fmt.Errorf("%q runs as a real app here, and only a mock can have several instances or be registered with Eureka", name)
		}
		if _, ok := file.Mocks[name]; !ok {
			return unknown("mock", name, file.Mocks)
		}
		if count, ok := setup.Instances[name]; ok && (count < 1 || count > maxInstances) {
			return fmt.Errorf("%q cannot have %d instances: a mock has 1 to %d", name, count, maxInstances)
		}
	}
	if _, ok := file.Apps[Eureka]; !ok && len(setup.Registered) > 0 {
		return fmt.Errorf("registering %q needs a Eureka server; add its jar or image to the harness file as apps.%s", setup.Registered[0], Eureka)
	}
	return nil
}
