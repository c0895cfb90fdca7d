package main

import (
	"errors"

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
