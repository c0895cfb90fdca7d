package page

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

type view struct {
	*story.Story
	Counts []verdictCount
	// Failures are grouped by cause.
	Failures [][]*scenario
	Map      *systemMap
	Features []*feature
	Tags     []string
	Versions []story.Fact

	Policy, Licence string
	Script          template.JS
	Style           template.CSS
}

type verdictCount struct {
	Verdict record.Verdict
	Count   int
}

type feature struct {
	Name, File string
	Scenarios  []*scenario
}

type scenario struct {
	*story.PlayedScenario
	Open bool
	// Excerpts are the ends of the logs, by application.
	Excerpts []story.Fact

	waterfalls *waterfalls
}

const (
	logsPerPage = 600 << 10
	longestLog  = 64 << 10
	mostOpen    = 3
)

func newView(s *story.Story) *view {
	v := &view{Story: s, Versions: versions(s)}
	for _, verdict := range []record.Verdict{record.Failed, record.Inconclusive, record.Skipped, record.Passed} {
		if count := s.Count(verdict); count > 0 {
			v.Counts = append(v.Counts, verdictCount{verdict, count})
		}
	}
	logs := 0
	for _, told := range s.Scenarios {
		logs += len(told.Logs)
	}
	shown := map[*story.PlayedScenario]*scenario{}
	for _, told := range s.Scenarios {
		sc := &scenario{PlayedScenario: told}
		for _, app := range slices.Sorted(maps.Keys(told.Logs)) {
			sc.Excerpts = append(sc.Excerpts, story.Fact{Label: app, Text: words.End(told.Logs[app], min(longestLog, logsPerPage/logs))})
		}
		shown[told] = sc
		if last := len(v.Features) - 1; last < 0 || v.Features[last].File != told.File || v.Features[last].Name != told.Feature {
			v.Features = append(v.Features, &feature{Name: told.Feature, File: told.File})
		}
		current := v.Features[len(v.Features)-1]
		current.Scenarios = append(current.Scenarios, sc)
		v.Tags = append(v.Tags, told.Tags...)
	}
	addWaterfalls(v.Features)
	slices.Sort(v.Tags)
	v.Tags = slices.Compact(v.Tags)
	for _, group := range s.ByCause() {
		var cards []*scenario
		for _, told := range group {
			cards = append(cards, shown[told])
		}
		v.Failures = append(v.Failures, cards)
	}
	if s.Check != nil {
		v.Map = newMap(s.Check)
	}
	// What is open comes first, so that the picture is near the verdict.
	for _, told := range slices.Backward(firstToSee(s)) {
		shown[told].Open = true
		i := slices.IndexFunc(v.Features, func(f *feature) bool { return slices.Contains(f.Scenarios, shown[told]) })
		first := v.Features[i]
		v.Features = slices.Insert(slices.Delete(v.Features, i, i+1), 0, first)
	}
	return v
}

// firstToSee is what the page opens with: the first failures, or else, unless it has findings, the scenario with most to show.
func firstToSee(s *story.Story) []*story.PlayedScenario {
	var troubles []*story.PlayedScenario
	for _, group := range s.ByCause() {
		troubles = append(troubles, group[0])
	}
	if len(troubles) > 0 || s.Check != nil {
		return troubles[:min(len(troubles), mostOpen)]
	}
	if len(s.Scenarios) <= mostOpen {
		return s.Scenarios
	}
	interest := func(s *story.PlayedScenario) int64 { return s.Requests * int64(1+len(s.Changes())) }
	return []*story.PlayedScenario{slices.MaxFunc(s.Scenarios, func(a, b *story.PlayedScenario) int { return cmp.Compare(interest(a), interest(b)) })}
}

func versions(s *story.Story) []story.Fact {
	seen := map[string][]string{}
	for _, told := range s.Scenarios {
		for name, version := range told.Setup.Versions {
			if !slices.Contains(seen[name], version) {
				seen[name] = append(seen[name], version)
			}
		}
	}
	var facts []story.Fact
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		facts = append(facts, story.Fact{Label: name, Text: strings.Join(seen[name], ", ")})
	}
	return facts
}

// Gist is the most telling line of why a scenario did not pass.
func (s *scenario) Gist() string {
	if step := s.Culprit(); step != nil {
		return label(cmp.Or(step.Observed, step.Cause, s.Problem))
	}
	return label(s.Problem)
}

// Since turns a time of the run into one of the scenario.
func (s *scenario) Since(at time.Duration) time.Duration { return max(at-s.Start, 0) }

// Share is an outcome's part of the scenario's requests, never rounded to none or all.
func (s *scenario) Share(count int64) string {
	switch percent := 100 * float64(count) / float64(s.Requests); {
	case percent < 0.01:
		return "<0.01%"
	case percent > 99.9 && count < s.Requests:
		return ">99.9%"
	default:
		return words.Number(percent) + "%"
	}
}

// Places are what a search for FILE:LINE finds the scenario by.
func (s *scenario) Places() string {
	places := fmt.Sprintf("%s:%d", s.File, s.Line)
	for _, step := range s.Steps {
		places += fmt.Sprintf(" %s:%d", s.File, step.Line)
	}
	return places
}

// Tiles has any capacity, a latency that broke its bound, and the figures, but an amplification of 1 only for a service that was at fault.
func (s *scenario) Tiles() (tiles []tile) {
	for _, found := range s.Capacities {
		tiles = append(tiles, tile{"capacity", words.Number(found.Reached) + "/s", fmt.Sprintf("the highest rate that held in step %d", found.Step+1), ""})
	}
	for _, limit := range s.Limits {
		if limit.Measured > 0 {
			tiles = append(tiles, tile{"latency", words.Duration(limit.Measured), limitText(limit), record.Failed})
		}
	}
	for _, figure := range s.Figures {
		if figure.Measure != story.RetryAmplification || figure.Value != 1 ||
			slices.ContainsFunc(s.Faults, func(f *story.Fault) bool { return !f.Healthy && strings.HasSuffix(figure.Of, " "+f.Service) }) {
			tiles = append(tiles, tile{string(figure.Measure), figure.Text(), figure.Of, ""})
		}
	}
	return tiles
}

type tile struct {
	Measure, Text, Of string
	Verdict           record.Verdict
}

// sentence starts a message with a capital, unless it starts with a name.
func sentence(text string) string {
	first, rest, _ := strings.Cut(text, " ")
	if slices.Contains([]string{"a", "an", "at", "the", "no", "nothing", "during", "calls", "routes", "each"}, first) {
		return strings.ToUpper(first[:1]) + first[1:] + " " + rest
	}
	return text
}

// StepOf is the step that sent a load.
func (s *scenario) StepOf(traffic *story.Traffic) *story.Step { return s.Steps[traffic.Step] }

// States is such as "aiCB: CLOSED → OPEN", for the liveliest breaker in the scenario's row. It is empty if none changed.
func (s *scenario) States() string {
	const mostShown = 4
	bands := s.Bands()
	if len(bands) == 0 || len(s.Changes()) == 0 {
		return ""
	}
	band := slices.MaxFunc(bands, func(a, b story.Band) int { return len(a.Spans) - len(b.Spans) })
	var states []string
	for _, span := range band.Spans {
		states = append(states, span.State)
	}
	if len(states) > mostShown {
		states = slices.Replace(states, mostShown-2, len(states)-1, "…")
	}
	return band.Breaker + ": " + strings.Join(states, " → ")
}

// colourOf names the colour and shape of an outcome, which the style sheet and scripts define.
func colourOf(kind story.Kind) string {
	switch {
	case kind.Served() && kind.Status >= http.StatusBadRequest:
		return "client-error"
	case kind.Served():
		return "served"
	case kind.EndedBy == record.ByUpstream:
		return "upstream-error"
	}
	return strings.ReplaceAll(kind.EndedBy.String(), " ", "-")
}
