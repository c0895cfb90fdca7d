package steps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/control"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// Do plays one step on the system that is up in this folder. It serves the do command, and is no part of the API.
func Do(ctx context.Context, sentence string, output io.Writer) (record.Verdict, error) {
	if _, err := plan.ParseStep(sentence); err != nil {
		return record.Inconclusive, err
	}
	result, err := control.Call(ctx, ".", control.Request{Command: control.Do, Arguments: []byte(sentence)}, output)
	switch {
	case errors.Is(err, control.ErrNone):
		return record.Inconclusive, errors.Join(fmt.Errorf("%w; start one in another terminal with: breakertest up", err), clearKilled(ctx, output))
	case errors.Is(err, control.ErrLost):
		say(output, "INCONCLUSIVE: %v", err)
		return record.Inconclusive, nil
	case err != nil:
		return record.Inconclusive, err
	case result.Declined != "" && ctx.Err() != nil:
		return record.Inconclusive, nil
	case result.Declined != "":
		return record.Inconclusive, errors.New("the system that is up cannot take this step: " + result.Declined)
	}
	return outcomeOf(result)
}

// Down stops the system that is up in this folder, and returns when it is gone. It serves the down command, and is no part of the API.
func Down(ctx context.Context, output io.Writer) error {
	result, err := control.Call(ctx, ".", control.Request{Command: control.Down}, output)
	if errors.Is(err, control.ErrNone) || errors.Is(err, control.ErrLost) {
		say(output, "Nothing to stop: %v.", err)
		return clearKilled(ctx, output)
	}
	if err == nil {
		_, err = outcomeOf(result)
	}
	if err == nil {
		say(output, "The system is down.")
	}
	return err
}

// clearKilled removes the containers and folders of any breakertest that was killed, as opening a runtime does.
func clearKilled(ctx context.Context, output io.Writer) error {
	runtime, err := stack.Open(ctx, stack.Options{Kind: stack.Process, Notify: func(text string) { say(output, "%s", text) }})
	if err != nil {
		return err
	}
	return runtime.Close()
}

func (h *host) do(ctx context.Context, sentence string, output io.Writer) control.Result {
	step, err := plan.ParseStep(sentence)
	var played runner.Played
	if err == nil {
		played, err = h.live.Do(ctx, step, evidenceOf)
	}
	if err != nil {
		return control.Result{Problem: err.Error()}
	}
	var number string
	if played.Number > 0 {
		number = fmt.Sprintf("[%d] ", played.Number)
	}
	say(output, "%s%s %s", number, strings.ToUpper(string(played.Verdict)), played.Text)
	if played.Verdict == record.Passed {
		played.Expected, played.Cause = "", ""
	}
	for _, fact := range [][2]string{{"expected", played.Expected}, {"observed", played.Observed}, {"cause", played.Cause}, {"warning", played.Warning}} {
		if fact[1] != "" {
			say(output, "  %-9s %s", fact[0], strings.ReplaceAll(fact[1], "\n", "\n            | "))
		}
	}
	return control.Result{Verdict: played.Verdict}
}

// evidenceOf takes a sentence's example.
func evidenceOf(example string) runner.Evidence {
	if strings.HasSuffix(example, "behaved as configured") {
		return runner.EveryCall
	}
	for _, sentence := range Sentences() {
		if sentence.Example == example && slices.Contains([]string{"Responses", "Limits", "Upstreams", "Traces"}, sentence.Topic) {
			return runner.StepTraffic
		}
	}
	return runner.Present
}
