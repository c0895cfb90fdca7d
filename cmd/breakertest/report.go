package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/breakertest/breakertest/reports"
)

type reportCommand struct {
	Runs []string `arg:"" name:"dir" help:"The out folders of runs or shards, or a folder that holds them."`
	Out  string   `placeholder:"DIR" help:"Where to write the report. Default: the folder named, or ./out when there are several."`
}

func (c *reportCommand) Run(ctx context.Context) error {
	summary, err := reports.Draw(ctx, reports.Options{Runs: c.Runs, Out: c.out()})
	if err != nil {
		return err
	}
	if err := summary.WriteText(os.Stdout); err != nil {
		return err
	}
	return exitFor(summary.Verdict)
}

func (c *reportCommand) out() string {
	switch {
	case c.Out != "":
		return c.Out
	case len(c.Runs) > 1:
		return "out"
	}
	if info, err := os.Stat(c.Runs[0]); err == nil && !info.IsDir() {
		return filepath.Dir(c.Runs[0])
	}
	return c.Runs[0]
}
