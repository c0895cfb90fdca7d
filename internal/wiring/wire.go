package wiring

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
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

	file       *harness.File
	app        harness.App
	places     Places
	properties layer
	// config is nil for an app that is given by URL.
	config *springconfig.Config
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
		source.jarError = source.jar.CheckGateway()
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
	if w.properties, err = w.layers(source, config); err != nil {
		return nil, err
	}
	w.ActuatorPath, w.config = actuatorPath(config), config
	return w, nil
}

func (w *Wiring) layers(source *source, config *springconfig.Config) (layer, error) {
	var overlays layer
	overlays, err := springconfig.Flatten("overlay", strings.Join(source.change.Overlays, "\n---\n"))
	if err != nil {
		return nil, err
	}
	routes, err := w.redirectRoutes(source, config)
	if err != nil {
		return nil, err
	}
	given, err := merge(source.served(config), sortedLayer(w.places.pointers(w.file)), sortedLayer(w.app.Properties), observability(config), overlays)
	if err != nil {
		return nil, err
	}
	if len(routes) > 0 {
		given = given.without(oldPrefix + ".routes").without(newPrefix + ".routes")
	}
	var profiles layer
	if len(source.options.Profiles) > 0 {
		profiles.set("spring.profiles.active", strings.Join(source.options.Profiles, ","))
	}
	return merge(given, profiles, routes, w.redirectSettings(config), w.discovery(source, config, overlays), w.isolation(source, config), source.actuator(config))
}

var wholeNumberMetadata = regexp.MustCompile(`\.routes\[\d+\]\.metadata\b.*=(0|-?[1-9]\d{0,8})$`)

// JSON is the value for spring.application.json. The further properties win over all others.
func (w *Wiring) JSON(further map[string]string) string {
	properties := w.properties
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

// redirectSettings points every other setting that holds a mock's address at the mock, for routes
// and clients that are written in Java.
func (w *Wiring) redirectSettings(config *springconfig.Config) layer {
	all := layer(config.Under("")).without(oldPrefix).without(simpleInstances).without("spring.config")
	// With a key set given, the issuer is never contacted, only compared with the tokens' claim.
	if all.value(jwtPrefix+".jwk-set-uri") != "" {
		all = all.without(jwtPrefix + ".issuer-uri")
	}
	redirected := map[string]bool{}
	for i, property := range all {
		if url, ok := w.redirect(property.Value); ok {
			all[i].Value, redirected[outermostList(property.Key)] = url, true
		}
	}
	return slices.DeleteFunc(all, func(p springconfig.Property) bool { return !redirected[outermostList(p.Key)] })
}

const jwtPrefix = "spring.security.oauth2.resourceserver.jwt"

var (
	plainURL  = regexp.MustCompile(`^(?i:https?)://[^/?#\s,]+([^\s,]*)$`)
	listIndex = regexp.MustCompile(`\[\d+\].*`)
)

func (w *Wiring) redirect(value string) (string, bool) {
	match := plainURL.FindStringSubmatch(value)
	if match == nil {
		return "", false
	}
	name, _ := w.file.StandsFor(strings.TrimSuffix(value, match[1]))
	instances := w.places.instances(name)
	if len(instances) == 0 || name == harness.Registry {
		return "", false
	}
	return instances[0].url() + match[1], true
}

// outermostList is the key of the list that must be given whole to change a key, or else the key itself.
func outermostList(key string) string { return listIndex.ReplaceAllString(key, "") }
