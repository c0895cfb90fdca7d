package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http/httptrace"
	"slices"
	"time"

	"github.com/breakertest/breakertest/targets/actuator"
)

// An actuator does not tell the time, but a breaker stamps each change of state. So a breaker is disabled and closed
// again: each stamp was made between our request and its answer. A disabled breaker turns no other client away.

const (
	disabled = "DISABLED"
	// Rounds go on until the bounds are this narrow, or either limit is reached. The first are slow on a cold JVM.
	narrowBounds  = 2 * time.Millisecond
	fewestRounds  = 3
	mostRounds    = 20
	measuringTime = time.Second
	// clockLife is how long a measurement is trusted, as the clock of a virtual machine drifts.
	clockLife = 10 * time.Second
)

// bounds hold the time by which an app's clock is ahead of the run's.
type bounds struct{ least, most time.Duration }

func (b bounds) overlaps(other bounds) bool { return b.least <= other.most && other.least <= b.most }

// narrowed goes by the later bounds alone if the two disagree, since the clock was then set in between.
func (b bounds) narrowed(later bounds) bounds {
	if !b.overlaps(later) {
		return later
	}
	return bounds{max(b.least, later.least), min(b.most, later.most)}
}

// clock takes an app that may share our clock to do so, which is then exact.
func (b bounds) clock() Clock {
	if b.overlaps(bounds{}) {
		return Clock{Measured: true, Uncertainty: max(-b.least, b.most)}
	}
	half := (b.most - b.least) / 2
	return Clock{Measured: true, Offset: b.least + half, Uncertainty: half}
}

func (w *watch) Clock() Clock {
	if w.measuredAt.IsZero() {
		return Clock{}
	}
	return w.offset.clock()
}

// errNoStamps leaves a clock unmeasured. If its cause matters to a scenario, the call that meets it next says so.
var errNoStamps = errors.New("the breaker's changes of state cannot be made, or cannot be read")

// measureClock leaves the breaker that it uses closed, and forgets how far its events were read.
func (w *watch) measureClock(ctx context.Context, readings map[string]actuator.Breaker) error {
	if len(readings) == 0 || time.Since(w.measuredAt) < clockLife {
		return nil
	}
	name := slices.Min(slices.Collect(maps.Keys(readings)))
	delete(w.breakers, name)
	if !w.owned && w.measuredAt.IsZero() {
		if err := w.checkIdentity(ctx, name); err != nil {
			return err
		}
	}
	began := time.Now()
	for round := 1; round <= mostRounds; round++ {
		first := w.measuredAt.IsZero()
		found, err := w.stampTwice(ctx, name)
		if errors.Is(err, errNoStamps) {
			return nil
		} else if err != nil {
			return err
		}
		unchanged := round == 1 && !first && w.offset.overlaps(found)
		if first {
			w.offset = found
		}
		w.offset, w.measuredAt = w.offset.narrowed(found), time.Now()
		if unchanged || w.offset.most-w.offset.least <= narrowBounds || round >= fewestRounds && time.Since(began) > measuringTime {
			break
		}
	}
	return nil
}

// whileDisabled gives the times of the two calls, or errNoStamps if the breaker cannot be disabled.
func (w *watch) whileDisabled(ctx context.Context, name string, meanwhile func()) (disabling, closing call, err error) {
	// An interrupt must not leave the breaker disabled.
	ctx = context.WithoutCancel(ctx)
	if disabling, err = w.timed(ctx, name, w.client.Disable); err != nil {
		_ = w.client.Reset(ctx, name) // Only the answer may have been lost.
		return disabling, closing, errNoStamps
	}
	meanwhile()
	if closing, err = w.timed(ctx, name, w.client.Reset); err != nil {
		err = fmt.Errorf("breaker %q was disabled for a moment, and may still be: %w", name, err)
	}
	return disabling, closing, err
}

func (w *watch) stampTwice(ctx context.Context, name string) (bounds, error) {
	disabling, closing, err := w.whileDisabled(ctx, name, func() {})
	if err != nil {
		return bounds{}, err
	}
	events, err := w.client.Events(ctx, name, "STATE_TRANSITION")
	events = slices.DeleteFunc(events, func(e actuator.Event) bool { return e.From != disabled && e.To != disabled })
	if err != nil || len(events) < 2 || events[len(events)-1].From != disabled {
		return bounds{}, errNoStamps
	}
	around := func(c call, stamped actuator.Event) bounds {
		at := stamped.At.Sub(w.epoch)
		return bounds{at - c.answered, at - c.sent}
	}
	return around(disabling, events[len(events)-2]).narrowed(around(closing, events[len(events)-1])), nil
}

// call is when a request was sent, with its connection already made, and when its answer began.
type call struct{ sent, answered time.Duration }

func (w *watch) timed(ctx context.Context, name string, update func(context.Context, string) error) (call, error) {
	var c call
	err := update(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:              func(httptrace.GotConnInfo) { c.sent = time.Since(w.epoch) },
		GotFirstResponseByte: func() { c.answered = time.Since(w.epoch) },
	}), name)
	if err != nil {
		return call{}, err
	}
	return c, nil
}
