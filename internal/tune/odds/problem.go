package odds

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/breakertest/breakertest/internal/model"
)

// problem is a window as it slides over evenly spaced calls, which are numbered from 0.
type problem struct {
	timeBased     bool
	size, minimum int
	// A time window's traffic repeats after period calls, which take so many seconds. A count window's period is 1.
	period, seconds int
	// longest is the most calls that the window holds.
	longest int
	rules   []rule
	// logBounds has for each rule an upper bound on the chance of a first trip at a call, once the window has filled.
	logBounds []float64

	// since is the first call at which a simulation may trip.
	since  int
	effort Effort
	source *rand.PCG
}

func newProblem(s model.Settings, calls Calls, effort Effort) *problem {
	p := &problem{
		timeBased: s.TimeBased, size: s.WindowSize, minimum: min(s.MinimumCalls, s.WindowSize), period: 1, seconds: 1, longest: s.WindowSize,
		effort: effort, source: rand.NewPCG(1, 1),
	}
	if s.TimeBased {
		p.period, p.seconds = fraction(calls.Rate)
		p.minimum, p.longest = s.MinimumCalls, (s.WindowSize*p.period+p.seconds-1)/p.seconds
	}
	if p.longest < p.minimum {
		return p
	}
	p.rules = rulesOf(s, calls)
	for _, r := range p.rules {
		bound := math.Inf(-1)
		p.crossings(r, p.longest, func(_ int, _ shape, log float64) { bound = logAdd(bound, log) })
		p.logBounds = append(p.logBounds, bound-math.Log(float64(p.period)))
	}
	p.dropIdleRule()
	return p
}

// fraction gives a rate as so many calls in so many seconds, to a part in a thousand.
func fraction(rate float64) (calls, seconds int) {
	for seconds = 1; ; seconds++ {
		exact := rate * float64(seconds)
		if whole := math.Round(exact); whole > 0 && math.Abs(exact-whole) <= exact/1000 {
			return int(whole), seconds
		}
	}
}

// dropIdleRule drops a rule that opens the breaker a million times less often than the other, early and late.
func (p *problem) dropIdleRule() {
	const logMillion = 13.8
	for i := 0; i < 2 && len(p.rules) == 2; i++ {
		idle, busy := p.rules[i], p.rules[1-i]
		first := idle.need(p.minimum)
		belowThreshold := idle.chance*100 < idle.threshold && idle.logChance(p.minimum, first) < -logMillion
		busyBound := p.logBounds[1-i]
		if busy.chance*100 >= busy.threshold {
			busyBound = -math.Log(float64(p.longest))
		}
		if belowThreshold && p.logBounds[i] < busyBound-logMillion {
			p.rules, p.logBounds = slices.Delete(p.rules, i, i+1), slices.Delete(p.logBounds, i, i+1)
		}
	}
}

// first is the oldest call in the window once a call has been booked.
func (p *problem) first(call int) int {
	if !p.timeBased {
		return max(call+1-p.size, 0)
	}
	second := max(call*p.seconds/p.period+1-p.size, 0)
	return (second*p.period + p.seconds - 1) / p.seconds
}

// needAt is the least number of bad calls that opens the breaker at a call. Below the minimum it is out of reach.
func (p *problem) needAt(r rule, call int) int {
	size := call + 1 - p.first(call)
	if size < p.minimum {
		return MostInWindow + 2
	}
	return r.need(size)
}

// crossings visits, for a period of calls, the windows with which each can be the first to trip by a rule.
// Since the call before did not trip, they have at most as many bad calls as that one needed.
func (p *problem) crossings(r rule, from int, visit func(call int, s shape, log float64)) {
	for call := from; call < from+p.period; call++ {
		size := call + 1 - p.first(call)
		top := math.Inf(-1)
		for bad, most := p.needAt(r, call), min(p.needAt(r, call-1), size); bad <= most; bad++ {
			sum := math.Inf(-1)
			r.shapes(size, bad, func(s shape, log float64) {
				sum = max(sum, log)
				visit(call, s, log)
			})
			if top = max(top, sum); sum < top-negligible {
				break
			}
		}
	}
}

// schedule lists first and needAt for the calls up to some end.
type schedule struct {
	first []int32
	need  [2][]int32
}

func (p *problem) schedule(calls int) schedule {
	s := schedule{first: make([]int32, calls)}
	for i := range p.rules {
		s.need[i] = make([]int32, calls)
	}
	for call := range calls {
		s.first[call] = int32(p.first(call))
		for i, r := range p.rules {
			if call >= p.longest+p.period {
				s.need[i][call] = s.need[i][call-p.period]
			} else {
				s.need[i][call] = int32(p.needAt(r, call))
			}
		}
	}
	return s
}

// draw is 1 with a chance.
func (p *problem) draw(chance float64) uint8 {
	if p.uniform() < chance {
		return 1
	}
	return 0
}

func (p *problem) uniform() float64 { return float64(int64(p.source.Uint64()>>11)) / (1 << 53) }
