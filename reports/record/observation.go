package record

import (
	"encoding/json"
	"math"
	"strconv"
	"time"

	"github.com/breakertest/breakertest/internal/findings"
)

// BreakerEvents is a batch of the events that one app's breakers published.
type BreakerEvents struct {
	Scenario int
	App      string
	Items    []BreakerEvent
}

// BreakerEvent is a call that a breaker booked or rejected, or a change of its state.
type BreakerEvent struct {
	// At is when the event was published, and Took how long its call lasted.
	At, Took time.Duration
	// Type is Resilience4j's name for the event, and Error the exception that ended the call.
	Breaker, Type, Error string
	// Traffic and Seq name the client request. Traffic is 0 when the request is not known.
	Traffic int
	Seq     int64
}

// Reading is something that a step read from an app and judged.
type Reading struct {
	Scenario int           `json:"scenario"`
	Step     int           `json:"step"`
	At       time.Duration `json:"at"`
	App      string        `json:"app,omitempty"`
	// Source is "actuator", "probe", "log" or "registry".
	Source string `json:"source"`
	// Name says what was read, such as "breaker aiCB" or a metric's selector.
	Name string `json:"name"`
	// Text is a state, a status or a line.
	Text string `json:"text,omitempty"`
	// Values may hold NaN and infinities, as metrics do.
	Values map[string]float64 `json:"-"`
}

// Refusal counts connections to one address that the fence refused, since the last Refusal
// with the same app and address.
type Refusal struct {
	// Scenario is 0 while the app starts or warms up.
	Scenario int           `json:"scenario"`
	At       time.Duration `json:"at"`
	App      string        `json:"app"`
	Address  string        `json:"address"`
	Count    int64         `json:"count"`
}

// Note is something about the run that the reader of its report must know.
type Note struct {
	At   time.Duration `json:"at"`
	Text string        `json:"text"`
}

// Clock is how far an app's clock is ahead of the run's. The record's times are already corrected.
type Clock struct {
	App         string        `json:"app"`
	Offset      time.Duration `json:"offset"`
	Uncertainty time.Duration `json:"uncertainty"`
}

// Check is what breakertest check concluded from the scenarios before it. docs/check.md describes its fields.
type Check struct{ findings.Report }

func (Check) entry()         {}
func (BreakerEvents) entry() {}
func (Reading) entry()       {}
func (Refusal) entry()       {}
func (Note) entry()          {}
func (Clock) entry()         {}

type (
	readingFields Reading
	storedReading struct {
		readingFields
		Values map[string]number `json:"values,omitempty"`
	}
)

// MarshalJSON writes a value that JSON has no number for as a string: "NaN", "+Inf" or "-Inf".
func (r Reading) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedReading{readingFields(r), convertValues[number](r.Values)})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (r *Reading) UnmarshalJSON(data []byte) error {
	var stored storedReading
	err := json.Unmarshal(data, &stored)
	*r = Reading(stored.readingFields)
	r.Values = convertValues[float64](stored.Values)
	return err
}

func convertValues[To, From ~float64](values map[string]From) map[string]To {
	if len(values) == 0 {
		return nil
	}
	converted := make(map[string]To, len(values))
	for name, value := range values {
		converted[name] = To(value)
	}
	return converted
}

type number float64

func (n number) MarshalJSON() ([]byte, error) {
	value := float64(n)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return json.Marshal(strconv.FormatFloat(value, 'g', -1, 64))
	}
	return json.Marshal(value)
}

func (n *number) UnmarshalJSON(data []byte) error {
	text := string(data)
	if unquoted, err := strconv.Unquote(text); err == nil {
		text = unquoted
	}
	value, err := strconv.ParseFloat(text, 64)
	*n = number(value)
	return err
}
