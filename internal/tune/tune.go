// Package tune predicts how a breaker behaves under given traffic, and finds settings that meet goals.
package tune

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/tune/odds"
)

// Question is what to work out.
type Question struct {
	// Config has the settings in force, and Reload reads the app's files with YAML laid over them, if it has any.
	Config *springconfig.Config
	Reload func(overlay string) (*springconfig.Config, error)

	Locate Locator

	Breaker string
	// Route picks one of several that share the breaker. Empty is the first.
	Route   string
	Traffic Traffic
	Failure Failure
	// Slowdown is how long answers take in a slowdown. Zero is just long enough to count.
	Slowdown time.Duration
	Goals    Goals
	// Chart asks for the trade-off even without goals.
	Chart bool
}

// Verdict says what became of the goals.
type Verdict string

// The verdicts. Without goals there is none.
const (
	Met         Verdict = "met"
	MetByChange Verdict = "met by a change"
	Unmet       Verdict = "unmet"
)

// Answer is what was worked out. docs/tune.md describes its fields.
type Answer struct {
	Breaker string     `json:"breaker"`
	Route   string     `json:"route,omitempty"`
	Traffic shown      `json:"traffic"`
	Current Assessment `json:"current"`

	Goals    Goals     `json:"goals,omitzero"`
	Verdict  Verdict   `json:"verdict,omitempty"`
	Proposed *Proposal `json:"proposed,omitempty"`
	// Feature proves on the real app the settings that meet the goals.
	Feature string `json:"feature,omitempty"`
	// Nearest has the best settings for each goal, if none meet both.
	Nearest  []Point `json:"nearest,omitempty"`
	TradeOff []Point `json:"tradeOff,omitempty"`

	Warnings    []string `json:"warnings"`
	Assumptions []string `json:"assumptions"`
	// Files are those that Save wrote.
	Files []string `json:"files,omitempty"`

	search search
}

// shown is the traffic as JSON has it.
type shown struct {
	Rate            float64 `json:"rate"`
	Failures        float64 `json:"failures"`
	FailWith        string  `json:"failWith"`
	Burst           float64 `json:"burst,omitempty"`
	MedianSeconds   float64 `json:"medianSeconds"`
	P99Seconds      float64 `json:"p99Seconds"`
	SlowdownSeconds float64 `json:"slowdownSeconds"`
}

// Ask gives the same answer to the same question.
func Ask(q Question) (*Answer, error) {
	if err := q.Traffic.check(); err != nil {
		return nil, err
	}
	s, err := newSubject(q)
	if err != nil {
		return nil, err
	}
	t, g := s.withoutTimeouts(q.Traffic), s.guard
	slowdown := cmp.Or(q.Slowdown, g.justSlow())
	if err := g.checkSize(t, slowdown); err != nil {
		return nil, fmt.Errorf("breaker %s: %w", q.Breaker, err)
	}
	a := &Answer{
		Breaker: q.Breaker, Goals: q.Goals, Current: g.assess(t, slowdown),
		Traffic: shown{t.Rate, t.Failures, s.failure.String(), t.Burst, t.Latency.Median.Seconds(), t.Latency.P99.Seconds(), slowdown.Seconds()},
		search:  search{today: g, traffic: t, slowdown: slowdown, goals: q.Goals, seesErrors: s.blindToErrors() == "", seesHangs: s.blindToHangs() == ""},
	}
	if s.route != nil {
		a.Route = s.route.ID
	}
	s.review(a.Current, t)
	if q.Goals != (Goals{}) || q.Chart {
		if err := a.pursueGoals(s, q); err != nil {
			return nil, err
		}
	}
	a.Warnings, a.Assumptions = append([]string{}, s.warnings...), append(t.assumptions(), s.assumptions...)
	return a, nil
}

func (a *Answer) pursueGoals(s *subject, q Question) (err error) {
	search := &a.search
	candidates := search.candidates()
	best := frontier(candidates)
	if a.TradeOff = search.tradeOff(best); q.Goals == (Goals{}) {
		return nil
	}
	chosen, found := a.Current, search.meets(a.Current, q.Goals)
	if a.Verdict = Met; !found {
		if chosen, found = search.firstToMeet(candidates, q.Goals); !found {
			chosen, found = search.firstToMeet(best, q.Goals)
		}
		if !found {
			a.Verdict, a.Nearest = Unmet, search.nearest(best)
			return nil
		}
		a.Verdict = MetByChange
		if a.Proposed, err = s.propose(chosen, q.Reload); err != nil {
			return err
		}
		s.reviewChange(&chosen.guard, search.traffic)
	}
	if q.Goals.SecondsToDetect > 0 && (!search.seesErrors || !search.seesHangs) {
		a.Verdict = Unmet
	}
	a.Feature = s.proof(a, chosen, q.Locate)
	return nil
}

// justSlow is a latency a fifth above the first limit that it meets.
func (g *guard) justSlow() time.Duration {
	first := min(g.SlowAfter, longestCall)
	for _, limit := range []time.Duration{g.timeLimit, g.responseTimeout} {
		if limit > 0 {
			first = min(first, limit)
		}
	}
	return first + first/5
}

func (g *guard) checkSize(t Traffic, slowdown time.Duration) error {
	if err := odds.CheckSize(g.Settings, t.Rate*float64(1+g.outside.retries)); err != nil {
		return err
	}
	longest := g.play(hanging).took
	if longest >= forever {
		longest = max(slowdown, t.Latency.P99)
	}
	if calls := longest.Seconds() * t.Rate; calls > mostInFlight {
		return fmt.Errorf("an outage would leave %.0f calls in flight, and the limit is %d; give the rate of one instance", calls, mostInFlight)
	}
	return nil
}

// withoutTimeouts takes out of a breaker's own count of failures those that the latency already accounts for.
func (s *subject) withoutTimeouts(t Traffic) Traffic {
	if !t.Booked {
		return t
	}
	flawless := t
	flawless.Failures = 0
	timeouts := s.guard.bookings(flawless).Failed
	if timeouts > 1.5*t.Failures+0.001 {
		s.warn("by this latency %s of calls time out, but only %s failed; give --latency", percent(timeouts), percent(t.Failures))
	}
	if timeouts < 1 {
		t.Failures = max(t.Failures-timeouts, 0) / (1 - timeouts)
	}
	return t
}

// WriteJSON prints the answer for programs.
func (a *Answer) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(a)
}
