package vacancy_test

import (
	"errors"
	"net"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/internal/vacancy"
)

func TestListenerIsFoundUnderEveryNameForLoopback(t *testing.T) {
	address := testenv.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	want := func(want error, hosts ...string) {
		t.Helper()
		for _, host := range hosts {
			if err := vacancy.Check(net.JoinHostPort(host, port)); !errors.Is(err, want) {
				t.Errorf("%q: got %v, want %v", host, err, want)
			}
		}
	}
	want(nil, "127.0.0.1", "::1", "localhost")
	listener := testenv.Must(net.Listen("tcp4", address))(t)
	want(vacancy.ErrTaken, "127.0.0.1", "::1", "localhost")
	want(nil, "")
	listener.Close()
	testenv.ListenBeside(t, address)
	want(vacancy.ErrTaken, "127.0.0.1", "::1", "localhost")
}
