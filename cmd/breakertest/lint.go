package main

import (
	"os"

	"github.com/breakertest/breakertest/internal/lint"
)

type lintCommand struct {
	configSources
	Format string `enum:"text,json,sarif" default:"text" help:"Print as text, json or sarif."`
}

func (c *lintCommand) Run() error {
	config, err := c.load()
	if err == nil {
		err = c.requireRelevantKeys(config)
	}
	if err != nil {
		return err
	}
	findings := lint.Check(config)
	switch c.Format {
	case "json":
		err = lint.WriteJSON(os.Stdout, config, findings)
	case "sarif":
		err = lint.WriteSARIF(os.Stdout, findings)
	default:
		err = lint.WriteText(os.Stdout, config, findings)
	}
	if err == nil && lint.Fails(findings) {
		return exitCode(1)
	}
	return err
}
