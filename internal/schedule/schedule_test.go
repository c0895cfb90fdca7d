package schedule_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/schedule"
	"github.com/breakertest/breakertest/reports/record"
)

func TestStagesCountTheAreaUnderTheirRates(t *testing.T) {
	stages := []record.Stage{{Rate: 200, Over: 10 * time.Second}, {Rate: 200, Over: time.Minute}, {Rate: 800, Over: 5 * time.Second}, {}, {Over: time.Second}, {Rate: 10}, {Over: time.Second}}
	if got, want := schedule.Ends(stages), []int64{1000, 13000, 15500, 15500, 15500, 15500, 15505}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEachRequestIsDueInItsOwnStageAndInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var stages []record.Stage
		for range 1 + random.IntN(5) {
			stages = append(stages, record.Stage{Rate: float64(random.IntN(4) * random.IntN(90)), Over: time.Duration(random.IntN(4)) * 700 * time.Millisecond})
		}
		s := schedule.New(0, stages)
		var seq int64
		var from, last time.Duration
		for i, end := range schedule.Ends(stages) {
			for ; seq < end; seq++ {
				due := s.Due(seq)
				if due < max(from, last) || due >= from+stages[i].Over {
					t.Fatalf("%v: request %d of stage %d is due at %s", stages, seq, i+1, due)
				}
				last = due
			}
			from += stages[i].Over
		}
	}
}
