//go:build unix && !linux

package load

import (
	"errors"
	"net"
	"syscall"
)

// socket is a TCP connection that can tell whether it is still fit for a request.
type socket struct {
	*net.TCPConn
	raw syscall.RawConn
	// peek sets silent. It is made once, to spare each request an allocation.
	peek   func(fd uintptr)
	silent bool
}

func newSocket(tcp *net.TCPConn) (*socket, error) {
	raw, err := tcp.SyscallConn()
	s := &socket{TCPConn: tcp, raw: raw}
	s.peek = func(fd uintptr) {
		var one [1]byte
		_, err := syscall.Read(int(fd), one[:])
		s.silent = errors.Is(err, syscall.EAGAIN)
	}
	return s, err
}

// quiet reports that the server has neither closed the connection nor sent anything unasked.
func (s *socket) quiet() bool { return s.raw.Control(s.peek) == nil && s.silent }
