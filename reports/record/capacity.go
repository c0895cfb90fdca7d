package record

import "time"

// Capacity is what a step found by raising the rate.
type Capacity struct {
	Scenario int `json:"scenario"`
	Step     int `json:"step"`
	// Percentile is the one that each level gives. Limit is its bound, and 0 if it had none.
	Percentile float64       `json:"percentile"`
	Limit      time.Duration `json:"limit,omitempty"`
	// Levels are in the order tried.
	Levels []Level `json:"levels"`
	// Reached is the highest rate that held, and GaveWay says what broke above it.
	Reached float64 `json:"reached"`
	GaveWay string  `json:"gaveWay,omitempty"`
	// Doubt says why the app may take more than that.
	Doubt string `json:"doubt,omitempty"`
}

// Level is one steady rate of a Capacity. Its Verdict is passed if the limits held.
type Level struct {
	Traffic int           `json:"traffic"`
	Rate    float64       `json:"rate"`
	Verdict Verdict       `json:"verdict"`
	Median  time.Duration `json:"median"`
	Latency time.Duration `json:"latency"`
	// Failed is in percent.
	Failed float64 `json:"failed"`
}

func (Capacity) entry() {}
