package story

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// Point is one real request, drawn for itself and perhaps for its neighbours.
type Point struct {
	Due, Latency time.Duration
	Outcome      *Outcome
	Traffic      *Traffic
	Seq          int64
	Attempts     int
	// Weight is how many requests the point stands for. The weights add up to every request.
	Weight int64
	// Excerpt is the start of the body or the error, for the first few requests of an outcome.
	Excerpt string

	lag    time.Duration
	source record.Source
}

const (
	// The limits on points keep a page under 3 MB, however many requests there were.
	pointsPerPage       = 36_000
	mostPointsInChart   = 12_000
	fewestPointsInChart = 100

	// An outcome's first requests are never merged, so a rare one is drawn in full.
	keptPerOutcome     = 20
	excerptsPerOutcome = 5
	excerptSize        = 160
)

// perScenario is the highest limit on requests under which all scenarios together fit the page.
func perScenario(scenarios []*PlayedScenario, perPage int64) int {
	return sort.Search(mostPointsInChart, func(limit int) bool {
		var total int64
		for _, s := range scenarios {
			total += min(s.Requests, int64(limit))
		}
		return total >= perPage
	})
}

// thinner merges requests of one outcome that would be drawn on top of each other, keeping the
// slowest. Its grid starts finer than any clock, and coarsens whenever there are too many points.
type thinner struct {
	limit int
	span  time.Duration
	// A cell is 2^timeShift ns wide, and holds latencies equal in all but latencyShift bits of a float64.
	timeShift, latencyShift uint

	kept    []Point
	fastest map[*Outcome]*Point
	cells   map[cell]*Point
}

type cell struct {
	outcome     *Outcome
	column, row uint64
}

func newThinner(limit int, span time.Duration) *thinner {
	return &thinner{limit: limit, span: span, fastest: map[*Outcome]*Point{}, cells: map[cell]*Point{}}
}

func (t *thinner) add(outcome *Outcome, traffic *Traffic, r *record.Request, traced bool) {
	point := Point{Due: r.Due, Latency: r.Latency, Outcome: outcome, Traffic: traffic, Seq: r.Seq, Attempts: r.Attempts, Weight: 1, lag: r.Lag, source: r.Source}
	if nth := outcome.sample.Count(); nth <= keptPerOutcome || traced {
		if nth <= excerptsPerOutcome {
			point.Excerpt = excerpt(cmp.Or(r.Error, r.Body))
		}
		t.kept = append(t.kept, point)
		return
	}
	fastest := t.fastest[outcome]
	if fastest == nil {
		t.fastest[outcome] = new(point)
		return
	}
	if point.Latency < fastest.Latency {
		point, *fastest = *fastest, point
	}
	t.place(point)
	for len(t.cells) > t.limit && t.timeShift < 64 {
		t.coarsen()
	}
}

// excerpt redacts more than it keeps, since a secret that is cut short no longer looks like one.
func excerpt(body string) string {
	const longestSecret = 4 << 10
	// The clone lets go of the batch that the body is part of.
	return strings.Clone(words.Start(record.Redacted(words.Start(body, longestSecret)), excerptSize))
}

func (t *thinner) place(point Point) {
	at := cell{point.Outcome, uint64(point.Due) >> t.timeShift, math.Float64bits(float64(point.Latency)) >> t.latencyShift}
	held := t.cells[at]
	if held == nil {
		t.cells[at] = new(point)
		return
	}
	point.Weight += held.Weight
	if held.Weight = point.Weight; cmp.Or(cmp.Compare(point.Latency, held.Latency), cmp.Compare(point.Due, held.Due)) > 0 {
		*held = point
	}
}

// coarsen doubles whichever side of a cell is shorter on a usual screen.
func (t *thinner) coarsen() {
	const chartWidth, pixelsPerDoubling, mantissaBits, smallestSide = 1000, 20, 52, 0.25
	width := func() float64 { return math.Ldexp(chartWidth, int(t.timeShift)) / float64(max(t.span, 1)) }
	height := func() float64 { return math.Ldexp(pixelsPerDoubling, int(t.latencyShift)-mantissaBits) }
	for again := true; again; again = min(width(), height()) < smallestSide {
		if width() <= height() || t.latencyShift >= 64 {
			t.timeShift++
		} else {
			t.latencyShift++
		}
	}
	points := slices.Collect(maps.Values(t.cells))
	clear(t.cells)
	for _, point := range points {
		t.place(*point)
	}
}

func (t *thinner) finish() []Point {
	points := t.kept
	for _, point := range t.fastest {
		points = append(points, *point)
	}
	for _, point := range t.cells {
		points = append(points, *point)
	}
	slices.SortFunc(points, func(a, b Point) int {
		return cmp.Or(cmp.Compare(a.Due, b.Due), cmp.Compare(a.Traffic.ID, b.Traffic.ID), cmp.Compare(a.Seq, b.Seq))
	})
	return points
}
