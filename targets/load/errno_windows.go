package load

import "golang.org/x/sys/windows"

// Sockets have numbers of their own here, which those of package syscall do not match.
const (
	errNoAddress, errAddressInUse = windows.WSAEADDRNOTAVAIL, windows.WSAEADDRINUSE
	errNoBuffers                  = windows.WSAENOBUFS
)
