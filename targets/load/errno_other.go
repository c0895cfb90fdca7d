//go:build !windows

package load

import "syscall"

// The errors by which this machine, and not the server, fails a connection.
const (
	errNoAddress, errAddressInUse = syscall.EADDRNOTAVAIL, syscall.EADDRINUSE
	errNoBuffers                  = syscall.ENOBUFS
)
