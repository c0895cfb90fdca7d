package story

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/waterfall"
	"github.com/breakertest/breakertest/reports/record"
)

// Hit is one request that a mock received.
type Hit struct {
	At      time.Duration
	Service string
	Reply   record.Reply
	Status  int
}

// mostHits is how many hits can still be told apart on a time axis.
const mostHits = 200

// tally is what a scenario needs only until its last batch has been read.
type tally struct {
	all       *group
	byTraffic map[int]*group
	thinner   *thinner
	attempts  map[string]*attempts
}

func (r *Run) tally(ctx context.Context, points int) error {
	// A record that is still being written has grown since its outline was read.
	left := r.entries
	for entry, err := range record.Read(r.Dir) {
		if left == 0 {
			break
		}
		left--
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		fits := true
		switch e := entry.(type) {
		case record.Run:
			fits = e.Started.Equal(r.Started)
		case record.Requests:
			traffic := r.traffic[e.Traffic]
			fits = traffic != nil && traffic.Scenario == e.Scenario && r.scenarios[e.Scenario].batch(points, func(s *PlayedScenario) { s.addRequests(traffic, e.Items) })
		case record.Hits:
			fits = r.scenarios[e.Scenario].batch(points, func(s *PlayedScenario) { s.addHits(e) })
		}
		if !fits {
			left = -1
			break
		}
	}
	if left != 0 {
		return fmt.Errorf("the record in %s was replaced while it was being read; try again", r.Dir)
	}
	return nil
}

func (s *PlayedScenario) batch(points int, add func(*PlayedScenario)) bool {
	if s == nil || s.batches == 0 {
		return false
	}
	if s.tally == nil {
		s.tally = &tally{all: newGroup(), byTraffic: map[int]*group{}, thinner: newThinner(points, s.Length()), attempts: map[string]*attempts{}}
		s.Rates = newRates(s)
	}
	add(s)
	if s.batches--; s.batches == 0 {
		s.finishTally()
	}
	return true
}

func (s *PlayedScenario) addRequests(traffic *Traffic, requests []record.Request) {
	t := s.tally
	if t.byTraffic[traffic.ID] == nil {
		t.byTraffic[traffic.ID] = newGroup()
		traffic.startPhases(s.Steps)
		traffic.startParts()
	}
	ofTraffic := t.byTraffic[traffic.ID]
	for i := range requests {
		r := &requests[i]
		kind := kindOf(r)
		outcome := t.all.add(kind, r.Latency)
		outcome.Histogram[histogramBin(r.Latency)]++
		ofTraffic.add(kind, r.Latency)
		traffic.addToPhase(r)
		traffic.addToParts(r, kind)
		t.thinner.add(outcome, traffic, r, s.traced.Has(waterfall.Key{Traffic: traffic.ID, Seq: r.Seq}))
		s.Rates.add(s.Rates.Sent, r.Due+r.Lag)
		for _, fault := range s.Faults {
			fault.addRequest(traffic, r, kind)
		}
	}
}

func (s *PlayedScenario) addHits(batch record.Hits) {
	if s.Rates.Upstream[batch.Service] == nil {
		s.Rates.Upstream[batch.Service] = make([]float64, len(s.Rates.Sent))
		s.tally.attempts[batch.Service] = &attempts{seen: map[[2]int64]uint64{}}
	}
	upstream, attempts := s.Rates.Upstream[batch.Service], s.tally.attempts[batch.Service]
	for i := range batch.Items {
		hit := &batch.Items[i]
		s.Rates.add(upstream, hit.At)
		attempts.add(hit)
		if s.hitCount <= mostHits {
			s.Hits = append(s.Hits, Hit{hit.At, batch.Service, hit.Reply, hit.Status})
		}
		for _, fault := range s.Faults {
			fault.addHit(batch, hit)
		}
	}
}

func (s *PlayedScenario) finishTally() {
	s.Latency, s.Outcomes = s.tally.all.finish()
	for _, traffic := range s.Traffic {
		if g := s.tally.byTraffic[traffic.ID]; g != nil {
			traffic.Latency, traffic.Outcomes = g.finish()
			traffic.finishPhases()
			traffic.finishParts()
		}
	}
	s.Points = s.tally.thinner.finish()
	slices.SortStableFunc(s.Hits, func(a, b Hit) int { return cmp.Compare(a.At, b.At) })
	s.Figures = s.figures()
	s.tally = nil
}
