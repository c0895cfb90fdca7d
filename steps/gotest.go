package steps

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// windUp is how long before go test's own timeout a run stops, to clean up and write its report.
const windUp = 10 * time.Second

// Test runs each scenario as a subtest that -run can pick by name, and writes the reports.
// An inconclusive scenario fails its subtest. BREAKERTEST_TAGS, BREAKERTEST_RUNTIME, BREAKERTEST_SHARD
// and BREAKERTEST_STRICT, if set, replace those options.
func Test(t *testing.T, options Options) {
	t.Helper()
	options.Tags = cmp.Or(os.Getenv("BREAKERTEST_TAGS"), options.Tags)
	options.Runtime = cmp.Or(os.Getenv("BREAKERTEST_RUNTIME"), options.Runtime)
	options.Shard = cmp.Or(os.Getenv("BREAKERTEST_SHARD"), options.Shard)
	if text := os.Getenv("BREAKERTEST_STRICT"); text != "" {
		var err error
		if options.Strict, err = strconv.ParseBool(text); err != nil {
			t.Fatalf("BREAKERTEST_STRICT is %q; write true or false", text)
		}
	}
	resolved, scenarios, err := options.plan(t.Context())
	if err == nil && options.DryRun {
		var verdict record.Verdict
		if verdict, err = describePlan(resolved, scenarios); verdict != record.Passed {
			t.Error("the run is strict, and has a warning")
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	if options.DryRun {
		return
	}
	resolved.Rerun = func(scenario plan.ParsedScenario) string { return options.rerunTest(t.Name(), scenario.Name) }

	var subtests sync.WaitGroup
	picked, outcomes := enter(t, &subtests, scenarios)
	if len(picked) == 0 {
		t.Fatalf("-run matches none of the %d scenarios; a subtest has its scenario's name, with _ for each space", len(scenarios))
	}
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if deadline, ok := t.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		timer := time.AfterFunc(time.Until(deadline)-min(windUp, time.Until(deadline)/4), func() {
			t.Error("go test's time is nearly up, so the run stops here; raise -timeout")
			cancel()
		})
		defer timer.Stop()
	}
	verdict, err := execute(ctx, resolved, picked, func(scenario *runner.BoundScenario, outcome runner.Outcome) { outcomes[scenario] <- outcome })
	for _, outcome := range outcomes {
		close(outcome)
	}
	subtests.Wait()
	if err != nil {
		t.Error(err)
	} else if verdict != record.Passed {
		t.Errorf("the run's verdict is %s", verdict)
	}
}

// enter begins a subtest for each scenario and leaves it waiting for its outcome. Only by
// beginning one can a test learn whether -run picks it, and the record must know in advance.
func enter(t *testing.T, subtests *sync.WaitGroup, scenarios []*runner.BoundScenario) ([]*runner.BoundScenario, map[*runner.BoundScenario]chan runner.Outcome) {
	var picked []*runner.BoundScenario
	outcomes := map[*runner.BoundScenario]chan runner.Outcome{}
	for _, scenario := range scenarios {
		outcome, entered := make(chan runner.Outcome, 1), make(chan bool, 1)
		subtests.Go(func() {
			defer close(entered)
			t.Run(scenario.Name, func(t *testing.T) {
				entered <- true
				if result, ran := <-outcome; !ran {
					t.Error("the run ended before this scenario")
				} else if result.Verdict != record.Passed {
					t.Error(result.Explanation)
				}
			})
		})
		if <-entered {
			picked, outcomes[scenario] = append(picked, scenario), outcome
		}
	}
	return picked, outcomes
}
