package source

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/actuator"
)

const (
	// Resilience4j keeps this many events for a breaker, and an app that we start keeps the second figure.
	defaultEventBuffer = 100
	ownEventBuffer     = 5000
)

// activeRequests are the names of one gauge: today's, that from before Micrometer 1.13, and that beside a histogram.
var activeRequests = []model.LabelValue{
	"http_server_requests_active_seconds_count", "http_server_requests_active_seconds_active_count", "http_server_requests_active_seconds_gcount",
}

// watch follows the breakers of an app that has no probe.
type watch struct {
	app    string
	client *actuator.Client
	epoch  time.Time
	owned  bool
	// replicas are all those of the app, with this one among them.
	replicas []Replica

	offset     bounds
	measuredAt time.Time

	breakers map[string]*watched
	// polled is when the last poll began.
	polled time.Duration
}

// watched is a breaker, and how far its event buffer has been read.
type watched struct {
	Breaker

	// These are on the app's clock. Events up to start belong to earlier scenarios, transitions
	// up to taken are in History, and no event up to covered was lost.
	start, taken, covered time.Time
	// given has the events of the buffer that have been given out.
	given   map[actuator.Event]bool
	touched bool
	// behind is set while there may be events to read, from up to unread calls.
	behind bool
	unread int
	// unexplained is when a state was first read that no event accounts for.
	unexplained time.Duration
}

// FromActuator follows an app from outside. One that is not owned has a small event buffer, and perhaps other clients.
func FromActuator(app string, client *actuator.Client, epoch time.Time, owned bool) Breakers {
	return newWatch(app, client, epoch, owned)
}

func newWatch(app string, client *actuator.Client, epoch time.Time, owned bool) *watch {
	return &watch{app: app, client: client, epoch: epoch, owned: owned, breakers: map[string]*watched{}}
}

func (*watch) Name() string { return "actuator" }

// Slate is empty, as an actuator shows only breakers.
func (*watch) Slate() probe.Slate { return probe.Slate{} }

func (w *watch) Known() map[string]*Breaker {
	known := make(map[string]*Breaker, len(w.breakers))
	for name, b := range w.breakers {
		known[name] = &b.Breaker
	}
	return known
}

func (w *watch) ForceOpen(ctx context.Context) error {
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

// Reset leaves alone the breakers that have not been used.
func (w *watch) Reset(ctx context.Context) error {
	readings, err := w.client.Breakers(ctx)
	if err != nil {
		return err
	}
	if err := w.measureClock(ctx, readings); err != nil {
		return err
	}
	for name, reading := range readings {
		old := w.breakers[name]
		if old != nil && !old.touched && Pristine(reading) {
			old.History = judge.History{}
			continue
		}
		if !Pristine(reading) {
			if err := w.client.Reset(ctx, name); err != nil {
				return err
			}
		}
		events, err := w.client.Events(ctx, name, "")
		if err != nil {
			return err
		}
		breaker := &watched{}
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
		if err := checkPristine(name, reading); err != nil {
			return err
		}
	}
	return nil
}

// Poll reads every breaker, and looks into the events of those that show activity and those named.
func (w *watch) Poll(ctx context.Context, interest Interest) (News, error) {
	calls := interest.Calls
	began := time.Now()
	readings, err := w.client.Breakers(ctx)
	if err != nil {
		return News{}, err
	}
	read := time.Since(w.epoch)
	var news News
	for _, name := range slices.Sorted(maps.Keys(readings)) {
		b, reading := w.breakers[name], readings[name]
		if b == nil {
			b = &watched{}
			w.breakers[name] = b
		}
		known := len(b.Transitions)
		if known == 0 {
			b.Transitions = []record.Transition{{At: min(max(w.polled, began.Sub(w.epoch)-Tick), read), App: w.app, Breaker: name, To: closed}}
		}
		moved := known > 0 && reading != b.Breaker.Breaker || !Pristine(reading) && (known == 0 || calls > 0)
		b.Breaker.Breaker = reading
		if moved || b.unexplained > 0 || slices.Contains(interest.Named, name) {
			b.touched, b.behind, b.unread = true, true, b.unread+calls
		}
		// Reading events costs the gateway CPU and can collide with a call's end. While a breaker
		// stays closed nothing waits on them, so they are left until the buffer is partly full.
		steady := w.owned && !interest.Urgent && b.State == closed && b.Current() == closed && b.unread < ownEventBuffer/5
		if b.behind && !steady {
			events, err := w.follow(ctx, name, b, read)
			if err != nil {
				return News{}, err
			}
			if w.owned {
				b.covered = began.Add(w.Clock().Offset)
			} else {
				news.Events = append(news.Events, w.giveOut(name, b, events)...)
			}
		}
		news.Transitions = append(news.Transitions, b.Transitions[known:]...)
	}
	w.polled = began.Sub(w.epoch)
	return news, nil
}

// follow adds a breaker's new transitions to its history, and returns the events that it read. read is when its state was read.
func (w *watch) follow(ctx context.Context, name string, b *watched, read time.Duration) ([]actuator.Event, error) {
	// Only the whole buffer shows whether it has overflowed. A call can leave several events.
	kind := "STATE_TRANSITION"
	if !w.owned || b.unread > ownEventBuffer/2 {
		kind = ""
	}
	b.behind, b.unread = false, 0
	events, err := w.client.Events(ctx, name, kind)
	if err != nil {
		return nil, err
	}
	now := time.Since(w.epoch)
	if kind == "" && len(events) > 0 {
		// Another's buffer may have any size. It is full if an event that we have read is gone, or that of a call in the window.
		full := len(events) >= ownEventBuffer || !w.owned && (len(events) >= defaultEventBuffer || !b.covered.IsZero() || bookedIn(events) < b.Calls)
		if full && events[0].At.After(b.covered) {
			b.Gaps = append(b.Gaps, now)
		}
		b.covered = events[len(events)-1].At
	}

	explained := b.Current() == b.State
	for _, event := range events {
		if event.To == "" || !event.At.After(b.taken) {
			continue
		}
		b.taken = event.At
		at := min(w.onOurClock(event), now)
		if !w.owned && !w.Clock().Measured {
			at = max(at, w.polled) // Another machine's clock may be far off.
		}
		if event.From != b.Current() {
			b.move(at, event.From, true, now)
		}
		b.move(at, event.To, false, now)
		explained = explained || event.To == b.State
	}
	// A breaker changes state a moment before it publishes the event, so a state counts as
	// unexplained only when the next poll finds it so too.
	switch {
	case explained:
		b.unexplained = 0
	case b.unexplained == 0:
		b.unexplained = read
	case read-b.unexplained > Tick:
		b.move(b.unexplained, b.State, true, now)
		b.unexplained = 0
	}
	return events, nil
}

func bookedIn(events []actuator.Event) (calls int64) {
	for _, event := range events {
		if event.Type == "SUCCESS" || event.Type == "ERROR" {
			calls++
		}
	}
	return calls
}

func (w *watch) onOurClock(event actuator.Event) time.Duration {
	return event.At.Sub(w.epoch) - w.Clock().Offset
}

// Events goes back as far as the breaker's buffer does.
func (w *watch) Events(ctx context.Context, name string) ([]record.BreakerEvent, error) {
	b := w.breakers[name]
	if b == nil {
		return nil, nil
	}
	buffer, err := w.client.Events(ctx, name, "")
	if err != nil {
		return nil, err
	}
	return w.giveOut(name, b, buffer), nil
}

// giveOut picks the events of a whole buffer that are new.
func (w *watch) giveOut(name string, b *watched, buffer []actuator.Event) (events []record.BreakerEvent) {
	given := make(map[actuator.Event]bool, len(buffer))
	for _, event := range buffer {
		// Two readings of one time differ in their zone's address.
		event.At = event.At.UTC()
		if given[event] = true; event.At.After(b.start) && !b.given[event] {
			events = append(events, record.BreakerEvent{At: w.onOurClock(event), Took: event.Took, Breaker: name, Type: event.Type, Error: event.Error})
		}
	}
	b.given = given
	slices.SortStableFunc(events, func(a, b record.BreakerEvent) int { return cmp.Compare(a.At, b.At) })
	return events
}

func (w *watch) LastError(ctx context.Context, name string) (string, error) {
	if w.breakers[name] == nil {
		return "", nil
	}
	events, err := w.client.Events(ctx, name, "ERROR")
	if err != nil || len(events) == 0 || !events[len(events)-1].At.After(w.breakers[name].start) {
		return "", err
	}
	return events[len(events)-1].Error, nil
}

func (w *watch) Busy(ctx context.Context) (bool, error) {
	samples, err := w.client.Metrics(ctx)
	if err != nil && !errors.Is(err, actuator.ErrNotExposed) {
		return false, err
	}
	active := map[model.LabelValue]float64{}
	for _, sample := range samples {
		active[sample.Metric[model.MetricNameLabel]] += float64(sample.Value)
	}
	// The request for the metrics may be counted among them.
	return slices.ContainsFunc(activeRequests, func(name model.LabelValue) bool { return active[name] > 1 }), nil
}
