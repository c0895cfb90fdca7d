package tune

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// Traffic is what one instance sends to a healthy service.
type Traffic struct {
	// Rate is in requests a second.
	Rate float64
	// Failures is the share of attempts that the service fails.
	Failures float64
	// Burst is the mean number of failures in a row, or 0 if each comes by itself.
	Burst   float64
	Latency Latency
	// Booked is set if Failures and Latency are the breaker's own counts, which already allow for retries and timeouts.
	Booked bool
	// Notes say where the figures come from.
	Notes []string
}

// The limits on a rate, in requests a second.
const (
	leastRate = 0.001
	mostRate  = 100_000
)

func (t Traffic) check() error {
	switch {
	case !(t.Rate >= leastRate && t.Rate <= mostRate):
		return fmt.Errorf("a rate of %.6g is not between %v and %d requests a second; give that of one instance, as in --rate 50", t.Rate, leastRate, mostRate)
	case t.Burst != 0 && !(t.Burst >= 1 && t.Burst <= 1e6):
		return errors.New("--burst is the mean number of failures in a row, from 1 to 1000000")
	}
	return nil
}

func (t Traffic) bursty() bool { return t.Burst*(1-t.Failures) > 1 }

// Latency is log-normal, as a mock's is. The zero value answers at once.
type Latency struct{ Median, P99 time.Duration }

// z99 is the standard normal distribution's 99th percentile.
const z99 = 2.3263478740408408

// longestCall is the limit on a latency.
const longestCall = time.Hour

// LatencyThrough is the latency with a median, of which a share lies above a longer time.
func LatencyThrough(median, longer time.Duration, shareAbove float64) Latency {
	if median <= 0 || longer <= median || shareAbove >= 0.5 {
		return Latency{median, median}
	}
	sigma := math.Log(float64(longer)/float64(median)) / (math.Sqrt2 * math.Erfcinv(2*shareAbove))
	return Latency{median, time.Duration(min(float64(median)*math.Exp(sigma*z99), float64(longestCall)))}
}

func (l Latency) sigma() float64 {
	if l.P99 <= l.Median {
		return 0
	}
	return math.Log(float64(l.P99)/float64(l.Median)) / z99
}

// above is the share of answers that take longer than a time.
func (l Latency) above(d time.Duration) float64 {
	switch {
	case l.P99 > l.Median && d > 0:
		return math.Erfc(math.Log(float64(d)/float64(l.Median))/l.sigma()/math.Sqrt2) / 2
	case l.Median > d:
		return 1
	}
	return 0
}

func (l Latency) draw(random *rand.Rand) time.Duration {
	if l.P99 <= l.Median {
		return l.Median
	}
	return time.Duration(min(float64(l.Median)*math.Exp(l.sigma()*random.NormFloat64()), float64(24*time.Hour)))
}
