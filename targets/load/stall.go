package load

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

const (
	heartbeat = 10 * time.Millisecond
	// shortestStall is well above the lateness of a timer on an idle machine.
	shortestStall = 10 * time.Millisecond
	// The machine is starved when tasks waited for a CPU for starvedShare of a pressureWindow.
	pressureWindow = 50 * time.Millisecond
	starvedShare   = 0.4
)

// WatchStalls reports, until ctx ends, the stretches in which this process woke late or, on Linux,
// in which the machine's tasks queued for a CPU. Stalls come in order, never overlap, and are
// reported within about 60ms of their end.
func WatchStalls(ctx context.Context, epoch time.Time, report func(record.Stall)) {
	watch := stallWatch{report: report, pressure: cpuPressure}
	watch.start(time.Since(epoch))
	timer := time.NewTimer(heartbeat)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
			timer.Reset(heartbeat)
			watch.beat(time.Since(epoch))
		}
	}
}

type stallWatch struct {
	report   func(record.Stall)
	pressure func() (time.Duration, bool)

	lastBeat, reportedTo time.Duration
	// waited is the pressure at windowStart, if known.
	windowStart, waited time.Duration
	known               bool
}

func (w *stallWatch) start(now time.Duration) {
	w.lastBeat, w.reportedTo, w.windowStart = now, now, now
	w.waited, w.known = w.pressure()
}

func (w *stallWatch) beat(now time.Duration) {
	lost := now - w.lastBeat - heartbeat
	own := lost >= shortestStall
	w.lastBeat = now
	if window := now - w.windowStart; window >= pressureWindow {
		waited, known := w.pressure()
		if queued := waited - w.waited; known && w.known && queued.Seconds() >= starvedShare*window.Seconds() {
			lost = max(lost, queued)
		}
		w.windowStart, w.waited, w.known = now, waited, known
	}
	if lost >= shortestStall {
		from := max(now-lost, w.reportedTo)
		w.reportedTo = now
		w.report(record.Stall{At: from, Length: now - from, Own: own})
	}
}

// cpuPressure is the time since boot in which some task was ready to run and had no CPU. A process
// that mostly sleeps is woken promptly even then, so it cannot feel what a busy JVM suffers.
func cpuPressure() (time.Duration, bool) {
	content, _ := os.ReadFile("/proc/pressure/cpu")
	some, _, _ := strings.Cut(string(content), "\n")
	_, total, _ := strings.Cut(some, "total=")
	microseconds, err := strconv.ParseInt(total, 10, 64)
	return time.Duration(microseconds) * time.Microsecond, err == nil
}
