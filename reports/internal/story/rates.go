package story

import (
	"time"

	"github.com/breakertest/breakertest/internal/schedule"
)

// Rates are requests per second, in equal bins from the scenario's start.
type Rates struct {
	Start, Bin  time.Duration
	Asked, Sent []float64
	// Upstream is by service.
	Upstream map[string][]float64
}

func newRates(s *PlayedScenario) Rates {
	// With fewer requests in a bin, a steady rate would look ragged.
	const requestsPerBin, fewestBins, mostBins = 8, 10, 300
	bins := time.Duration(min(max(s.Requests/requestsPerBin, fewestBins), mostBins))
	rates := Rates{Start: s.Start, Bin: roundUp(s.Length() / bins), Upstream: map[string][]float64{}}
	count := s.Length()/rates.Bin + 1
	rates.Asked, rates.Sent = make([]float64, count), make([]float64, count)
	for _, traffic := range s.Traffic {
		due := schedule.Of(traffic.Traffic)
		for i := range rates.Asked {
			from := s.Start + time.Duration(i)*rates.Bin
			rates.Asked[i] += traffic.asked(due, from, from+rates.Bin, s.End) / rates.Bin.Seconds()
		}
	}
	return rates
}

// roundUp gives the next of 10ms, 20ms, 50ms, 100ms and so on.
func roundUp(d time.Duration) time.Duration {
	for unit := 10 * time.Millisecond; ; unit *= 10 {
		for _, factor := range []time.Duration{1, 2, 5} {
			if unit*factor >= d {
				return unit * factor
			}
		}
	}
}

func (r Rates) add(series []float64, at time.Duration) {
	series[min(max(int64((at-r.Start)/r.Bin), 0), int64(len(series)-1))] += 1 / r.Bin.Seconds()
}

// asked is how many requests an open loop should have sent between two times.
func (t *Traffic) asked(due schedule.Schedule, from, to, scenarioEnd time.Duration) float64 {
	stop := scenarioEnd
	switch {
	case t.Duration > 0:
		stop = min(stop, t.At+t.Duration)
	case t.End != nil && t.Rate > 0:
		// Background load stops asking before its last request ends.
		stop = t.At + time.Duration(float64(t.End.Asked)/t.Rate*float64(time.Second))
	}
	first, last := max(from, t.At)-t.At, min(to, stop)-t.At
	if last <= first {
		return 0
	}
	return due.Asked(last) - due.Asked(first)
}
