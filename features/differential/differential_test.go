// Package differential checks the breaker model against the real gateway, on random histories.
package differential

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps"
)

var (
	histories = flag.Int("histories", 8, "how many random histories to run")
	seed      = flag.Uint64("seed", 1, "the seed of the configs and histories")
	out       = flag.String("out", "", "a folder in which to keep the features and the report")
)

const historiesPerConfig = 4

func TestModelAgreesWithTheGateway(t *testing.T) {
	testenv.Slow(t)
	testenv.Java(t)
	dir := cmp.Or(*out, t.TempDir())

	var breakers []breaker
	feature := "Feature: Random histories\n\n  Background:\n    Given the gateway is running\n"
	for i := range *histories {
		random := rand.New(rand.NewPCG(*seed, uint64(i)))
		if i%historiesPerConfig == 0 {
			breakers = append(breakers, randomBreaker(random, fmt.Sprint("b", len(breakers)+1)))
		}
		b := breakers[len(breakers)-1]
		feature += fmt.Sprintf("\n  Scenario: History %d, on %s\n    * %s\n", i+1, b.name, strings.Join(randomHistory(random, b), "\n    * "))
	}
	report := filepath.Join(dir, "report")
	steps.Test(t, steps.Options{
		Reference: true, Boot: os.Getenv("BREAKERTEST_BOOT"), Runtime: os.Getenv("BREAKERTEST_RUNTIME"), Out: report, Parallel: 4,
		Paths:    []string{write(t, dir, "histories.feature", feature)},
		Overlays: []string{write(t, dir, "breakers.yml", overlay(breakers))},
	})

	// Agreement means little unless the histories went through every kind of transition.
	transitions, enders := census(t, report)
	t.Logf("transitions: %v\nrequests by who ended them: %v", transitions, enders)
	for _, change := range []string{"CLOSED to OPEN", "OPEN to HALF_OPEN", "HALF_OPEN to OPEN", "HALF_OPEN to CLOSED"} {
		if transitions[change] == 0 {
			t.Errorf("no history went from %s", change)
		}
	}
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	testenv.Check(t, os.MkdirAll(dir, 0o755))
	testenv.Check(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func census(t *testing.T, report string) (transitions map[string]int, enders map[record.Ender]int) {
	t.Helper()
	transitions, enders = map[string]int{}, map[record.Ender]int{}
	for entry, err := range record.Read(report) {
		testenv.Check(t, err)
		switch entry := entry.(type) {
		case record.Transition:
			if entry.From != "" {
				transitions[entry.From+" to "+entry.To]++
			}
		case record.Requests:
			for _, request := range entry.Items {
				enders[request.EndedBy]++
			}
		}
	}
	return transitions, enders
}
