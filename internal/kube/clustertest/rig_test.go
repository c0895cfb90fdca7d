//go:build linux

// Package clustertest proves run --senders on the real cluster that cluster.sh starts: make test-cluster.
package clustertest

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/reports/record"
)

var (
	program = flag.String("program", "", "the breakertest that the image holds")
	image   = flag.String("image", "", "the senders' image")
)

const (
	address = "127.0.0.1:8080"
	// inside is where pods reach nginx: at the node's address.
	inside = "10.250.0.1:8080"
	token  = "e7a1c0de5ec2e7f00d"

	nginxConf = `daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events { worker_connections 8000; }
http {
  log_format requests '$msec $http_x_vegeta_attack $http_x_vegeta_seq $uri $http_authorization';
  access_log access.log requests buffer=256k flush=100ms;
  keepalive_requests 1000000000;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  server {
    listen ` + address + ` backlog=4096;
    listen ` + inside + ` backlog=4096;
    location = /plain { return 200 '{"service":"bench","status":200}'; }
    location / { return 200 '{"status":200,"echo":"$http_authorization"}'; }
  }
}`
)

// rig is a namespace in which the user has just the documented rights, and an nginx that logs each request.
type rig struct {
	*testing.T
	dir, namespace string
	run            *exec.Cmd
	output         bytes.Buffer
}

func newRig(t *testing.T) *rig {
	if *program == "" {
		t.Skip("make test-cluster runs this")
	}
	r := &rig{T: t, dir: t.TempDir(), namespace: fmt.Sprintf("load-%d", time.Now().UnixMilli())}
	r.kubectl("create", "namespace", r.namespace)
	r.enforce("restricted")
	r.kubectl("apply", "-f", "docs/kubernetes-rbac.yaml")
	r.write("nginx.conf", nginxConf)
	nginx := exec.Command("nginx", "-e", "stderr", "-p", r.dir, "-c", "nginx.conf")
	r.must(nginx.Start())
	t.Cleanup(func() {
		_ = nginx.Process.Kill()
		_ = nginx.Wait()
	})
	r.await("nginx and the service account", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil && r.kubectl("get", "serviceaccounts", "-o", "name") != ""
	})
	return r
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(name, text string) {
	r.must(os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644))
}

// kubectl acts as the cluster's administrator.
func (r *rig) kubectl(args ...string) string {
	r.Helper()
	var complaint bytes.Buffer
	command := exec.Command("kubectl", append([]string{"--kubeconfig", os.Getenv("ADMIN_KUBECONFIG"), "--namespace", r.namespace}, args...)...)
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		r.Fatalf("kubectl %v: %v: %s", args, err, &complaint)
	}
	return strings.TrimSpace(string(output))
}

// enforce sets the namespace's Pod Security Standard.
func (r *rig) enforce(level string) {
	r.kubectl("label", "--overwrite", "namespace", r.namespace, "pod-security.kubernetes.io/enforce="+level)
}

func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	if held, _ := poll.Holds(context.Background(), 90*time.Second, func() (bool, error) {
		time.Sleep(200 * time.Millisecond)
		return holds(), nil
	}); !held {
		r.Fatalf("waited in vain for %s\n%s", what, r.kubectl("get", "jobs,pods,secrets,events"))
	}
}

// start runs the scenarios from three senders. Settings take the place of the usual ones under senders.
func (r *rig) start(scenarios string, settings map[string]string) {
	all := map[string]string{"namespace": r.namespace, "image": *image, "pull-policy": "Never", "url": "http://" + inside, "resources": "{requests: {cpu: 100m}}"}
	for key, value := range settings {
		all[key] = value
	}
	harness := "gateway: {url: 'http://" + address + "', allow-remote: true}\nheaders: {Authorization: '${TOKEN}'}\nsenders:\n"
	for key, value := range all {
		harness += "  " + key + ": " + value + "\n"
	}
	r.write("breakertest.yaml", harness)
	r.write("a.feature", "Feature: Senders\n"+scenarios)
	path, err := filepath.Abs(*program)
	r.must(err)
	r.run = exec.CommandContext(r.Context(), path, "run", "--senders", "3", "a.feature")
	r.run.Dir, r.run.Env, r.run.Stdout, r.run.Stderr = r.dir, append(os.Environ(), "TOKEN="+token), &r.output, &r.output
	r.must(r.run.Start())
}

// ends checks the exit code and the output, and that nothing is left.
func (r *rig) ends(code int, says ...string) {
	r.Helper()
	_ = r.run.Wait()
	r.Log(r.output.String())
	if got := r.run.ProcessState.ExitCode(); got != code {
		r.Errorf("exit code %d, want %d", got, code)
	}
	for _, text := range says {
		if !strings.Contains(r.output.String(), text) {
			r.Errorf("the output lacks %q", text)
		}
	}
	if left := r.objects(); left != "" {
		r.Errorf("left behind:\n%s", left)
	}
}

func (r *rig) objects() string { return r.kubectl("get", "jobs,pods,secrets", "-o", "name") }

type served struct {
	at          float64
	traffic     int
	seq         int64
	path, token string
}

// served lists the requests of traffic steps, and fails if any came twice.
func (r *rig) served() (all []served) {
	r.Helper()
	time.Sleep(300 * time.Millisecond)
	log, err := os.ReadFile(filepath.Join(r.dir, "access.log"))
	r.must(err)
	seen := map[[2]int64]bool{}
	for line := range strings.Lines(string(log)) {
		fields := strings.Fields(line)
		if !strings.HasSuffix(line, "\n") {
			break
		}
		s := served{path: fields[3], token: fields[4]}
		s.at, _ = strconv.ParseFloat(fields[0], 64)
		s.seq, _ = strconv.ParseInt(fields[2], 10, 64)
		if s.traffic, _ = strconv.Atoi(fields[1]); s.traffic <= 0 {
			continue
		}
		key := [2]int64{int64(s.traffic), s.seq}
		if seen[key] {
			r.Fatalf("request %d of traffic %d came twice", s.seq, s.traffic)
		}
		seen[key], all = true, append(all, s)
	}
	return all
}

func (r *rig) awaitLoad() { r.await("load", func() bool { return len(r.served()) > 100 }) }

func (r *rig) counts() (sent, recorded int) {
	for entry, err := range record.Read(filepath.Join(r.dir, "out")) {
		r.must(err)
		switch e := entry.(type) {
		case record.TrafficEnd:
			sent += int(e.Sent)
		case record.Requests:
			recorded += len(e.Items)
		}
	}
	return sent, recorded
}

func (r *rig) summary(path string) gjson.Result {
	text, err := os.ReadFile(filepath.Join(r.dir, "out", "summary.json"))
	r.must(err)
	return gjson.GetBytes(text, path)
}
