package load

import (
	"cmp"
	"math"
	"time"
)

// schedule says when each request at a rate is due, counted from the start of the attack.
//
// It is the curve of vegeta's constant and linear pacers, solved for time. Those only say how long
// to wait from now, which forgets how late a request is.
type schedule struct {
	// start is in requests per second, and slope is its change per second.
	start, slope float64
}

func newSchedule(p Plan) schedule {
	s := schedule{start: p.Rate}
	if rise := cmp.Or(p.EndRate, p.Rate) - p.Rate; rise != 0 {
		s.slope = rise / p.Duration.Seconds()
	}
	return s
}

func (s schedule) ramps() bool { return s.slope != 0 }

// Rate is the requests per second asked for at a moment.
func (s schedule) Rate(moment time.Duration) float64 { return s.start + s.slope*moment.Seconds() }

// due solves seq = start*t + slope*t²/2, in the form that stays exact as the slope nears 0.
func (s schedule) due(seq int64) time.Duration {
	if seq == 0 {
		return 0
	}
	n := float64(seq)
	t := 2 * n / (s.start + math.Sqrt(max(0, s.start*s.start+2*s.slope*n)))
	return time.Duration(math.Round(t * float64(time.Second)))
}

// dueBefore counts the requests that are due before a moment.
func (s schedule) dueBefore(moment time.Duration) int64 {
	// Without this margin, rounding would make 100 a second for 1.1s into 111 requests.
	const rounding = 1 - 1e-12
	t := moment.Seconds()
	return int64(math.Ceil((s.start*t + s.slope*t*t/2) * rounding))
}
