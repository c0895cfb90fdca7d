package main_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

const opensAtFive = `
  Scenario: aiCB opens after 2 of 5 failures
    Given the gateway is running
    And "ai-service" answers in turn: 200, 200, 200, 500, 500
    When I send 5 requests to "GET /api/ai/chat"
    Then breaker "aiCB" went CLOSED, OPEN
    And breaker "aiCB" has 2 failures among 5 calls in its window
    And "ai-service" received 5 requests
    And breaker "aiCB" behaved as configured
`

const twoInstances = `
  Scenario: Both instances take requests
    Given "user-service" has 2 instances
    When I send 2 requests to "GET /api/users/1"
    Then instance 2 of "user-service" received 1 request
`

func TestASystemThatStaysUp(t *testing.T) {
	needsRuntime(t, "process")
	gateway := referenceGateway(t)
	f := newFolder(t, "ai.feature", "Feature: AI"+opensAtFive, "mixed.feature", "Feature: Mixed"+twoInstances+opensAtFive, "breakertest.yaml",
		fmt.Sprintf("gateway:\n  jar: app.jar\n  spring-cloud: %q\nmocks:\n  ai-service:\n  user-service:\n  place-service:\n  seoul-data-service:\n  recommendation-service:\n", gateway.SpringCloud),
	).withBuilds()
	jar := string(testenv.Must(os.ReadFile(gateway.Jar))(t))
	f.save("app.jar", jar)
	up, address := f.up("--runtime", "process")
	if status, body := fetch(regexp.MustCompile(`curl -i (\S+)`).FindStringSubmatch(up.output())[1]); status != http.StatusOK {
		t.Errorf("the curl line gets %d %s", status, body)
	}

	f.do(`"ai-service" answers 500`, 0)
	f.do(`I send 2 requests to "GET /api/ai/chat"`, 0)
	for range 3 {
		if _, body := fetch(address + "/api/ai/chat"); !strings.Contains(body, "AI Service Unavailable") {
			t.Errorf("the fault does not last: %s", body)
		}
	}
	fetch(regexp.MustCompile(`mock ai-service +(\S+)`).FindStringSubmatch(up.output())[1])
	f.do(`breaker "aiCB" went CLOSED, OPEN`, 0)
	f.do(`"ai-service" received 2 requests`, 0)
	f.do(`breaker "aiCB" behaved as configured`, 3, "requests that no step sent")
	f.do(`metric 'resilience4j_circuitbreaker_calls_seconds_count{name="aiCB",kind="failed"}' rose by 5`, 0)
	f.do(`the gateway is running with profile "quick"`, 2, "needs another start")
	f.do(`the gateway is running`, 0)
	f.do(`breaker "aiCB" has 0 failures among 0 calls in its window`, 0)

	f.do(`background load of 20 requests per second to "GET /api/users/1"`, 0)
	fetch(address + "/api/users/personal")
	f.do(`the load stops`, 0)
	f.do(`"user-service" received "GET /api/users/1"`, 0)

	f.do(`"ai-service" hangs`, 0)
	hung := make(chan int)
	go func() { status, _ := fetch(address + "/api/ai/chat"); hung <- status }()
	f.do(`I wait 200ms`, 0)
	run := f.finish("run", "--runtime", "process", "--strict", "ai.feature")
	if run.wantExit(0, "Reusing the system that is up"); strings.Contains(run.output(), "Starting") {
		t.Error("the run started a system")
	}
	f.wantReport("out", record.Passed)
	<-hung
	f.finish("run", "--runtime", "process", "mixed.feature").wantExit(0, "differs in the mocks' instances", "Starting gateway", "Reusing", "2 passed")

	// Another jar, with the same size and time.
	path := filepath.Join(f.dir, "app.jar")
	built := testenv.Must(os.Stat(path))(t).ModTime()
	f.save("app.jar", brokenStart(t, jar))
	testenv.Check(t, os.Chtimes(path, built, built))
	f.do(`breaker "aiCB" is CLOSED`, 3, "app.jar has changed")
	f.finish("run", "--runtime", "process", "ai.feature").wantExit(2, "Not reusing the system that is up: app.jar has changed")
	f.save("app.jar", jar)
	f.do(`breaker "aiCB" is CLOSED`, 0)

	testenv.Check(t, up.awaitChild("java.args").Kill())
	up.wantExit(1, "the gateway died")
	up.wantNothingLeft("process")
	f.wantNoSocket()

	watch := f.startWatching("--runtime", "process", "ai.feature")
	const untrue = "  Scenario: Untrue\n    Then breaker \"aiCB\" is OPEN\n"
	watch.afterSaving(func() { f.save("ai.feature", f.read("ai.feature")+untrue) },
		"Reusing the system of an earlier run", "[1/2] FAILED Untrue", "[2/2] PASSED")
	first := watch.awaitChild("java.args")
	watch.afterSaving(func() { f.save("app.jar", brokenStart(t, jar)) }, "Not reusing the system of an earlier run: app.jar has changed", "Starting gateway", "No scenario ran")
	if alive(first) {
		t.Error("the JVM with the old jar still runs")
	}
}

// brokenStart gives a jar with the same config and no manifest, which Java refuses at once.
func brokenStart(t *testing.T, jar string) string {
	const manifest = "META-INF/MANIFEST.MF"
	if !strings.Contains(jar, manifest) {
		t.Fatal("the jar has no manifest")
	}
	return strings.ReplaceAll(jar, manifest, "META-INF/MANIFEST.XX")
}

func TestDownLeavesNoContainer(t *testing.T) {
	needsRuntime(t, "container")
	f := newFolder(t, "ai.feature", "Feature: AI"+opensAtFive).withBuilds()
	up, address := f.up("--reference", "--runtime", "container")
	f.do(`"user-service" is down`, 0)
	if status, body := fetch(address + "/api/users/1"); status != http.StatusServiceUnavailable {
		t.Errorf("a request to a service that is down gets %d %s", status, body)
	}
	f.finish("run", "--reference", "--runtime", "auto", "ai.feature").wantExit(0, "Reusing")
	f.finish("down").wantExit(0)
	up.wantNothingLeft("container")
	f.wantNoSocket()
	up.wantExit(0)
}
