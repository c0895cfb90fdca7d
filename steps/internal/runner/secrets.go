package runner

import (
	"slices"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/secretname"
)

// secretsOf lists what a harness file took from the environment, and what it spells out under a secret's name.
func secretsOf(file *harness.File) []string {
	secrets := slices.Concat(file.Secrets, secretname.InHeader(file.Headers), secretname.InHeader(file.Gateway.Actuator.Headers))
	settings := []map[string]string{}
	for _, name := range file.AppNames() {
		app, _ := file.App(name)
		settings = append(settings, app.Properties, app.Env)
	}
	for _, service := range file.Services {
		settings = append(settings, service.Env)
	}
	for _, mock := range file.Mocks {
		for _, answer := range mock.Answers {
			secrets = slices.Concat(secrets, secretname.InHeader(answer.Headers), secretname.In(answer.Body))
		}
	}
	for _, values := range settings {
		for key, value := range values {
			secrets = append(secrets, secretname.In(key+"="+value)...)
		}
	}
	return secrets
}
