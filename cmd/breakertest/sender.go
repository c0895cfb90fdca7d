package main

import (
	"context"
	"os"
	"time"

	"github.com/breakertest/breakertest/internal/senders"
)

// senderCommand is what runs in the pods of run --senders.
type senderCommand struct {
	Serve serveCommand `cmd:"" help:"Wait for the coordinator, and send what it asks for."`
	Relay relayCommand `cmd:"" help:"Join standard input and output to the sender."`
}

type serveCommand struct {
	Socket string        `arg:""`
	Secret string        `arg:""`
	Wait   time.Duration `arg:""`
}

func (c *serveCommand) Run(ctx context.Context) error {
	return senders.Listen(ctx, c.Socket, c.Secret, c.Wait)
}

type relayCommand struct {
	Socket string `arg:""`
}

func (c *relayCommand) Run() error {
	return senders.Relay(context.Background(), c.Socket, os.Stdin, os.Stdout)
}
