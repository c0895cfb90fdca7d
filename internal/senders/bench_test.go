package senders_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/internal/senders"
	"github.com/breakertest/breakertest/reports/record"
)

func cpuSeconds(b *testing.B) float64 {
	times, err := (&process.Process{Pid: int32(os.Getpid())}).Times()
	if err != nil {
		b.Fatal(err)
	}
	return times.User + times.System
}

// BenchmarkCoordinator measures results from their sockets to the record, and then to the finished reports.
func BenchmarkCoordinator(b *testing.B) {
	const count, rate, length = 5, 250_000, 5 * time.Second
	var began, recorded, drawn, results float64
	for b.Loop() {
		r := &run{TB: b, count: count, cluster: senders.Replaying(b, count, rate, length, func() { began += cpuSeconds(b) })}
		r.cluster.OnClose = func() { recorded += cpuSeconds(b) }
		r.ends(fmt.Sprintf("Scenario: Load\n* I send %d requests per second for %s to \"GET /a\"\n", rate, length), record.Passed, "")
		drawn += cpuSeconds(b)
		total := gjson.Get(r.report("summary.json"), "requests").Float()
		if results += total; total != rate*length.Seconds() {
			b.Fatalf("%.0f results were recorded", total)
		}
	}
	b.ReportMetric(results/(recorded-began), "recorded/cpu-s")
	b.ReportMetric(results/(drawn-began), "reported/cpu-s")
}
