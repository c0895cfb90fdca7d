// Package vacancy tells whether a port on this machine leads to some other program.
package vacancy

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"time"
)

// ErrTaken is what Check finds.
var ErrTaken = errors.New("another program listens")

// patience is ample, as a closed port on loopback refuses at once.
const patience = 5 * time.Second

// localhost is what that name may lead to. A client that is refused at one address tries the other.
var localhost = []string{"127.0.0.1", "::1"}

// Check returns nil if connections to an address on loopback are refused. A successful bind does not prove that:
// macOS and Windows allow one beside a wildcard listener, and every system allows one beside a listener of the
// other IP version. Such a listener would get the load whenever ours is down. Other addresses are not dialled.
func Check(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	var hosts []string
	switch ip := net.ParseIP(host); {
	case host == "localhost", slices.Contains(localhost, ip.String()):
		hosts = localhost
	case ip.IsLoopback():
		hosts = []string{host}
	}
	for _, host := range hosts {
		at := net.JoinHostPort(host, port)
		conn, err := net.DialTimeout("tcp", at, patience)
		if err == nil {
			conn.Close()
		}
		if err == nil || os.IsTimeout(err) { // A listener with a full queue is silent.
			return fmt.Errorf("%w on %s, and would get the load", ErrTaken, at)
		}
	}
	return nil
}
