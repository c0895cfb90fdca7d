//go:build !unix

package load

import (
	"errors"
	"net"
	"os"
	"time"
)

// socket is a TCP connection that can tell whether it is still fit for a request.
type socket struct{ *net.TCPConn }

func newSocket(tcp *net.TCPConn) (*socket, error) { return &socket{tcp}, nil }

// quiet reports that the server has neither closed the connection nor sent anything unasked.
// A read that never waits is not to be had here, so it waits very briefly.
func (s *socket) quiet() bool {
	if s.SetReadDeadline(time.Now().Add(100*time.Microsecond)) != nil {
		return false
	}
	_, err := s.Read(make([]byte, 1))
	return errors.Is(err, os.ErrDeadlineExceeded)
}
