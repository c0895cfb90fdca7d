package main

import (
	"errors"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/breakertest/breakertest/reports/record"
)

func TestSavedRuns(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/saved-runs.txtar"},
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "saverun": saveRun},
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
	})
}

// saveRun writes the record of one scenario with 50 requests: `saverun DIR SHARD NAME VERDICT LATENCY`.
func saveRun(ts *testscript.TestScript, _ bool, args []string) {
	dir, shard, name, verdict := ts.MkAbs(args[0]), args[1], args[2], record.Verdict(args[3])
	latency, err := time.ParseDuration(args[4])
	ts.Check(err)
	requests := record.Requests{Scenario: 1, Traffic: 1}
	for seq := range int64(50) {
		requests.Items = append(requests.Items, record.Request{Seq: seq, Latency: latency, Status: 200, EndedBy: record.ByUpstream})
	}
	w, err := record.Create(dir)
	ts.Check(err)
	ts.Check(errors.Join(
		w.Write(record.Run{Started: time.Now(), Shard: shard}),
		w.Write(record.Scenario{ID: 1, Name: name, File: "a.feature", Line: 2, Steps: []record.Step{{Text: "load", Line: 3}}}),
		w.Write(record.Traffic{ID: 1, Scenario: 1, Targets: []string{"GET /a"}}),
		w.Write(requests),
		w.Write(record.StepEnd{Scenario: 1, At: latency, Verdict: verdict}),
		w.Write(record.ScenarioEnd{Scenario: 1, At: latency, Verdict: verdict}),
		w.Write(record.RunEnd{At: latency}),
		w.Close(),
	))
}
