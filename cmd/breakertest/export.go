package main

import (
	"context"
	"os"

	"github.com/breakertest/breakertest/reports"
)

type exportCommand struct {
	Runs     []string `arg:"" name:"dir" help:"The out folders of runs or shards, or a folder that holds them."`
	Scenario string   `placeholder:"TEXT" help:"Keep only the scenarios whose name contains TEXT, or the one at FILE:LINE."`
}

func (c *exportCommand) Run(ctx context.Context) error {
	return reports.Export(ctx, os.Stdout, reports.ExportOptions{Runs: c.Runs, Scenario: c.Scenario})
}
