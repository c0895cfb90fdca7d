// Package words spells numbers and users' text the same way in every report.
package words

import (
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/breakertest/breakertest/internal/printable"
)

// Duration gives about three significant digits, in the units that scenarios use.
func Duration(d time.Duration) string {
	switch {
	case d >= 2*time.Minute:
		return d.Round(time.Second).String()
	case d >= 999500*time.Microsecond:
		return Number(d.Seconds()) + "s"
	}
	return Number(Millis(d)) + "ms"
}

// Millis is d in milliseconds, to the microsecond.
func Millis(d time.Duration) float64 { return float64(d.Round(time.Microsecond).Microseconds()) / 1000 }

// Number gives about three significant digits, and never drops a whole one.
func Number(n float64) string {
	switch size := math.Abs(n); {
	case size >= 100:
		return Count(int64(math.Round(n)))
	case size >= 10:
		return strconv.FormatFloat(math.Round(n*10)/10, 'f', -1, 64)
	}
	return strconv.FormatFloat(math.Round(n*100)/100, 'f', -1, 64)
}

// Count separates thousands.
func Count[N int | int64](n N) string { return message.NewPrinter(language.English).Sprintf("%d", n) }

// Plural is "1 request" or "2 requests".
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Text drops colour codes, and replaces whatever else could steer a terminal or reorder a line.
// Line feeds and tabs stay.
func Text(text string) string {
	return printable.Text(text)
}

// Line is Text on one line.
func Line(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(Text(text))
}

// Start keeps the first size bytes of text, and marks a cut.
func Start(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}

// End keeps the last size bytes of text, and marks a cut.
func End(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return "…" + strings.ToValidUTF8(text[len(text)-size:], "")
}
