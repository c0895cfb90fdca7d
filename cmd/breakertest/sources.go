package main

import (
	"errors"
	"strings"

	"github.com/breakertest/breakertest/internal/scaffold"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// configSources are the arguments of the commands that read a Spring config.
type configSources struct {
	Paths       []string          `arg:"" optional:"" default:"." name:"path" help:"Config files of one application, of which later ones win, or its folder (default: this one)."`
	Profile     []string          `placeholder:"NAME" help:"Active Spring profiles."`
	SpringCloud string            `placeholder:"2025.0" help:"Spring Cloud release. Default: that of a pom.xml or Gradle file nearby, else 2025.0."`
	Env         map[string]string `placeholder:"NAME=VALUE" mapsep:"none" help:"A variable of the application's environment, for its placeholders."`
}

func (s configSources) load() (*springconfig.Config, error) {
	if len(s.Paths) == 1 && isFolder(s.Paths[0]) {
		module, err := scaffold.ModuleIn(s.Paths[0])
		if err != nil {
			return nil, errors.New(springconfig.Printable(err.Error()))
		}
		s.Paths = []string{module}
	}
	options := springconfig.Options{Paths: s.Paths, Profiles: s.Profile, SpringCloud: s.SpringCloud, Env: s.Env}
	config, err := springconfig.Load(options)
	if err == nil {
		err = springconfig.CheckOneApplication(options)
	}
	if err != nil {
		return nil, errors.New(springconfig.Printable(err.Error()))
	}
	return config, nil
}

// requireRelevantKeys refuses a config of which there is nothing to say, as silence would pass for a clean bill.
func (s configSources) requireRelevantKeys(config *springconfig.Config) error {
	if config.HasRelevantKeys() {
		return nil
	}
	remedy := "name the app's application.yml, or a ConfigMap or compose file that holds its settings; render a Helm chart first, with helm template"
	if config.Java.Breakers || !config.Java.Routes.IsDefault() {
		remedy = "its routes and breakers are in code, so build it and use breakertest check"
	} else if len(config.InactiveProfiles) > 0 {
		remedy = "if a profile has them, add --profile; there are " + strings.Join(config.InactiveProfiles, ", ")
	}
	return errors.New(springconfig.Printable(strings.Join(s.Paths, ", ") + ": no gateway or Resilience4j key; " + remedy))
}
