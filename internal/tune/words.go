package tune

import (
	"fmt"
	"math"
	"strconv"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

func significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return rounded
}

// number has three digits, and more only before the point.
func number(value float64) string {
	switch {
	case value >= 1e9 || value > 0 && value < 1e-4:
		return strconv.FormatFloat(value, 'g', 2, 64)
	case value >= 1e5:
		value = significant(value, 3)
		fallthrough
	case value >= 100:
		return message.NewPrinter(language.English).Sprintf("%d", int64(math.Round(value)))
	}
	return strconv.FormatFloat(significant(value, 3), 'f', -1, 64)
}

func percent(share float64) string {
	if share > 0 && share < 1e-6 {
		return "under 0.0001%"
	}
	return number(100*share) + "%"
}

// span is a time in the unit that suits it.
func span(seconds float64) string {
	for _, unit := range []struct {
		seconds float64
		name    string
	}{{year, "year"}, {day, "day"}, {hour, "hour"}, {60, "minute"}} {
		switch count := seconds / unit.seconds; {
		case math.IsInf(count, 1):
			return "never"
		case count == 1:
			return "1 " + unit.name
		case count >= 2:
			return number(count) + " " + unit.name + "s"
		}
	}
	if seconds < 1 {
		return number(seconds*1000) + "ms"
	}
	return number(seconds) + "s"
}

// every says how often false trips come.
func every(seconds float64) string {
	switch {
	case math.IsInf(seconds, 1):
		return "never"
	case seconds > 1e9*year:
		return "under once in a billion years"
	}
	return "every " + span(seconds)
}

// in gives the mean, and the range where that says more.
func (s *Spread) in(unit func(float64) string) string {
	if s.High-s.Low <= s.Mean/100 {
		return unit(s.Mean)
	}
	return fmt.Sprintf("%s (%s to %s)", unit(s.Mean), unit(s.Low), unit(s.High))
}

func whole(calls float64) string { return number(math.Round(calls)) }
