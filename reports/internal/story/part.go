package story

import (
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/schedule"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// Part is the requests of a load that have one name, or that were due in one stage.
type Part struct {
	Name     string
	Latency  Percentiles
	Outcomes []*Outcome
	// Failed counts those that surely did. PerSecond is the rate of the others, over the time for which they were sent.
	Failed    int64
	PerSecond float64

	span  time.Duration
	group *group
}

// FailedShare is in percent.
func (p *Part) FailedShare() float64 {
	return 100 * float64(p.Failed) / float64(max(p.Latency.Count, 1))
}

// mostParts keeps a long targets file from being told request by request.
const mostParts = 30

// breakdown finds the parts of a request by its Seq.
type breakdown struct {
	byTurn    []*Part
	stageEnds []int64
	failed    judge.Predicate
}

// NameOf is what the load calls a request.
func (t *Traffic) NameOf(turn int) string {
	if len(t.Names) == len(t.Targets) {
		return t.Names[turn]
	}
	return t.Targets[turn]
}

func (t *Traffic) startParts() {
	t.breakdown = breakdown{stageEnds: schedule.Ends(t.Stages), failed: judge.Failed()}
	span := t.Duration
	if span == 0 && t.End != nil {
		span = t.End.At - t.At
	}
	for turn := range t.Targets {
		i := slices.IndexFunc(t.ByRequest, func(p *Part) bool { return p.Name == t.NameOf(turn) })
		if i < 0 {
			i, t.ByRequest = len(t.ByRequest), append(t.ByRequest, &Part{Name: t.NameOf(turn), span: span, group: newGroup()})
		}
		if t.byTurn = append(t.byTurn, t.ByRequest[i]); i == mostParts && t.Names == nil {
			t.ByRequest = nil
			break
		}
	}
	if len(t.ByRequest) < 2 && t.Names == nil {
		t.ByRequest, t.byTurn = nil, nil
	}
	from := 0.0
	for i, stage := range t.Stages {
		rates := words.Number(stage.Rate)
		if from != stage.Rate {
			rates = words.Number(from) + " to " + rates
		}
		name := fmt.Sprintf("stage %d: %s a second for %s", i+1, rates, stage.Over)
		t.ByStage, from = append(t.ByStage, &Part{Name: name, span: stage.Over, group: newGroup()}), stage.Rate
	}
}

func (t *Traffic) addToParts(r *record.Request, kind Kind) {
	if t.byTurn != nil {
		t.addTo(t.byTurn[uint64(r.Seq)%uint64(len(t.byTurn))], r, kind)
	}
	if stage, _ := slices.BinarySearch(t.stageEnds, r.Seq+1); stage < len(t.ByStage) {
		t.addTo(t.ByStage[stage], r, kind)
	}
}

func (t *Traffic) addTo(p *Part, r *record.Request, kind Kind) {
	if p.group.add(kind, r.Latency); t.failed.Holds(*r) {
		p.Failed++
	}
}

func (t *Traffic) finishParts() {
	for _, p := range slices.Concat(t.ByRequest, t.ByStage) {
		if p.Latency, p.Outcomes = p.group.finish(); p.span > 0 {
			p.PerSecond = float64(p.Latency.Count-p.Failed) / p.span.Seconds()
		}
		p.group = nil
	}
	t.ByStage = slices.DeleteFunc(t.ByStage, func(p *Part) bool { return p.span == 0 })
}

// Loads leaves out the rates that a search for capacity tried, whose number differs from run to run.
func (s *PlayedScenario) Loads() []*Traffic {
	return slices.DeleteFunc(slices.Clone(s.Traffic), func(t *Traffic) bool {
		return slices.ContainsFunc(s.Capacities, func(c record.Capacity) bool { return c.Step == t.Step })
	})
}
