package observed

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/tune"
)

// InMetrics takes the traffic since the app started from one scrape, and that between them from two.
// The rate is 0 if they lack the app's uptime.
func InMetrics(paths []string, breaker string) (tune.Traffic, error) {
	if len(paths) > 2 {
		return tune.Traffic{}, errors.New("--metrics takes one scrape, or an earlier and a later one")
	}
	s, err := readScrape(paths[0], breaker)
	if err != nil {
		return tune.Traffic{}, err
	}
	period := "the mean since the app started, past outages and quiet hours included; give --metrics twice for a busy, healthy spell"
	if len(paths) == 2 {
		second, err := readScrape(paths[1], breaker)
		if err != nil {
			return tune.Traffic{}, err
		}
		var grew bool
		if s, grew = second.since(s); !grew {
			return tune.Traffic{}, fmt.Errorf("%s does not follow on from %s; give the earlier first, and both from the same instances with no restart between", paths[1], paths[0])
		}
		period = "that between the two scrapes"
	}
	booked := s.failed + s.successful
	if booked < fewestCalls {
		return tune.Traffic{}, fmt.Errorf("%s has %.0f calls of %s, and it takes %d; scrape an instance that has had traffic", paths[len(paths)-1], booked, breaker, fewestCalls)
	}
	t := tune.Traffic{Booked: true, Failures: s.failed / booked, Notes: []string{"The traffic is " + period + ".", "In the metrics, " + counted(s.failed, booked) + "."}}
	if s.uptime > 0 {
		t.Rate = (booked + s.others) / s.uptime
	}
	if s.instances > 1 {
		t.Notes = append(t.Notes, fmt.Sprintf("The rate is the mean of %d instances.", s.instances))
	}
	var note string
	t.Latency, note = s.latency(t.Rate)
	t.Notes = append(t.Notes, note)
	return t, nil
}

func (s scrape) since(earlier scrape) (difference scrape, grew bool) {
	if s.uptime -= earlier.uptime; earlier.uptime == 0 {
		s.uptime = 0
	}
	s.failed, s.successful, s.others = s.failed-earlier.failed, s.successful-earlier.successful, s.others-earlier.others
	s.seconds -= earlier.seconds
	for bound := range s.buckets {
		s.buckets[bound] -= earlier.buckets[bound]
	}
	return s, s.instances == earlier.instances && min(s.uptime, s.failed, s.successful, s.others) >= 0
}

func duration(seconds float64) time.Duration { return time.Duration(min(seconds, 3600) * 1e9) }

// latency uses the best that the scrape has. By default, Micrometer gives only a count, a sum and a maximum.
func (s scrape) latency(rate float64) (tune.Latency, string) {
	calls := s.failed + s.successful
	median, hasMedian := s.fromBuckets(calls / 2)
	if p99, hasP99 := s.fromBuckets(calls * 0.99); hasMedian && hasP99 {
		return tune.LatencyThrough(duration(median), duration(p99), 0.01), "Its latency is from the histogram."
	}
	if shares := slices.Sorted(maps.Keys(s.quantiles)); s.quantiles[0.5] > 0 {
		if top := shares[len(shares)-1]; top > 0.5 && top < 1 {
			return tune.LatencyThrough(duration(s.quantiles[0.5]), duration(s.quantiles[top]), 1-top), "Its latency is from the percentiles of recent calls."
		}
	}
	mean := s.seconds / calls
	if mean <= 0 {
		return tune.Latency{}, "The metrics do not show how long calls took."
	}
	// The maximum covers about two minutes. For a log-normal, the log of its ratio to the mean is zσ − σ²/2.
	recent := calls
	if rate > 0 {
		recent = min(calls, max(120*rate*float64(s.instances), fewestCalls))
	}
	z := math.Sqrt2 * math.Erfcinv(2/recent)
	sigma := z - math.Sqrt(max(z*z-2*math.Log(max(s.longest/mean, 1)), 0))
	median = mean / math.Exp(sigma*sigma/2)
	return tune.LatencyThrough(duration(median), duration(median*math.Exp(sigma*z)), 1/recent),
		"Its latency is a guess from the mean and the maximum; give --latency, or publish a percentiles-histogram."
}

// fromBuckets is the time by which so many calls had ended, interpolated as Prometheus does.
func (s scrape) fromBuckets(rank float64) (seconds float64, found bool) {
	var lower, below float64
	for _, bound := range slices.Sorted(maps.Keys(s.buckets)) {
		if calls := s.buckets[bound]; calls >= rank {
			return lower + (bound-lower)*(rank-below)/(calls-below), true
		}
		lower, below = bound, s.buckets[bound]
	}
	return 0, false
}
