//go:build unix

package load

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

const childVariable = "BREAKERTEST_LOAD_CHILD"

// child runs the current test again in a process of its own, in which childVariable is set.
func child(t *testing.T, value string, env ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(append(os.Environ(), childVariable+"="+value), env...)
	return command
}

func TestWatchStallsSeesTheProcessFrozen(t *testing.T) {
	t.Parallel()
	if os.Getenv(childVariable) != "" {
		time.AfterFunc(100*time.Millisecond, func() { fmt.Println("watching") })
		ctx, cancel := context.WithCancel(t.Context())
		WatchStalls(ctx, time.Now(), func(stall record.Stall) {
			if stall.Length > 400*time.Millisecond {
				cancel()
			}
		})
		return
	}
	command := child(t, "watch")
	output, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	bufio.NewScanner(output).Scan()
	_ = command.Process.Signal(syscall.SIGSTOP)
	time.Sleep(time.Second)
	_ = command.Process.Signal(syscall.SIGCONT)
	if err := command.Wait(); err != nil {
		t.Errorf("the freeze went unseen: %v", err)
	}
}

// net/http reads the proxy variables once, so only a new process shows their effect.
func TestProxyInTheEnvironmentIsIgnored(t *testing.T) {
	t.Parallel()
	if url := os.Getenv(childVariable); url != "" {
		requests, _ := run(t, Plan{Targets: []Target{{URL: url}}, Count: 1})
		wantAll(t, requests, 1, 200, record.Unbroken)
		return
	}
	proxy := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })[0].URL
	// net/http exempts "localhost" from any proxy, but only in lower case.
	url := strings.Replace(serve(t, answerOK)[0].URL, "127.0.0.1", "LOCALHOST", 1)
	if output, err := child(t, url, "HTTP_PROXY="+proxy, "http_proxy="+proxy, "NO_PROXY=", "no_proxy=").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}
