package source

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/actuator"
)

// Probed follows an app's breakers through its probe, which hears of every event.
type Probed struct {
	app    string
	client probe.Client
	epoch  time.Time
	// clock stamps the events. The seconds of a time window are those of wall.
	clock probe.Clock
	wall  Clock
	slate probe.Slate

	breakers   map[string]*Breaker
	lastErrors map[string]string
	// refused counts the connections that Poll has told of, by address.
	refused map[string]int64
	polled  time.Duration
}

// FromProbe measures the app's clock against the run's, which starts at epoch.
func FromProbe(ctx context.Context, app string, client probe.Client, epoch time.Time) (*Probed, error) {
	p := &Probed{app: app, client: client, epoch: epoch, breakers: map[string]*Breaker{}, lastErrors: map[string]string{}, refused: map[string]int64{}}
	var err error
	p.clock, err = client.Clock(ctx)
	return p, err
}

// Clock is as of the last Reset.
func (p *Probed) Clock() Clock { return p.wall }

// Name is "probe".
func (*Probed) Name() string { return "probe" }

// Known are the breakers as of the last Poll.
func (p *Probed) Known() map[string]*Breaker { return p.breakers }

// Slate is as of the last Reset, but for evidence that has been lost since.
func (p *Probed) Slate() probe.Slate { return p.slate }

// ForceOpen makes every breaker reject its calls until Reset.
func (p *Probed) ForceOpen(ctx context.Context) error { return p.client.ForceOpen(ctx) }

// Events is empty, since Poll gives them all.
func (*Probed) Events(context.Context, string) ([]record.BreakerEvent, error) { return nil, nil }

// LastError is as of the last Poll.
func (p *Probed) LastError(_ context.Context, name string) (string, error) {
	return p.lastErrors[name], nil
}

// Busy drops the events so far, so Reset must follow.
func (p *Probed) Busy(ctx context.Context) (bool, error) {
	news, err := p.client.Drain(ctx)
	return news.InFlight > 0, err
}

// Reset also measures the clock again, as that of a virtual machine drifts.
func (p *Probed) Reset(ctx context.Context) error {
	clock, err := p.client.Clock(ctx)
	if err != nil {
		return err
	}
	if drift := clock.Zero.Sub(p.clock.Zero).Abs(); clock.Uncertainty < p.clock.Uncertainty || drift > clock.Uncertainty+p.clock.Uncertainty {
		p.clock = clock
	}
	wall, err := p.client.WallClock(ctx)
	if err != nil {
		return err
	}
	ahead := time.Unix(0, 0).Sub(wall.Zero)
	p.wall = bounds{ahead - wall.Uncertainty, ahead + wall.Uncertainty}.clock()
	if p.slate, err = p.client.Reset(ctx); err != nil {
		return err
	}
	p.polled = time.Since(p.epoch)
	clear(p.breakers)
	clear(p.lastErrors)
	news, err := p.client.Drain(ctx)
	if err != nil {
		return err
	}
	for name, reading := range news.Breakers {
		if err := checkPristine(name, actuator.Breaker(reading)); err != nil {
			return err
		}
	}
	return nil
}

// Poll gives everything, whatever the interest.
func (p *Probed) Poll(ctx context.Context, _ Interest) (News, error) {
	began := time.Since(p.epoch)
	drained, err := p.client.Drain(ctx)
	if err != nil {
		return News{}, err
	}
	now, news := time.Since(p.epoch), News{Lost: drained.Lost > 0}
	p.slate.SeesErrorPages = p.slate.SeesErrorPages && !news.Lost
	for _, label := range drained.ErrorPages {
		news.ErrorPages = append(news.ErrorPages, requestOf(label))
	}
	told := map[string]int{}
	for name, b := range p.breakers {
		told[name] = len(b.Transitions)
	}
	for name, reading := range drained.Breakers {
		p.breaker(name).Breaker = actuator.Breaker(reading)
	}
	for _, event := range drained.Events {
		news.Events = append(news.Events, p.take(event, now))
	}
	for _, name := range slices.Sorted(maps.Keys(p.breakers)) {
		b := p.breakers[name]
		if news.Lost {
			b.Gaps = append(b.Gaps, now)
		}
		if news.Lost && b.Current() != b.State {
			b.move(began, b.State, true, now)
		}
		news.Transitions = append(news.Transitions, b.Transitions[told[name]:]...)
	}
	for _, refusal := range drained.Refusals {
		if more := refusal.Count - p.refused[refusal.Address]; more > 0 {
			news.Refusals = append(news.Refusals, record.Refusal{At: now, App: p.app, Address: refusal.Address, Count: more})
		}
		p.refused[refusal.Address] = refusal.Count
	}
	p.polled = began
	return news, nil
}

func (p *Probed) breaker(name string) *Breaker {
	if p.breakers[name] == nil {
		b := &Breaker{Breaker: actuator.Breaker{State: closed, FailureRate: -1, SlowCallRate: -1}}
		b.Transitions = []record.Transition{{At: p.polled, App: p.app, Breaker: name, To: closed}}
		p.breakers[name] = b
	}
	return p.breakers[name]
}

// take adds an event to its breaker's history, and returns it as the record keeps it.
func (p *Probed) take(event probe.Event, now time.Duration) record.BreakerEvent {
	b, at := p.breaker(event.Breaker), min(p.clock.Zero.Add(event.At).Sub(p.epoch), now)
	switch {
	case event.Type == "ERROR":
		p.lastErrors[event.Breaker] = event.Error
	case event.Type == "RESET" && b.Current() != closed:
		b.move(at, closed, false, now)
	case event.To != event.From:
		if event.From != b.Current() {
			b.move(at, event.From, true, now)
		}
		b.move(at, event.To, false, now)
	}
	kept := record.BreakerEvent{At: at, Took: event.Took, Breaker: event.Breaker, Type: event.Type, Error: event.Error}
	if len(event.Causes) > 0 {
		kept.Error += " (caused by " + strings.Join(event.Causes, ", ") + ")"
	}
	request := requestOf(probe.Label{Attack: event.Attack, Seq: event.Seq})
	kept.Traffic, kept.Seq = request.Traffic, request.Seq
	return kept
}

func requestOf(label probe.Label) Request {
	seq, err := strconv.ParseInt(label.Seq, 10, 64)
	if err != nil {
		return Request{}
	}
	traffic, _ := strconv.Atoi(label.Attack)
	return Request{traffic, seq}
}
