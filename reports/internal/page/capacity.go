package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// capacityChart is latency against rate, in the units of its SVG. The rate is linear, and latency logarithmic.
type capacityChart struct {
	record.Capacity
	// Sorted are the levels by rate.
	Sorted        []capacityPoint
	Rates, Times  []tick
	Tail, Median  string
	LimitY, HeldX float64
}

type capacityPoint struct {
	record.Level
	X, Y float64
}

type tick struct {
	At    float64
	Label string
}

const plotLeft, plotRight, plotTop, plotBottom = 60.0, 620.0, 16.0, 216.0

// CapacityCharts has one for each step that raised the rate.
func (s *scenario) CapacityCharts() (charts []capacityChart) {
	for _, found := range s.Capacities {
		if len(found.Levels) > 0 {
			charts = append(charts, newCapacityChart(found))
		}
	}
	return charts
}

func newCapacityChart(found record.Capacity) capacityChart {
	decade := func(d time.Duration) float64 { return math.Log10(float64(max(d, 10*time.Microsecond))) }
	top, low, high := 1.0, math.Inf(1), decade(found.Limit)
	for _, level := range found.Levels {
		top, low, high = max(top, level.Rate), min(low, decade(level.Median)), max(high, decade(level.Latency))
	}
	if found.Limit > 0 {
		low = min(low, decade(found.Limit))
	}
	low, high = math.Floor(low), math.Floor(max(low, high))+1
	step := math.Pow(10, math.Floor(math.Log10(top)))
	if top/step < 3 {
		step /= 2
	}
	top = step * math.Ceil(top/step)
	x := func(rate float64) float64 { return math.Round(plotLeft + (plotRight-plotLeft)*rate/top) }
	y := func(power float64) float64 {
		return math.Round(plotBottom - (plotBottom-plotTop)*(power-low)/(high-low))
	}

	c := capacityChart{Capacity: found, HeldX: x(found.Reached), LimitY: y(decade(found.Limit))}
	for rate := 0.0; rate <= top; rate += step {
		c.Rates = append(c.Rates, tick{x(rate), words.Number(rate)})
	}
	for power := low; power <= high; power++ {
		c.Times = append(c.Times, tick{y(power), time.Duration(math.Round(math.Pow(10, power))).String()})
	}
	for _, level := range slices.SortedStableFunc(slices.Values(found.Levels), func(a, b record.Level) int { return cmp.Compare(a.Rate, b.Rate) }) {
		point := capacityPoint{level, x(level.Rate), y(decade(level.Latency))}
		c.Sorted = append(c.Sorted, point)
		c.Tail, c.Median = c.Tail+fmt.Sprintf("%g,%g ", point.X, point.Y), c.Median+fmt.Sprintf("%g,%g ", point.X, y(decade(level.Median)))
	}
	return c
}

// Outcome is a level's verdict in the words of a search.
func (p capacityPoint) Outcome() string {
	switch p.Verdict {
	case record.Passed:
		return "held"
	case record.Failed:
		return "broke"
	case record.Inconclusive, record.Skipped:
	}
	return "undecided"
}
