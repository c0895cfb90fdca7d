package odds

import (
	"math"
	"math/rand/v2"
	"sync"
)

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
	if _, holds := p.ballotHazard(); holds || math.Exp(bound)*float64(p.longest) < rare {
		return p.rareTrips()
	}

	// After three windows, the empty start no longer shows.
	settled := 3 * p.longest
	affordable := max(settled, int(float64(p.effort)*wantedError*wantedError))
	pilot := p.simulate(8*affordable, p.effort/20, func(r runs) bool { return r.count >= 256 || r.closed > 0 })
	if pilot.closed == 0 && pilot.mean() < float64(affordable)/2 {
		if all := p.simulate(100*affordable, p.effort, func(r runs) bool { return r.count > 1000 && r.meanError() < wantedError }); all.closed == 0 {
			return Estimate{Calls: all.mean(), Error: 3 * all.meanError(), Method: Simulation, Early: all.early / all.count}
		}
	}

	var start runs
	var group sync.WaitGroup
	steady := p.fork()
	group.Go(func() { start = p.simulate(settled, p.effort, closedIsKnown) })
	wait, waitError, method := steady.steadyWait(settled)
	group.Wait()
	const unsettled = 0.003
	rest := start.stillClosed() * wait
	calls := start.mean() + rest
	spread := start.meanError()*start.mean() + math.Hypot(waitError, start.closedError())*rest
	return Estimate{Calls: calls, Error: (3*spread + unsettled*rest) / calls, Method: method, Early: start.early / start.count}
}

func closedIsKnown(r runs) bool { return r.closedError() < wantedError/2 }

// fork is the same problem with random numbers of its own.
func (p problem) fork() *problem {
	p.source = rand.NewPCG(2, 2)
	return &p
}

// steadyWait is the mean number of further calls for a breaker that is still closed after some, and its
// relative standard error. It leaves out the trips of a filling window, which would waste most samples.
func (p *problem) steadyWait(after int) (calls, spread float64, method string) {
	if hazard, holds := p.nausHazard(); holds {
		return 1 / hazard, 0, Formula
	}
	p.since = p.longest
	closed := p.simulate(after, p.effort/4, closedIsKnown)
	p.effort -= min(Effort(closed.calls), p.effort/4)
	log, spread := p.firstTrips(after, p.since, false)
	period := float64(p.period)
	return max(period*closed.stillClosed()/math.Exp(log)-(period-1)/2, 0), math.Hypot(spread, closed.closedError()), Sampling
}

func (p *problem) rareTrips() Estimate {
	start := runs{count: 1, closed: 1}
	var startError float64
	var group sync.WaitGroup
	if horizon, filling := p.riskyStart(), p.fork(); horizon > 0 {
		group.Go(func() {
			start = filling.simulate(horizon, p.effort, closedIsKnown)
			startError = 3 * start.closedError()
		})
	}
	e := Estimate{Method: Formula, Error: 3 * rare}
	switch hazard, holds := p.ballotHazard(); {
	case max(p.logBounds[0], p.logBounds[len(p.rules)-1]) < -math.Log(MostCalls):
		e.Calls = math.Inf(1)
	case holds:
		e.Calls = 1 / hazard
	default:
		log, spread := p.firstTrips(2*p.longest, p.longest, len(p.rules) == 1 && !p.rules[0].bursty())
		e.Calls, e.Error, e.Method = float64(p.period)*math.Exp(-log), e.Error+3*spread, Sampling
	}
	group.Wait()
	e.Calls = start.mean() + max(start.closed, 1)/start.count*e.Calls
	e.Error, e.Early = e.Error+startError, start.early/start.count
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
