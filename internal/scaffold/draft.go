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

	module module
	code   code
	load   springconfig.Options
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
	app := harness.App{Profiles: options.Profiles, Properties: map[string]string{}}
	if app.Jar, d.jar, err = module.findJar(); err == nil {
		defer d.jar.Close()
		err = d.jar.Check(true)
	}
	if err != nil {
		d.toDo("%v", err)
	}
	d.code = readCode(module, d.jar)
	if err := d.readConfig(&app, options); err != nil {
		return nil, err
	}
	d.File = wiring.DefaultMocks(d.config)
	d.Gateway, d.IsService, d.Services = app, !d.isGateway(), map[string]harness.Service{}
	d.checkJava()
	// Each claims its addresses, so those that know most about an address go first.
	d.addRouteUpstreams()
	d.addFeignUpstreams()
	d.addToken()
	d.addLoginProviders()
	d.addCollectors()
	d.addRedis()
	d.addStores()
	d.addCodeUpstreams()
	if err := d.addSettingUpstreams(); err != nil {
		return nil, err
	}
	d.describeUpstreams()
	d.result.Next = []string{"breakertest generate", "breakertest run"}
	return d, nil
}

// isGateway believes the jar. With only config files to go by, it takes the app for one.
func (d *draft) isGateway() bool {
	if d.jar != nil {
		return d.jar.IsGateway()
	}
	build := buildText(d.module.dir)
	return build == "" || gatewayStarter.MatchString(build) || len(d.config.Under("spring.cloud.gateway")) > 0 || d.code.mentions("cloud.gateway")
}

// uses reports whether the app has one of the libraries, or before it is built, asks for one.
func (d *draft) uses(artifacts ...string) bool {
	if d.jar != nil {
		return d.jar.Has(artifacts...)
	}
	return containsAny(buildText(d.module.dir), artifacts...)
}

func (d *draft) value(key string) string {
	setting, _ := d.config.Lookup(key)
	return setting.Value
}

func (d *draft) readConfig(app *harness.App, options Options) (err error) {
	load := springconfig.Options{Profiles: options.Profiles}
	if folder := d.module.configFolder(); folder != "" {
		load.Paths, app.Config = []string{folder}, []string{d.module.relative(folder)}
	}
	for _, path := range options.ExternalConfig {
		load.Paths, app.ExternalConfig = append(load.Paths, path), append(app.ExternalConfig, d.module.relative(path))
	}
	if options.NoConfigServer {
		app.Properties["spring.cloud.config.enabled"] = "false"
		load.Properties = app.Properties
	}
	if d.jar != nil {
		load.SpringCloud, load.MVC = d.jar.SpringCloud(), d.jar.IsWebMVC()
		if len(load.Paths) == 0 && d.jar.HasConfig() {
			load.FS, load.Paths = d.jar, []string{bootjar.ClassesDir}
		}
	}
	d.load = load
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
	return fmt.Errorf("%s: the app gets settings from %s, and without them scenarios would verify defaults instead of production.\n"+
		"Save what is served (a Spring Cloud Config server has it at /%s-%s.yml), then add --external-config FILE.\n"+
		"If nothing that matters is served, use --no-config-server",
		remote.Origin.Place(), strings.TrimPrefix(remote.What, "config imported from "), name, d.config.Profiles[len(d.config.Profiles)-1])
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
