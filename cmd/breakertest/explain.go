package main

import (
	"context"
	"os"

	"github.com/breakertest/breakertest/internal/explain"
)

type explainCommand struct {
	configSources
	Breaker []string `placeholder:"NAME" sep:"none" help:"Also explain a breaker that only code names."`
	Format  string   `enum:"text,json" default:"text" help:"Print as text or json."`
}

func (c *explainCommand) Run(context.Context) error {
	config, err := c.load()
	if err != nil {
		return err
	}
	explanation := explain.Of(config, c.Breaker...)
	if c.Format == "json" {
		return explanation.WriteJSON(os.Stdout)
	}
	return explanation.WriteText(os.Stdout)
}
