package story

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/replica"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// Measure is what a Figure measures. For each, less is better.
type Measure string

// docs/reports.md defines the measures.
const (
	TimeToOpen         Measure = "time to open"
	CallsToFailing     Measure = "calls to the failing service"
	TimeToRecover      Measure = "time to recover"
	RetryAmplification Measure = "retry amplification"
)

// Figure is one measure of how well the gateway coped.
type Figure struct {
	Measure Measure
	// Of says which breaker and fault were measured.
	Of string
	// Value is in milliseconds for a time.
	Value float64
	// Never is set for a recovery that had not come by the end. Value is then the time waited.
	Never bool
}

// IsTime reports whether Value is in milliseconds.
func (f Figure) IsTime() bool { return f.Measure == TimeToOpen || f.Measure == TimeToRecover }

// Text is the value with its unit.
func (f Figure) Text() string {
	switch {
	case f.Never:
		return "over " + words.Duration(time.Duration(f.Value*float64(time.Millisecond)))
	case f.IsTime():
		return words.Duration(time.Duration(f.Value * float64(time.Millisecond)))
	case f.Measure == RetryAmplification:
		return words.Number(f.Value) + "×"
	}
	return words.Number(f.Value)
}

const (
	open   = "OPEN"
	closed = "CLOSED"
)

func (s *PlayedScenario) figures() []Figure {
	var figures []Figure
	for _, fault := range s.Faults {
		if fault.Healthy {
			continue
		}
		during := fault.Subject() + " " + fault.Text
		breakers := s.breakersFor(fault.Service)
		for _, breaker := range breakers {
			if at, found := s.firstChange(breaker, open, fault.At); found && fault.holds(at) && s.stateAt(breaker, fault.At) == closed {
				figures = append(figures, Figure{Measure: TimeToOpen, Of: breaker + ", after " + during, Value: words.Millis(at - fault.At)})
			}
		}
		if calls := fault.hits + fault.refused; calls > 0 {
			figures = append(figures, Figure{Measure: CallsToFailing, Of: "while " + during, Value: float64(calls)})
		}
		if fault.next != nil && fault.next.Healthy {
			figures = append(figures, s.recovery(fault.next, breakers)...)
		}
	}
	for _, service := range slices.Sorted(maps.Keys(s.tally.attempts)) {
		if a := s.tally.attempts[service]; a.requests > 0 {
			figures = append(figures, Figure{
				Measure: RetryAmplification, Of: "calls per request that reached " + service, Value: float64(a.hits) / float64(a.requests),
			})
		}
	}
	return figures
}

// recovery times each breaker that was not closed when the service healed. With none, it times
// the first good answer.
func (s *PlayedScenario) recovery(healed *Fault, breakers []string) []Figure {
	var figures []Figure
	after := ", after " + healed.Subject() + " " + healed.Text
	for _, breaker := range breakers {
		if s.stateAt(breaker, healed.At) == closed {
			continue
		}
		at, found := s.firstChange(breaker, closed, healed.At)
		never := !found || !healed.holds(at)
		if never {
			at = healed.End
		}
		figures = append(figures, Figure{Measure: TimeToRecover, Of: breaker + " closed" + after, Value: words.Millis(at - healed.At), Never: never})
	}
	if len(figures) == 0 && healed.firstServed > 0 {
		figures = append(figures, Figure{Measure: TimeToRecover, Of: "first good answer" + after, Value: words.Millis(healed.firstServed - healed.At)})
	}
	return figures
}

// breakersFor leaves out the gateway's breakers that are known to guard other services only.
func (s *PlayedScenario) breakersFor(service string) []string {
	var guards, breakers []string
	for _, traffic := range s.Traffic {
		if slices.Contains(traffic.Services, service) {
			guards = append(guards, traffic.Breakers...)
		}
	}
	for _, t := range s.Transitions {
		name := BreakerName(t)
		if (len(guards) == 0 || replica.App(t.App) != gatewayApp || slices.Contains(guards, t.Breaker)) && !slices.Contains(breakers, name) {
			breakers = append(breakers, name)
		}
	}
	return breakers
}

func (s *PlayedScenario) firstChange(breaker, to string, from time.Duration) (time.Duration, bool) {
	for _, t := range s.Transitions {
		if t.At >= from && t.From != "" && t.To == to && BreakerName(t) == breaker {
			return t.At, true
		}
	}
	return 0, false
}

// stateAt takes a breaker that had not been seen yet for closed, as a new one is.
func (s *PlayedScenario) stateAt(breaker string, at time.Duration) string {
	state := closed
	for _, t := range s.Transitions {
		if t.At < at && BreakerName(t) == breaker {
			state = t.To
		}
	}
	return state
}

// Band is a breaker's states through a scenario.
type Band struct {
	Breaker string
	// First is the transition that the band begins with, which names its app or replica.
	First record.Transition
	Spans []Span
}

// Span is a stretch in one state.
type Span struct {
	State      string
	Start, End time.Duration
	// Inferred is set when the change into the state was seen late.
	Inferred bool
}

// Bands has the breakers that changed state, were not closed, or guard the scenario's traffic. A breaker that
// matters on one replica has a band on each, and those stand together.
func (s *PlayedScenario) Bands() []Band {
	var bands []Band
	matters := map[[2]string]bool{}
	key := func(t record.Transition) [2]string { return [2]string{replica.App(t.App), t.Breaker} }
	for _, t := range s.Transitions {
		name, at := BreakerName(t), min(max(t.At, s.Start), s.End)
		matters[key(t)] = matters[key(t)] || t.To != closed || slices.ContainsFunc(s.Traffic, func(traffic *Traffic) bool {
			return slices.Contains(traffic.Breakers, t.Breaker)
		})
		i := slices.IndexFunc(bands, func(band Band) bool { return band.Breaker == name })
		if i < 0 {
			i, bands = len(bands), append(bands, Band{Breaker: name, First: t})
			if t.From != "" {
				bands[i].Spans = []Span{{State: t.From, Start: s.Start}}
			}
		}
		spans := bands[i].Spans
		if len(spans) > 0 {
			spans[len(spans)-1].End = at
		}
		bands[i].Spans = append(spans, Span{State: t.To, Start: at, End: s.End, Inferred: t.Inferred})
	}
	bands = slices.DeleteFunc(bands, func(band Band) bool { return !matters[key(band.First)] })
	places := map[[2]string]int{}
	for i, band := range slices.Backward(bands) {
		places[key(band.First)] = i
	}
	slices.SortStableFunc(bands, func(a, b Band) int {
		_, m := replica.Split(a.First.App)
		_, n := replica.Split(b.First.App)
		return cmp.Or(cmp.Compare(places[key(a.First)], places[key(b.First)]), cmp.Compare(m, n))
	})
	return bands
}
