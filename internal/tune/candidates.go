package tune

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/tune/odds"
)

// candidate is a choice of settings, with rough figures by which to sift it.
type candidate struct {
	*timing
	window
	// changes counts the keys that differ from today's, and distance sums the logarithms of their ratios.
	changes  int
	distance float64
	// toTrip and toDetect are in seconds.
	toTrip, toDetect float64
}

// timing is the part of a candidate that decides how calls are booked.
type timing struct {
	base     guard
	bookings bookings
	// errorsAfter and hangAfter are the seconds from the start of an outage to the first bad calls in the window.
	errorsAfter, hangAfter float64
}

type window struct {
	timeBased     bool
	size, minimum int
	threshold     float32
}

func (c candidate) guard() guard {
	g := c.base
	g.TimeBased, g.WindowSize, g.MinimumCalls, g.FailureRate = c.timeBased, c.size, c.minimum, c.threshold
	return g
}

var (
	roundCounts     = []int{2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 150, 200, 300, 500, 1000, 2000, 5000}
	roundSeconds    = []int{1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 300}
	roundMinimums   = []int{2, 5, 10, 20, 50, 100, 200, 500}
	roundThresholds = []float32{5, 10, 20, 25, 30, 40, 50, 60, 70, 75, 80, 90, 100}
	roundMillis     = []time.Duration{50, 100, 200, 300, 500, 750, 1000, 1500, 2000, 3000, 4000, 5000, 6000, 7000, 8000, 9000, 10_000, 12_000, 15_000, 20_000, 25_000, 30_000, 45_000, 60_000}
)

// mostTimedOut is the share of healthy calls that a shorter time limit may cut.
const mostTimedOut = 0.0101

func with[T cmp.Ordered](values []T, more ...T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(values, more))))
}

// candidates lists the settings worth trying, the smallest change first.
func (s *search) candidates() (all []candidate) {
	windows := s.windows()
	for _, t := range s.timings() {
		for _, w := range windows {
			c := candidate{timing: t, window: w}
			g := c.guard()
			if odds.CheckSize(g.Settings, t.bookings.Rate) != nil || s.goals.SecondsToFalseTrip > 0 && odds.AtMinimum(g.Settings, t.bookings.Calls) > mostEarly {
				continue
			}
			c.changes, c.distance = difference(&s.today, &g)
			c.toTrip = odds.Rough(g.Settings, t.bookings.Calls) / t.bookings.Rate
			c.toDetect = max(s.roughlyToOpen(&g, t.errorsAfter, 0), s.roughlyToOpen(&g, t.hangAfter, t.hangAfter))
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.changes, b.changes), cmp.Compare(a.distance, b.distance))
	})
	return all
}

func (s *search) windows() (all []window) {
	today := s.today
	add := func(timeBased bool, size int, minimums []int) {
		for _, minimum := range minimums {
			thresholds := with(roundThresholds, today.FailureRate)
			for i, threshold := range thresholds {
				// Of thresholds that act alike, such as 90% and 100% of 5 calls, the highest says what happens.
				if timeBased || threshold == today.FailureRate || i == len(thresholds)-1 || differ(threshold, thresholds[i+1], size, min(minimum, size)) {
					all = append(all, window{timeBased, size, minimum, threshold})
				}
			}
		}
	}
	if today.TimeBased {
		for _, size := range with(roundSeconds, today.WindowSize) {
			add(true, size, with(roundMinimums, today.MinimumCalls))
		}
	}
	for _, size := range with(roundCounts, today.WindowSize) {
		add(false, size, with([]int{today.MinimumCalls, max(size, today.MinimumCalls), min(size, max(20, today.MinimumCalls))}))
	}
	return all
}

func differ(a, b float32, sizes ...int) bool {
	return slices.ContainsFunc(sizes, func(size int) bool {
		return springconfig.CallsToReach(float64(a), size) != springconfig.CallsToReach(float64(b), size)
	})
}

func (s *search) timings() (all []*timing) {
	t, today := s.traffic, s.today.bookings(s.traffic)
	limits := []time.Duration{s.today.timeLimit}
	if s.today.timeLimit > 0 {
		for _, millis := range roundMillis {
			limits = with(limits, millis*time.Millisecond)
		}
	}
	for _, limit := range limits {
		g := s.today
		g.timeLimit = limit
		booked := g.bookings(t)
		if limit < s.today.timeLimit && booked.timedOut > max(mostTimedOut, today.timedOut) || limit != s.today.timeLimit && limit.Seconds()*t.Rate > mostInFlight {
			continue
		}
		if g.overflow(t) > booked.Failed/500 {
			g.bulkhead = roundUp(g.mostConcurrent(t))
		}
		all = append(all, s.timing(g, booked))
		if booked.Slow < 1e-4 {
			continue
		}
		if lenient := g; g.SlowCallRate < 100 {
			lenient.SlowCallRate = 100
			all = append(all, s.timing(lenient, booked))
		}
		if i := slices.IndexFunc(roundMillis, func(d time.Duration) bool { return d*time.Millisecond >= t.Latency.P99 }); i >= 0 && g.SlowAfter < t.Latency.P99 {
			g.SlowAfter = roundMillis[i] * time.Millisecond
			all = append(all, s.timing(g, g.bookings(t)))
		}
	}
	return all
}

func roundUp(calls float64) int {
	step := math.Pow(10, math.Floor(math.Log10(calls)))
	return int(math.Ceil(calls/step) * step)
}

func (s *search) timing(g guard, b bookings) *timing {
	t := &timing{base: g, bookings: b, errorsAfter: -1, hangAfter: -1}
	if s.seesErrors {
		t.errorsAfter = s.traffic.Latency.Median.Seconds() / 2
	}
	if s.seesHangs {
		t.hangAfter = math.Inf(1)
		if c := g.play(hanging); g.counts(c) {
			t.hangAfter = c.took.Seconds()
		}
		if full := float64(g.bulkhead) / s.traffic.Rate; g.bulkhead > 0 && g.books[bulkheadFull] == model.Failure && full < t.hangAfter {
			t.hangAfter = full
		}
	}
	return t
}

// roughlyToOpen errs on the short side. Bad calls start after some seconds, which are negative for an outage
// that does not matter, and in the last seconds before that no call is booked.
func (s *search) roughlyToOpen(g *guard, after, silence float64) float64 {
	if after < 0 {
		return 0
	}
	rate, share := s.traffic.Rate*float64(1+g.outside.retries), float64(g.FailureRate)/100
	if silence >= g.SlowAfter.Seconds() {
		share = min(share, float64(g.SlowCallRate)/100)
	}
	if !g.TimeBased {
		return after + (math.Ceil(share*float64(g.WindowSize)-1e-6)-1)/rate
	}
	if math.Ceil(float64(g.WindowSize)*rate) < float64(g.MinimumCalls) {
		return math.Inf(1)
	}
	left := max(float64(g.WindowSize)-0.5-silence, 0)
	if left*rate < float64(g.MinimumCalls) {
		return after + float64(g.MinimumCalls-1)/rate
	}
	return after + share*left/float64(1+g.outside.retries)
}

func difference(a, b *guard) (changes int, distance float64) {
	for _, pair := range [][2]float64{
		{float64(a.WindowSize), float64(b.WindowSize)}, {float64(a.MinimumCalls), float64(b.MinimumCalls)},
		{float64(a.FailureRate), float64(b.FailureRate)}, {float64(a.SlowCallRate), float64(b.SlowCallRate)},
		{float64(a.SlowAfter), float64(b.SlowAfter)}, {float64(a.timeLimit), float64(b.timeLimit)}, {float64(a.bulkhead), float64(b.bulkhead)},
	} {
		if pair[0] != pair[1] {
			changes, distance = changes+1, distance+math.Abs(math.Log(pair[0]/pair[1]))
		}
	}
	if a.TimeBased != b.TimeBased {
		// Another kind of window is the larger change beside any other with as many keys.
		changes, distance = changes+1, distance+100
	}
	return changes, distance
}
