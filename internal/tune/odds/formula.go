package odds

import "math"

// isPlain reports whether there are formulas for the window: it counts calls, by one rule, and they are independent.
func (p *problem) isPlain() bool {
	r := p.rules[0]
	return !p.timeBased && len(p.rules) == 1 && !r.bursty() && r.chance*100 < r.threshold
}

// ballotHazard is the chance of a first trip at a call, if trips are rare: that of a window at the threshold,
// times the chance that the windows before it were all below, which the ballot theorem gives.
func (p *problem) ballotHazard() (hazard float64, holds bool) {
	if !p.isPlain() {
		return 0, false
	}
	r, n := p.rules[0], float64(p.size)
	excess := float64(r.need(p.size))/n - r.chance
	hazard = excess * math.Exp(p.logBounds[0])
	return hazard, hazard*n < rare && excess > 3*math.Sqrt(r.chance*(1-r.chance)/n)
}

// nausHazard is that chance where trips are not rare. It is the ratio of Naus's exact chances that no window
// reaches the threshold within three windows' length of calls, and within two.
func (p *problem) nausHazard() (hazard float64, holds bool) {
	if !p.isPlain() || p.size < 3 {
		return 0, false
	}
	r := p.rules[0]
	n, k := p.size, r.need(p.size)
	exactly := func(bad int) float64 {
		if bad > n {
			return 0
		}
		return math.Exp(r.logChance(n, bad))
	}
	// atMost is for a window that is shorter by 0, 1 or 2 calls.
	var sums [3][]float64
	for shorter := range sums {
		var sum float64
		for bad := range min(k, n-shorter+1) {
			sum += math.Exp(r.logChance(n-shorter, bad))
			sums[shorter] = append(sums[shorter], sum)
		}
	}
	atMost := func(bad, shorter int) float64 {
		if bad < 0 {
			return 0
		}
		return sums[shorter][min(bad, len(sums[shorter])-1)]
	}
	mean, need := float64(n)*r.chance, float64(k)
	shortfall := func(bad int) float64 { return float64(bad-1)*atMost(bad-2, 0) - mean*atMost(bad-3, 1) }

	below, at := atMost(k-1, 0), exactly(k)
	two := below*below - at*shortfall(k)
	three := below*below*below - 2*at*below*shortfall(k) +
		at*at/2*((need-1)*(need-2)*atMost(k-3, 0)-2*(need-2)*mean*atMost(k-4, 1)+mean*(mean-r.chance)*atMost(k-5, 2))
	for bad := 1; bad < k; bad++ {
		three += exactly(2*k-bad) * (atMost(bad-1, 0)*atMost(bad-1, 0) - exactly(bad)*shortfall(bad))
	}
	// Where many windows trip, the chance per call has not settled by then.
	return -math.Expm1(math.Log(three/two) / float64(n)), three > 0.85*two && three < two
}
