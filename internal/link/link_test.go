package link_test

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/link"
	"github.com/breakertest/breakertest/internal/testenv"
)

func TestALinkChangesUnderAnOpenConnection(t *testing.T) {
	service, spare := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t), testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer service.Close()
	spare.Close()
	go func() {
		for conn, err := service.Accept(); err == nil; conn, err = service.Accept() {
			go func(conn net.Conn) { _, _ = io.Copy(conn, conn); conn.Close() }(conn)
		}
	}()
	l := testenv.Must(link.Open(spare.Addr().String(), service.Addr().String()))(t)
	defer l.Close()
	conn := testenv.Must(net.Dial("tcp", spare.Addr().String()))(t)
	echo := func(patience time.Duration) error {
		testenv.Check(t, conn.SetDeadline(time.Now().Add(patience)))
		_, _ = conn.Write([]byte("x"))
		_, err := conn.Read(make([]byte, 1))
		return err
	}
	testenv.Check(t, echo(time.Minute))

	testenv.Check(t, l.Delay(t.Context(), 200*time.Millisecond))
	began := time.Now()
	if err := echo(time.Minute); err != nil || time.Since(began) < 200*time.Millisecond {
		t.Errorf("delayed, it took %s and gave %v", time.Since(began), err)
	}
	testenv.Check(t, l.Cut(t.Context()))
	if err := echo(400 * time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("cut, it gave %v", err)
	}
	testenv.Check(t, l.Restore(t.Context()))
	conn.Close()
	conn = testenv.Must(net.Dial("tcp", spare.Addr().String()))(t)
	defer conn.Close()
	testenv.Check(t, echo(time.Minute))
}
