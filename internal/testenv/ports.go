package testenv

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// FreeAddress is on 127.0.0.1, with a port that neither an outgoing connection nor a run will take during the test.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 100 {
		// Runs leave alone a port whose UDP twin is taken.
		address := "127.0.0.1:" + strconv.Itoa(20000+rand.IntN(12000))
		claim, err := net.ListenPacket("udp4", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { claim.Close() })
		if listener, err := net.Listen("tcp4", address); err == nil {
			listener.Close()
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

// ListenBeside listens on ::1 at an address's port. It skips the test on a machine without IPv6, where nothing else can either.
func ListenBeside(t testing.TB, address string) net.Listener {
	t.Helper()
	_, port, _ := net.SplitHostPort(address)
	listener, err := net.Listen("tcp6", "[::1]:"+port)
	if err != nil {
		t.Skipf("needs IPv6 on loopback: %v", err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}
