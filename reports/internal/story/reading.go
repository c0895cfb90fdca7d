package story

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

// A step that polls may take thousands of readings. It keeps the last ones, which decided it.
const (
	mostReadings      = 8
	mostReadingValues = 12
	readingTextSize   = 400
)

// Reading is something that a step judged, and how often in a row it was found the same.
type Reading struct {
	// At is when it was last read.
	At                time.Duration
	App, Source, Name string
	// Text and Values are cut to a length for showing.
	Text, Values string
	Times        int64
	// Whole is the first of them, uncut.
	Whole record.Reading
}

// Origin is such as "actuator of gateway, read 3 times".
func (r Reading) Origin() string {
	origin := r.Source
	if r.App != "" {
		origin += " of " + r.App
	}
	if r.Times > 1 {
		origin += ", read " + words.Count(r.Times) + " times"
	}
	return origin
}

func (r Reading) String() string {
	found := slices.DeleteFunc([]string{r.Text, r.Values}, func(part string) bool { return part == "" })
	if len(found) == 0 {
		found = []string{"nothing"}
	}
	return words.Line(r.Name + ": " + strings.Join(found, ", ") + " (" + r.Origin() + ")")
}

// LastReading is the one that the step ended on, or is empty.
func (s *Step) LastReading() string {
	if len(s.Readings) == 0 {
		return ""
	}
	return s.Readings[len(s.Readings)-1].String()
}

func (s *Step) addReading(e record.Reading) {
	for i, earlier := range slices.Backward(s.Readings) {
		if w := earlier.Whole; w.App != e.App || w.Source != e.Source || w.Name != e.Name {
			continue
		}
		if earlier.Whole.Text == e.Text && maps.EqualFunc(earlier.Whole.Values, e.Values, sameNumber) {
			earlier.At, earlier.Times = e.At, earlier.Times+1
			s.Readings = append(slices.Delete(s.Readings, i, i+1), earlier)
			return
		}
		break
	}
	if len(s.Readings) == mostReadings {
		s.EarlierReadings += s.Readings[0].Times
		s.Readings = slices.Delete(s.Readings, 0, 1)
	}
	s.Readings = append(s.Readings, Reading{
		At: e.At, App: e.App, Source: e.Source, Name: words.Start(e.Name, readingTextSize),
		Text: words.Start(e.Text, readingTextSize), Values: valuesText(e.Values), Times: 1, Whole: e,
	})
}

func sameNumber(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }

// valuesText does not round, since a step may have turned on the last digit.
func valuesText(values map[string]float64) string {
	var parts []string
	for i, name := range slices.Sorted(maps.Keys(values)) {
		if i == mostReadingValues {
			parts = append(parts, "and "+words.Count(len(values)-i)+" more")
			break
		}
		format := byte('f')
		if size := math.Abs(values[name]); size >= 1e15 || size > 0 && size < 1e-6 {
			format = 'g'
		}
		parts = append(parts, strings.TrimSpace(words.Start(name, readingTextSize)+" "+strconv.FormatFloat(values[name], format, -1, 64)))
	}
	return strings.Join(parts, ", ")
}
