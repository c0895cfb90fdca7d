package observed

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	callsMetric    = "resilience4j_circuitbreaker_calls"
	rejectedMetric = "resilience4j_circuitbreaker_not_permitted_calls_total"
	uptimeMetric   = "process_uptime_seconds"
	// mostBytes is the limit on a file of metrics.
	mostBytes = 256 << 20
)

// scrape is what a file says of one breaker, summed over the instances that have it.
type scrape struct {
	failed, successful, others float64
	// seconds is the time of the failed and successful calls together, and longest that of the slowest recent one.
	seconds, longest float64
	// buckets has the calls up to each time, and quantiles the time of each share of the successful calls.
	buckets, quantiles map[float64]float64
	// uptime is summed over the instances, and 0 if the file doesn't have it for all.
	uptime    float64
	instances int
}

func readScrape(path, breaker string) (scrape, error) {
	samples, err := readSamples(path)
	if err != nil {
		return scrape{}, err
	}
	s := scrape{buckets: map[float64]float64{}, quantiles: map[float64]float64{}}
	names, uptimes, instances := map[string]bool{}, map[string]float64{}, map[string]bool{}
	for _, sample := range samples {
		labels, value := sample.Metric, float64(sample.Value)
		metric, instance := string(labels[model.MetricNameLabel]), string(labels["job"]+" "+labels["application"]+" "+labels["instance"]+" "+labels["pod"])
		// A quantile is NaN while there are no recent calls.
		if !(value >= 0) || math.IsInf(value, 1) {
			continue
		}
		if metric == uptimeMetric {
			uptimes[instance] = value
		} else if names[string(labels["name"])] = true; string(labels["name"]) == breaker {
			instances[instance] = true
			s.add(metric, labels, value)
		}
	}
	if s.instances = len(instances); s.instances == 0 {
		return s, notFound(path, breaker, names, "save the app's /actuator/prometheus, which needs resilience4j-micrometer")
	}
	for _, instance := range slices.Sorted(maps.Keys(instances)) {
		if s.uptime += uptimes[instance]; uptimes[instance] == 0 {
			s.uptime = 0
			break
		}
	}
	return s, nil
}

func (s *scrape) add(metric string, labels model.Metric, value float64) {
	kind := labels["kind"]
	booked := kind == "failed" || kind == "successful"
	switch part := strings.TrimPrefix(strings.TrimPrefix(metric, callsMetric), "_seconds"); {
	case part == "_count" || part == "_total" || metric == rejectedMetric:
		switch kind {
		case "failed":
			s.failed += value
		case "successful":
			s.successful += value
		default:
			s.others += value
		}
	case !booked:
	case part == "_sum":
		s.seconds += value
	case part == "_max":
		s.longest = max(s.longest, value)
	case part == "_bucket":
		if bound, err := strconv.ParseFloat(string(labels["le"]), 64); err == nil && bound > 0 && !math.IsInf(bound, 1) {
			s.buckets[bound] += value
		}
	case part == "" && kind == "successful":
		if share, err := strconv.ParseFloat(string(labels["quantile"]), 64); err == nil && value > 0 {
			s.quantiles[share] = max(s.quantiles[share], value)
		}
	}
}

var exemplar = regexp.MustCompile(` # \{.*$`)

// readSamples parses only the lines that matter, as untyped samples. That takes OpenMetrics too, and scrapes that
// were joined. The other lines are blanked, so that an error has the file's line number.
func readSamples(path string) (model.Vector, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a file that holds the app's /actuator/prometheus", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > mostBytes {
		return nil, fmt.Errorf("%s is past the limit of %d MB; keep only the lines with resilience4j or %s", path, mostBytes>>20, uptimeMetric)
	}
	var text strings.Builder
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, 1<<20)
	for lines.Scan() && text.Len() < mostBytes {
		if line := strings.TrimSpace(lines.Text()); strings.HasPrefix(line, callsMetric) || strings.HasPrefix(line, rejectedMetric) || strings.HasPrefix(line, uptimeMetric) {
			text.WriteString(exemplar.ReplaceAllString(line, ""))
		}
		text.WriteByte('\n')
	}
	const remedy = "name a file that holds the app's /actuator/prometheus"
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w; %s", path, err, remedy)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text.String()))
	if bad, ok := errors.AsType[expfmt.ParseError](err); ok {
		return nil, fmt.Errorf("%s:%d: %s; %s", path, bad.Line, bad.Msg, remedy)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", path, err, remedy)
	}
	return expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
}
