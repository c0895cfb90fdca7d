//go:build unix

package load

import (
	"context"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

func fileLimit(t *testing.T) (limit syscall.Rlimit) {
	t.Helper()
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	return limit
}

// neverAccept is a target that hangs, and takes none of this process's files to do so.
func neverAccept(t *testing.T) []Target {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return []Target{{URL: "http://" + listener.Addr().String()}}
}

// The limit is the whole process's, so this test must not be parallel.
func TestLowFileLimitIsTheHarnessesShortfall(t *testing.T) {
	targets := neverAccept(t)
	limit := fileLimit(t)
	low := limit
	low.Cur = 64
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &low); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) }()

	requests, end := run(t, Plan{Targets: targets, Count: 200, Clients: 200, HangUpAfter: 500 * time.Millisecond})

	counts := map[record.Break]int{}
	for _, r := range requests {
		counts[r.Break]++
	}
	if unsent := counts[record.BreakResources]; unsent == 0 || unsent+counts[record.BreakHangUp] != 200 {
		t.Errorf("the breaks are %v", counts)
	}
	if !strings.Contains(end.Shortfall, "ulimit -n") {
		t.Errorf("the shortfall is %q", end.Shortfall)
	}
}

func TestTenThousandRequestsHangAtOnce(t *testing.T) {
	const count = 10_000
	testenv.Slow(t)
	if limit := fileLimit(t).Cur; limit < count+100 {
		t.Skipf("needs more than %d open files, and the limit is %d", count, limit)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	attack := start(t, ctx, Plan{Targets: neverAccept(t), Count: count, Clients: count})
	await(t, "every request to be in flight", func() bool { return attack.InFlight() == count })
	cancel()
	requests, _ := finish(t, attack)
	wantAll(t, requests, count, 0, record.BreakGaveUp)
}
