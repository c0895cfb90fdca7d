package odds

import (
	"math"
	"math/bits"
)

// wantedError is the relative standard error at which sampling stops before its effort is spent.
const wantedError = 0.002

// runs sums up simulations from an empty window, each of which ends at a trip or at a horizon.
type runs struct{ count, calls, squares, early, closed float64 }

func (r runs) mean() float64 { return r.calls / r.count }

func (r runs) meanError() float64 {
	return math.Sqrt(max(r.squares/r.count-r.mean()*r.mean(), 0)/r.count) / r.mean()
}

// stillClosed is the share that reached the horizon.
func (r runs) stillClosed() float64 { return r.closed / r.count }

// closedError counts one more trip than was seen, as having seen none is no certainty.
func (r runs) closedError() float64 {
	return math.Sqrt((r.count - r.closed + 1) / r.count / max(r.closed, 1))
}

// simulate repeats until it has enough runs, or has drawn so many calls.
func (p *problem) simulate(horizon int, effort Effort, enough func(runs) bool) (r runs) {
	const fewest = 16
	plan := p.schedule(p.longest + 2*p.period)
	if horizon < len(plan.first) {
		plan = p.schedule(horizon)
	}
	// The ring holds how many bad calls came before each call, with a half of the word for each rule.
	ring := make([]uint64, 1<<bits.Len(uint(min(p.longest, horizon)+1)))
	for r.count < fewest || r.calls < float64(effort) && (int(r.count)%fewest != 0 || !enough(r)) {
		calls, tripped := p.run(plan, ring, horizon)
		r.count, r.calls, r.squares = r.count+1, r.calls+float64(calls), r.squares+float64(calls)*float64(calls)
		if !tripped {
			r.closed++
		} else if calls < p.longest {
			r.early++
		}
	}
	return r
}

func (p *problem) run(plan schedule, ring []uint64, horizon int) (calls int, tripped bool) {
	main, both, mask := p.rules[0], len(p.rules) == 2, len(ring)-1
	bad := p.draw(main.chance)
	var total uint64
	for call, at := 0, 0; call < horizon; call, at = call+1, at+1 {
		if at == len(plan.first) {
			at -= p.period
		}
		ring[call&mask] = total
		bad = p.draw(main.after[bad&1])
		if total += uint64(bad); both {
			total += uint64(p.draw(main.other[bad&1])) << 32
		}
		held := total - ring[(call-at+int(plan.first[at]))&mask]
		if (int32(held) >= plan.need[0][at] || both && int32(held>>32) >= plan.need[1][at]) && call >= p.since {
			return call + 1, true
		}
	}
	return horizon, false
}
