// Package example runs a features folder from go test, with three steps of its own and a godog suite.
package example

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps"
)

func TestFeatures(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a JVM")
	}
	// Leave out Reference to test the gateway of ./breakertest.yaml.
	steps.Test(t, steps.Options{Reference: true, Steps: ownSteps, ScenarioInitializer: initializeScenario})
}

func ownSteps(v *steps.Vocabulary) {
	v.Step(`^"([^"]+)" flaps (\d+) times$`, flaps)
	v.Step(`^breaker "([^"]+)" is past its threshold$`, isPastThreshold)
	v.Step(`^every fallback has a timestamp$`, fallbacksHaveTimestamps)
}

func flaps(ctx context.Context, s *steps.Scenario, words []string) error {
	times, err := strconv.Atoi(words[1])
	if err != nil {
		return err
	}
	flap := []mock.Answer{{Status: http.StatusInternalServerError}, {Status: http.StatusOK}}
	return s.Program(ctx, words[0], mock.Script{Turns: slices.Repeat(flap, times)})
}

func isPastThreshold(ctx context.Context, s *steps.Scenario, words []string) error {
	breaker, err := s.Breaker(ctx, words[0])
	if err == nil && breaker.FailureRate < breaker.FailureRateThreshold {
		return fmt.Errorf("a failure rate of %v%%, under %v%%", breaker.FailureRate, breaker.FailureRateThreshold)
	}
	return err
}

func fallbacksHaveTimestamps(ctx context.Context, s *steps.Scenario, _ []string) error {
	responses, err := s.Responses(ctx)
	if err != nil {
		return err
	}
	fallbacks := slices.DeleteFunc(responses, func(r record.Request) bool { return r.Source != record.FromFallback })
	if len(fallbacks) == 0 {
		return errors.New("no response came from the fallback")
	}
	for _, response := range fallbacks {
		var body struct{ Timestamp json.RawMessage }
		if json.Unmarshal([]byte(response.Body), &body) != nil || body.Timestamp == nil {
			return fmt.Errorf("request %d got %s", response.Seq+1, response.Body)
		}
	}
	return nil
}
