// Package wiring works out the Spring properties that connect an unchanged application to mocks and
// open its actuator, and checks that a running gateway's routes end where they should.
package wiring

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/bootjar"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// Change is what a scenario alters in one app.
type Change struct {
	// Profiles are activated after those of the harness file.
	Profiles []string
	// Overlays are Spring YAML texts, of which later ones win.
	Overlays []string
	Routes   []RouteChange
}

// Config gives an app's config as its team means it: changed as the scenario asks, with the routes
// that the harness file declares, and with upstreams at their own addresses. It is nil for an app
// whose config files are unknown. It refuses a route that nothing stands in for.
func Config(file *harness.File, name string, change Change) (*springconfig.Config, error) {
	source, err := openSource(file, name, change, nominalPlaces(file))
	if err != nil {
		return nil, err
	}
	defer source.close()
	config, err := source.load(source.app.Routes)
	if err != nil {
		return nil, err
	}
	if source.app.URL == "" {
		if err := source.check(config); err != nil {
			return nil, err
		}
	}
	if len(source.options.Paths) == 0 {
		return nil, nil
	}
	if err := config.RequireProfiles(change.Profiles); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return config, nil
}

// source is all that one app's config is read from.
type source struct {
	file    *harness.File
	name    string
	app     harness.App
	change  Change
	options springconfig.Options
	// jar is nil, and jarError says why, when the app's jar cannot be read. An image has neither.
	jar      *bootjar.Jar
	jarError error
}

func openSource(file *harness.File, name string, change Change, places Places) (*source, error) {
	app, ok := file.App(name)
	if !ok {
		return nil, fmt.Errorf("%s has no app %q; it has %s", file.Path, name, strings.Join(file.AppNames(), ", "))
	}
	s := &source{file: file, name: name, app: app, change: change, options: springconfig.Options{
		Paths:       slices.Concat(app.Config, app.ExternalConfig),
		Profiles:    slices.Concat(app.Profiles, change.Profiles),
		Overlays:    change.Overlays,
		Properties:  places.pointers(file),
		Env:         app.Env,
		SpringCloud: app.SpringCloud,
	}}
	maps.Copy(s.options.Properties, app.Properties)
	if len(app.ExternalConfig) > 0 {
		s.options.Properties["spring.cloud.config.enabled"] = "false"
	}
	if app.Jar != "" {
		s.jar, s.jarError = bootjar.Open(app.Jar)
	}
	if s.jar != nil {
		s.options.MVC = s.jar.IsWebMVC()
	}
	if s.jar != nil && len(s.options.Paths) == 0 && s.jar.HasConfig() {
		s.options.FS, s.options.Paths = s.jar, []string{bootjar.ClassesDir}
	}
	return s, nil
}

func (s *source) close() {
	if s.jar != nil {
		s.jar.Close()
	}
}

// load reads the config with the scenario's route changes, and with the declared routes first,
// which is where the gateway puts those that are written in Java.
func (s *source) load(declared []harness.DeclaredRoute) (*springconfig.Config, error) {
	config, err := s.loadForRelease()
	if err != nil || len(declared)+len(s.change.Routes) == 0 {
		return config, err
	}
	routes, err := s.changedRoutes(config)
	if err != nil {
		return nil, err
	}
	var list layer
	list.setRoutes(config.Prefix, append(declaredRoutes(declared), routes...))
	options := s.options
	options.Overlays = append(slices.Clone(options.Overlays), list.yaml())
	return springconfig.Load(options)
}

// loadForRelease trusts the jar over a build file, since the release decides which keys count.
func (s *source) loadForRelease() (*springconfig.Config, error) {
	config, err := springconfig.Load(s.options)
	if err != nil || s.jar == nil || s.jar.SpringCloud() == "" {
		return config, err
	}
	built := s.jar.SpringCloud()
	agrees := strings.HasPrefix(config.Release.Name, built)
	switch {
	case agrees && !config.Release.Assumed():
		return config, nil
	case s.app.SpringCloud != "":
		return nil, fmt.Errorf("%s says spring-cloud: %s, but %s holds Spring Cloud %s; correct the key or remove it", s.file.Path, s.app.SpringCloud, s.app.Jar, built)
	}
	s.options.SpringCloud = built
	return springconfig.Load(s.options)
}

// check refuses a config that the harness cannot run faithfully, or cannot keep from real upstreams.
func (s *source) check(config *springconfig.Config) error {
	if remote, ok := ServedBy(config); ok && len(s.app.ExternalConfig) == 0 {
		return fmt.Errorf("%s: %s gets settings from %s, and without them scenarios would verify defaults; "+
			"save what is served as a file and name it under external-config in %s, "+
			"or set spring.cloud.config.enabled: false under properties if nothing that matters is served",
			remote.Origin.Place(), s.name, strings.TrimPrefix(remote.What, "config imported from "), s.file.Path)
	}
	for _, route := range config.Routes {
		err := s.checkRoute(route)
		if err != nil && strings.HasPrefix(route.Origin.File, "overlay") {
			// The line would be one of a list that the harness wrote.
			return fmt.Errorf("route %q %w", route.ID, err)
		}
		if err != nil {
			return fmt.Errorf("%s: route %q %w", route.Origin.Place(), route.ID, err)
		}
	}
	return nil
}

// ServedBy finds the server from which an app fetches config, as opposed to a file that it imports.
func ServedBy(config *springconfig.Config) (springconfig.Unknown, bool) {
	remote, ok := config.Remote()
	return remote, ok && !strings.HasPrefix(remote.What, "an import")
}
