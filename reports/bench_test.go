package reports

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// BenchmarkDraw draws an outage in which every response has a body and a breaker event of its own,
// and fails past the limits on the page's size and on memory.
func BenchmarkDraw(b *testing.B) {
	for _, c := range []struct{ scenarios, requests int }{{1, 1_000_000}, {100, 1_000_000}, {1, 10_000_000}} {
		b.Run(fmt.Sprintf("scenarios=%d/requests=%d", c.scenarios, c.requests), func(b *testing.B) {
			s := newSample(b, "")
			for range c.scenarios {
				s.outage(c.requests/c.scenarios/int(outageLength/time.Second), 400*ms)
			}
			dir, peak, cpuBefore := s.end(), watchMemory(), cpuSeconds(b)
			var summary Summary
			for b.Loop() {
				summary = draw(b, dir)
			}
			b.ReportMetric((cpuSeconds(b)-cpuBefore)/float64(b.N), "cpu-s/op")
			page, err := os.Stat(summary.Page)
			if err != nil {
				b.Fatal(err)
			}
			pageMB, memoryMB := float64(page.Size())/1e6, float64(peak())/1e6
			b.ReportMetric(pageMB, "page-MB")
			b.ReportMetric(memoryMB, "peak-MB")
			if pageMB > 3 || memoryMB > 300 {
				b.Errorf("a page of %.1f MB took %.0f MB of memory; the limits are 3 and 300", pageMB, memoryMB)
			}
		})
	}
}

// cpuSeconds is a measure that other work on the machine disturbs less than the clock.
func cpuSeconds(b *testing.B) float64 {
	times, err := (&process.Process{Pid: int32(os.Getpid())}).Times()
	if err != nil {
		b.Fatal(err)
	}
	return times.User + times.System
}

// watchMemory samples what the Go runtime holds from the operating system.
func watchMemory() (stop func() uint64) {
	debug.FreeOSMemory()
	result := make(chan uint64)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		var peak uint64
		for tick := time.Tick(5 * ms); ; {
			select {
			case <-tick:
				metrics.Read(samples)
				peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			case result <- peak:
				return
			}
		}
	}()
	return func() uint64 { return <-result }
}
