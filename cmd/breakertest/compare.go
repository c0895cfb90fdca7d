package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/breakertest/breakertest/reports"
)

type compareCommand struct {
	Old       string        `arg:"" help:"The out folder of the earlier run, or a folder that holds its shards."`
	New       string        `arg:"" help:"The same for the later run."`
	Tolerance float64       `default:"50" placeholder:"PERCENT" help:"How much a figure may grow, in percent (default ${default})."`
	Slack     time.Duration `default:"100ms" placeholder:"DURATION" help:"How much a median may grow on top of that; tails and resilience figures get a multiple (default ${default})."`
	Markdown  string        `placeholder:"FILE" help:"Also write the comparison as Markdown; with -, print only that."`
}

func (c *compareCommand) Run(ctx context.Context) error {
	comparison, err := reports.Compare(ctx, reports.CompareOptions{Old: c.Old, New: c.New, Tolerance: c.Tolerance, Slack: c.Slack})
	if err != nil {
		return err
	}
	write := comparison.WriteText
	if c.Markdown == "-" {
		write = comparison.WriteMarkdown
	} else if c.Markdown != "" {
		var markdown bytes.Buffer
		if err := comparison.WriteMarkdown(&markdown); err != nil {
			return err
		}
		if err := os.WriteFile(c.Markdown, markdown.Bytes(), 0o644); err != nil {
			return fmt.Errorf("cannot write the Markdown: %w", err)
		}
	}
	if err := write(os.Stdout); err != nil {
		return err
	}
	return exitFor(comparison.Verdict)
}
