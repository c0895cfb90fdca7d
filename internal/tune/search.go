package tune

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/tune/odds"
)

// Goals are in seconds, and zero is no goal.
type Goals struct {
	SecondsToFalseTrip float64 `json:"secondsToFalseTrip,omitempty"`
	SecondsToDetect    float64 `json:"secondsToDetect,omitempty"`
}

// mostEarly is the chance of a trip in a filling window that a proposal may have. A long mean can hide
// a breaker that often trips just after it has closed.
const mostEarly = 0.01

type search struct {
	today    guard
	traffic  Traffic
	slowdown time.Duration
	goals    Goals
	// An outage that no setting can detect is left out of the time to detect.
	seesErrors, seesHangs bool
}

// Point is a choice of settings on the chart. A nil figure is never.
type Point struct {
	Settings           Settings `json:"settings"`
	SecondsToFalseTrip *float64 `json:"secondsToFalseTrip"`
	SecondsToDetect    *float64 `json:"secondsToDetect"`

	summary string
}

// toDetect is the time within which 99% of runs open the breaker, for the later of errors and a hang.
func (s *search) toDetect(errors, hang Outage) (seconds float64) {
	for _, o := range []struct {
		Outage
		seen bool
	}{{errors, s.seesErrors}, {hang, s.seesHangs}} {
		switch {
		case o.seen && o.Opens:
			seconds = max(seconds, o.SecondsToOpen.High)
		case o.seen || !s.seesErrors && !s.seesHangs:
			return math.Inf(1)
		}
	}
	return seconds
}

func (s *search) point(g *guard, trips FalseTrips, toDetect float64) Point {
	p := Point{Settings: g.settings(), SecondsToFalseTrip: trips.Seconds, summary: g.summary()}
	if !math.IsInf(toDetect, 1) {
		p.SecondsToDetect = &toDetect
	}
	return p
}

func (s *search) pointOf(a Assessment) Point {
	return s.point(&a.guard, a.FalseTrips, s.toDetect(a.Errors, a.Hang))
}

func (s *search) quicklyToDetect(g *guard) float64 {
	return s.toDetect(g.outage(s.traffic, erroring(s.traffic), quickSteps), g.outage(s.traffic, taking(forever), quickSteps))
}

func (c candidate) quickFalseTrips() FalseTrips {
	return falseTripsOf(odds.ToTrip(c.guard().Settings, c.bookings.Calls, odds.Quick), c.bookings.Rate)
}

// meets counts a figure's error against it.
func (s *search) meets(a Assessment, goals Goals) bool {
	return (a.Seconds == nil || *a.Seconds*max(1-a.RelativeError, 0) >= goals.SecondsToFalseTrip) && goals.detects(s.toDetect(a.Errors, a.Hang))
}

func (g Goals) detects(seconds float64) bool {
	return g.SecondsToDetect == 0 || seconds <= g.SecondsToDetect
}

// firstToMeet sifts candidates by rough figures, then by quick ones, and assesses those that are left. Its work
// is bounded by count, so that the answer is the same on every machine.
func (s *search) firstToMeet(candidates []candidate, goals Goals) (Assessment, bool) {
	const (
		roughSlack  = 30
		mostQuick   = 400
		mostInFull  = 4
		stepsPerTry = 100_000
	)
	tried, margin, assessed := 0.0, 0.0, 0
	var tooSlow []candidate
	for _, c := range candidates {
		// Once the work is half spent, only those with room to spare are tried.
		slack, haste := float64(roughSlack), 1.0
		if tried > mostQuick/2 {
			slack, haste = 0.2, 1.25
		}
		if math.IsInf(c.toDetect, 1) || c.toTrip*slack < goals.SecondsToFalseTrip || !goals.detects(c.toDetect*haste) || slices.ContainsFunc(tooSlow, c.noQuickerThan) {
			continue
		}
		if tried++; tried > mostQuick || assessed == mostInFull {
			break
		}
		g := c.guard()
		if f := c.quickFalseTrips(); goals.SecondsToFalseTrip > 0 && (f.seconds() < goals.SecondsToFalseTrip*(1+f.RelativeError/3) || f.Early > mostEarly) {
			continue
		}
		tried += (c.toDetect + g.windowTime(s.traffic.Rate).Seconds()) * s.traffic.Rate / stepsPerTry
		toDetect := s.quicklyToDetect(&g)
		if !goals.detects(toDetect+margin) || math.IsInf(toDetect, 1) && (s.seesErrors || s.seesHangs) {
			tooSlow = append(tooSlow, c)
			continue
		}
		a := g.assess(s.traffic, s.slowdown)
		if s.meets(a, goals) {
			return a, true
		}
		if assessed++; !goals.detects(s.toDetect(a.Errors, a.Hang)) {
			tooSlow = append(tooSlow, c)
			// The quick figure has too few runs to see the slowest, so later ones need the margin that this one lacked.
			margin = max(margin, s.toDetect(a.Errors, a.Hang)-toDetect)
		}
	}
	return Assessment{}, false
}

// noQuickerThan reports whether a candidate is sure to open no sooner than another.
func (c candidate) noQuickerThan(other candidate) bool {
	if c.timing != other.timing || c.timeBased != other.timeBased {
		return false
	}
	if c.timeBased {
		return c.size >= other.size && c.threshold >= other.threshold && c.minimum >= other.minimum
	}
	return c.toDetect >= other.toDetect
}

// frontier is the candidates that none beats on both counts, the quickest to detect first.
func frontier(candidates []candidate) (best []candidate) {
	sorted := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return math.IsInf(c.toDetect, 1) })
	slices.SortStableFunc(sorted, func(a, b candidate) int { return cmp.Compare(a.toDetect, b.toDetect) })
	for _, c := range sorted {
		if len(best) == 0 || c.toTrip > best[len(best)-1].toTrip*1.05 {
			best = append(best, c)
		}
	}
	return best
}

// tradeOff is a few points of the frontier, up to the first that is far past any goal.
func (s *search) tradeOff(frontier []candidate) (points []Point) {
	const apart, mostPoints = 4, 24
	ample := max(1000*year, 10*s.goals.SecondsToFalseTrip)
	var last float64
	for _, c := range frontier {
		if c.toTrip < last*apart {
			continue
		}
		g := c.guard()
		if p := s.point(&g, c.quickFalseTrips(), s.quicklyToDetect(&g)); p.SecondsToDetect != nil {
			points = slices.DeleteFunc(points, p.beats)
			if !slices.ContainsFunc(points, func(other Point) bool { return other.beats(p) }) {
				points = append(points, p)
			}
		}
		if last = c.toTrip; last > ample || len(points) == mostPoints {
			break
		}
	}
	slices.SortFunc(points, func(a, b Point) int { return cmp.Compare(*a.SecondsToDetect, *b.SecondsToDetect) })
	return points
}

func (p Point) beats(other Point) bool {
	return orNever(p.SecondsToDetect) <= orNever(other.SecondsToDetect) && orNever(p.SecondsToFalseTrip) >= orNever(other.SecondsToFalseTrip)
}

func orNever(seconds *float64) float64 {
	if seconds == nil {
		return math.Inf(1)
	}
	return *seconds
}

// nearest gives, for goals that cannot both be met, the best that meets each.
func (s *search) nearest(frontier []candidate) (points []Point) {
	rarestFirst := slices.Clone(frontier)
	slices.Reverse(rarestFirst)
	if goal := s.goals.SecondsToDetect; goal > 0 {
		if a, found := s.firstToMeet(rarestFirst, Goals{SecondsToDetect: goal}); found {
			points = append(points, s.pointOf(a))
		}
	}
	if a, found := s.firstToMeet(frontier, Goals{SecondsToFalseTrip: s.goals.SecondsToFalseTrip}); found {
		points = append(points, s.pointOf(a))
	}
	return points
}
