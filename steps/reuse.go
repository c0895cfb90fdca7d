package steps

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/control"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// Reuse is Run on the system that is up in this folder, if there is one and it will do. It serves the run command, and is no part of the API.
func Reuse(ctx context.Context, options Options) (record.Verdict, error) {
	return outcomeOf(runRequest{Options: options}.carryOut(ctx, nil))
}

func outcomeOf(result control.Result) (record.Verdict, error) {
	if result.Problem != "" {
		return record.Inconclusive, errors.New(result.Problem)
	}
	return result.Verdict, nil
}

// runRequest is a run that may be played in another process.
type runRequest struct {
	Options Options
	// Watching says that the caller keeps systems itself, and so is better off with a run that needs other set-ups.
	Watching bool
	// Unchanged are digests of scenarios that have run before, which go after the others.
	Unchanged []string
	// Piped says that only the caller can read some of the input.
	Piped bool
}

// carryOut offers the run to the system that is up, and otherwise plays it here. The keeper may be nil.
func (r runRequest) carryOut(ctx context.Context, keeper *runner.Keeper) control.Result {
	result, err := r.offer(ctx)
	switch {
	case errors.Is(err, control.ErrLost):
		say(r.Options.output(), "INCONCLUSIVE: %v", err)
		return control.Result{Verdict: record.Inconclusive}
	case errors.Is(err, control.ErrKilled):
		say(r.Options.output(), "This run starts its own system: %v", err)
	case errors.Is(err, control.ErrNone), ctx.Err() != nil && result.Declined != "":
	case err != nil:
		say(r.Options.output(), "Not reusing the system that is up: %v", err)
	case result.Declined != "":
		say(r.Options.output(), "Not reusing the system that is up: %s", result.Declined)
	default:
		return result
	}
	return r.play(ctx, func(runner.Options, []*runner.BoundScenario) (*runner.Keeper, string) { return keeper, "" })
}

func (r runRequest) offer(ctx context.Context) (control.Result, error) {
	o := r.Options
	// Another process does not have this one's steps or embedded files.
	if o.DryRun || o.Steps != nil || o.FS != nil {
		return control.Result{}, control.ErrNone
	}
	r.Options.Output, r.Piped = nil, slices.ContainsFunc(slices.Concat(o.Paths, o.Overlays, []string{o.Config}), isStream)
	var arguments bytes.Buffer
	if err := gob.NewEncoder(&arguments).Encode(r); err != nil {
		return control.Result{}, fmt.Errorf("the run cannot be handed over: %w", err)
	}
	return control.Call(ctx, ".", control.Request{Command: control.Run, Arguments: arguments.Bytes()}, o.output())
}

// isStream reports a path that can be read only once, or only by this process.
func isStream(path string) bool {
	info, err := os.Stat(path)
	path = filepath.Clean(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular() || path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/")
}

// play plans the run, and plays it with the keeper that choose gives, unless that declines it.
func (r runRequest) play(ctx context.Context, choose func(runner.Options, []*runner.BoundScenario) (keeper *runner.Keeper, declined string)) (result control.Result) {
	resolved, scenarios, err := r.Options.plan(ctx)
	if err != nil && ctx.Err() != nil {
		say(r.Options.output(), "Interrupted before anything was started.")
		return control.Result{Verdict: record.Inconclusive}
	} else if err != nil {
		return control.Result{Problem: err.Error()}
	}
	if resolved.Keeper, result.Declined = choose(resolved, scenarios); result.Declined != "" {
		return result
	}
	if r.Watching {
		result.Reads = runner.Reads(scenarios)
		scenarios, result.Scenarios = editedFirst(scenarios, r.Unchanged)
	}
	if r.Options.DryRun {
		result.Verdict, err = describePlan(resolved, scenarios)
	} else {
		result.Verdict, err = execute(ctx, resolved, scenarios, func(*runner.BoundScenario, runner.Outcome) {})
	}
	if err != nil {
		result.Problem = err.Error()
	}
	return result
}

func editedFirst(scenarios []*runner.BoundScenario, known []string) (ordered []*runner.BoundScenario, digests []string) {
	var unchanged []*runner.BoundScenario
	for _, scenario := range scenarios {
		digest := scenario.Digest()
		if digests = append(digests, digest); slices.Contains(known, digest) {
			unchanged = append(unchanged, scenario)
		} else {
			ordered = append(ordered, scenario)
		}
	}
	return append(ordered, unchanged...), digests
}
