package control

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/term"
)

// ErrLost says that a command was begun, and that its result is unknown.
var ErrLost = errors.New("`breakertest up` was killed before this command ended")

// Call has a project folder's server carry a command out, and copies what it prints. When ctx ends, the command
// is interrupted, and Call still waits for its result. With any error but ErrLost, nothing was begun.
func Call(ctx context.Context, project string, request Request, output io.Writer) (Result, error) {
	conn, err := dial(project)
	if err != nil {
		return Result{}, err
	}
	defer conn.Close()
	if request.Build, err = build(); err != nil {
		return Result{}, err
	}
	file, isFile := output.(*os.File)
	request.Environment, request.Terminal = os.Environ(), isFile && term.IsTerminal(int(file.Fd()))

	replies := gob.NewDecoder(conn)
	_ = conn.SetDeadline(time.Now().Add(patience))
	if err = gob.NewEncoder(conn).Encode(request); err == nil {
		err = replies.Decode(new(reply))
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return Result{}, errors.New("`breakertest up` does not answer, and may be suspended")
	} else if err != nil {
		return Result{}, errStopping
	}
	_ = conn.SetDeadline(time.Time{})
	if request.Command != Down {
		defer context.AfterFunc(ctx, func() { _ = conn.CloseWrite() })()
	}
	for {
		var next reply
		if err := replies.Decode(&next); err != nil {
			return Result{}, ErrLost
		}
		if next.Result != nil {
			return *next.Result, nil
		}
		_, _ = output.Write(next.Output) // A closed pipe does not change the verdict.
	}
}

var errStopping = errors.New("`breakertest up` is stopping")

func dial(project string) (conn *net.UnixConn, err error) {
	f, err := folderOf(project)
	if err == nil {
		_, err = os.Lstat(string(f))
	}
	if err != nil {
		return nil, ErrNone
	}
	err = f.alone(func() error {
		if err := f.check(); err != nil {
			return err
		}
		return f.withAddress(func(address *net.UnixAddr) (err error) {
			if conn, err = net.DialUnix("unix", nil, address); err != nil {
				return errStopping
			}
			return nil
		})
	})
	return conn, err
}
