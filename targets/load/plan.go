package load

import (
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/breakertest/breakertest/internal/schedule"
	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/reports/record"
)

// The limits that Plan.Check enforces.
const (
	// MaxRate is in requests per second.
	MaxRate = 1_000_000
	// MaxCount bounds the requests of one Plan.
	MaxCount = 100_000_000
	// MaxClients also bounds the requests in flight at a rate; later ones wait, and their lag shows it.
	MaxClients = 20_000
	// MaxDuration bounds every duration in a Plan.
	MaxDuration = 24 * time.Hour
)

const (
	minRate        = 0.001
	defaultTimeout = time.Minute
)

// Plan describes one stretch of load: either a Count of requests, or requests at a Rate.
type Plan struct {
	// Traffic is the record.Traffic ID, sent in X-Vegeta-Attack.
	Traffic int
	// Tracing, if set, gives a trace id to each request that has no trace header of its own.
	Tracing span.Tracing
	// Epoch is the zero of all recorded times. The default is the start of the attack.
	Epoch time.Time
	// StartAt is when the schedule begins. The default is now.
	StartAt time.Time
	// Share, if set, is the part to send. Each request keeps the Seq, the target and the due time that it has in the whole.
	Share Share
	// Targets are requested in turn. They share one scheme, host and port.
	Targets []Target
	// Order, if set, takes the place of their turns: it is one round of indexes into Targets.
	Order []int
	// Vary, if set, gives a target as it is to be sent at each use, counted from 0. It is called concurrently.
	Vary func(target int, use int64) Target

	// Count requests are shared by Clients, each of which waits for its answer and then for Pause.
	// One client, the default, sends them one after another; Count clients send them at once.
	Count   int64
	Clients int
	Pause   time.Duration

	// Rate is in requests per second, held whatever the target does. An EndRate above 0 makes it
	// a straight ramp over Duration. With no Duration, a steady rate lasts until Stop.
	Rate     float64
	EndRate  float64
	Duration time.Duration
	// Stages take the place of Rate and EndRate. Duration is their sum.
	Stages []record.Stage

	// Timeout is when the harness gives up on a request, counted from its sending. The default is a minute.
	Timeout time.Duration
	// HangUpAfter, if set, is when the client leaves on purpose. It replaces Timeout.
	HangUpAfter time.Duration
	// TLS is for https targets. The default trusts the system's roots.
	TLS *tls.Config
}

// Check reports the first mistake in the plan, or the first limit that it passes. It needs no
// network, and accepts targets that are missing or are bare paths, so it can run before the gateway does.
func (p Plan) Check() error {
	for _, d := range []time.Duration{p.Duration, p.Pause, p.Timeout, p.HangUpAfter} {
		if d < 0 || d > MaxDuration {
			return fmt.Errorf("a duration of %s is out of range: use one of up to %.0fh", d, MaxDuration.Hours())
		}
	}
	for _, target := range p.Targets {
		if _, err := target.request(); err != nil {
			return err
		}
	}
	if p.paced() {
		return p.checkRate()
	}
	return p.checkCount()
}

// Round lists the indexes of the targets in the order sent, which then repeats.
func (p Plan) Round() []int {
	if p.Order != nil {
		return p.Order
	}
	round := make([]int, len(p.Targets))
	for i := range round {
		round[i] = i
	}
	return round
}

func (p Plan) paced() bool { return p.Rate != 0 || p.EndRate != 0 || p.Stages != nil }

func (p Plan) schedule() schedule.Schedule {
	return schedule.Of(record.Traffic{Rate: p.Rate, EndRate: p.EndRate, Duration: p.Duration, Stages: p.Stages})
}

func (p Plan) checkCount() error {
	switch {
	case p.Count == 0 || p.Duration != 0:
		return errors.New("this would send nothing: ask for at least 1 request, or for a rate above 0")
	case p.Count < 0 || p.Count > MaxCount:
		return fmt.Errorf("%d requests is out of range: send from 1 to %d", p.Count, MaxCount)
	case p.Clients < 0 || p.Clients > MaxClients:
		return fmt.Errorf("%d requests at once is out of range: the limit is %d", p.Clients, MaxClients)
	}
	return nil
}

func (p Plan) checkRate() error {
	rates := []float64{p.Rate, p.EndRate}
	for _, stage := range p.Stages {
		rates = append(rates, stage.Rate)
	}
	for _, rate := range rates {
		if inRange := rate == 0 || rate >= minRate && rate <= MaxRate; !inRange {
			return fmt.Errorf("%.10g requests per second is out of range: ask for %g to %d", rate, minRate, MaxRate)
		}
	}
	switch {
	case p.Count != 0 || p.Clients != 0 || p.Pause != 0:
		return errors.New("a rate cannot be combined with a count, clients or a pause")
	case p.Duration == 0 && p.EndRate != 0 && p.EndRate != p.Rate:
		return errors.New("a ramp needs a duration above 0")
	case p.Stages != nil && p.schedule().DueBefore(p.Duration) == 0:
		return errors.New("these stages would send nothing: give one a rate and a time above 0")
	}
	if total := p.schedule().DueBefore(p.Duration); total > MaxCount {
		return fmt.Errorf("this rate for %s makes %d requests, and the limit is %d: lower the rate or the duration", p.Duration, total, MaxCount)
	}
	return nil
}
