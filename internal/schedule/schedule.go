// Package schedule says when each request at a rate is due, counted from the start of its load.
//
// It is the curve of vegeta's constant and linear pacers, solved for time. Those only say how long
// to wait from now, which forgets how late a request is.
package schedule

import (
	"math"
	"sort"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Schedule is a series of ramps, of which the last goes on for ever.
type Schedule []ramp

type ramp struct {
	from time.Duration
	// earlier counts the requests of the ramps before it, with any fraction of one.
	earlier float64
	// start is in requests per second, and slope is its change per second.
	start, slope float64
}

func (r ramp) by(moment time.Duration) float64 {
	t := (moment - r.from).Seconds()
	return r.earlier + r.start*t + r.slope*t*t/2
}

// New starts at a rate and goes through the stages. A stage that takes no time is a jump.
func New(rate float64, stages []record.Stage) Schedule {
	var s Schedule
	next := ramp{start: rate}
	for _, stage := range stages {
		if stage.Over > 0 {
			next.slope = (stage.Rate - next.start) / stage.Over.Seconds()
			s = append(s, next)
			next = ramp{from: next.from + stage.Over, earlier: next.by(next.from + stage.Over)}
		}
		next.start = stage.Rate
	}
	return append(s, next)
}

// Of is the schedule of a recorded load.
func Of(t record.Traffic) Schedule {
	if t.EndRate > 0 {
		return New(t.Rate, []record.Stage{{Rate: t.EndRate, Over: t.Duration}})
	}
	return New(t.Rate, t.Stages)
}

func (s Schedule) at(moment time.Duration) ramp {
	return s[max(sort.Search(len(s), func(i int) bool { return s[i].from > moment }), 1)-1]
}

// Rate is the requests per second asked for at a moment.
func (s Schedule) Rate(moment time.Duration) float64 {
	r := s.at(moment)
	return r.start + r.slope*(moment-r.from).Seconds()
}

// Due solves seq = start*t + slope*t²/2, in the form that stays exact as the slope nears 0.
func (s Schedule) Due(seq int64) time.Duration {
	r := s[sort.Search(len(s), func(i int) bool { return s[i].earlier*rounding > float64(seq) })-1]
	n := float64(seq) - r.earlier
	if n <= 0 || r.start == 0 && r.slope == 0 {
		return r.from
	}
	t := 2 * n / (r.start + math.Sqrt(max(0, r.start*r.start+2*r.slope*n)))
	return r.from + time.Duration(math.Round(t*float64(time.Second)))
}

// Without this margin, rounding would make 100 a second for 1.1s into 111 requests.
const rounding = 1 - 1e-12

// Asked is how many requests are asked for by a moment, with any fraction of one.
func (s Schedule) Asked(moment time.Duration) float64 { return s.at(moment).by(moment) }

// DueBefore counts the requests that are due before a moment.
func (s Schedule) DueBefore(moment time.Duration) int64 {
	return int64(math.Ceil(s.Asked(moment) * rounding))
}

// Ends gives, for each stage of a load, the Seq after its last.
func Ends(stages []record.Stage) []int64 {
	s, ends := New(0, stages), make([]int64, len(stages))
	var end time.Duration
	for i, stage := range stages {
		end += stage.Over
		ends[i] = s.DueBefore(end)
	}
	return ends
}
