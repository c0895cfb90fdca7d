package odds

import (
	"math"
	"sort"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// rule is one of a breaker's two thresholds, with the odds of the bad calls that it counts.
type rule struct {
	threshold float64
	chance    float64
	// after is the chance of a bad call after a good one, and after a bad one.
	after [2]float64
	// other is the chance that the other rule counts a call which this one finds good, or bad.
	other [2]float64
}

func rulesOf(s model.Settings, c Calls) []rule {
	failed := rule{threshold: float64(s.FailureRate), chance: c.Failed, after: [2]float64{c.Failed, c.Failed}}
	slow := rule{threshold: float64(s.SlowCallRate), chance: c.Slow, after: [2]float64{c.Slow, c.Slow}}
	if c.Failed > 0 && c.Burst*(1-c.Failed) > 1 {
		failed.after = [2]float64{c.Failed / (1 - c.Failed) / c.Burst, 1 - 1/c.Burst}
		c.FailedAndSlow = c.Failed * c.Slow
	}
	failed.other = [2]float64{share(c.Slow-c.FailedAndSlow, 1-c.Failed), share(c.FailedAndSlow, c.Failed)}
	slow.other = [2]float64{share(c.Failed-c.FailedAndSlow, 1-c.Slow), share(c.FailedAndSlow, c.Slow)}

	var rules []rule
	if c.Failed > 0 {
		rules = append(rules, failed)
	}
	if adds := c.Slow > c.FailedAndSlow || slow.threshold < failed.threshold; c.Slow > 0 && adds {
		rules = append(rules, slow)
	}
	return rules
}

func share(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return min(max(part/whole, 0), 1)
}

func (r rule) bursty() bool { return r.after[0] != r.after[1] }

// need is the least number of bad calls that opens a window of a size.
func (r rule) need(size int) int { return springconfig.CallsToReach(r.threshold, size) }

// logChance is that of exactly bad calls among size.
func (r rule) logChance(size, bad int) float64 {
	if !r.bursty() {
		return logChoose(size, bad) + logPower(r.chance, bad) + logPower(1-r.chance, size-bad)
	}
	total := math.Inf(-1)
	r.shapes(size, bad, func(_ shape, log float64) { total = logAdd(total, log) })
	return total
}

// shape is a class of windows that are all equally likely. Index 0 is for good calls, and 1 for bad ones.
type shape struct {
	calls, runs    [2]int
	newest, oldest uint8
}

// negligible is how far below the largest term, in logarithms, a sum may stop.
const negligible = 16

// shapes visits the classes of windows with so many bad calls, but for those whose chance is negligible.
func (r rule) shapes(size, bad int, visit func(shape, float64)) {
	calls := [2]int{size - bad, bad}
	if !r.bursty() {
		visit(shape{calls: calls}, r.logChance(size, bad))
		return
	}
	for ends := range uint8(4) {
		newest, oldest := ends&1, ends>>1
		extra := 1 - int(newest) - int(oldest)
		at := func(badRuns int) (shape, float64) {
			s := shape{calls, [2]int{badRuns + extra, badRuns}, newest, oldest}
			return s, r.logShape(s)
		}
		least, most := max(min(bad, 1), min(calls[0], 1)-extra), min(bad, calls[0]-extra)
		if least > most {
			continue
		}
		// The chance rises and then falls with the number of runs.
		peak := least + sort.Search(most-least, func(i int) bool {
			_, here := at(least + i)
			_, next := at(least + i + 1)
			return next < here
		})
		_, top := at(peak)
		for _, way := range [][2]int{{peak, 1}, {peak - 1, -1}} {
			for runs := way[0]; runs >= least && runs <= most; runs += way[1] {
				s, log := at(runs)
				if log < top-negligible {
					break
				}
				visit(s, log)
			}
		}
	}
}

func (r rule) logShape(s shape) float64 {
	log := math.Log([2]float64{1 - r.chance, r.chance}[s.newest])
	for kind, leave := range [2]float64{r.after[0], 1 - r.after[1]} {
		calls, runs := s.calls[kind], s.runs[kind]
		if calls == 0 {
			continue
		}
		ended := runs
		if int(s.oldest) == kind {
			ended--
		}
		log += logChoose(calls-1, runs-1) + logPower(leave, ended) + logPower(1-leave, calls-runs)
	}
	return log
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		log, _ := math.Lgamma(float64(n + 1))
		return log
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

func logPower(base float64, exponent int) float64 {
	if exponent == 0 {
		return 0
	}
	return float64(exponent) * math.Log(base)
}

func logAdd(a, b float64) float64 {
	if a < b {
		a, b = b, a
	}
	if math.IsInf(b, -1) {
		return a
	}
	return a + math.Log1p(math.Exp(b-a))
}
