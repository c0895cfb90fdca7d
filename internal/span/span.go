// Package span holds what apps say of their own work, and the trace ids that tie it to requests.
package span

import (
	"slices"
	"strings"
	"time"
)

// The kinds of span that are the two ends of a call.
const (
	Client = "CLIENT"
	Server = "SERVER"
)

// Span is one piece of an app's work, on the run's clock. Ids are in hexadecimal.
type Span struct {
	ID      string `json:"id"`
	Parent  string `json:"parent,omitempty"`
	Service string `json:"service"`
	// Peer is the service at the other end of a call, if the app names it.
	Peer   string        `json:"peer,omitempty"`
	Name   string        `json:"name"`
	Kind   string        `json:"kind,omitempty"`
	At     time.Duration `json:"at"`
	Took   time.Duration `json:"took"`
	Failed bool          `json:"failed,omitempty"`
	Tags   []Tag         `json:"tags,omitempty"`
}

// Tag is a name and a value that an app gave a span.
type Tag struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Masked is a copy with each text passed through mask, which is also told a tag's name.
func (s Span) Masked(mask func(name, text string) string) Span {
	s.Service, s.Peer, s.Name, s.Tags = mask("", s.Service), mask("", s.Peer), mask("", s.Name), slices.Clone(s.Tags)
	for i, tag := range s.Tags {
		s.Tags[i] = Tag{mask("", tag.Name), mask(tag.Name, tag.Value)}
	}
	return s
}

// Size is about how many bytes the span takes in memory.
func (s Span) Size() int {
	size := 200 + len(s.Service) + len(s.Peer) + len(s.Name)
	for _, tag := range s.Tags {
		size += 32 + len(tag.Name) + len(tag.Value)
	}
	return size
}

// Trace is the spans that were kept of one request.
type Trace struct {
	Traffic int    `json:"traffic"`
	Seq     int64  `json:"seq"`
	Spans   []Span `json:"spans,omitempty"`
}

// Batch is some of the traces that a scenario kept.
type Batch struct {
	Scenario int `json:"scenario"`
	// Zipkin is the address of a server that has taken these traces.
	Zipkin string  `json:"zipkin,omitempty"`
	Items  []Trace `json:"items"`
}

// telemetryPaths are those of Zipkin, OTLP and Loki, whose clients send on a timer and for no request.
var telemetryPaths = []string{"/api/v2/spans", "/v1/traces", "/v1/metrics", "/v1/logs", "/loki/api/v1/push"}

// IsTelemetry reports whether a path is one to which apps send spans, metrics or logs.
func IsTelemetry(path string) bool {
	return slices.ContainsFunc(telemetryPaths, func(known string) bool { return strings.HasSuffix(path, known) })
}
