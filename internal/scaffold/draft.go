package scaffold

import (
	"fmt"
	"strings"

	"github.com/breakertest/breakertest/internal/bootjar"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/wiring"
)

// draft is a harness file in the making. Its exported fields are for the template.
type draft struct {
	*harness.File
	// Comments explain mocks and services, by name.
	Comments map[string]string
	// Token is the Authorization header's value, if the gateway wants one.
	Token      string
	JavaRoutes bool

	module module
	config *springconfig.Config
	// jar is nil until the project is built.
	jar    *bootjar.Jar
	result Result
}

func newDraft(options Options) (*draft, error) {
	module, err := findModule(options.Dir)
	if err != nil {
		return nil, err
	}
	d := &draft{module: module, Comments: map[string]string{}}
	gateway := harness.App{Profiles: options.Profiles}
	if gateway.Jar, d.jar, err = module.findJar(); err == nil {
		defer d.jar.Close()
		err = d.jar.Check(false)
	}
	if err != nil {
		d.toDo("%v", err)
	}
	if err := d.readConfig(&gateway, options); err != nil {
		return nil, err
	}
	d.File = wiring.DefaultMocks(d.config)
	d.Gateway, d.Services = gateway, map[string]harness.Service{}
	d.addJavaRoutes()
	d.describeRoutes()
	d.addContacts()

	if len(gateway.Config)+len(gateway.ExternalConfig) > 0 {
		d.result.Next = append(d.result.Next, "breakertest generate")
	}
	d.result.Next = append(d.result.Next, "breakertest run")
	return d, nil
}

func (d *draft) readConfig(gateway *harness.App, options Options) (err error) {
	load := springconfig.Options{Profiles: options.Profiles}
	if folder := d.module.configFolder(); folder != "" {
		load.Paths, gateway.Config = []string{folder}, []string{d.module.relative(folder)}
	}
	for _, path := range options.ExternalConfig {
		load.Paths, gateway.ExternalConfig = append(load.Paths, path), append(gateway.ExternalConfig, d.module.relative(path))
	}
	if options.NoConfigServer {
		gateway.Properties = map[string]string{"spring.cloud.config.enabled": "false"}
		load.Properties = gateway.Properties
	}
	if d.jar != nil {
		load.SpringCloud = d.jar.SpringCloud()
	}
	if d.config, err = springconfig.Load(load); err != nil {
		return err
	}
	if remote, ok := wiring.ServedBy(d.config); ok && len(options.ExternalConfig) == 0 {
		return d.askForServedConfig(remote)
	}
	d.result.Notes = append(d.result.Notes, d.config.ProfileDoubts()...)
	if len(d.config.InactiveProfiles) > 0 && len(options.Profiles) == 0 {
		d.note("These profiles are not active: %s. If production uses one, delete %s and run init again with --profile.",
			strings.Join(d.config.InactiveProfiles, ", "), harness.DefaultPath)
	}
	return nil
}

func (d *draft) askForServedConfig(remote springconfig.Unknown) error {
	name := "APPLICATION"
	if setting, ok := d.config.Lookup("spring.application.name"); ok && setting.Known {
		name = setting.Value
	}
	return fmt.Errorf("%s: the gateway gets settings from %s, and without them scenarios would verify defaults instead of production.\n"+
		"Save what is served (a Spring Cloud Config server has it at /%s-%s.yml), then run init again with --external-config FILE.\n"+
		"If nothing that matters is served, use --no-config-server",
		remote.Origin.Place(), strings.TrimPrefix(remote.What, "config imported from "), name, d.config.Profiles[len(d.config.Profiles)-1])
}

func (d *draft) addJavaRoutes() {
	origin := d.config.Java.Routes
	uris := d.module.javaURIs()
	if d.JavaRoutes = !origin.IsDefault() || len(uris) > 0; !d.JavaRoutes {
		return
	}
	d.note("Some routes are written in code. Declare them under gateway.routes, so that generate and the warm-up know of them.")
	for _, uri := range uris {
		address, err := harness.Address(uri)
		if err != nil {
			continue
		}
		if strings.HasPrefix(address, "lb:") {
			wiring.AddMock(d.File, uri, "")
		} else {
			d.toDo("A route in code goes to %s, and no setting can point it at a mock. Take its uri from a property, "+
				`and give a mock properties: {that.property: "{url}"}; or name the address as a real service.`, address)
		}
	}
}

func (d *draft) describeRoutes() {
	routes := map[string][]string{}
	for _, route := range d.config.Routes {
		if name := wiring.AddMock(d.File, route.URI.Value, ""); name != "" {
			routes[name] = append(routes[name], route.ID)
		} else if route.Proxies() {
			d.toDo("The uri of route %q (%s) is no address that a mock could stand in for. Set what it needs under gateway.properties, and add a mock.", route.ID, route.Origin.Place())
		}
	}
	for _, name := range d.MockNames() {
		mock := d.Mocks[name]
		standsFor := mock.Addresses[len(mock.Addresses)-1]
		if len(mock.Properties) > 0 {
			standsFor = "an address from the environment"
		}
		if len(routes[name]) > 0 {
			standsFor += " (route " + strings.Join(routes[name], ", ") + ")"
		}
		d.found("mock %s stands in for %s", name, standsFor)
	}
	if d.config.MVC && d.jar == nil {
		d.toDo("This is a WebMVC gateway, whose actuator does not list its routes. Start it yourself, and replace gateway.jar with gateway.url.")
	}
	if d.value(d.config.Prefix+".discovery.locator.enabled") == "true" {
		d.note("The discovery locator makes a route for each mock. Add your registered services under mocks, by name.")
	} else if len(d.config.Routes) == 0 && !d.JavaRoutes {
		d.note("The config has no routes. If they are in a profile, name it with --profile; `breakertest lint` shows keys that Spring ignores.")
	}
}

func (d *draft) found(format string, args ...any) {
	d.result.Found = append(d.result.Found, fmt.Sprintf(format, args...))
}

func (d *draft) toDo(format string, args ...any) {
	d.result.ToDo = append(d.result.ToDo, fmt.Sprintf(format, args...))
}

func (d *draft) note(format string, args ...any) {
	d.result.Notes = append(d.result.Notes, fmt.Sprintf(format, args...))
}
