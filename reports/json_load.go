package reports

import (
	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/record"
)

// These types are part of the promised shape of summary.json.
type jsonPart struct {
	Name      string  `json:"name"`
	Failed    int64   `json:"failed"`
	PerSecond float64 `json:"perSecond"`
	jsonLatency
}

type jsonCapacity struct {
	Reached    float64     `json:"reached"`
	GaveWay    string      `json:"gaveWay,omitempty"`
	Doubt      string      `json:"doubt,omitempty"`
	Percentile float64     `json:"percentile"`
	Levels     []jsonLevel `json:"levels"`
}

type jsonLevel struct {
	Rate    float64        `json:"rate"`
	Verdict record.Verdict `json:"verdict"`
	Median  millis         `json:"p50Ms"`
	Latency millis         `json:"percentileMs"`
	Failed  float64        `json:"failedPercent"`
}

type jsonSender struct {
	Pod         string `json:"pod"`
	Node        string `json:"node"`
	Count       int64  `json:"count"`
	Offset      millis `json:"clockOffsetMs"`
	OffsetError millis `json:"clockErrorMs"`
	MeanLag     millis `json:"meanLagMs"`
	MaxLag      millis `json:"maxLagMs"`
	Problem     string `json:"problem,omitempty"`
}

func newJSONSenders(senders []record.Sender) (all []jsonSender) {
	for _, s := range senders {
		all = append(all, jsonSender{s.Pod, s.Node, s.Recorded, millis(s.Offset), millis(s.OffsetError), millis(s.MeanLag), millis(s.MaxLag), s.Problem})
	}
	return all
}

func newJSONParts(parts []*story.Part) (all []jsonPart) {
	for _, p := range parts {
		all = append(all, jsonPart{p.Name, p.Failed, p.PerSecond, newJSONLatency(p.Latency)})
	}
	return all
}

func newJSONCapacity(found record.Capacity) *jsonCapacity {
	c := &jsonCapacity{Reached: found.Reached, GaveWay: found.GaveWay, Doubt: found.Doubt, Percentile: found.Percentile}
	for _, level := range found.Levels {
		c.Levels = append(c.Levels, jsonLevel{level.Rate, level.Verdict, millis(level.Median), millis(level.Latency), level.Failed})
	}
	return c
}
