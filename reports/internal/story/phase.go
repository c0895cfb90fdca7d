package story

import (
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/latency"
	"github.com/breakertest/breakertest/reports/record"
)

// Phase is the part of a background load that was due from one lasting step until the next.
type Phase struct {
	Step *Step
	Percentiles

	sample *latency.Sample
}

// A shorter step catches only a few stray requests.
const shortestPhase = 500 * time.Millisecond

func (t *Traffic) startPhases(steps []*Step) {
	if t.Rate == 0 || t.Duration > 0 {
		return
	}
	for _, step := range steps[t.Step:] {
		if step.End-step.Start >= shortestPhase {
			t.Phases = append(t.Phases, &Phase{Step: step, sample: &latency.Sample{}})
		}
	}
}

func (t *Traffic) addToPhase(r *record.Request) {
	for i, phase := range slices.Backward(t.Phases) {
		if i == 0 || r.Due >= phase.Step.Start {
			phase.sample.Add(r.Latency)
			return
		}
	}
}

func (t *Traffic) finishPhases() {
	for _, phase := range t.Phases {
		phase.Percentiles, phase.sample = percentiles(phase.sample), nil
	}
	t.Phases = slices.DeleteFunc(t.Phases, func(phase *Phase) bool { return phase.Count == 0 })
	if len(t.Phases) == 1 {
		t.Phases = nil
	}
}
