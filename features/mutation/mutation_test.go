// Package mutation breaks the reference config, one setting at a time, and demands that the
// features notice.
package mutation

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps"
)

var mutate = flag.Bool("mutate", false, "run the mutants, each of which starts a gateway")

func TestEveryMutantHasAnOverlayAndScenarios(t *testing.T) {
	for _, m := range mutants() {
		if len(m.scenarios(t)) == 0 {
			t.Errorf("%s: no scenario of %s.feature mentions %s", m.name, m.feature, m.mention)
		}
		before, after := reference(t), reference(t, m.overlay(t))
		key := m.key
		if m.changesRoute() {
			key = before.Prefix + "." + key
		}
		was, _ := before.Lookup(key)
		if is, _ := after.Lookup(key); is.Value != m.value || was.Value == m.value || len(after.Flaws) > len(before.Flaws) {
			t.Errorf("%s: %s went from %q to %q, with flaws %v", m.name, key, was.Value, is.Value, after.Flaws)
		}
	}
}

func TestFeaturesCatchEveryMutant(t *testing.T) {
	if !*mutate {
		t.Skip("`make mutate` runs this")
	}
	testenv.Java(t)

	// A red run proves nothing about a mutant unless the same scenarios are green without it.
	control := t.Run("unchanged", func(t *testing.T) {
		var scenarios []string
		for _, m := range mutants() {
			scenarios = append(scenarios, m.scenarios(t)...)
		}
		slices.Sort(scenarios)
		if verdict, _, output := run(t, "spring.application.name: gateway\n", slices.Compact(scenarios)); verdict != record.Passed {
			t.Errorf("the run is %s:\n%s", verdict, output)
		}
	})
	if !control {
		return
	}
	for _, m := range mutants() {
		t.Run(m.name, func(t *testing.T) {
			verdict, out, output := run(t, m.overlay(t), m.scenarios(t))
			step, caught := failedStep(t, out)
			if verdict != record.Failed || !caught {
				t.Fatalf("no step caught %s: %s; the run is %s:\n%s", m.key, m.value, verdict, output)
			}
			t.Logf("%s: expected %s, observed %s", m.value, step.Expected, step.Observed)
		})
	}
}

func run(t *testing.T, overlay string, scenarios []string) (verdict record.Verdict, out, output string) {
	t.Helper()
	file, out := filepath.Join(t.TempDir(), "mutant.yml"), t.TempDir()
	if err := os.WriteFile(file, []byte(overlay), 0o644); err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	verdict, err := steps.Run(t.Context(), steps.Options{
		Reference: true, Boot: os.Getenv("BREAKERTEST_BOOT"), Runtime: os.Getenv("BREAKERTEST_RUNTIME"),
		Overlays: []string{file}, Paths: scenarios, FailFast: true, Out: out, Output: &text,
	})
	if err != nil {
		t.Fatal(err)
	}
	return verdict, out, text.String()
}

// failedStep finds an assertion that failed, as opposed to a gateway that would not run.
func failedStep(t *testing.T, out string) (record.StepEnd, bool) {
	t.Helper()
	for entry, err := range record.Read(out) {
		if err != nil {
			t.Fatal(err)
		}
		if step, ok := entry.(record.StepEnd); ok && step.Verdict == record.Failed && step.Expected != "" {
			return step, true
		}
	}
	return record.StepEnd{}, false
}

// scenarios returns each as FILE:LINE.
func (m mutant) scenarios(t *testing.T) []string {
	t.Helper()
	all, err := plan.Load(plan.Options{Paths: []string{filepath.Join("..", m.feature+".feature")}})
	if err != nil {
		t.Fatal(err)
	}
	var places []string
	for _, scenario := range all {
		mentions := func(step record.Step) bool { return strings.Contains(step.Text, m.mention) }
		if strings.Contains(scenario.Name, m.mention) || slices.ContainsFunc(scenario.Steps, mentions) {
			places = append(places, fmt.Sprintf("%s:%d", scenario.File, scenario.Line))
		}
	}
	return places
}

func (m mutant) overlay(t *testing.T) string {
	if m.changesRoute() {
		return routes(t, m.key, m.value)
	}
	return fmt.Sprintf("%q: %q\n", m.key, m.value)
}

// routes writes out all the reference routes with one value changed, since Spring replaces a list whole.
func routes(t *testing.T, changedKey, changedValue string) string {
	config := reference(t)
	var text strings.Builder
	for i, route := range config.RawRoutes() {
		for _, property := range route {
			key, value := fmt.Sprintf("routes[%d].%s", i, property.Key), property.Value
			if key == changedKey {
				value = changedValue
			}
			fmt.Fprintf(&text, "%q: %q\n", config.Prefix+"."+key, value)
		}
	}
	return text.String()
}

func reference(t *testing.T, overlays ...string) *springconfig.Config {
	t.Helper()
	config, err := springconfig.Load(springconfig.Options{
		Paths: []string{"../../fixtures/spring/system/gateway/src/main/resources"}, Overlays: overlays, SpringCloud: "2025.0",
	})
	if err != nil {
		t.Fatal(err)
	}
	return config
}
