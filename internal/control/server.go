package control

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// patience is how long either end waits for a message that the other sends at once.
const patience = 5 * time.Second

// Server holds a project folder's socket.
type Server struct {
	folder   folder
	unlock   func() error
	listener *net.UnixListener
	build    string

	// commands are those under way, and downs the clients that wait for the end.
	accepting, commands, downs sync.WaitGroup
	closed                     chan struct{}
	problem                    string
}

// Handler carries a command out. Its context ends when the client leaves or the server stops.
type Handler func(ctx context.Context, request Request, output io.Writer) Result

// Claim makes this process the one that serves a project folder, or returns ErrTaken.
func Claim(project string) (*Server, error) {
	f, err := folderOf(project)
	if err != nil {
		return nil, err
	}
	s := &Server{folder: f, closed: make(chan struct{})}
	if s.build, err = build(); err != nil {
		return nil, err
	}
	return s, f.alone(func() error {
		if err := f.check(); err == nil {
			return ErrTaken
		} else if !errors.Is(err, ErrNone) {
			return err
		}
		if err := s.listen(); err != nil {
			return fmt.Errorf("cannot listen for commands: %w", errors.Join(err, s.unlock(), os.RemoveAll(string(f))))
		}
		return nil
	})
}

func (s *Server) listen() error {
	lock := s.folder.lock()
	s.unlock = lock.Close
	if err := errors.Join(os.Mkdir(s.Folder(), 0o700), lock.Lock()); err != nil {
		return err
	}
	return s.folder.withAddress(func(address *net.UnixAddr) (err error) {
		if s.listener, err = net.ListenUnix("unix", address); err != nil {
			return err
		}
		// The address may be that of a link, which is gone by then.
		s.listener.SetUnlinkOnClose(false)
		return os.Chmod(filepath.Join(s.Folder(), socketName), 0o600)
	})
}

// Folder is private to the user, and is removed with the socket.
func (s *Server) Folder() string { return string(s.folder) }

// Serve takes commands in the background until Close. It calls down, which must end ctx, when a client asks for that.
func (s *Server) Serve(ctx context.Context, handle Handler, down func()) {
	s.accepting.Go(func() {
		for {
			conn, err := s.listener.AcceptUnix()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				// A load may have taken every file for a moment.
				time.Sleep(100 * time.Millisecond)
				continue
			}
			s.commands.Go(func() { s.answer(ctx, conn, handle, down) })
		}
	})
}

func (s *Server) answer(ctx context.Context, conn *net.UnixConn, handle Handler, down func()) {
	var request Request
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	if err := gob.NewDecoder(conn).Decode(&request); err != nil {
		conn.Close()
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	out := &output{conn: conn, encoder: gob.NewEncoder(conn), terminal: request.Terminal}
	_ = out.send(reply{})

	switch {
	case request.Command == Down:
		down()
		s.downs.Go(func() {
			<-s.closed
			out.end(Result{Problem: s.problem})
		})
	case request.Build != s.build:
		out.end(Result{Declined: fmt.Sprintf("it was started by another breakertest (%s; this is %s)", s.build, request.Build)})
	default:
		// A client that does not read must not keep the system up.
		defer context.AfterFunc(ctx, func() { _ = conn.SetWriteDeadline(time.Now().Add(2 * patience)) })()
		ctx, interrupt := context.WithCancel(ctx)
		go func() {
			_, _ = io.Copy(io.Discard, conn)
			interrupt()
		}()
		out.end(handle(ctx, request, out))
	}
}

// Close waits for the commands under way, calls cleanUp, and removes the folder. Only then do those hear who asked for Down.
func (s *Server) Close(cleanUp func() error) error {
	s.listener.Close()
	s.accepting.Wait()
	s.commands.Wait()
	err := errors.Join(cleanUp(), s.folder.alone(func() error { return errors.Join(s.unlock(), os.RemoveAll(s.Folder())) }))
	if err != nil {
		s.problem = err.Error()
	}
	close(s.closed)
	s.downs.Wait()
	return err
}

// output is a client's standard output.
type output struct {
	conn     net.Conn
	terminal bool

	mu      sync.Mutex
	encoder *gob.Encoder
}

// IsTerminal lets progress be drawn as the client would draw it.
func (o *output) IsTerminal() bool { return o.terminal }

func (o *output) Write(text []byte) (int, error) {
	if err := o.send(reply{Output: text}); err != nil {
		return 0, err
	}
	return len(text), nil
}

func (o *output) send(r reply) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.encoder.Encode(r)
}

func (o *output) end(result Result) {
	_ = o.send(reply{Result: &result}) // The client may have left.
	o.conn.Close()
}
