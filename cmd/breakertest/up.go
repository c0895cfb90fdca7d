package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/breakertest/breakertest/steps"
)

type upCommand struct {
	SetUp []string `arg:"" optional:"" sep:"none" name:"step" help:"Set-up steps, such as 'the gateway is running with profile \"quick\"'."`
	harnessFlags
	runtimeFlag
	bootFlag
}

func (c *upCommand) Run(ctx context.Context) error {
	// Closing the terminal is a common way to end it, unless nohup has said otherwise.
	if !signal.Ignored(syscall.SIGHUP) {
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	return exitAfter(steps.Up(ctx, steps.Options{Config: c.Config, Reference: c.Reference, Runtime: c.Runtime, Boot: c.Boot, Overlays: c.Overlay}, c.SetUp))
}

type doCommand struct {
	Words []string `arg:"" sep:"none" name:"sentence" help:"One step in single quotes, such as '\"ai-service\" hangs'."`
}

func (c *doCommand) Run(ctx context.Context) error {
	if len(c.Words) > 1 {
		return errors.New(`do takes one step, in single quotes so that the shell keeps its double ones: breakertest do '"ai-service" hangs'`)
	}
	return exitAfter(steps.Do(ctx, c.Words[0], os.Stdout))
}

type downCommand struct{}

func (*downCommand) Run() error { return steps.Down(context.Background(), os.Stdout) }
