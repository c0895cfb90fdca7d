package springconfig

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/probe"
)

// RunningApp is the Origin.File of a value that only the running app showed.
const RunningApp = "the running app"

// running is what a running app showed, beside what its files say.
type running struct {
	app   probe.App
	files *Config
}

// InForce lays what a running app showed over its files, of which there may be none. An app that showed
// only its routes keeps the files' settings.
func (c *Config) InForce(app probe.App) *Config {
	if c == nil {
		// With no source to read, nothing can fail.
		c, _ = Load(Options{})
	}
	if c.running != nil {
		c = c.running.files
	}
	files := *c
	if app.Kind != "" {
		files.MVC = app.Kind == probe.WebMVCGateway
	}
	live := files
	live.running = &running{app, &files}
	if app.Kind == probe.WebFluxGateway {
		live.ResponseTimeout = live.clientTimeout(files.ResponseTimeout, app.ResponseTimeout)
		live.ConnectTimeout = live.clientTimeout(files.ConnectTimeout, app.ConnectTimeout)
	}
	live.bindRunningRoutes()
	if !slices.ContainsFunc(live.Routes, func(r Route) bool { return r.Opaque }) {
		live.Java.Routes = Origin{}
	}
	live.Unknowns = slices.DeleteFunc(slices.Clone(files.Unknowns), func(u Unknown) bool {
		return live.Probed() || u.What == routesInCode || u.What == routesFromDiscovery
	})
	return &live
}

// Probed reports whether the breakers' settings were read from the running app.
func (c *Config) Probed() bool {
	return c.running != nil && (c.running.app.Defaults != nil || len(c.running.app.Breakers) > 0)
}

func (c *Config) clientTimeout(inFiles Duration, seen time.Duration) Duration {
	if seen == 0 && !c.Probed() {
		return inFiles
	}
	return settle(inFiles, seen, "")
}

// settle gives a setting the value that is in force. code is where that may have been set, or empty.
func settle[T any](inFiles Setting[T], seen T, code string) Setting[T] {
	readable := inFiles.Known || inFiles.Origin.Tentative()
	if readable && show(inFiles.Value) == show(seen) {
		inFiles.Known, inFiles.Origin.Doubt = true, ""
		return inFiles
	}
	origin := Origin{File: RunningApp, Code: code, Secret: inFiles.Origin.Secret}
	if readable && !inFiles.Origin.IsDefault() && !origin.Secret {
		origin.InFiles = FileValue{Value: show(inFiles.Value), File: inFiles.Origin.File, Line: inFiles.Origin.Line}
	}
	return Setting[T]{Value: seen, Known: true, Origin: origin}
}

// show writes a value as a config file would. Resilience4j keeps its rates as float32.
func show[T any](value T) string {
	switch v := any(value).(type) {
	case time.Duration:
		return FormatDuration(v)
	case float64:
		return fmt.Sprint(float32(v))
	case []string:
		if len(v) == 0 {
			return "none"
		}
		return strings.Join(slices.Sorted(slices.Values(v)), ", ")
	}
	return fmt.Sprint(value)
}

// Override is a value in a file that is not the one in force.
type Override struct {
	// Breaker or Route is whose setting it is. With neither, it is the gateway's HTTP client's.
	Breaker, Route string
	// Key is such as sliding-window-size.
	Key, InForce string
	InFiles      FileValue
	// Code is the place in the sources that is likely to set it, or empty.
	Code string
}

func (o Override) String() string {
	owner := "the HTTP client"
	if o.Breaker != "" {
		owner = fmt.Sprintf("breaker %q", o.Breaker)
	} else if o.Route != "" {
		owner = fmt.Sprintf("route %q", o.Route)
	}
	text := fmt.Sprintf("%s runs with %s %s, not the %s of %s", owner, o.Key, o.InForce, o.InFiles.Value, o.InFiles.Place())
	if o.Code != "" {
		text += "; see " + o.Code
	}
	return text
}

// Overrides lists the values in the files that the running app does not have.
func (c *Config) Overrides() []Override {
	var all []Override
	add := func(breaker, route string, found ...Override) {
		for _, o := range found {
			if o.InFiles != (FileValue{}) {
				o.Breaker, o.Route = breaker, route
				all = append(all, o)
			}
		}
	}
	for _, name := range c.BreakerNames() {
		add(name, "", c.Breaker(name).overrides()...)
	}
	add("", "", overridden("response-timeout", c.ResponseTimeout), overridden("connect-timeout", c.ConnectTimeout))
	for _, r := range c.Routes {
		if r.ResponseTimeout != c.ResponseTimeout {
			add("", r.ID, overridden("response-timeout", r.ResponseTimeout))
		}
		if r.ConnectTimeout != c.ConnectTimeout {
			add("", r.ID, overridden("connect-timeout", r.ConnectTimeout))
		}
	}
	return all
}

func overridden[T any](key string, s Setting[T]) Override {
	inForce := show(s.Value)
	if inForce == "0s" && strings.Contains(key, "timeout") {
		inForce = "none"
	}
	return Override{Key: key, InForce: inForce, InFiles: s.Origin.InFiles, Code: s.Origin.Code}
}
