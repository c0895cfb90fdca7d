package load

import (
	"runtime"
	"sync"
	"time"
)

const (
	// shortestNap lets a high rate go out in small batches, since a wake-up costs more than a request.
	shortestNap = 500 * time.Microsecond
	// longestNap covers the millisecond by which Go's timers may be late.
	longestNap = 2 * time.Millisecond
)

// clock is an attack's time. One goroutine sleeps on it, and any may read or interrupt it.
type clock struct {
	began       time.Time
	alarm       *alarm
	interrupted chan struct{}
	interrupt   func()
}

func newClock() *clock {
	c := &clock{alarm: newAlarm(), interrupted: make(chan struct{}), began: time.Now()}
	c.interrupt = sync.OnceFunc(func() { close(c.interrupted) })
	return c
}

func (c *clock) now() time.Duration { return time.Since(c.began) }

func (c *clock) isInterrupted() bool {
	select {
	case <-c.interrupted:
		return true
	default:
		return false
	}
}

// sleepUntil returns at the moment given, or early if interrupted. Even for a moment that has
// passed, it first lets the workers read the answers that have arrived.
func (c *clock) sleepUntil(moment time.Duration) {
	wait := moment - c.now()
	switch {
	case wait <= 0:
		c.alarm.nap(time.Nanosecond)
		runtime.Gosched()
	case wait <= longestNap:
		c.alarm.nap(max(wait, shortestNap))
	default:
		select {
		case <-c.interrupted:
		case <-time.After(wait - longestNap):
			c.alarm.nap(max(moment-c.now(), time.Nanosecond))
		}
	}
}
