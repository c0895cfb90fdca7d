package differential

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/breakertest/breakertest/fixtures/spring"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps"
)

const controlFeature = `Feature: A gateway that differs from its files

  Scenario: left alone
    Given the gateway is running
    And "ai-service" answers in turn: 3 x 200, 500
    When I send 5 requests to "GET /api/ai/chat"
    Then breaker "aiCB" is OPEN
    And breaker "aiCB" behaved as configured

  Scenario: with a failure that the model never hears of
    Given the gateway is running
    And "ai-service" answers in turn: 500, 3 x 200, 500
    When someone else calls the route
    And I send 4 requests to "GET /api/ai/chat"
    Then breaker "aiCB" behaved as configured
`

func someoneElse(v *steps.Vocabulary) {
	v.Step(`^someone else calls the route$`, func(_ context.Context, s *steps.Scenario, _ []string) error {
		response, err := http.Get(s.GatewayURL() + "/api/ai/chat")
		if err != nil {
			return err
		}
		return response.Body.Close()
	})
}

// The jar opens aiCB at 40%, and its file says 50%.
func TestModelFollowsTheSettingsInForceAndCanDisagree(t *testing.T) {
	testenv.Slow(t)
	testenv.Java(t)
	options := spring.Options{Boot: os.Getenv("BREAKERTEST_BOOT")}
	path, err := spring.Unpack(options)
	testenv.Check(t, err)
	testenv.Check(t, spring.Build(t.Context(), options, "gateway"))
	reference, err := harness.Load(path)
	testenv.Check(t, err)
	shipped, err := os.ReadFile(filepath.Join(reference.Gateway.Config[0], "application.yml"))
	testenv.Check(t, err)

	dir := t.TempDir()
	write(t, dir, "application.yml", strings.Replace(string(shipped), "failure-rate-threshold: 40", "failure-rate-threshold: 50", 1))
	config := fmt.Sprintf("gateway: {jar: %q, config: [application.yml], spring-cloud: %q}\nmocks:\n", reference.Gateway.Jar, reference.Gateway.SpringCloud)
	for name := range reference.Mocks {
		config += fmt.Sprintf("  %s:\n", name)
	}
	var output bytes.Buffer
	verdict, err := steps.Run(t.Context(), steps.Options{
		Config: write(t, dir, "breakertest.yaml", config), Paths: []string{write(t, dir, "control.feature", controlFeature)},
		Runtime: os.Getenv("BREAKERTEST_RUNTIME"), Out: filepath.Join(dir, "out"), Output: &output, Steps: someoneElse,
	})
	testenv.Check(t, err)
	for _, want := range []string{"PASSED left alone", "FAILED with a failure", "it had gone OPEN"} {
		if verdict != record.Failed || !strings.Contains(output.String(), want) {
			t.Fatalf("want a failure with %q, but the run is %s:\n%s", want, verdict, &output)
		}
	}
}
