package observed

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/tune"
	"github.com/breakertest/breakertest/reports/record"
)

func check(t *testing.T, got tune.Traffic, err error, want tune.Traffic) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range [][2]float64{
		{got.Rate, want.Rate}, {got.Failures, want.Failures}, {got.Burst, want.Burst},
		{got.Latency.Median.Seconds(), want.Latency.Median.Seconds()}, {got.Latency.P99.Seconds(), want.Latency.P99.Seconds()},
	} {
		if !(math.Abs(pair[0]-pair[1]) <= 0.05*pair[1]) || !got.Booked {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}

func files(t *testing.T, texts ...string) (paths []string) {
	for _, text := range texts {
		paths = append(paths, filepath.Join(t.TempDir(), "metrics.txt"))
		short := strings.NewReplacer("CALLS", "resilience4j_circuitbreaker_calls_seconds", "OK", `kind="successful",name="b"`, "BAD", `kind="failed",name="b"`)
		if err := os.WriteFile(paths[len(paths)-1], []byte(short.Replace(text)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

const plain = `# HELP CALLS Total number of successful calls
# TYPE CALLS summary
CALLS_count{OK,} 3920.0
CALLS_count{BAD,} 80.0
CALLS_count{kind="failed",name="other"} 999
resilience4j_circuitbreaker_not_permitted_calls_total{kind="not_permitted",name="b"} 1000
process_uptime_seconds 100
`

func TestMetrics(t *testing.T) {
	latency := func(median, p99 time.Duration) tune.Latency {
		return tune.Latency{Median: median * time.Millisecond, P99: p99 * time.Millisecond}
	}
	for name, c := range map[string]struct {
		texts []string
		want  tune.Traffic
	}{
		"counts":       {[]string{plain}, tune.Traffic{Rate: 50, Failures: 0.02}},
		"BOM and CRLF": {[]string{"\uFEFF" + strings.ReplaceAll(plain[strings.Index(plain, "CALLS_count"):], "\n", "\r\n")}, tune.Traffic{Rate: 50, Failures: 0.02}},
		"two scrapes":  {[]string{plain, strings.NewReplacer("3920", "4820", "80.0", "180", "seconds 100", "seconds 110").Replace(plain)}, tune.Traffic{Rate: 100, Failures: 0.1}},
		"a histogram in OpenMetrics": {
			[]string{plain + "CALLS_bucket{OK,le=\"0.2\"} 1000\nCALLS_bucket{OK,le=\"0.4\"} 3000 # {trace_id=\"1\"} 0.3 1.5\nCALLS_bucket{OK,le=\"3\"} 3880\n" +
				"CALLS_bucket{BAD,le=\"3\"} 80\nCALLS_bucket{OK,le=\"+Inf\"} 3920\n# EOF\n"},
			tune.Traffic{Rate: 50, Failures: 0.02, Latency: latency(300, 3000)},
		},
		"percentiles": {
			[]string{plain + "CALLS{OK,quantile=\"0.5\"} 0.1\nCALLS{OK,quantile=\"0.95\"} 0.518\nCALLS{BAD,quantile=\"0.5\"} NaN\n"},
			tune.Traffic{Rate: 50, Failures: 0.02, Latency: latency(100, 1024)},
		},
		// With a median of 0.1s and a sigma of 1, the mean is 0.165s, and one call in 4,000 takes 3.25s.
		"a mean and a maximum": {[]string{plain + "CALLS_sum{OK} 659.5\nCALLS_max{OK} 3.25\n"}, tune.Traffic{Rate: 50, Failures: 0.02, Latency: latency(100, 1024)}},
		"two instances": {
			[]string{"CALLS_count{OK,instance=\"a\"} 900 1700000000000\nCALLS_count{BAD,instance=\"c\"} 100\n" +
				"process_uptime_seconds{instance=\"a\"} 60\nprocess_uptime_seconds{instance=\"c\"} 40\nprocess_uptime_seconds{instance=\"db\"} 9999\n"},
			tune.Traffic{Rate: 10, Failures: 0.1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := InMetrics(files(t, c.texts...), "b")
			check(t, got, err, c.want)
		})
	}
}

func TestBadMetrics(t *testing.T) {
	for want, texts := range map[string][]string{
		"metrics.txt:8: ":            {plain + "CALLS_count{OK} many\n"},
		"(it has: none); save the":   {"<html>"},
		"has 3 calls of b":           {"CALLS_count{OK} 3\n"},
		"does not follow on from":    {plain, strings.Replace(plain, "3920", "10", 1)},
		"an earlier and a later one": {plain, plain, plain},
	} {
		if _, err := InMetrics(files(t, texts...), "b"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRun(t *testing.T) {
	const calls = 20_000
	random := rand.New(rand.NewPCG(1, 1))
	events := record.BreakerEvents{Scenario: 2, App: "gateway"}
	for i := range calls {
		took := time.Duration(100e6 * math.Exp(random.NormFloat64()))
		at := time.Duration(i) * 20 * time.Millisecond
		bursts, cut := record.BreakerEvent{Breaker: "bursts", Type: "SUCCESS", At: at}, record.BreakerEvent{Breaker: "cut", Type: "SUCCESS", At: at + took, Took: took}
		if i%100 < 5 {
			bursts.Type = "ERROR"
		}
		if limit := 360 * time.Millisecond; took > limit {
			cut.Type, cut.Error, cut.At, cut.Took = "ERROR", "java.util.concurrent.TimeoutException", at+limit, limit
		}
		events.Items = append(events.Items, bursts, cut)
	}
	dir := t.TempDir()
	w, err := record.Create(dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Write(record.BreakerEvents{Scenario: 1, Items: events.Items[:50]}), w.Write(events), w.Close()); err != nil {
		t.Fatal(err)
	}
	got, err := InRun(dir, "bursts")
	check(t, got, err, tune.Traffic{Rate: 50, Failures: 0.05, Burst: 5})
	got, err = InRun(dir, "cut")
	check(t, got, err, tune.Traffic{Rate: 50, Failures: 0.1, Latency: tune.Latency{Median: 100 * time.Millisecond, P99: 1024 * time.Millisecond}})
	if _, err := InRun(dir, "burst"); err == nil || !strings.Contains(err.Error(), `did you mean "bursts"`) {
		t.Errorf("got %v", err)
	}
}
