package page

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// chart is what the scripts draw for one scenario. Times are milliseconds since its start.
type chart struct {
	Length   float64   `json:"length"`
	Steps    []span    `json:"steps,omitempty"`
	Faults   []span    `json:"faults,omitempty"`
	States   []span    `json:"states,omitempty"`
	Stalls   []span    `json:"stalls,omitempty"`
	Hits     []span    `json:"hits,omitempty"`
	Limits   []limit   `json:"limits,omitempty"`
	Outcomes []outcome `json:"outcomes,omitempty"`
	Traffic  []traffic `json:"traffic,omitempty"`
	// Points has a row for each: due, latency, outcome, traffic, seq, attempts, weight.
	Points     [][7]float64   `json:"points,omitempty"`
	Excerpts   map[int]string `json:"excerpts,omitempty"`
	Rates      *rates         `json:"rates,omitempty"`
	Waterfalls *waterfalls    `json:"waterfalls"`
}

type span struct {
	Lane  string  `json:"lane,omitempty"`
	Text  string  `json:"text"`
	Kind  string  `json:"kind,omitempty"`
	Start float64 `json:"start"`
	End   float64 `json:"end,omitempty"`
}

type limit struct {
	Label    string  `json:"label"`
	Value    float64 `json:"value"`
	Asserted bool    `json:"asserted,omitempty"`
	// Start and End are those of the requests that it speaks of. End is 0 for all.
	Start float64 `json:"start,omitempty"`
	End   float64 `json:"end,omitempty"`
	// Outcomes are the only ones that it speaks of, if it is set.
	Outcomes []int `json:"outcomes,omitempty"`
}

type outcome struct {
	Label     string        `json:"label"`
	Colour    string        `json:"colour"`
	Count     int64         `json:"count"`
	Histogram map[int]int64 `json:"histogram"`
}

type traffic struct {
	Step int `json:"step"`
	// Targets are the first few of Of, or those of a mix, whose Turns index them.
	Targets []string `json:"targets"`
	Of      int      `json:"of"`
	Turns   []int    `json:"turns,omitempty"`
	// Relayed is set if an app stands between the gateway and the mocks, so that several attempts need be no retry.
	Relayed bool `json:"relayed,omitempty"`
	// Trace is the start of each request's trace id.
	Trace string `json:"trace,omitempty"`
}

type rates struct {
	Bin      float64              `json:"bin"`
	Asked    []float64            `json:"asked,omitempty"`
	Sent     []float64            `json:"sent"`
	Upstream map[string][]float64 `json:"upstream"`
}

const (
	mostTargets = 20
	mostStalls  = 200
	longestText = 200
	// With fewer requests, the points themselves say more than a rate would.
	fewestForRates = 100
)

func label(text string) string { return words.Start(words.Line(text), longestText) }

func (s *scenario) millis(at time.Duration) float64 {
	return words.Millis(min(s.Since(at), s.Length()))
}

// Chart is nil for a scenario in which nothing happened over time.
func (s *scenario) Chart() *chart {
	if s.Length() <= 0 || s.Requests == 0 && len(s.Changes()) == 0 {
		return nil
	}
	c := &chart{Length: s.millis(s.End), Stalls: s.stalls(), Rates: s.rates(), Waterfalls: s.waterfalls}
	s.addLanes(c)
	s.addRequests(c)
	for _, l := range s.Limits {
		c.Limits = append(c.Limits, s.limit(l))
	}
	return c
}

func limitText(l record.Limit) string {
	text := l.Label + " " + words.Duration(l.Value)
	if l.Asserted && l.Label != "asserted" {
		return "asserted: " + text
	}
	return text
}

func (s *scenario) limit(l record.Limit) limit {
	drawn := limit{Label: label(limitText(l)), Value: words.Millis(l.Value), Asserted: l.Asserted}
	for _, t := range s.Traffic {
		if t.ID == l.Traffic && t.End != nil && len(s.Traffic) > 1 {
			drawn.Start, drawn.End = s.millis(t.At), s.millis(t.End.At)
		}
	}
	for i, o := range s.Outcomes {
		if l.Status != "" && o.Status > 0 && strings.HasPrefix(strconv.Itoa(o.Status), strings.TrimRight(l.Status, "x")) {
			drawn.Outcomes = append(drawn.Outcomes, i)
		}
	}
	return drawn
}

func (s *scenario) addLanes(c *chart) {
	for _, step := range s.Steps {
		c.Steps = append(c.Steps, span{"", label(step.Keyword + " " + step.Text), string(step.Verdict), s.millis(step.Start), s.millis(step.End)})
	}
	for _, fault := range s.Faults {
		kind := "faulty"
		if fault.Healthy {
			kind = "healthy"
		}
		c.Faults = append(c.Faults, span{label(fault.Subject()), label(fault.Text), kind, s.millis(fault.At), s.millis(fault.End)})
	}
	for _, band := range s.Bands() {
		for _, state := range band.Spans {
			c.States = append(c.States, span{label(band.Breaker), label(state.State), label(state.State), s.millis(state.Start), s.millis(state.End)})
		}
	}
	for _, hit := range s.Hits {
		kind := "upstream-error"
		if hit.Reply == record.ReplyStatus && hit.Status < 500 {
			kind = "served"
		}
		c.Hits = append(c.Hits, span{Lane: label(hit.Service), Text: replyText(hit), Kind: kind, Start: s.millis(hit.At)})
	}
}

// stalls joins those too close to tell apart, and says how much of the joined stretch they fill.
func (s *scenario) stalls() []span {
	var spans []span
	var stalled float64
	for _, stall := range s.Stalls {
		start, end := s.millis(stall.At), s.millis(stall.At+stall.Length)
		if len(spans) == 0 || start-spans[len(spans)-1].End >= s.millis(s.End)/mostStalls {
			spans, stalled = append(spans, span{"harness", "stalled", "stall", start, end}), end-start
			continue
		}
		last := &spans[len(spans)-1]
		last.End, stalled = max(last.End, end), stalled+end-start
		if share := stalled / (last.End - last.Start); share < 0.5 {
			last.Text, last.Kind = "stalled "+words.Number(100*share)+"% of the time", "stall light"
		} else {
			last.Text, last.Kind = "stalled most of the time", "stall"
		}
	}
	return spans
}

func replyText(hit story.Hit) string {
	switch hit.Reply {
	case record.ReplyHang:
		return "hang"
	case record.ReplyReset:
		return "reset"
	case record.ReplyEmpty:
		return "empty"
	case record.ReplyGarbage:
		return "garbage"
	case record.ReplyCutBody:
		return words.Count(hit.Status) + " cut"
	case record.ReplyTrickle:
		return words.Count(hit.Status) + " trickled"
	case record.ReplyStream:
		return words.Count(hit.Status) + " streamed"
	case record.ReplyStatus:
	}
	return words.Count(hit.Status)
}

func (s *scenario) addRequests(c *chart) {
	for _, o := range s.Outcomes {
		c.Outcomes = append(c.Outcomes, outcome{o.Label(), colourOf(o.Kind), o.Count, o.Histogram})
	}
	for _, t := range s.Traffic {
		drawn := traffic{Step: t.Step + 1, Targets: []string{}, Of: len(t.Targets)}
		if !t.Tracing.OwnIDs {
			drawn.Trace = label(t.Tracing.Prefix)
		}
		drawn.Relayed = slices.ContainsFunc(t.Services, func(name string) bool { return s.Rates.Upstream[name] == nil })
		for turn, target := range t.Targets {
			if t.Names != nil {
				name := label(t.NameOf(turn))
				if !slices.Contains(drawn.Targets, name) {
					drawn.Targets = append(drawn.Targets, name)
				}
				drawn.Turns = append(drawn.Turns, slices.Index(drawn.Targets, name))
			} else if turn < mostTargets {
				drawn.Targets = append(drawn.Targets, label(target))
			}
		}
		c.Traffic = append(c.Traffic, drawn)
	}
	c.Excerpts = map[int]string{}
	for i, p := range s.Points {
		c.Points = append(c.Points, [7]float64{
			s.millis(p.Due), words.Millis(p.Latency), float64(slices.Index(s.Outcomes, p.Outcome)),
			float64(slices.Index(s.Traffic, p.Traffic)), float64(p.Seq), float64(p.Attempts), float64(p.Weight),
		})
		if p.Excerpt != "" {
			c.Excerpts[i] = words.Line(p.Excerpt)
		}
	}
}

func (s *scenario) rates() *rates {
	paced := slices.ContainsFunc(s.Traffic, func(t *story.Traffic) bool { return t.TopRate() > 0 })
	if s.Requests == 0 || !paced && s.Requests < fewestForRates {
		return nil
	}
	r := &rates{Bin: words.Millis(s.Rates.Bin), Sent: rounded(s.Rates.Sent), Upstream: map[string][]float64{}}
	if paced {
		r.Asked = rounded(s.Rates.Asked)
	}
	for service, series := range s.Rates.Upstream {
		r.Upstream[label(service)] = rounded(series)
	}
	return r
}

func rounded(series []float64) []float64 {
	series = slices.Clone(series)
	for i, rate := range series {
		series[i] = math.Round(rate*10) / 10
	}
	return series
}
