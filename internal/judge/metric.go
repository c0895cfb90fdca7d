package judge

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/breakertest/breakertest/internal/plan"
)

// Selector picks the series with one name and some label values.
type Selector struct{ labels model.LabelSet }

// ParseSelector reads name{label="value",...}.
func ParseSelector(text string) (Selector, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text + " 0\n"))
	for name, family := range families {
		if err != nil || family.Metric[0].TimestampMs != nil {
			break
		}
		labels := model.LabelSet{model.MetricNameLabel: model.LabelValue(name)}
		for _, pair := range family.Metric[0].Label {
			labels[model.LabelName(pair.GetName())] = model.LabelValue(pair.GetValue())
		}
		return Selector{labels}, nil
	}
	return Selector{}, fmt.Errorf(`'%s' is not a metric; write it as Prometheus shows it, as in 'name{label="value"}', with = as the only operator`, text)
}

// Sum adds the selected series up.
func (s Selector) Sum(samples model.Vector) (total float64, series int) {
	for _, sample := range samples {
		matches := true
		for name, value := range s.labels {
			matches = matches && sample.Metric[name] == value
		}
		if matches {
			total += float64(sample.Value)
			series++
		}
	}
	return total, series
}

// Is judges the selected series' sum.
func (s Selector) Is(now model.Vector, bound Bound) Finding {
	value, series := s.Sum(now)
	if series == 0 {
		return s.missing(now, bound.String())
	}
	return That(bound.Holds(value), bound.String(), Number(value))
}

// Rose judges how much that sum has grown. A series that has just appeared began at 0.
func (s Selector) Rose(before, now model.Vector, bound Bound) Finding {
	expected := "a rise of " + bound.String()
	from, _ := s.Sum(before)
	to, series := s.Sum(now)
	if series == 0 {
		return s.missing(now, expected)
	}
	rise := math.Round((to-from)*1e9) / 1e9
	return That(bound.Holds(rise), expected, fmt.Sprintf("a rise of %s, from %s to %s", Number(rise), Number(from), Number(to)))
}

// missing fails, even where 0 was expected, and shows what does exist.
func (s Selector) missing(now model.Vector, expected string) Finding {
	name := s.labels[model.MetricNameLabel]
	names := map[string]bool{}
	values := map[model.LabelName][]string{}
	for _, sample := range now {
		names[string(sample.Metric[model.MetricNameLabel])] = true
		if sample.Metric[model.MetricNameLabel] == name {
			for label, value := range sample.Metric {
				values[label] = append(values[label], string(value))
			}
		}
	}
	if !names[string(name)] {
		return That(false, expected, "there is no metric "+string(name)).
			Because("The nearest name is " + plan.Nearest(string(name), slices.Sorted(maps.Keys(names))) + ".")
	}
	f := That(false, expected, "no series has these labels")
	for _, label := range slices.Sorted(maps.Keys(s.labels)) {
		if len(values[label]) == 0 {
			f = f.Because(fmt.Sprintf("The metric has no label %s.", label))
		} else if label != model.MetricNameLabel {
			slices.Sort(values[label])
			f = f.Because(fmt.Sprintf("Values of %s: %s.", label, showList(slices.Compact(values[label]))))
		}
	}
	return f
}
