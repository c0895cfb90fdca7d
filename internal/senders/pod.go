package senders

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/breakertest/breakertest/internal/poll"
)

// Listen is a pod's main process. It serves the first connection to the socket, and refuses any other.
func Listen(ctx context.Context, socket, secretFile string, wait time.Duration) error {
	secret, err := os.ReadFile(secretFile)
	if err != nil {
		return err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	context.AfterFunc(waiting, func() { listener.Close() })
	conn, err := listener.Accept()
	if listener.Close(); err != nil {
		return fmt.Errorf("no coordinator came within %s, so nothing was sent", wait)
	}
	return Serve(ctx, conn, secret)
}

// Relay joins the socket to the streams of an exec, which unlike a pod's own output are never logged.
func Relay(ctx context.Context, socket string, in io.Reader, out io.Writer) error {
	var conn net.Conn
	err := poll.Until(ctx, greetingLimit/2, func(context.Context) (err error) {
		conn, err = net.Dial("unix", socket)
		return err
	})
	if err != nil {
		return err
	}
	defer conn.Close()
	go func() {
		_, _ = io.Copy(conn, in)
		conn.Close()
	}()
	// Whichever side ends the stream, the coordinator notices and says why.
	_, _ = io.Copy(out, conn)
	return nil
}
