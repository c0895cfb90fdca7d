package odds

import "math"

// rare is the chance of a trip within one window's length below which trips do not affect each other.
const rare = 0.001

// bySampling splits the wait in two: a start, which is simulated, and a steady state, in which every call
// has the same chance to trip.
func (p *problem) bySampling() Estimate {
	bound := math.Inf(-1)
	for i, r := range p.rules {
		if bound = logAdd(bound, p.logBounds[i]); r.chance*100 >= r.threshold {
			bound = max(bound, 0)
		}
	}
	if perWindow := math.Exp(bound) * float64(p.longest); perWindow < rare || p.formulaHolds() && p.formula()*float64(p.longest) < rare {
		return p.rareTrips()
	}

	// After three windows, the empty start no longer shows.
	settled := 3 * p.longest
	affordable := max(2*settled, int(float64(p.effort)*wantedError*wantedError))
	pilot := p.simulate(8*affordable, p.effort/20, func(r runs) bool { return r.count >= 256 || r.closed > 0 })
	if pilot.closed == 0 && pilot.mean() < float64(affordable) {
		if all := p.simulate(100*affordable, p.effort*3/2, func(r runs) bool { return r.count > 1000 && r.meanError() < wantedError }); all.closed == 0 {
			return Estimate{Calls: all.mean(), Error: 3 * all.meanError(), Method: Simulation, Early: all.early / all.count}
		}
	}
	start := p.simulate(settled, p.effort/2, func(r runs) bool { return 2*r.closedError() < wantedError })
	e := Estimate{Calls: start.mean(), Error: 3 * start.meanError(), Method: Simulation, Early: start.early / start.count}
	if start.closed > 0 {
		log, spread := p.firstTrips(settled, 0, false)
		closed, trips, period := start.stillClosed(), math.Exp(log), float64(p.period)
		rest := max(period*closed-(period-1)/2*trips, 0) * closed / trips
		const unsettled = 0.003
		e.Calls, e.Method = e.Calls+rest, Sampling
		e.Error = 3*math.Hypot(spread, 2*start.closedError()) + unsettled
	}
	return e
}

func (p *problem) formulaHolds() bool {
	r := p.rules[0]
	return !p.timeBased && len(p.rules) == 1 && !r.bursty() && float64(r.need(p.size))/float64(p.size) > r.chance && r.chance*100 < r.threshold && p.deviations() > 3
}

// deviations is how far the threshold lies above the mean, in standard deviations.
func (p *problem) deviations() float64 {
	r, n := p.rules[0], float64(p.size)
	return (float64(r.need(p.size)) - n*r.chance) / math.Sqrt(n*r.chance*(1-r.chance))
}

// formula is the chance of a first trip at a call: that of a window at the threshold, times the chance
// that the windows before it were all below, which the ballot theorem gives.
func (p *problem) formula() float64 {
	r := p.rules[0]
	return (float64(r.need(p.size))/float64(p.size) - r.chance) * math.Exp(p.logBounds[0])
}

func (p *problem) rareTrips() Estimate {
	e := Estimate{Method: Formula, Error: 3 * rare}
	switch {
	case p.logBounds[0] < -math.Log(MostCalls) && p.logBounds[len(p.rules)-1] < -math.Log(MostCalls):
		e.Calls = math.Inf(1)
	case p.formulaHolds():
		e.Calls = 1 / p.formula()
	default:
		log, spread := p.firstTrips(2*p.longest, p.longest, len(p.rules) == 1 && !p.rules[0].bursty())
		e.Calls, e.Error, e.Method = float64(p.period)*math.Exp(-log), e.Error+3*spread, Sampling
	}
	if horizon := p.riskyStart(); horizon > 0 {
		start := p.simulate(horizon, p.effort/3, func(r runs) bool { return r.closedError() < wantedError/2 })
		e.Calls = start.mean() + max(start.closed, 1)/start.count*e.Calls
		e.Error, e.Early = e.Error+3*start.closedError(), start.early/start.count
	}
	return e
}

// riskyStart is the number of calls within which a window that is still filling may well trip, or 0.
func (p *problem) riskyStart() (calls int) {
	const unlikely = 1e-5
	for size := p.minimum; size < p.longest; size += (size + 1) / 2 {
		for _, r := range p.rules {
			if float64(size)*math.Exp(r.logChance(size, r.need(size))) > unlikely {
				calls = min(2*size, p.longest)
			}
		}
	}
	return calls
}
