package page

import (
	"encoding/json"
	"net/url"
	"slices"

	"github.com/breakertest/breakertest/internal/waterfall"
	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

const (
	// waterfallsPerPage is in bytes. However many scenarios share it, each has its first few.
	waterfallsPerPage = 700 << 10
	fewestWaterfalls  = 3
	longestTag        = 400
	mostShares        = 4
)

// waterfalls are a chart's. Rows repeat their words, so they hold indexes into Texts.
type waterfalls struct {
	Texts   []string          `json:"texts"`
	ByPoint map[int]drawnFall `json:"byPoint"`

	indexes map[string]float64
	size    int
}

type drawnFall struct {
	// A row is: kind, depth, service, name, outcome, start, length, failed, planned, and a name and a value for each tag.
	Rows [][]float64 `json:"r"`
	// A share is a place and a time.
	Shares [][2]float64 `json:"s,omitempty"`
	Zipkin float64      `json:"z,omitempty"`
}

func (w *waterfalls) text(text string, most int) float64 {
	index, known := w.indexes[text]
	if !known {
		shown := words.Start(words.Line(record.Redacted(text)), most)
		index, w.Texts, w.size = float64(len(w.Texts)), append(w.Texts, shown), w.size+len(shown)+3
		w.indexes[text] = index
	}
	return index
}

// addWaterfalls shares the page's room out evenly. The small scenarios go first, and leave what they don't need to the large.
func addWaterfalls(features []*feature) {
	var scenarios []*scenario
	for _, f := range features {
		scenarios = append(scenarios, f.Scenarios...)
	}
	slices.SortStableFunc(scenarios, func(a, b *scenario) int { return len(a.Traces) - len(b.Traces) })
	room := waterfallsPerPage
	for i, s := range scenarios {
		s.waterfalls = newWaterfalls(s.Traces, room/(len(scenarios)-i))
		room -= s.waterfalls.size
	}
}

func newWaterfalls(traces []*story.Trace, room int) *waterfalls {
	all := &waterfalls{Texts: []string{""}, ByPoint: map[int]drawnFall{}, indexes: map[string]float64{"": 0}}
	for i, trace := range traces {
		if i >= fewestWaterfalls && all.size > room {
			break
		}
		drawn := all.draw(trace)
		encoded, _ := json.Marshal(drawn) // Finite numbers always marshal.
		all.ByPoint[trace.Point], all.size = drawn, all.size+len(encoded)+8
	}
	return all
}

func (w *waterfalls) draw(trace *story.Trace) (drawn drawnFall) {
	built := waterfall.Build(trace.Evidence)
	for _, r := range built.Rows {
		failed := 0.0
		if r.Failed {
			failed = 1
		}
		if r.Kind == waterfall.Request {
			// The chart has these already.
			r.Outcome = ""
		}
		row := []float64{
			w.text(string(r.Kind), longestText), float64(r.Depth), w.text(r.Service, longestText), w.text(r.Name, longestText), w.text(r.Outcome, longestText),
			words.Millis(r.At - trace.Request.Due), words.Millis(r.Took), failed, words.Millis(r.Planned),
		}
		for _, tag := range r.Tags {
			row = append(row, w.text(tag.Name, longestText), w.text(tag.Value, longestTag))
		}
		drawn.Rows = append(drawn.Rows, row)
	}
	if shares := built.Shares(); built.Account() != "" {
		for _, share := range shares[:min(len(shares), mostShares)] {
			drawn.Shares = append(drawn.Shares, [2]float64{w.text(share.Place, longestText), words.Millis(share.Took)})
		}
	}
	// A record may come from anywhere, and a link must not run a script.
	if address, err := url.Parse(trace.Zipkin); err == nil && slices.Contains([]string{"http", "https"}, address.Scheme) {
		drawn.Zipkin = w.text(trace.Zipkin+"/zipkin/traces/", longestTag)
	}
	return drawn
}
