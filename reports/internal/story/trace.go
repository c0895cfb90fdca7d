package story

import (
	"cmp"
	"context"
	"slices"

	"github.com/breakertest/breakertest/internal/waterfall"
	"github.com/breakertest/breakertest/reports/record"
)

// Trace is the evidence on a point's request.
type Trace struct {
	*waterfall.Evidence
	// Point is an index into the scenario's.
	Point int
	// Zipkin is the address of a server that has the trace, if one does.
	Zipkin string
}

const (
	tracesPerPage       = 6000
	fewestTracesInChart = 20
)

// noteTraces marks requests that must be drawn for themselves, since there is more to see of them.
func (s *PlayedScenario) noteTraces(batch record.Traces) {
	if s.traced == nil {
		s.traced = waterfall.Set{}
	}
	for _, trace := range batch.Items {
		s.traced.Add(waterfall.Key{Traffic: trace.Traffic, Seq: trace.Seq})
	}
}

// chooseTraces orders the points by how likely they are to be opened: the slowest of each outcome, those with
// spans, each outcome's first, and then the rest from all over the chart.
func (s *PlayedScenario) chooseTraces(most int) {
	slowest, first := map[*Outcome]int{}, map[*Outcome]int{}
	for i, p := range s.Points {
		if held, seen := slowest[p.Outcome]; !seen || p.Latency > s.Points[held].Latency {
			slowest[p.Outcome] = i
		}
	}
	ranks, order := make([]int, len(s.Points)), make([]int, len(s.Points))
	for i, p := range s.Points {
		first[p.Outcome]++
		switch order[i] = i; {
		case slowest[p.Outcome] == i:
		case p.Outcome.Count <= keptPerOutcome:
			ranks[i] = 1
		case s.traced.Has(p.key()):
			ranks[i] = 2
		case first[p.Outcome] <= keptPerOutcome:
			ranks[i] = 3
		default:
			const scatter = 40503
			ranks[i] = 4 + i*scatter%(1<<16)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(ranks[a], ranks[b]), cmp.Compare(s.Points[b].Latency, s.Points[a].Latency))
	})
	for _, i := range order[:min(len(order), most)] {
		s.Traces = append(s.Traces, &Trace{Point: i})
	}
}

func (p Point) key() waterfall.Key { return waterfall.Key{Traffic: p.Traffic.ID, Seq: p.Seq} }

// GatherTraces goes through the records once more, for the evidence on the requests that the page can open.
func (s *Story) GatherTraces(ctx context.Context) error {
	most := max(fewestTracesInChart, perScenario(s.Scenarios, tracesPerPage))
	for _, run := range s.Runs {
		if err := run.gatherTraces(ctx, most); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) gatherTraces(ctx context.Context, most int) error {
	byKey, gatherers := map[waterfall.Key]*Trace{}, map[int]*waterfall.Gatherer{}
	for id, s := range r.scenarios {
		s.chooseTraces(most)
		var wanted []*waterfall.Evidence
		for _, trace := range s.Traces {
			p := s.Points[trace.Point]
			trace.Evidence = waterfall.NewEvidence(&p.Traffic.Traffic, &record.Request{
				Seq: p.Seq, Due: p.Due, Lag: p.lag, Latency: p.Latency,
				Status: p.Outcome.Status, Break: p.Outcome.Break, EndedBy: p.Outcome.EndedBy, Source: p.source,
			})
			byKey[p.key()], wanted = trace, append(wanted, trace.Evidence)
		}
		gatherers[id] = waterfall.NewGatherer(wanted...)
	}
	left := r.entries
	for entry, err := range record.Read(r.Dir) {
		if left--; left < 0 {
			break
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		switch e := entry.(type) {
		case record.Hits:
			if g := gatherers[e.Scenario]; g != nil {
				g.AddHits(e)
			}
		case record.BreakerEvents:
			if g := gatherers[e.Scenario]; g != nil {
				g.AddEvents(e)
			}
		case record.Traces:
			for _, kept := range e.Items {
				if trace := byKey[waterfall.Key{Traffic: kept.Traffic, Seq: kept.Seq}]; trace != nil {
					trace.Spans, trace.Zipkin = kept.Spans, e.Zipkin
				}
			}
		}
	}
	return nil
}
