package springconfig

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	simpleDuration = regexp.MustCompile(`^([-+]?\d+)([a-zA-Z]{0,2})$`)
	isoDuration    = regexp.MustCompile(`^(?i)([-+]?)P(?:([-+]?\d+)D)?(?:T(?:([-+]?\d+)H)?(?:([-+]?\d+)M)?(?:([-+]?\d+)(?:[.,](\d{0,9}))?S)?)?$`)
	durationUnits  = map[string]time.Duration{
		"": time.Millisecond, "ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond,
		"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
)

// longest stands in for durations of centuries, so that sums and small multiples of them can't overflow.
const longest = 100 * 365 * 24 * time.Hour

func clamp(nanoseconds float64) time.Duration {
	return time.Duration(max(-float64(longest), min(nanoseconds, float64(longest))))
}

// parseDuration reads Spring's forms: a whole number with one unit or none (milliseconds), or ISO-8601.
func parseDuration(text string) (time.Duration, bool) {
	if match := simpleDuration.FindStringSubmatch(text); match != nil {
		count, err := strconv.ParseInt(match[1], 10, 64)
		unit, ok := durationUnits[strings.ToLower(match[2])]
		return clamp(float64(count) * float64(unit)), ok && err == nil
	}
	match := isoDuration.FindStringSubmatch(text)
	if match == nil || strings.ContainsAny(text[len(text)-1:], "PpTt") {
		return 0, false
	}
	var total float64
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		count, err := strconv.ParseInt(match[i+2], 10, 64)
		if err != nil && match[i+2] != "" {
			return 0, false
		}
		total += float64(count) * float64(unit)
	}
	fraction, _ := strconv.Atoi((match[6] + "000000000")[:9])
	if strings.HasPrefix(match[5], "-") {
		fraction = -fraction
	}
	if total += float64(fraction); match[1] == "-" {
		total = -total
	}
	return clamp(total), true
}

// FormatDuration writes a duration as Spring reads it, in the largest unit up to minutes that keeps it whole.
func FormatDuration(d time.Duration) string {
	if d >= 2*time.Minute && d%time.Minute == 0 {
		return strconv.FormatInt(int64(d/time.Minute), 10) + "m"
	}
	for _, name := range []string{"s", "ms", "us"} {
		if unit := durationUnits[name]; d%unit == 0 {
			return strconv.FormatInt(int64(d/unit), 10) + name
		}
	}
	return strconv.FormatInt(int64(d), 10) + "ns"
}

func parseInt(text string) (int, bool) {
	base := 10
	if digits, hexadecimal := strings.CutPrefix(strings.ToLower(text), "0x"); hexadecimal {
		text, base = digits, 16
	}
	n, err := strconv.ParseInt(text, base, 32)
	return int(n), err == nil
}

func parseFloat(text string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimRight(text, "fFdD"), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}
