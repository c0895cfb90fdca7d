package main_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

const endlessLoad = `
  Scenario: Load goes on until something stops it
    Given the gateway is running
    When I send 50 requests per second for 5m to "GET /api/users/1"
    Then every response has status 200
`

func endlessFolder(t *testing.T) folder {
	return newFolder(t, "load.feature", "Feature: Load"+endlessLoad)
}

func (f folder) startEndless(runtime string) *invocation {
	return f.start("breakertest", "run", "--reference", "--runtime", runtime, "load.feature")
}

func (i *invocation) wantCleanStop(signal syscall.Signal, runtime string) {
	i.t.Helper()
	i.signal(signal)
	i.wantExit(3, "interrupted")
	i.wantReport("out", record.Inconclusive)
	i.wantNothingLeft(runtime)
}

func TestSignalInABuildOrAStartLeavesAReportAndNothingElse(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run("build/"+signal.String(), func(t *testing.T) {
			needsRuntime(t, "process")
			run := endlessFolder(t).startEndless("process")
			run.awaitChild("plexus.classworlds")
			run.wantCleanStop(signal, "process")
		})
		t.Run("process/"+signal.String(), func(t *testing.T) {
			needsRuntime(t, "process")
			run := endlessFolder(t).withBuilds().startEndless("process")
			run.awaitChild("java.args")
			run.wantCleanStop(signal, "process")
		})
		t.Run("container/"+signal.String(), func(t *testing.T) {
			needsRuntime(t, "container")
			run := endlessFolder(t).withBuilds().startEndless("container")
			run.await("a first container", patience, func() bool { return len(run.engineHas("ps", "--all")) > 0 })
			run.wantCleanStop(signal, "container")
		})
	}
}

func TestTwoRunsShareAFolderAndOneIsKilled(t *testing.T) {
	needsRuntime(t, "process")
	f := endlessFolder(t).withBuilds()
	survivor := f.startEndless("process")
	survivor.awaitChild("java.args")
	victim := f.startEndless("process")
	var victimOut string
	victim.await("a folder of its own", patience, func() bool {
		if found, _ := filepath.Glob(filepath.Join(f.dir, "out", "run-*")); len(found) > 0 {
			victimOut = filepath.Join("out", filepath.Base(found[0]))
		}
		return victimOut != ""
	})
	survivor.awaitLoad("out", 1)
	victim.awaitLoad(victimOut, 1)

	victim.signal(syscall.SIGKILL)
	victim.wantNoProcessLeft()
	f.start("breakertest", "report", victimOut, "--out", "killed").wantExit(3)
	f.wantReport("killed", record.Inconclusive)

	next := f.start("breakertest", "run", "--reference", "--runtime", "process", "--out", "next", "load.feature")
	next.await("the clearing", patience, func() bool { return strings.Contains(next.output(), "Cleared what an earlier run left") })
	next.signal(syscall.SIGTERM)
	if live := f.runIDs(); len(live) != 1 {
		t.Errorf("want the survivor's working folder alone, got %v", live)
	}

	before := f.recorded("out", 1)
	survivor.await("more load", promptly, func() bool { return f.recorded("out", 1) > before+20 })
	survivor.wantCleanStop(syscall.SIGINT, "process")
}

func TestGatewayThatDiesUnderLoadFailsTheScenarioAtOnce(t *testing.T) {
	needsRuntime(t, "process")
	run := endlessFolder(t).withBuilds().startEndless("process")
	run.awaitLoad("out", 1)
	testenv.Check(t, run.awaitChild("java.args").Kill())
	run.await("its end", promptly, func() bool { return !run.running() })
	run.wantExit(1, "the gateway died (signal: killed)")
	run.wantReport("out", record.Failed)
	run.wantNothingLeft("process")
}

func TestSignalEndsACommandThatIsStillReading(t *testing.T) {
	for _, command := range [][]string{{"run", "--reference"}, {"lint"}, {"explain"}} {
		pipe := filepath.Join(t.TempDir(), "application.yml")
		testenv.Check(t, syscall.Mkfifo(pipe, 0o600))
		run := newFolder(t).start(slices.Concat([]string{"breakertest"}, command, []string{pipe})...)
		// This returns once the command has opened the pipe, on which it then waits.
		writer := testenv.Must(os.OpenFile(pipe, os.O_WRONLY, 0))(t)
		run.signal(syscall.SIGTERM)
		run.await("the end of "+command[0], patience, func() bool { return !run.running() })
		testenv.Check(t, writer.Close())
	}
}
