package main_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/breakertest/breakertest/fixtures/spring"
	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/actuator"
)

const opensAfterTwoFailures = `
  Scenario: The breaker opens
    Given the gateway is running
    And "ai-service" answers in turn: 200, 200, 200, 500, 500
    When I send 5 requests to "GET /api/ai/chat"
    Then breaker "aiCB" went CLOSED, OPEN
    And "ai-service" received 5 requests
`

func needsRuntime(t *testing.T, runtime string) {
	t.Helper()
	testenv.Slow(t)
	testenv.Java(t)
	if runtime == "container" {
		testenv.Engine(t)
	}
}

func referenceGateway(t *testing.T) harness.App {
	t.Helper()
	testenv.Check(t, spring.Build(t.Context(), spring.Options{}, harness.Gateway))
	return testenv.Must(harness.Load(testenv.Must(spring.Unpack(spring.Options{}))(t)))(t).Gateway
}

// install runs `go install` in a copy of the checkout, and removes that copy.
func install(t *testing.T) string {
	t.Helper()
	source, checkout, bin := os.DirFS("../.."), t.TempDir(), t.TempDir()
	testenv.Check(t, fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "out", "target", "testdata"}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(checkout, path), 0o755)
		case !entry.Type().IsRegular():
			return nil
		}
		return os.WriteFile(filepath.Join(checkout, path), testenv.Must(fs.ReadFile(source, path))(t), 0o644)
	}))
	build := exec.Command("go", "install", "-buildvcs=false", "./cmd/breakertest")
	build.Dir, build.Env = checkout, append(os.Environ(), "GOBIN="+bin)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	testenv.Check(t, os.RemoveAll(checkout))
	return filepath.Join(bin, "breakertest")
}

func TestInstalledBinaryRunsTheDemoInAnEmptyFolder(t *testing.T) {
	needsRuntime(t, "process")
	binary := install(t)
	for _, runtime := range []string{"process", "container"} {
		t.Run(runtime, func(t *testing.T) {
			needsRuntime(t, runtime)
			demo := newFolder(t).withBuilds().start(binary, "demo", "--runtime", runtime)
			demo.wantExit(0, "aiCB opens after 2 of 5 failures", filepath.Join("out", "report.html"))
			demo.wantReport("out", record.Passed)
			demo.wantNothingLeft(runtime)
		})
	}
}

func TestThresholdOf50TurnsTheFirstFeatureRed(t *testing.T) {
	needsRuntime(t, "process")
	run := newFolder(t,
		"ai-breaker.feature", string(testenv.Must(os.ReadFile("../../features/ai-breaker.feature"))(t)),
		"laxer.yml", "resilience4j.circuitbreaker.instances.aiCB.failure-rate-threshold: 50",
	).withBuilds().start("breakertest", "run", "--reference", "--runtime", "process", "--overlay", "laxer.yml", "ai-breaker.feature")
	run.wantExit(1, "ai-breaker.feature:")
	if want := `(?s)expected\W+[^\n]*OPEN.*observed\W+[^\n]*CLOSED.*50%`; !regexp.MustCompile(want).MatchString(run.output()) {
		t.Errorf("the output does not match %s", want)
	}
	run.wantReport("out", record.Failed)
	run.wantNothingLeft("process")
}

// imageOf builds an image that starts the jar, and removes it after the test.
func imageOf(t *testing.T, jar string) string {
	t.Helper()
	image := "localhost/breakertest-test:" + strings.ToLower(rand.Text())
	sources := newFolder(t, "app.jar", string(testenv.Must(os.ReadFile(jar))(t)), "Dockerfile", fmt.Sprintf(`FROM %s
COPY app.jar /
USER 1000
ENTRYPOINT ["java", "-XX:TieredStopAtLevel=1", "-jar", "/app.jar"]
`, cmp.Or(os.Getenv("BREAKERTEST_JRE_IMAGE"), stack.DefaultJREImage)))
	sources.start("docker", "build", "--tag", image, ".").wantExit(0)
	t.Cleanup(func() { testenv.Check(t, exec.Command("docker", "rmi", image).Run()) })
	return image
}

func TestImageGatewayPassesAndIsRemovedAtSIGTERMUnderLoad(t *testing.T) {
	needsRuntime(t, "container")
	gateway := referenceGateway(t)
	image := imageOf(t, gateway.Jar)

	run := newFolder(t, "a.feature", "Feature: Image"+opensAfterTwoFailures+endlessLoad, "breakertest.yaml", fmt.Sprintf(`
gateway: {image: %q, config: %q, spring-cloud: %q}
mocks: {user-service: , place-service: , ai-service: , seoul-data-service: , recommendation-service: }
`, image, gateway.Config[0], gateway.SpringCloud)).withBuilds().start("breakertest", "run", "--runtime", "auto", "a.feature")
	run.awaitLoad("out", 2)
	run.signal(syscall.SIGTERM)
	run.wantExit(3, "1 passed", "interrupted")
	run.wantReport("out", record.Inconclusive)
	run.wantNothingLeft("container")
}

func TestURLGatewayIsResetAndLeftRunning(t *testing.T) {
	needsRuntime(t, "process")
	runtime := testenv.Must(stack.Open(t.Context(), stack.Options{Kind: stack.Process, Jars: true}))(t)
	defer runtime.Close()
	programs := testenv.Must(runtime.NewStack())(t)
	address, upstream := testenv.Must(programs.Reserve("", 0))(t), testenv.Must(programs.Reserve("", 0))(t)
	testenv.Must(programs.StartApp(t.Context(), stack.App{Jar: referenceGateway(t).Jar, JSON: fmt.Sprintf(`{
		"server": {"address": %q, "port": %d}, "eureka.client.enabled": false, "management.endpoints.web.exposure.include": "*",
		"spring.cloud.gateway.server.webflux.routes": [{"id": "ai", "uri": "http://%s", "predicates": ["Path=/api/ai/**"],
			"filters": [{"name": "CircuitBreaker", "args": {"name": "aiCB", "statusCodes": "500"}}]}]
	}`, address.Host, address.Port, upstream)}))(t)
	base := "http://" + address.String()
	client := actuator.New(base+"/actuator", actuator.Options{})
	defer client.Close()
	testenv.Check(t, poll.Until(t.Context(), patience, func(ctx context.Context) error { return client.ForceOpen(ctx, "aiCB") }))

	f := newFolder(t,
		"breakertest.yaml", fmt.Sprintf("gateway: {url: %[1]s, actuator: {url: %[1]s/actuator}}\nmocks: {ai-service: {addresses: [http://%s]}}", base, upstream),
		"twice.feature", "Feature: URL"+opensAfterTwoFailures+opensAfterTwoFailures,
		"restart.feature", "Feature: URL\n  Scenario: Restart\n    Given the gateway is running with profile \"quick\"\n    Then breaker \"aiCB\" is CLOSED\n")
	f.start("breakertest", "run", "twice.feature").wantExit(0, "2 passed")
	f.start("breakertest", "run", "restart.feature").wantExit(2, "restart.feature:", "given by url")
	if state := testenv.Must(client.Breakers(t.Context()))(t)["aiCB"].State; state != "OPEN" {
		t.Errorf("the last scenario should have left aiCB OPEN, and it is %s", state)
	}
}
