package odds

import (
	"math"
	"sort"
)

// crossing is a class of windows with which a call trips the breaker, unless an earlier call did.
type crossing struct {
	rule, call int
	shape
}

// firstTrips gives the logarithm of the chance that, among the calls since one, the first trip comes within the
// period that begins at another, and its relative standard error. The chance of a crossing is known exactly,
// however small. Only the share of crossings that come first is sampled, by drawing the calls that led to them.
func (p *problem) firstTrips(from, since int, mayStopEarly bool) (log, spread float64) {
	var crossings []crossing
	var cumulative []float64
	total := math.Inf(-1)
	for i, r := range p.rules {
		p.crossings(r, from, func(call int, s shape, log float64) {
			total = logAdd(total, log)
			crossings, cumulative = append(crossings, crossing{i, call, s}), append(cumulative, total)
		})
	}
	for i, log := range cumulative {
		cumulative[i] = math.Exp(log - total)
	}
	h := history{problem: p, schedule: p.schedule(from + p.period), since: since, bad: make([]uint8, from+p.period)}
	if mayStopEarly {
		h.findFloors()
	}
	var tried, first float64
	for spread = 1; first < 16 && h.drawn < 4*int(p.effort) || h.drawn < int(p.effort) && (first < 1000 || spread > wantedError); {
		c := crossings[min(sort.SearchFloat64s(cumulative, p.uniform()), len(crossings)-1)]
		if tried++; h.comesFirst(c) {
			first++
			spread = math.Sqrt((tried - first + 1) / tried / first)
		}
	}
	return total + math.Log(max(first, 1)/tried), spread
}

// history draws calls backwards from a crossing.
type history struct {
	*problem
	schedule
	since int
	bad   []uint8
	// floors has, for each call, a count so far below the threshold that no earlier window will have reached it.
	floors []int32
	drawn  int
}

// findFloors uses the likelihood ratio of calls that are bad at the threshold's rate. Going backwards it is a
// martingale, so it rises by a factor with at most the inverse chance.
func (h *history) findFloors() {
	const logFactor = 7.5
	r := h.rules[0]
	rate := min(r.threshold/100, 1-0.5/float64(h.longest))
	if rate <= r.chance {
		return
	}
	perCall := math.Log((1 - rate) / (1 - r.chance))
	perBad := math.Log(rate/r.chance) - perCall
	size := func(call int) float64 { return float64(call + 1 - int(h.schedule.first[call])) }
	lowest := math.Inf(1)
	for call := h.since; call < len(h.bad); call++ {
		lowest = min(lowest, float64(h.need[0][call])*perBad+size(call)*perCall)
	}
	h.floors = make([]int32, len(h.bad))
	for call := range h.floors {
		h.floors[call] = int32(math.Ceil((lowest - logFactor - size(call)*perCall) / perBad))
	}
}

func (h *history) comesFirst(c crossing) bool {
	const costOfStart = 8
	r, need, first := h.rules[c.rule], h.need[c.rule], h.schedule.first
	bursty, start := r.bursty(), int(first[c.call])
	oldest, older, held := start, c.oldest, int32(c.calls[1])
	h.drawn += costOfStart
	for call := c.call; ; call-- {
		h.drawn += 2
		if call >= start {
			h.bad[call] = h.take(&c.shape, bursty)
		}
		if held -= int32(h.bad[call]); call == h.since {
			break
		}
		for oldest > int(first[call-1]) {
			oldest, older = oldest-1, h.draw(r.after[older&1])
			h.bad[oldest] = older
			held += int32(older)
		}
		if held >= need[call-1] {
			return false
		}
		if h.floors != nil && held < h.floors[call-1] {
			return true
		}
	}
	return len(h.rules) == 1 || !h.otherRuleTrips(c, oldest)
}

// take removes the newest call from a window, so that all windows of its shape are equally likely.
func (h *history) take(s *shape, bursty bool) (bad uint8) {
	if !bursty {
		if h.uniform()*float64(s.calls[0]+s.calls[1]) < float64(s.calls[1]) {
			bad = 1
		}
		s.calls[bad&1]--
		return bad
	}
	bad = s.newest & 1
	if s.calls[bad]--; s.calls[bad] == 0 || h.uniform()*float64(s.calls[bad]) < float64(s.runs[bad]-1) {
		s.runs[bad]--
		s.newest = 1 - bad
	}
	return bad
}

// otherRuleTrips draws what the other rule makes of the same calls. A trip by both at once goes to the first rule.
func (h *history) otherRuleTrips(c crossing, oldest int) bool {
	own, other, need := h.rules[c.rule], h.rules[1-c.rule], h.need[1-c.rule]
	bad, bursty := h.draw(other.chance), other.bursty()
	var held int32
	for call := oldest; call < c.call+c.rule; call++ {
		h.drawn++
		if bursty {
			bad = h.draw(other.after[bad&1])
		} else {
			bad = h.draw(own.other[h.bad[call]&1])
		}
		h.bad[call] = bad
		for held += int32(bad); oldest < int(h.schedule.first[call]); oldest++ {
			held -= int32(h.bad[oldest])
		}
		if call >= h.since && held >= need[call] {
			return true
		}
	}
	return false
}
