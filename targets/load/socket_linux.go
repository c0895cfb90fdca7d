package load

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socket is a TCP connection that can tell whether it is still fit for a request.
//
// It reads and writes with raw system calls, which is safe because they never block. The ordinary
// kind wakes the runtime's monitor thread after each pause, and that costs more than the request.
type socket struct {
	*net.TCPConn
	raw syscall.RawConn
	// The callbacks are made once, to spare each call an allocation. They share the fields below,
	// so a socket serves one goroutine at a time.
	read, write func(fd uintptr) bool
	peek        func(fd uintptr)
	data        []byte
	count       int
	errno       syscall.Errno
	spare       [1]byte
	// deadline is the one asked for, and armed the one that the runtime has, which is never later.
	deadline, armed time.Time
}

func newSocket(tcp *net.TCPConn) (*socket, error) {
	raw, err := tcp.SyscallConn()
	s := &socket{TCPConn: tcp, raw: raw}
	s.read = func(fd uintptr) bool { return s.call(unix.SYS_RECVFROM, fd, s.data) }
	s.write = func(fd uintptr) bool { return s.call(unix.SYS_SENDTO, fd, s.data) }
	s.peek = func(fd uintptr) { s.call(unix.SYS_RECVFROM, fd, s.spare[:]) }
	return s, err
}

// call reports whether the call is over, or has to wait for the socket.
func (s *socket) call(trap, fd uintptr, data []byte) bool {
	count, _, errno := syscall.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), syscall.MSG_NOSIGNAL, 0, 0)
	s.count, s.errno = int(count), errno
	return errno != syscall.EAGAIN
}

// quiet reports that the server has neither closed the connection nor sent anything unasked.
func (s *socket) quiet() bool { return s.raw.Control(s.peek) == nil && s.errno == syscall.EAGAIN }

// SetDeadline moves no timer for a later deadline. The early one is put off if it ever passes.
func (s *socket) SetDeadline(deadline time.Time) error {
	if s.deadline = deadline; !s.armed.IsZero() && s.armed.Before(deadline) {
		return nil
	}
	s.armed = deadline
	return s.TCPConn.SetDeadline(deadline)
}

func (s *socket) putOff(err error) bool {
	if err == nil || !errors.Is(err, os.ErrDeadlineExceeded) || !s.armed.Before(s.deadline) {
		return false
	}
	s.armed = s.deadline
	return s.TCPConn.SetDeadline(s.deadline) == nil
}

func (s *socket) Read(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	s.data = data
	err := s.raw.Read(s.read)
	if s.putOff(err) {
		err = s.raw.Read(s.read)
	}
	switch {
	case err != nil:
		return 0, err
	case s.errno != 0:
		return 0, s.errno
	case s.count == 0:
		return 0, io.EOF
	}
	return s.count, nil
}

func (s *socket) Write(data []byte) (int, error) {
	for s.data = data; len(s.data) > 0; s.data = s.data[s.count:] {
		err := s.raw.Write(s.write)
		if s.putOff(err) {
			err = s.raw.Write(s.write)
		}
		if err != nil {
			return len(data) - len(s.data), err
		}
		if s.errno != 0 {
			return len(data) - len(s.data), s.errno
		}
	}
	return len(data), nil
}
