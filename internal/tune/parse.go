package tune

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ParseShare reads a percentage. A bare number is refused, since 0.5 could be a half or 0.5%.
func ParseShare(text string) (float64, error) {
	number, marked := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(percent >= 0 && percent <= 100) || !marked && percent != 0 {
		return 0, fmt.Errorf("%q is not a share from 0%% to 100%%; write it with its sign, as in 2%%", text)
	}
	return max(percent/100, 0), nil
}

// ParseLatency reads a median and a p99, or one time that every answer takes.
func ParseLatency(text string) (Latency, error) {
	first, second, both := strings.Cut(text, ",")
	if !both {
		second = first
	}
	median, badMedian := time.ParseDuration(strings.TrimSpace(first))
	p99, badP99 := time.ParseDuration(strings.TrimSpace(second))
	switch {
	case badMedian != nil || badP99 != nil:
		return Latency{}, fmt.Errorf("%q is not a median and a p99; write them with units, as in 300ms,3s", text)
	case p99 < median:
		return Latency{}, fmt.Errorf("a p99 of %s is below the median of %s; write the median first, as in 300ms,3s", p99, median)
	case median < 0 || median == 0 && p99 > 0 || p99 > longestCall:
		return Latency{}, fmt.Errorf("%q is out of range; the median must be above 0s, and the p99 at most 1h", text)
	}
	return Latency{median, p99}, nil
}

const (
	hour  = 3600.0
	day   = 24 * hour
	month = 30 * day
	year  = 365 * day
)

var (
	frequency = regexp.MustCompile(`^(\d{1,9}(?:\.\d{1,9})?) ?/ ?(\d{1,9})? ?([a-z]+)$`)
	periods   = map[string]float64{
		"s": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": hour, "hour": hour, "d": day, "day": day,
		"w": 7 * day, "week": 7 * day, "month": month, "y": year, "year": year,
	}
)

// ParseFrequency reads such as 1/month or 1/10years, and gives the seconds from one time to the next.
func ParseFrequency(text string) (float64, error) {
	if parts := frequency.FindStringSubmatch(strings.ToLower(text)); parts != nil {
		times, _ := strconv.ParseFloat(parts[1], 64)
		seconds := periods[parts[3]]
		if singular := strings.TrimSuffix(parts[3], "s"); len(singular) > 1 {
			seconds = periods[singular]
		}
		if count, err := strconv.ParseFloat(parts[2], 64); err == nil {
			seconds *= count
		}
		if times > 0 && seconds > 0 {
			return seconds / times, nil
		}
	}
	return 0, fmt.Errorf("%q is not a frequency above zero; write such as 1/month, 2/day or 1/10years", text)
}

// Reset is the Failure of a service that resets its connections.
const Reset Failure = 0

// Failure is the status with which the service fails, or Reset.
type Failure int

// ParseFailure reads a status or "reset".
func ParseFailure(text string) (Failure, error) {
	if text == "reset" {
		return Reset, nil
	}
	status, err := strconv.Atoi(text)
	if err != nil || status < 400 || status > 599 {
		return 0, fmt.Errorf("%q is neither a status from 400 to 599 nor reset", text)
	}
	return Failure(status), nil
}

// String is the failure as a mock's answer is written.
func (f Failure) String() string {
	if f == Reset {
		return "reset"
	}
	return strconv.Itoa(int(f))
}

func (f Failure) noun() string {
	if f == Reset {
		return "a reset connection"
	}
	return "status " + f.String()
}
