package record

import (
	"time"

	"github.com/breakertest/breakertest/internal/span"
)

// Traffic is the start of one traffic step's load. IDs count from 1 across the run.
type Traffic struct {
	ID       int           `json:"id"`
	Scenario int           `json:"scenario"`
	Step     int           `json:"step"`
	At       time.Duration `json:"at"`
	// Targets are the requests sent in turn, each as "GET /path".
	// Those of a mix repeat by their shares, and Names has what the mix calls each.
	Targets []string `json:"targets"`
	Names   []string `json:"names,omitempty"`
	BaseURL string   `json:"baseURL"`
	// Rate and EndRate are the requests per second asked for at the start and after Duration.
	// They are 0 for requests sent one after another or at once.
	Rate    float64 `json:"rate,omitempty"`
	EndRate float64 `json:"endRate,omitempty"`
	// Duration is 0 for background load, which lasts until its TrafficEnd.
	Duration time.Duration `json:"duration,omitempty"`
	// Stages, if there are any, take the place of Rate and EndRate.
	Stages []Stage `json:"stages,omitempty"`
	// Services and Breakers are those of the routes that the targets match, where known.
	Services []string `json:"services,omitempty"`
	Breakers []string `json:"breakers,omitempty"`
	// Tracing gives the requests their trace ids.
	Tracing span.Tracing `json:"tracing,omitzero"`
}

// Stage moves a load's rate steadily from that of the stage before, at first 0, to its own.
type Stage struct {
	Rate float64       `json:"rate"`
	Over time.Duration `json:"over"`
}

// TrafficEnd is written when the last request of a Traffic has ended.
type TrafficEnd struct {
	Traffic int           `json:"traffic"`
	At      time.Duration `json:"at"`
	Asked   int64         `json:"asked"`
	Sent    int64         `json:"sent"`
	MaxLag  time.Duration `json:"maxLag"`
	// Shortfall says how the harness fell short of the load asked for, if it did.
	Shortfall string `json:"shortfall,omitempty"`
}

// Requests is a batch of ended requests of one Traffic, in no particular order.
type Requests struct {
	Scenario int
	Traffic  int
	Items    []Request
}

// Request is one client request and its outcome.
type Request struct {
	// Seq counts from 0 within a Traffic. The target is Targets[Seq % len(Targets)].
	Seq int64
	// Due is when the request should have been sent.
	Due time.Duration
	// Lag is how much later than Due the harness sent it.
	Lag time.Duration
	// Latency runs from Due to the end of the response, so it includes Lag.
	Latency time.Duration
	// Streaming is the part of Latency that followed the body's first byte. Under 100µs, it is 0.
	Streaming time.Duration
	// Status is 0 when no response header arrived. A broken body keeps its status.
	Status int
	Break  Break
	// Error is the client's own account of a Break.
	Error string
	// Header holds the response's header lines, each as "Name: value\n".
	Header string
	// Body is the start of the response body, and BodySize its whole length.
	Body     string
	BodySize int64

	EndedBy Ender
	// Attempts is how many times the route's mock received this request.
	Attempts int
	Source   Source
}

// Break says why a request has no complete response.
type Break uint8

// The values are stored, so new ones go at the end.
const (
	Unbroken Break = iota
	// BreakConnect is a connection to the target that could not be made.
	BreakConnect
	// BreakConnection is a connection that the target closed, reset or filled with garbage.
	BreakConnection
	// BreakHangUp is the client hanging up because the scenario told it to.
	BreakHangUp
	// BreakGaveUp is the harness's own timeout, body limit or cancellation.
	BreakGaveUp
	// BreakResources is the harness running out of files, ports or memory.
	BreakResources
)

// Ender is who decided how a request ended, even behind a fallback.
type Ender uint8

// The values are stored, so new ones go at the end.
const (
	ByUnknown Ender = iota
	ByUpstream
	ByTimeLimiter
	ByResponseTimeout
	ByOpenBreaker
	ByBulkhead
	ByRateLimiter
	ByConnectionFault
	ByClient
	ByLoadBalancer
	ByGateway
)

var enderNames = [...]string{
	"unknown", "upstream", "time limiter", "response timeout", "open breaker", "bulkhead",
	"rate limiter", "connection fault", "client", "load balancer", "gateway",
}

func (e Ender) String() string {
	if int(e) >= len(enderNames) {
		return enderNames[ByUnknown]
	}
	return enderNames[e]
}

// Source is who wrote the response that the client got.
type Source uint8

// The values are stored, so new ones go at the end.
const (
	FromUnknown Source = iota
	FromUpstream
	FromFallback
	// FromGateway is the gateway's own error page or a filter's answer.
	FromGateway
)

// Hits is a batch of requests that one mock instance received.
type Hits struct {
	Scenario int
	Service  string
	// Instance counts from 1.
	Instance int
	Items    []Hit
}

// Hit is one request as a mock received it, with the answer that the mock chose for it.
type Hit struct {
	At time.Duration
	// Traffic and Seq name the client request. Traffic is 0 when the hit does not say.
	Traffic int
	Seq     int64
	Method  string
	// Path includes the query.
	Path string
	// Header holds the header lines, each as "Name: value\n", without the joining headers and the harness's own trace headers.
	Header string
	// Body is the start of the request body.
	Body string

	Reply  Reply
	Status int
	// Delay is how long the mock meant to wait before its Reply.
	Delay time.Duration
}

// Reply is the kind of answer that a mock gave.
type Reply uint8

// The values are stored, so new ones go at the end.
const (
	ReplyStatus Reply = iota
	ReplyHang
	ReplyReset
	ReplyEmpty
	ReplyGarbage
	ReplyCutBody
	ReplyTrickle
	ReplyStream
)
