package wiring

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/properties"
	"github.com/breakertest/breakertest/internal/springconfig"
)

const (
	oldPrefix = "spring.cloud.gateway"
	newPrefix = "spring.cloud.gateway.server.webflux"
)

// Wiring connects one app to the rest of a system.
type Wiring struct {
	// ActuatorPath is the actuator's base path on a management port of its own, such as /actuator.
	ActuatorPath string
	Tracing      Tracing

	file       *harness.File
	app        harness.App
	places     Places
	properties layer
	// config is nil for an app that is given by URL.
	config *springconfig.Config
	// withoutProbe are the properties for an app whose breaker events must come from its actuator.
	withoutProbe layer
	// balanced has the names, spelt exactly, whose instances the harness decides, and whose they are.
	balanced map[string]string
	// textMetadata is set when routes come from a .properties file, where numbers too are text.
	textMetadata bool
}

// Wire works out the properties for an app that is about to start. For a gateway that is given by
// URL, nothing can be set, and only Upstreams is of use.
func Wire(file *harness.File, name string, change Change, places Places) (*Wiring, error) {
	source, err := openSource(file, name, change, nominalPlaces(file))
	if err != nil {
		return nil, err
	}
	defer source.close()
	w := &Wiring{ActuatorPath: "/actuator", file: file, app: source.app, places: places, balanced: map[string]string{}}
	if source.app.URL != "" {
		return w, nil
	}
	if source.jar != nil && name == harness.Gateway {
		source.jarError = source.jar.Check(file.IsService)
	}
	if source.jarError != nil {
		return nil, source.jarError
	}
	config, err := source.load(nil)
	if err != nil {
		return nil, err
	}
	if err := source.check(config); err != nil {
		return nil, err
	}
	if w.properties, err = w.layers(source, config, observability()); err != nil {
		return nil, err
	}
	if w.withoutProbe, err = w.layers(source, config, append(observability(), eventBuffers(config)...)); err != nil {
		return nil, err
	}
	w.ActuatorPath, w.config, w.Tracing = actuatorPath(config), config, w.tracing(source, config)
	return w, nil
}

func (w *Wiring) layers(source *source, config *springconfig.Config, evidence layer) (layer, error) {
	var overlays layer
	overlays, err := springconfig.Flatten("overlay", strings.Join(source.change.Overlays, "\n---\n"))
	if err != nil {
		return nil, err
	}
	routes, err := w.redirectRoutes(source, config)
	if err != nil {
		return nil, err
	}
	// The harness's own JSON takes the place of the app's.
	own, err := springconfig.Flatten(properties.JSONVariable, w.app.Env[properties.JSONVariable])
	if err != nil {
		return nil, err
	}
	given, err := merge(source.served(config), own, sortedLayer(w.places.pointers(w.file)), sortedLayer(w.app.Properties), evidence, overlays)
	if err != nil {
		return nil, err
	}
	if len(routes) > 0 {
		for _, prefix := range []string{oldPrefix, newPrefix, oldPrefix + ".mvc", oldPrefix + ".server.webmvc"} {
			given = given.without(prefix + ".routes")
		}
	}
	var profiles layer
	if len(source.options.Profiles) > 0 {
		profiles.set("spring.profiles.active", strings.Join(source.options.Profiles, ","))
	}
	return merge(given, profiles, routes, w.redirectSettings(source, config), w.discovery(source, config, overlays), w.isolation(source, config), source.actuator(config))
}

var wholeNumberMetadata = regexp.MustCompile(`\.routes\[\d+\]\.metadata\b.*=(0|-?[1-9]\d{0,8})$`)

// JSON is the value for spring.application.json. The further properties win over all others.
func (w *Wiring) JSON(further map[string]string) string { return w.json(w.properties, further) }

// JSONWithoutProbe is JSON for an app that the probe cannot read. Its actuator keeps more breaker events.
func (w *Wiring) JSONWithoutProbe(further map[string]string) string {
	return w.json(w.withoutProbe, further)
}

func (w *Wiring) json(properties layer, further map[string]string) string {
	for key := range further {
		properties = properties.without(key)
	}
	var members []string
	for _, property := range slices.Concat(properties, sortedLayer(further)) {
		value := quoteJSON(property.Value)
		// Metadata is untyped, so its readers get just what the source had.
		if !w.textMetadata && wholeNumberMetadata.MatchString(property.Key+"="+property.Value) {
			value = property.Value
		}
		members = append(members, quoteJSON(property.Key)+":"+value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// redirectRoutes gives the whole list of routes, or nothing if the gateway's own list will do.
func (w *Wiring) redirectRoutes(source *source, config *springconfig.Config) (layer, error) {
	routes, changed := rawRoutes(config), len(source.change.Routes) > 0
	for _, route := range config.Routes {
		w.textMetadata = w.textMetadata || path.Ext(route.Origin.File) == ".properties"
		name, ok := w.file.StandsFor(route.URI.Value)
		if !ok || isBalanced(route.URI.Value) || w.file.Services[name].Real {
			continue
		}
		instances := w.places.instances(name)
		if len(instances) == 0 {
			return nil, fmt.Errorf("route %q goes to %q, which is not running; start it in the scenario, or add a mock of that name", route.ID, name)
		}
		routes[route.Index] = routes[route.Index].without("uri")
		routes[route.Index].set("uri", instances[0].url())
		changed = true
	}
	var list layer
	if changed {
		list.setRoutes(routesPrefix(config), routes)
	}
	return list, nil
}

// routesPrefix keeps to the old prefix of a gateway of unknown age. Moving its routes to the new
// one would lose them on an older release, and on a newer one revive routes that production lacks.
func routesPrefix(config *springconfig.Config) string {
	if config.Release.Assumed() && len(config.Under(oldPrefix+".routes")) > 0 {
		return oldPrefix
	}
	return config.Prefix
}
