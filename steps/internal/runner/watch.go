package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/actuator"
)

const (
	closed = "CLOSED"
	// Resilience4j keeps this many events for a breaker, and an app that we start keeps the second figure.
	defaultEventBuffer = 100
	ownEventBuffer     = 5000
)

// watch follows the breakers of one app, and keeps their history since the last reset.
type watch struct {
	app    string
	client *actuator.Client
	epoch  time.Time
	owned  bool

	breakers map[string]*Breaker
	// polled is when the last poll began.
	polled time.Duration
}

// Breaker is what is known of a breaker in this scenario.
type Breaker struct {
	actuator.Breaker
	judge.History

	// These are on the app's clock. Events up to start belong to earlier scenarios, transitions
	// up to taken are in History, and no event up to covered was lost.
	start, taken, covered time.Time
	claimed               map[time.Duration]bool
	touched               bool
	// behind is set while there may be events to read, from up to unread calls.
	behind bool
	unread int
	// unexplained is when a state was first read that no event accounts for.
	unexplained time.Duration
}

func newWatch(app string, client *actuator.Client, epoch time.Time, owned bool) *watch {
	return &watch{app: app, client: client, epoch: epoch, owned: owned, breakers: map[string]*Breaker{}}
}

func pristine(reading actuator.Breaker) bool { return reading.State == closed && reading.Calls == 0 }

func (w *watch) forceOpen(ctx context.Context) error {
	readings, err := w.client.Breakers(ctx)
	if err != nil {
		return err
	}
	for name := range readings {
		if err := w.client.ForceOpen(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// reset closes and empties every breaker that may have been used, and forgets its history.
func (w *watch) reset(ctx context.Context) error {
	readings, err := w.client.Breakers(ctx)
	if err != nil {
		return err
	}
	for name, reading := range readings {
		old := w.breakers[name]
		if old != nil && !old.touched && pristine(reading) {
			old.History = judge.History{}
			continue
		}
		if !pristine(reading) {
			if err := w.client.Reset(ctx, name); err != nil {
				return err
			}
		}
		events, err := w.client.Events(ctx, name, "")
		if err != nil {
			return err
		}
		breaker := &Breaker{}
		if len(events) > 0 {
			newest := slices.MaxFunc(events, func(a, b actuator.Event) int { return a.At.Compare(b.At) }).At
			breaker.start, breaker.taken, breaker.covered = newest, newest, newest
		}
		w.breakers[name] = breaker
	}
	if !w.owned {
		return nil // Other clients may be calling it.
	}
	if readings, err = w.client.Breakers(ctx); err != nil {
		return err
	}
	for name, reading := range readings {
		if !pristine(reading) {
			return fmt.Errorf("breaker %q is %s with %s in its window just after a reset, so something other than the harness is calling it",
				name, reading.State, judge.Plural(reading.Calls, "call"))
		}
	}
	return nil
}

// poll reads every breaker, and returns the transitions since the last poll. It looks into the
// events of those that show activity and those named. calls is how many calls may have ended.
// An urgent poll leaves no events for later.
func (w *watch) poll(ctx context.Context, named []string, calls int, urgent bool) ([]record.Transition, error) {
	began := time.Now()
	readings, err := w.client.Breakers(ctx)
	if err != nil {
		return nil, err
	}
	read := time.Since(w.epoch)
	var news []record.Transition
	for _, name := range slices.Sorted(maps.Keys(readings)) {
		b, reading := w.breakers[name], readings[name]
		if b == nil {
			b = &Breaker{}
			w.breakers[name] = b
		}
		known := len(b.Transitions)
		if known == 0 {
			b.Transitions = []record.Transition{{At: min(max(w.polled, began.Sub(w.epoch)-tick), read), App: w.app, Breaker: name, To: closed}}
		}
		moved := known > 0 && reading != b.Breaker || !pristine(reading) && (known == 0 || calls > 0)
		b.Breaker = reading
		if moved || b.unexplained > 0 || slices.Contains(named, name) {
			b.touched, b.behind, b.unread = true, true, b.unread+calls
		}
		// Reading events costs the gateway CPU and can collide with a call's end. While a breaker
		// stays closed nothing waits on them, so they are left until the buffer is partly full.
		steady := w.owned && !urgent && b.State == closed && b.Current() == closed && b.unread < ownEventBuffer/5
		if b.behind && !steady {
			if err := w.follow(ctx, name, b, read); err != nil {
				return nil, err
			}
			if w.owned {
				b.covered = began
			}
		}
		news = append(news, b.Transitions[known:]...)
	}
	w.polled = began.Sub(w.epoch)
	return news, nil
}

// follow adds a breaker's new transitions to its history. read is when its state was read.
func (w *watch) follow(ctx context.Context, name string, b *Breaker, read time.Duration) error {
	// Only the whole buffer shows whether it has overflowed. A call can leave several events.
	kind := "STATE_TRANSITION"
	if !w.owned || b.unread > ownEventBuffer/2 {
		kind = ""
	}
	b.behind, b.unread = false, 0
	events, err := w.client.Events(ctx, name, kind)
	if err != nil {
		return err
	}
	now := time.Since(w.epoch)
	if kind == "" && len(events) > 0 {
		full := len(events) >= ownEventBuffer || !w.owned && len(events) >= defaultEventBuffer
		if full && events[0].At.After(b.covered) {
			b.Gaps = append(b.Gaps, now)
		}
		b.covered = events[len(events)-1].At
	}

	move := func(at time.Duration, to string, inferred bool) {
		last := b.Transitions[len(b.Transitions)-1]
		b.Transitions = append(b.Transitions, record.Transition{At: max(at, last.At), App: w.app, Breaker: name, From: last.To, To: to, Inferred: inferred})
		if inferred {
			b.Gaps = append(b.Gaps, now)
		}
	}
	explained := b.Current() == b.State
	for _, event := range events {
		if event.To == "" || !event.At.After(b.taken) {
			continue
		}
		b.taken = event.At
		at := min(event.At.Sub(w.epoch), now)
		if !w.owned {
			at = max(at, w.polled) // Another machine's clock may be far off.
		}
		if event.From != b.Current() {
			move(at, event.From, true)
		}
		move(at, event.To, false)
		explained = explained || event.To == b.State
	}
	// A breaker changes state a moment before it publishes the event, so a state counts as
	// unexplained only when the next poll finds it so too.
	switch {
	case explained:
		b.unexplained = 0
	case b.unexplained == 0:
		b.unexplained = read
	case read-b.unexplained > tick:
		move(b.unexplained, b.State, true)
		b.unexplained = 0
	}
	return nil
}

// events returns what a breaker has done in this scenario, as far as its buffer goes back.
func (w *watch) events(ctx context.Context, name string) ([]*judge.Event, error) {
	b := w.breakers[name]
	if b == nil {
		return nil, nil
	}
	raw, err := w.client.Events(ctx, name, "")
	var events []*judge.Event
	for _, event := range raw {
		if at := event.At.Sub(w.epoch); event.At.After(b.start) {
			events = append(events, &judge.Event{At: at, Type: event.Type, Error: event.Error, Claimed: b.claimed[at]})
		}
	}
	slices.SortStableFunc(events, func(a, b *judge.Event) int { return cmp.Compare(a.At, b.At) })
	return events, err
}

// keepClaims remembers which events have explained a request.
func (w *watch) keepClaims(name string, events []*judge.Event) {
	if b := w.breakers[name]; b != nil {
		b.claimed = map[time.Duration]bool{}
		for _, event := range events {
			if event.Claimed {
				b.claimed[event.At] = true
			}
		}
	}
}
