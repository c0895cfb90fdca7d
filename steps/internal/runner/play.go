package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
)

// logTail is how much of each app's log a scenario that did not pass keeps.
const logTail = 32 << 10

// play runs one scenario, and reports whether the stage is fit for another.
func (r *run) play(ctx context.Context, stage *stage, scenario *BoundScenario) (reusable bool) {
	release, err := r.machine.take(ctx, scenario.draft.Heavy)
	if err != nil {
		return false
	}
	defer release()

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	s := newSession(r, stage, scenario, abort)
	last, line := judge.Did(""), scenario.Line
	end := record.ScenarioEnd{Scenario: scenario.id, Warnings: s.configWarnings()}

	if err := s.begin(ctx); err != nil {
		last = s.trouble(ctx, err)
		end.Problem = last.Cause
	} else {
		played := s.perform(ctx)
		last, end.Attachments = played.last, played.attachments.kept
		closing := s.finish(ctx)
		switch {
		case last.Verdict != record.Passed:
			line, end.Problem = scenario.Steps[played.done-1].Line, Refusal(played.afterwards).Error()
		case played.afterwards.Verdict != record.Passed:
			last, end.Problem = played.afterwards, Refusal(played.afterwards).Error()
		case played.done < len(scenario.Steps):
			last = last.Undecided(fmt.Sprintf("godog ran %d of %d steps.", played.done, len(scenario.Steps)))
			end.Problem = last.Cause
		case closing.Verdict != record.Passed:
			last, end.Problem = closing, Refusal(closing).Error()
		case r.FailOnTraps && scenario.HasTag("@trap"):
			last = judge.That(false, "", "").Because("The " + r.File.Key() + " behaves as this scenario says, which is a trap, and traps are set to fail.")
			end.Problem = last.Cause
		default:
			warnings, err := s.warnings()
			if end.Warnings = append(end.Warnings, warnings...); err != nil {
				last = s.trouble(ctx, err)
			} else if r.Strict && len(end.Warnings) > 0 {
				last = judge.Finding{}.Undecided("The run is strict, and this pass has a warning: " + strings.Join(end.Warnings, "\n"))
			}
			end.Problem = last.Cause
		}
	}

	end.At, end.Verdict = r.now(), last.Verdict
	if last.Verdict != record.Passed {
		end.Logs = map[string]string{}
		for name := range stage.Apps {
			if log := s.Log(name); log != "" {
				end.Logs[name] = strings.ToValidUTF8(log[max(0, len(log)-logTail):], "")
			}
		}
	}
	r.write(end)
	r.ended(scenario, Outcome{last.Verdict, r.record.Masked(explain(scenario.File, line, last))})
	if r.FailFast && last.Verdict != record.Passed {
		r.halt(errFailFast)
	}
	return !s.troubled
}

func explain(file string, line int, f judge.Finding) string {
	if f.Verdict == record.Passed {
		return ""
	}
	text := fmt.Sprintf("%s:%d: %s", file, line, f.Verdict)
	for _, part := range [][2]string{{"expected", f.Expected}, {"observed", f.Observed}, {"cause", f.Cause}} {
		if part[1] != "" {
			text += fmt.Sprintf("\n  %s: %s", part[0], part[1])
		}
	}
	return text
}

// playStep plays a step that stands alone, with no godog around it.
func (s *Session) playStep(ctx context.Context, step int) judge.Finding {
	s.startStep(step)
	finding := s.act(ctx, s.scenario.actions[step], s.scenario.sentences[step].Asserts)
	s.recordStep(finding)
	return finding
}

func (s *Session) startStep(step int) {
	s.step = step
	s.run.write(record.StepStart{Scenario: s.scenario.id, Step: s.step, At: s.Now()})
}

// act carries out the step under way, or one that is nested in it.
func (s *Session) act(ctx context.Context, action Action, asserts bool) judge.Finding {
	finding := s.attempt(ctx, action)
	if asserts {
		s.proof.asserted, s.lastClaim = true, s.step
	}
	if finding.Warning != "" {
		s.proof.warnings = append(s.proof.warnings, warning{s.lineOf(s.step), finding.Warning})
	}
	return finding
}

func (s *Session) recordStep(finding judge.Finding) {
	s.recordReadings()
	s.run.write(record.StepEnd{
		Scenario: s.scenario.id, Step: s.step, At: s.Now(),
		Verdict: finding.Verdict, Expected: finding.Expected, Observed: finding.Observed, Cause: finding.Cause,
	})
}

func (s *Session) attempt(ctx context.Context, action Action) (finding judge.Finding) {
	defer func() {
		if reason := recover(); reason != nil {
			finding = judge.Finding{}.Undecided(fmt.Sprintf("The step panicked: %v", reason))
		}
	}()
	finding, err := action(ctx, s)
	if err == nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return s.trouble(ctx, err)
	}
	if finding.Verdict != record.Failed {
		return finding
	}
	if finding = s.unlessDisturbed(finding); finding.Verdict != record.Failed {
		return finding
	}
	finding.Cause = cmp.Or(s.deeperCause(finding), finding.Cause)
	return finding
}

// trouble turns an error into a finding. Only an app's death is the system's fault.
func (s *Session) trouble(ctx context.Context, err error) judge.Finding {
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return judge.Finding(refusal)
	}
	s.troubled = true
	if errors.Is(err, context.Canceled) {
		return judge.Finding{}.Undecided("The run was interrupted.")
	}
	if errors.Is(err, syscall.EMFILE) {
		return judge.Finding{}.Undecided(fmt.Sprintf("The harness ran out of files (%v). Each request in flight needs one, so raise the limit with ulimit -n.", err))
	}
	if death, ok := errors.AsType[deathError](s.stage.blame(err)); ok {
		return judge.That(false, "a running "+s.run.File.Key(), "an application that stopped by itself").Because(death.Error())
	}
	return judge.Finding{}.Undecided(err.Error())
}

// Refusal is a finding that travels as an error, for a step that cannot get as far as its assertion.
type Refusal judge.Finding

func (r Refusal) Error() string {
	if r.Expected == "" {
		return r.Cause
	}
	return strings.TrimSpace(fmt.Sprintf("Expected %s, but observed: %s. %s", r.Expected, r.Observed, r.Cause))
}
