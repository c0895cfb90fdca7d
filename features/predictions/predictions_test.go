// Package predictions holds what tune predicts against the real gateway.
package predictions

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/internal/tune"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps"
)

var (
	enabled = flag.Bool("predictions", false, "hold the predictions against the gateway, which wants an idle machine for 90s")
	saved   = flag.String("saved", "", "judge the run in this folder, or keep a new one there")
)

const (
	// deviations of a mean over a limited number of trips are allowed, besides its stated error.
	deviations = 3.5
	// overhead is what the gateway, the mock and the harness may add to a time that the model takes as exact.
	overhead = 60 * time.Millisecond
)

func TestPredictionsHoldOnTheGateway(t *testing.T) {
	if !*enabled {
		t.Skip("run it with make predictions")
	}
	testenv.Java(t)
	dir := cmp.Or(*saved, t.TempDir())
	if _, err := os.Stat(filepath.Join(dir, record.FileName)); err != nil {
		inputs := t.TempDir()
		write := func(name, text string) []string {
			testenv.Check(t, os.WriteFile(filepath.Join(inputs, name), []byte(text), 0o644))
			return []string{filepath.Join(inputs, name)}
		}
		write(often+".txt", targets(often))
		write(outages+".txt", targets(outages))
		steps.Test(t, steps.Options{
			Reference: true, Runtime: os.Getenv("BREAKERTEST_RUNTIME"), Out: dir,
			Paths: write("predictions.feature", feature()), Overlays: write("breakers.yml", overlay()),
		})
	}
	settings, err := springconfig.Load(springconfig.Options{Paths: []string{"../../fixtures/spring/system/gateway"}, Overlays: []string{overlay()}, SpringCloud: "2025.0"})
	testenv.Check(t, err)
	predict := func(c config, twin string, traffic tune.Traffic) tune.Assessment {
		answer, err := tune.Ask(tune.Question{Config: settings, Breaker: c.name + twin, Traffic: traffic, Failure: c.failure, Slowdown: slowdown})
		testenv.Check(t, err)
		return answer.Current
	}

	seen := read(t, dir)
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "predicted / seen\ttrips\tseconds to a trip\t% lost\terrors: s, calls, s\thang\tslowdown")
	var trips, ratios float64
	for _, c := range configs {
		everyday := predict(c, often, tune.Traffic{Rate: rate, Failures: c.failures, Latency: c.latency})
		count, ratio, cells := judgeTrips(t, c.name, everyday, seen[place{1, c.name + often}])
		trips, ratios = trips+count, ratios+count*ratio
		a := predict(c, outages, tune.Traffic{Rate: rate, Latency: tune.Latency{Median: usualLatency, P99: usualLatency}})
		for i, outage := range []tune.Outage{a.Errors, a.Hang, a.Slowdown} {
			cells += "\t" + judgeOutage(t, c.name+", "+outageNames[i], outage, seen[place{2 + i, c.name + outages}])
		}
		fmt.Fprintf(table, "%s\t%s\n", c.name, cells)
	}
	table.Flush()
	t.Logf("\n%sOver all %.0f trips, the time to a trip was %.3f of that predicted.", &text, trips, ratios/trips)
	if allowed := deviations / math.Sqrt(trips); math.Abs(ratios/trips-1) > allowed {
		t.Errorf("that is off by more than %.3f", allowed)
	}
}

// judgeTrips takes whole cycles, from one closing to the next.
func judgeTrips(t *testing.T, name string, predicted tune.Assessment, h *history) (trips, ratio float64, cells string) {
	var closedAt, first, last time.Duration
	var closed, squares, pending float64
	for _, change := range h.transitions {
		switch {
		case change.At < h.faultAt:
		case change.From == "CLOSED":
			pending = (change.At - closedAt).Seconds()
		case change.To == "CLOSED" && first == 0:
			first, closedAt = change.At, change.At
		case change.To == "CLOSED":
			trips, closed, squares = trips+1, closed+pending, squares+pending*pending
			closedAt, last = change.At, change.At
		}
	}
	if trips < 10 {
		t.Fatalf("%s tripped %.0f times, which is too few to judge", name, trips)
	}
	// A few trips seldom include one of the long waits, so their own spread is not trusted below that of a random wait.
	mean := closed / trips
	spread := max(math.Sqrt(squares/trips-mean*mean)/mean, 1) / math.Sqrt(trips)
	if ratio = mean / *predicted.Seconds; math.Abs(math.Log(ratio)) > predicted.RelativeError+deviations*spread {
		t.Errorf("%s tripped every %.2fs, and %.2fs was predicted", name, mean, *predicted.Seconds)
	}
	lost, want := between(h.rejections, first, last)/((last-first).Seconds()*rate), predicted.HealthyCallsLost
	if math.Abs(math.Log(lost/(1-lost)/(want/(1-want)))) > predicted.RelativeError+deviations*spread {
		t.Errorf("%s lost %.3f of its calls, and %.3f was predicted", name, lost, want)
	}
	return trips, ratio, fmt.Sprintf("%.0f\t%.2f / %.2f\t%.0f / %.0f", trips, *predicted.Seconds, mean, 100*want, 100*lost)
}

func judgeOutage(t *testing.T, name string, predicted tune.Outage, h *history) string {
	if !predicted.Opens || len(h.transitions) == 0 {
		if predicted.Opens || len(h.transitions) > 0 {
			t.Errorf("%s: predicted to open: %v, and it went %v", name, predicted.Opens, h.transitions)
		}
		return "never"
	}
	opened, closed := h.transitions[0], h.transitions[len(h.transitions)-1]
	if closed.To != "CLOSED" {
		t.Errorf("%s: it did not recover: %v", name, h.transitions)
	}
	var cells []string
	judge := func(what, layout string, seen float64, want *tune.Spread, slack float64) {
		if seen < want.Low-slack || seen > want.High+slack {
			t.Errorf("%s: %s was %.3f, and %+v was predicted", name, what, seen, *want)
		}
		cells = append(cells, fmt.Sprintf(layout+"/"+layout, want.Mean, seen))
	}
	judge("the time to open", "%.2f", (opened.At - h.faultAt).Seconds(), predicted.SecondsToOpen, overhead.Seconds())
	judge("the calls to the service", "%.0f", between(h.hits, h.faultAt, opened.At+time.Second), predicted.CallsToService, overhead.Seconds()*rate)
	judge("the time to recover", "%.2f", (closed.At - opened.At).Seconds(), predicted.SecondsToRecover, overhead.Seconds())
	return strings.Join(cells, " ")
}

func between(times []time.Duration, from, to time.Duration) (count float64) {
	for _, at := range times {
		if from <= at && at <= to {
			count++
		}
	}
	return count
}

type place struct {
	scenario int
	breaker  string
}

// history is what became of a breaker in a scenario.
type history struct {
	faultAt          time.Duration
	transitions      []record.Transition
	hits, rejections []time.Duration
}

func read(t *testing.T, dir string) map[place]*history {
	all := map[place]*history{}
	at := func(scenario int, name string) *history {
		p := place{scenario, strings.TrimPrefix(name, "/")}
		all[p] = cmp.Or(all[p], &history{})
		return all[p]
	}
	for entry, err := range record.Read(dir) {
		testenv.Check(t, err)
		switch e := entry.(type) {
		case record.Fault:
			at(e.Scenario, e.Path).faultAt = e.At
		case record.Transition:
			if h := at(e.Scenario, e.Breaker); e.From != "" {
				h.transitions = append(h.transitions, e)
			}
		case record.Hits:
			for _, hit := range e.Items {
				h := at(e.Scenario, hit.Path)
				h.hits = append(h.hits, hit.At)
			}
		case record.BreakerEvents:
			for _, event := range e.Items {
				if h := at(e.Scenario, event.Breaker); event.Type == "NOT_PERMITTED" {
					h.rejections = append(h.rejections, event.At)
				}
			}
		}
	}
	return all
}
