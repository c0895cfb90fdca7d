package main_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

// finish runs breakertest to its end.
func (f folder) finish(args ...string) *invocation {
	i := f.start(append([]string{"breakertest"}, args...)...)
	<-i.ended
	return i
}

func (f folder) do(sentence string, code int, parts ...string) {
	f.t.Helper()
	f.finish("do", sentence).wantExit(code, parts...)
}

// up returns the address for a person's own requests too.
func (f folder) up(args ...string) (*invocation, string) {
	f.t.Helper()
	up := f.start(append([]string{"breakertest", "up"}, args...)...)
	return up, up.awaitAddress()
}

func (i *invocation) awaitAddress() string {
	i.t.Helper()
	i.await("the addresses", patience, func() bool { return strings.Contains(i.output(), "stops the system") })
	// It may have started everything since await last looked.
	i.observe()
	return regexp.MustCompile(`gateway +(http\S+)`).FindStringSubmatch(i.output())[1]
}

func (f folder) wantNoSocket() {
	f.t.Helper()
	if left, _ := filepath.Glob(filepath.Join(f.cache, "up", "*", "*")); len(left) > 0 {
		f.t.Errorf("these are left: %v", left)
	}
}

// save renames a new file over the old one, as many editors do.
func (f folder) save(name, text string) {
	f.write(".swap", text)
	testenv.Check(f.t, os.Rename(filepath.Join(f.dir, ".swap"), filepath.Join(f.dir, name)))
}

// afterSaving gives what a watch prints for one save.
func (i *invocation) afterSaving(save func(), parts ...string) string {
	i.t.Helper()
	before := len(i.output())
	save()
	i.await("a run", patience, func() bool { return strings.Contains(i.output()[before:], "Watching") })
	printed := i.output()[before:]
	for _, part := range parts {
		if !strings.Contains(printed, part) {
			i.t.Errorf("the run lacks %q:\n%s", part, printed)
		}
	}
	return printed
}

func (f folder) startWatching(args ...string) *invocation {
	watch := f.start(append([]string{"breakertest", "run", "--watch"}, args...)...)
	watch.await("the first run", patience, func() bool { return strings.Contains(watch.output(), "Watching") })
	return watch
}

func fetch(url string) (status int, body string) {
	response, err := http.Get(url)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func statusFeature(scenarios ...string) string {
	text := "Feature: Statuses\n"
	for _, scenario := range scenarios {
		name, status, _ := strings.Cut(scenario, " ")
		text += fmt.Sprintf("  Scenario: %s\n    When I send 1 request to \"GET /p\"\n    Then every response has status %s\n", name, status)
	}
	return text
}

// plainFolder's harness file names a server that answers with the status in the header X-Status. The commands'
// own behaviour needs no JVM.
func plainFolder(t *testing.T, namesAndContents ...string) folder {
	f := newFolder(t, namesAndContents...)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/noted" {
			_ = os.WriteFile(filepath.Join(f.dir, "noted"), nil, 0o600)
		}
		if r.Header.Get("X-Status") == "202" {
			w.WriteHeader(http.StatusAccepted)
		}
	}))
	t.Cleanup(server.Close)
	f.write("breakertest.yaml", "gateway:\n  url: "+server.URL+"\nheaders:\n  X-Key: ${KEY:a-long-secret}\nfeatures: [.]\n")
	return f
}

func TestCommandsTakeTurnsOnASystemThatIsUp(t *testing.T) {
	f := plainFolder(t, "a.feature", statusFeature("first 200"), "load.feature", "Feature: Load"+endlessLoad)
	up := f.start("env", "KEY=first-secret", "breakertest", "up")
	address := up.awaitAddress()
	if strings.Contains(up.output(), "first-secret") || !strings.Contains(up.output(), "curl -i -H @") {
		t.Errorf("want the secret header in a file:\n%s", up.output())
	}
	run := func(args ...string) *invocation {
		return f.start(append([]string{"env", "KEY=first-secret", "breakertest", "run"}, args...)...)
	}
	f.finish("up").wantExit(2, "already up in this folder")

	f.start("env", "STATUS=202", "breakertest", "do", `Given requests carry header "X-Status" from env "STATUS"`).wantExit(0)
	f.do(`I send 2 requests to "GET /p"`, 0, "2 × 202")
	f.do(`Then every response has status 200`, 1, "[3] FAILED")
	f.do(`every response has statu 202`, 2, "the nearest sentence is")
	f.do(`breaker "b" is OPEN`, 3, "no actuator")
	sending := f.start("breakertest", "do", `I send 5 requests per second for 5m to "GET /noted"`)
	sending.await("a request", patience, func() bool { _, err := os.Stat(filepath.Join(f.dir, "noted")); return err == nil })
	sending.signal(syscall.SIGINT)
	sending.wantExit(3, "interrupted")
	f.do(`every response has status 202`, 3)

	run("a.feature", "--out", "elsewhere").wantExit(0, "Reusing the system that is up", "Report: elsewhere/report.html")
	f.wantReport("elsewhere", record.Passed)
	f.do(`every response has status 200`, 2, "there has been none")
	f.finish("run", "a.feature").wantExit(0, "Not reusing the system that is up: a variable")

	endless := run("load.feature", "--out", "endless")
	endless.awaitLoad("endless", 1)
	if status, body := fetch(address); status != http.StatusServiceUnavailable {
		t.Errorf("during a run, a request gets %d %s", status, body)
	}
	second := run("a.feature")
	f.do(`I wait 1ms`, 2, "another breakertest run is using it")
	second.await("its wait", patience, func() bool { return strings.Contains(second.output(), "Waiting for the system") })
	endless.signal(syscall.SIGINT)
	endless.wantExit(3, "interrupted")
	f.wantReport("endless", record.Inconclusive)
	second.wantExit(0, "Reusing")

	f.write("breakertest.yaml", f.read("breakertest.yaml")+"# edited\n")
	run("a.feature").wantExit(0, "Not reusing the system that is up: breakertest.yaml has changed")
	f.do(`I send 1 request to "GET /p"`, 0, "out of date")
	f.do(`every response has status 200`, 3, "breakertest.yaml has changed")

	f.finish("down").wantExit(0, "The system is down")
	f.wantNoSocket()
	up.wantExit(0)
	up.wantNothingLeft("process")
}

func TestTheNextCommandCopesWithAKilledUp(t *testing.T) {
	f := plainFolder(t, "a.feature", statusFeature("first 200"), "load.feature", "Feature: Load"+endlessLoad)
	up, _ := f.up()
	run := f.start("breakertest", "run", "load.feature")
	run.awaitLoad("out", 1)
	up.signal(syscall.SIGKILL)
	run.wantExit(3, "was killed before this command ended")
	f.finish("run", "a.feature").wantExit(0, "starts its own system", "Cleared what an earlier run left")
	f.wantNoSocket()

	up, _ = f.up()
	up.signal(syscall.SIGKILL)
	up, _ = f.up()
	up.signal(syscall.SIGINT)
	up.wantExit(0, "The system is down")
	f.wantNoSocket()
}

func TestWatchRerunsWhatWasSaved(t *testing.T) {
	f := plainFolder(t, "a.feature", statusFeature("first 200", "second 200"), "b.feature", statusFeature("other 200"))
	watch := f.startWatching()
	printed := watch.afterSaving(func() { f.save("a.feature", statusFeature("first 200", "second 404")) },
		"Saved: a.feature", "Reusing the system of an earlier run", "[1/2] FAILED second", "[2/2] PASSED first")
	if strings.Contains(printed, "other") {
		t.Errorf("a feature ran that was not saved:\n%s", printed)
	}
	f.wantReport("out", record.Failed)
	watch.afterSaving(func() { f.save("a.feature", statusFeature("first 200")+"    Than it is\n") }, "a.feature:5:")
	watch.afterSaving(func() { f.save("a.feature", statusFeature("first 200")) }, "Reusing", "PASSED: 1 passed")
	watch.afterSaving(func() { f.save("new.feature", statusFeature("new 200")) }, "[1/1] PASSED new")

	harness := f.read("breakertest.yaml")
	watch.afterSaving(func() { f.save("breakertest.yaml", harness+"nonsense: 1\n") }, "breakertest.yaml:6:")
	watch.afterSaving(func() { f.save("breakertest.yaml", harness+"jvm: quick\n") }, "Not reusing", "breakertest.yaml has changed", "3 passed")

	f.up()
	watch.afterSaving(func() { f.save("b.feature", statusFeature("other 404")) }, "Reusing the system that is up", "FAILED other")
	f.finish("down").wantExit(0)
	watch.signal(syscall.SIGINT)
	watch.wantExit(1)
	watch.wantNothingLeft("process")
}
