package odds

import (
	"math"
	"math/bits"
)

// byChain follows the chance of every content of a small count window, until the chance of a trip at the next
// call no longer changes. It never subtracts one chance from another, so rare trips lose no digits.
func (p *problem) byChain() (Estimate, bool) {
	const (
		mostBits      = 16
		callsToSteady = 20
		steadyWithin  = 1e-10
	)
	n, width := p.size, p.size*len(p.rules)
	if p.timeBased || width > mostBits || n*callsToSteady<<width > int(p.effort) {
		return Estimate{}, false
	}
	// A state has a bit for each call and rule. The newest call is the lowest bit of each rule's n.
	mask, main := uint(1)<<n-1, p.rules[0]
	now, next := make([]float64, 1<<width), make([]float64, 1<<width)
	now[0] = 1
	e := Estimate{Method: Chain}
	closed, lastHazard, steady := 1.0, 0.0, 0
	for call := 0; ; call++ {
		need := [2]int{p.needAt(main, call), 1}
		if len(p.rules) == 2 {
			need[1] = p.needAt(p.rules[1], call)
		}
		var hazard, stays float64
		clear(next)
		for state, chance := range now {
			if chance == 0 {
				continue
			}
			bad := main.after[state&1]
			if call == 0 {
				bad = main.chance
			}
			for kind := range uint(2 * len(p.rules)) {
				step := chance * [2]float64{1 - bad, bad}[kind&1]
				if other := main.other[kind&1]; len(p.rules) == 2 {
					step *= [2]float64{1 - other, other}[kind>>1]
				}
				own, others := (uint(state)<<1|kind&1)&mask, (uint(state)>>n<<1|kind>>1)&mask
				if bits.OnesCount(own) >= need[0] || bits.OnesCount(others) >= need[1] {
					hazard += step
				} else {
					next[own|others<<n] += step
					stays += step
				}
			}
		}
		e.Calls += closed
		if call < n-1 {
			e.Early += closed * hazard
		}
		if closed *= stays; closed < 1e-300 || call >= n && closed < 1e-13*hazard {
			return e, true
		}
		if steady++; call < n || math.Abs(hazard-lastHazard) > hazard*steadyWithin {
			steady = 0
		}
		if steady > n {
			e.Calls += closed / hazard
			return e, true
		}
		for state, chance := range next {
			now[state] = chance / stays
		}
		lastHazard = hazard
	}
}
