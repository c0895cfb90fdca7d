//go:build linux

package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

//go:embed nginx.conf
var nginxConf string

// rig is a running nginx, a scratch folder, and a core each for the sender and the server.
type rig struct {
	binary, dir, url       string
	rounds                 int
	senderCore, serverCore string
	nginx                  *exec.Cmd
}

func newRig(ctx context.Context, binary string, rounds int) (*rig, error) {
	for _, program := range []string{binary, "taskset", "nginx"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, err
		}
	}
	r := &rig{rounds: rounds}
	var err error
	if r.senderCore, r.serverCore, err = twoCores(); err != nil {
		return nil, err
	}
	if r.binary, err = filepath.Abs(binary); err != nil {
		return nil, err
	}
	if r.dir, err = os.MkdirTemp("", "breakertest-bench-"); err != nil {
		return nil, err
	}
	if err := r.startNginx(ctx); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func twoCores() (first, second string, err error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return "", "", err
	}
	if allowed.Count() < 2 {
		return "", "", errors.New("two cores are needed: one sends and one serves")
	}
	var cores []string
	for core := 0; len(cores) < 2; core++ {
		if allowed.IsSet(core) {
			cores = append(cores, strconv.Itoa(core))
		}
	}
	return cores[0], cores[1], nil
}

func (r *rig) startNginx(ctx context.Context) error {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	free.Close()
	r.url = "http://" + free.Addr().String()
	if err := r.write("nginx.conf", strings.Replace(nginxConf, "ADDRESS", free.Addr().String(), 1)); err != nil {
		return err
	}
	nginx := exec.Command("taskset", "-c", r.serverCore, "nginx", "-e", "stderr", "-p", r.dir, "-c", "nginx.conf")
	nginx.Stderr = os.Stderr
	if err := nginx.Start(); err != nil {
		return err
	}
	r.nginx = nginx
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if _, err := r.served(ctx); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (r *rig) close() {
	if r.nginx != nil {
		_ = r.nginx.Process.Kill()
		_ = r.nginx.Wait()
	}
	os.RemoveAll(r.dir)
}

func (r *rig) write(name, content string) error {
	return os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o644)
}

// served is nginx's own count of requests, this one included, so no contender is taken at its word.
func (r *rig) served(ctx context.Context) (int64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url+"/status", nil)
	if err != nil {
		return 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	var other, requests int64
	_, err = fmt.Fscanf(response.Body, "Active connections: %d\nserver accepts handled requests\n %d %d %d", &other, &other, &other, &requests)
	return requests, err
}

// usage is what one whole process did and cost, from its start to its exit.
type usage struct {
	served    int64
	cpu       time.Duration
	peakBytes int64
	exitCode  int
	output    []byte
}

func (u usage) perCPUSecond() float64 { return float64(u.served) / u.cpu.Seconds() }
func (u usage) megabytes() float64    { return float64(u.peakBytes) / 1e6 }

func (r *rig) measure(ctx context.Context, args ...string) (usage, error) {
	before, err := r.served(ctx)
	if err != nil {
		return usage{}, err
	}
	command := exec.CommandContext(ctx, "taskset", append([]string{"-c", r.senderCore}, args...)...)
	command.Dir = r.dir
	output, err := command.CombinedOutput()
	state := command.ProcessState
	if state == nil {
		return usage{}, err
	}
	after, err := r.served(ctx)
	return usage{
		served: after - before - 1, cpu: state.UserTime() + state.SystemTime(),
		peakBytes: state.SysUsage().(*syscall.Rusage).Maxrss << 10, exitCode: state.ExitCode(), output: output,
	}, err
}
