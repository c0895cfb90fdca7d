package main_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/internal/cache"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

const (
	// patience covers a Maven build on a busy machine.
	patience = 10 * time.Minute
	// promptly is a wide margin on the 5s in which a run should end, and far short of endlessLoad.
	promptly = 30 * time.Second
)

// folder is where a user runs breakertest. Its cache has a list of runs of its own.
type folder struct {
	t          *testing.T
	dir, cache string
}

func newFolder(t *testing.T, namesAndContents ...string) folder {
	t.Helper()
	f := folder{t: t, dir: t.TempDir(), cache: t.TempDir()}
	for pair := range slices.Chunk(namesAndContents, 2) {
		testenv.Check(t, os.WriteFile(filepath.Join(f.dir, pair[0]), []byte(pair[1]), 0o644))
	}
	return f
}

// withBuilds spares the folder's runs the builds that the user's own cache already holds.
func (f folder) withBuilds() folder {
	for _, name := range []string{"reference", "jvm", "mock"} {
		testenv.Check(f.t, os.Symlink(testenv.Must(cache.Dir(name))(f.t), filepath.Join(f.cache, name)))
	}
	return f
}

func (f folder) read(name string) string {
	return string(testenv.Must(os.ReadFile(filepath.Join(f.dir, name)))(f.t))
}

func (f folder) write(name, text string) {
	testenv.Check(f.t, os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o644))
}

func (f folder) replace(name, pattern, replacement string) {
	f.t.Helper()
	text, old := f.read(name), regexp.MustCompile(pattern)
	if !old.MatchString(text) {
		f.t.Fatalf("%s has no %s:\n%s", name, pattern, text)
	}
	f.write(name, old.ReplaceAllString(text, replacement))
}

// runIDs lists the runs that have a working folder.
func (f folder) runIDs() []string {
	entries, _ := os.ReadDir(filepath.Join(f.cache, "runs"))
	var ids []string
	for _, entry := range entries {
		if entry.IsDir() {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// invocation is one run of a command. While a test waits on it, it notes what the command starts.
type invocation struct {
	folder
	cmd         *exec.Cmd
	outputFile  string
	ended       chan struct{}
	descendants map[int32]*process.Process
	runs        map[string]bool
}

func (f folder) start(command ...string) *invocation {
	f.t.Helper()
	output := testenv.Must(os.CreateTemp(f.t.TempDir(), "output"))(f.t)
	defer output.Close()
	i := &invocation{
		folder: f, cmd: exec.Command(command[0], command[1:]...), outputFile: output.Name(), ended: make(chan struct{}),
		descendants: map[int32]*process.Process{}, runs: map[string]bool{},
	}
	i.cmd.Dir, i.cmd.Stdout, i.cmd.Stderr = f.dir, output, output
	i.cmd.Env = append(os.Environ(), "BREAKERTEST_CACHE="+f.cache, "GORACE=atexit_sleep_ms=0")
	i.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	testenv.Check(f.t, i.cmd.Start())
	go func() { _ = i.cmd.Wait(); close(i.ended) }()
	f.t.Cleanup(func() {
		_ = i.cmd.Process.Signal(syscall.SIGTERM)
		defer time.AfterFunc(promptly, func() { _ = i.cmd.Process.Kill() }).Stop()
		<-i.ended
		if f.t.Failed() {
			f.t.Logf("%s printed:\n%s", strings.Join(command, " "), i.output())
		}
	})
	return i
}

func (i *invocation) output() string { return string(testenv.Must(os.ReadFile(i.outputFile))(i.t)) }

func (i *invocation) running() bool {
	select {
	case <-i.ended:
		return false
	default:
		return true
	}
}

func (i *invocation) observe() {
	for _, id := range i.runIDs() {
		i.runs[id] = true
	}
	for parents := []*process.Process{{Pid: int32(i.cmd.Process.Pid)}}; len(parents) > 0 && i.running(); parents = parents[1:] {
		children, _ := parents[0].Children()
		for _, child := range children {
			i.descendants[child.Pid] = child
		}
		parents = append(parents, children...)
	}
}

// await fails the test if the command ends before the condition holds.
func (i *invocation) await(what string, limit time.Duration, holds func() bool) {
	i.t.Helper()
	testenv.Check(i.t, poll.Until(i.t.Context(), limit, func(context.Context) error {
		running := i.running()
		i.observe()
		switch {
		case holds():
			return nil
		case !running:
			return poll.Stop(fmt.Errorf("the command ended while the test waited for %s", what))
		}
		time.Sleep(100 * time.Millisecond) // Listing processes is costly, and scenarios assert on latency.
		return fmt.Errorf("the test still waits for %s", what)
	}))
}

// awaitChild waits for a descendant whose command line has the word.
func (i *invocation) awaitChild(word string) (found *process.Process) {
	i.t.Helper()
	i.await("a process with "+word, patience, func() bool {
		for _, descendant := range i.descendants {
			if line, _ := descendant.Cmdline(); strings.Contains(line, word) && alive(descendant) {
				found = descendant
			}
		}
		return found != nil
	})
	return found
}

// awaitLoad waits until a scenario's requests are in the record.
func (i *invocation) awaitLoad(out string, scenario int) {
	i.t.Helper()
	i.await("load", patience, func() bool { return i.recorded(out, scenario) > 0 })
}

// recorded counts a scenario's requests in the record so far.
func (f folder) recorded(out string, scenario int) (count int) {
	for entry, err := range record.Read(filepath.Join(f.dir, out)) {
		if err != nil {
			break // The run has yet to create it.
		}
		if requests, ok := entry.(record.Requests); ok && requests.Scenario == scenario {
			count += len(requests.Items)
		}
	}
	return count
}

func (i *invocation) wantExit(code int, parts ...string) {
	i.t.Helper()
	i.await("its end", patience, func() bool { return !i.running() })
	if got := i.cmd.ProcessState.ExitCode(); got != code {
		i.t.Errorf("the exit code is %d, want %d", got, code)
	}
	for _, part := range parts {
		if !strings.Contains(i.output(), part) {
			i.t.Errorf("the output lacks %q", part)
		}
	}
}

// signal sends SIGINT to the whole process group, as a terminal does, and any other signal
// to the command alone. It waits for the command's end.
func (i *invocation) signal(signal syscall.Signal) {
	i.t.Helper()
	i.observe()
	target, sent := i.cmd.Process.Pid, time.Now()
	if signal == syscall.SIGINT {
		target = -target
	}
	testenv.Check(i.t, syscall.Kill(target, signal))
	select {
	case <-i.ended:
		i.t.Logf("%v: ended after %v", signal, time.Since(sent).Round(time.Millisecond))
	case <-time.After(promptly):
		i.t.Fatalf("%v: still running after %v", signal, promptly)
	}
}

func alive(p *process.Process) bool {
	running, _ := p.IsRunning()
	status, _ := p.Status()
	return running && !slices.Contains(status, process.Zombie)
}

func (i *invocation) wantNoProcessLeft() {
	i.t.Helper()
	testenv.Check(i.t, poll.Until(i.t.Context(), 5*time.Second, func(context.Context) (left error) {
		for _, descendant := range i.descendants {
			if line, _ := descendant.Cmdline(); alive(descendant) {
				left = errors.Join(left, fmt.Errorf("process %d is left: %s", descendant.Pid, line))
			}
		}
		return left
	}))
}

func (i *invocation) wantNothingLeft(runtime string) {
	i.t.Helper()
	i.wantNoProcessLeft()
	if len(i.runs) == 0 {
		i.t.Error("the run's id was never seen, so its leftovers cannot be looked for")
	}
	if left := i.runIDs(); len(left) > 0 {
		i.t.Errorf("working folders are left: %v", left)
	}
	if runtime != "container" {
		return
	}
	if left := append(i.engineHas("ps", "--all"), i.engineHas("network", "ls")...); len(left) > 0 {
		i.t.Errorf("containers or networks are left: %v", left)
	}
}

// engineHas runs a docker command that lists things, for the runs seen so far.
func (i *invocation) engineHas(list ...string) (ids []string) {
	for run := range i.runs {
		listed := testenv.Must(exec.Command("docker", append(list, "--quiet", "--filter", "label=breakertest.run="+run)...).Output())(i.t)
		ids = append(ids, strings.Fields(string(listed))...)
	}
	return ids
}

// wantReport checks the verdict that a CI server would read.
func (f folder) wantReport(out string, verdict record.Verdict) {
	f.t.Helper()
	read := func(name string) string { return f.read(filepath.Join(out, name)) }
	if !strings.Contains(read("report.html"), "</html>") {
		f.t.Error("report.html is cut short")
	}
	if got := gjson.Get(read("summary.json"), "verdict").Str; got != string(verdict) {
		f.t.Errorf("summary.json has the verdict %q, want %q", got, verdict)
	}
	junit := read("junit.xml")
	if green := !strings.Contains(junit, "<failure") && !strings.Contains(junit, "<error"); green != (verdict == record.Passed) {
		f.t.Errorf("junit.xml does not show the verdict %q: %.300s", verdict, junit)
	}
}
