package story

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Options says which records to read.
type Options struct {
	// Dirs are out folders, or folders with such below them. Except are left out from below them.
	Dirs, Except []string
	// OwnShard is set when the other shards of a run are not expected.
	OwnShard bool
}

// Read goes through each record twice. Entries are not in time order, so the first pass finds the
// outline (steps, faults, transitions, sizes) against which the second tallies requests.
func Read(ctx context.Context, options Options) (*Story, error) {
	if len(options.Dirs) == 0 {
		return nil, errors.New("name the out folder of at least one run")
	}
	story := &Story{}
	for _, dir := range Find(options.Dirs, options.Except...) {
		run := &Run{Dir: dir, scenarios: map[int]*PlayedScenario{}, traffic: map[int]*Traffic{}, refusals: refusals{}}
		scenarios, err := run.outline(ctx)
		if err != nil {
			return nil, err
		}
		for _, earlier := range story.Runs {
			if earlier.Started.Equal(run.Started) && earlier.Shard == run.Shard && earlier.Seed == run.Seed && run.entries > 0 {
				return nil, fmt.Errorf("%s and %s hold the same run; name it once", earlier.Dir, dir)
			}
		}
		story.Runs = append(story.Runs, run)
		story.Scenarios = append(story.Scenarios, scenarios...)
	}
	slices.SortStableFunc(story.Scenarios, func(a, b *PlayedScenario) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	points := max(fewestPointsInChart, perScenario(story.Scenarios, pointsPerPage))
	for _, run := range story.Runs {
		if err := run.tally(ctx, points); err != nil {
			return nil, err
		}
	}
	story.nameAnchors()
	story.joinChecks()
	story.judge(options.OwnShard)
	return story, nil
}

func (r *Run) outline(ctx context.Context) ([]*PlayedScenario, error) {
	var planned []*PlayedScenario
	for entry, err := range record.Read(r.Dir) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		r.entries++
		if !r.note(entry) {
			return nil, fmt.Errorf("the record in %s is damaged: entry %d (%T) does not fit those before it", r.Dir, r.entries, entry)
		}
		if scenario, ok := entry.(record.Scenario); ok {
			planned = append(planned, r.scenarios[scenario.ID])
		}
	}
	for _, scenario := range planned {
		scenario.settle()
	}
	return planned, nil
}

// note reports false for an entry that names something unknown.
func (r *Run) note(entry record.Entry) bool {
	switch e := entry.(type) {
	case record.Run:
		r.Run = e
	case record.RunEnd:
		r.End, r.Length = &e, max(r.Length, e.At)
	case record.Stall:
		r.Stalls = append(r.Stalls, e)
	case record.Note:
		r.notes = append(r.notes, strings.TrimSuffix(e.Text, "."))
	case record.Check:
		r.check = &e
	case record.Refusal:
		r.addRefusal(e)
	case record.Scenario:
		if r.scenarios[e.ID] != nil {
			return false
		}
		r.scenarios[e.ID] = newScenario(r, e)
	case record.ScenarioStart:
		return r.in(e.Scenario, e.At, func(s *PlayedScenario) { s.Setup = e })
	case record.ScenarioEnd:
		return r.in(e.Scenario, e.At, func(s *PlayedScenario) {
			s.Verdict, s.Problem, s.Warnings, s.Logs, s.ended = e.Verdict, e.Problem, e.Warnings, e.Logs, true
			s.Attachments = e.Attachments
		})
	case record.StepStart:
		return r.hasStep(e.Scenario, e.Step) && r.in(e.Scenario, e.At, func(s *PlayedScenario) {
			s.Steps[e.Step].Start, s.Steps[e.Step].Verdict = e.At, unfinished
		})
	case record.StepEnd:
		return r.hasStep(e.Scenario, e.Step) && r.in(e.Scenario, e.At, func(s *PlayedScenario) { s.Steps[e.Step].finish(e) })
	case record.Reading:
		return r.hasStep(e.Scenario, e.Step) && r.in(e.Scenario, noTime, func(s *PlayedScenario) { s.Steps[e.Step].addReading(e) })
	case record.Capacity:
		return r.hasStep(e.Scenario, e.Step) && r.in(e.Scenario, noTime, func(s *PlayedScenario) { s.Capacities = append(s.Capacities, e) })
	case record.Fault:
		return r.in(e.Scenario, e.At, func(s *PlayedScenario) { s.Faults = append(s.Faults, &Fault{Fault: e}) })
	case record.Transition:
		return r.in(e.Scenario, noTime, func(s *PlayedScenario) { s.Transitions = append(s.Transitions, e) })
	case record.Limit:
		return r.in(e.Scenario, noTime, func(s *PlayedScenario) {
			if e.Value > 0 && !slices.Contains(s.Limits, e) {
				s.Limits = append(s.Limits, e)
			}
		})
	case record.Traffic:
		return r.hasStep(e.Scenario, e.Step) && r.in(e.Scenario, e.At, func(s *PlayedScenario) {
			r.traffic[e.ID] = &Traffic{Traffic: e}
			s.Traffic = append(s.Traffic, r.traffic[e.ID])
		})
	case record.TrafficEnd:
		traffic := r.traffic[e.Traffic]
		return traffic != nil && r.in(traffic.Scenario, e.At, func(*PlayedScenario) { traffic.End = &e })
	case record.Senders:
		traffic := r.traffic[e.Traffic]
		return traffic != nil && r.in(traffic.Scenario, noTime, func(*PlayedScenario) { traffic.Senders = e.Items })
	case record.Requests:
		last := noTime
		for i := range e.Items {
			last = max(last, e.Items[i].Due+e.Items[i].Latency)
		}
		traffic := r.traffic[e.Traffic]
		return traffic != nil && traffic.Scenario == e.Scenario && r.in(e.Scenario, last, func(s *PlayedScenario) {
			s.Requests += int64(len(e.Items))
			s.batches++
		})
	case record.Traces:
		return r.in(e.Scenario, noTime, func(s *PlayedScenario) { s.noteTraces(e) })
	case record.Hits:
		return r.in(e.Scenario, noTime, func(s *PlayedScenario) {
			s.hitCount += int64(len(e.Items))
			s.batches++
		})
	}
	return true
}

const (
	// noTime is for entries that must not stretch a scenario, such as those on another process's clock.
	noTime     time.Duration  = -1
	unfinished record.Verdict = "unfinished"
)

// in applies a change to a scenario, and stretches the scenario to hold its time.
func (r *Run) in(id int, at time.Duration, change func(*PlayedScenario)) bool {
	s := r.scenarios[id]
	if s == nil {
		return false
	}
	if at >= 0 {
		if !s.started {
			s.started, s.Start = true, at
		}
		s.Start, s.End, r.Length = min(s.Start, at), max(s.End, at), max(r.Length, at)
	}
	change(s)
	return true
}

func (r *Run) hasStep(scenario, step int) bool {
	s := r.scenarios[scenario]
	return s != nil && step >= 0 && step < len(s.Steps)
}

func newScenario(run *Run, planned record.Scenario) *PlayedScenario {
	s := &PlayedScenario{Scenario: planned, Run: run}
	for i, step := range planned.Steps {
		step.Keyword = strings.TrimSpace(step.Keyword)
		s.Steps = append(s.Steps, &Step{Step: step, Number: i + 1, Verdict: record.Skipped})
	}
	return s
}

func (s *Step) finish(end record.StepEnd) {
	if s.Verdict == record.Skipped {
		s.Start = end.At
	}
	s.End, s.Verdict, s.Expected, s.Observed, s.Cause = end.At, end.Verdict, end.Expected, end.Observed, end.Cause
}

// settle completes a scenario's outline once the whole record has been seen.
func (s *PlayedScenario) settle() {
	s.judge()
	slices.SortStableFunc(s.Transitions, func(a, b record.Transition) int { return cmp.Compare(a.At, b.At) })
	s.spanFaults()
	for _, stall := range s.Run.Stalls {
		if stall.At < s.End && stall.At+stall.Length > s.Start {
			s.Stalls = append(s.Stalls, stall)
		}
	}
}
