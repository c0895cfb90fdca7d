package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/breakertest/breakertest/internal/attribution"
	"github.com/breakertest/breakertest/internal/replica"
	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/internal/waterfall"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/source"
	"github.com/breakertest/breakertest/steps/internal/subject"
)

// settleInterval spaces out the reading of an actuator's whole event buffers, which costs the app CPU.
const settleInterval = time.Second

// observer carries evidence from the load, the mocks and the breakers to the attributor and the record.
type observer struct {
	stage *stage
	// id is the scenario's, and began is when it did.
	id    int
	began time.Duration
	write func(record.Entry)

	// mu guards the rest of this struct, its flows and the stage's sources.
	mu      sync.Mutex
	flows   []*flow
	outages attribution.Outages
	// events are by app. Those that name a request on an opaque way are with its flow.
	events  map[string]attribution.Events
	settled time.Duration
	// refused are the addresses that the fence kept an app from.
	refused []string
	// defect explains a bug inside an app, if one struck a call.
	defect string
	traces traces
}

func newObserver(stage *stage, id int, write func(record.Entry)) *observer {
	o := &observer{stage: stage, id: id, write: write, outages: attribution.Outages{}, events: map[string]attribution.Events{}}
	o.traces = traces{sample: waterfall.NewSample(), reached: map[string]time.Duration{}}
	for app := range stage.Apps {
		o.events[app] = attribution.Events{}
	}
	return o
}

// observe collects in the background until it is stopped, or cannot go on.
func (o *observer) observe(ctx context.Context, failed func(error)) (stop func()) {
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(source.Tick):
			}
			if err := o.collect(ctx, false); err != nil {
				failed(err)
				return
			}
		}
	})
	return func() {
		close(stopped)
		running.Wait()
	}
}

// Sync puts everything that has happened so far into the record.
func (o *observer) Sync(ctx context.Context) error { return o.collect(ctx, true) }

// collect takes the requests that have ended, and only then the hits and the breakers' news,
// so that all the evidence about those requests is at hand. Named are further breakers to follow.
func (o *observer) collect(ctx context.Context, everything bool, named ...string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.stage.died(); err != nil {
		return deathError{err}
	}

	interest := source.Interest{Named: named, Urgent: everything || len(named) > 0}
	var open, finished []*flow
	for _, f := range o.flows {
		if f.over {
			continue
		}
		if f.done() {
			finished = append(finished, f)
		}
		f.ended = append(f.ended, f.attack.Take()...)
		open, interest.Named, interest.Calls = append(open, f), append(interest.Named, f.Breakers...), interest.Calls+len(f.ended)
	}
	if err := o.drainMocks(ctx, open); err != nil {
		return err
	}
	if err := o.drainCollector(ctx); err != nil {
		return err
	}
	names, news, err := o.stage.pollSources(ctx, interest)
	for i, name := range names {
		o.takeNews(name, news[i], open)
	}
	if err != nil {
		return err
	}
	for _, f := range open {
		o.attribute(f)
	}
	if everything || len(finished) > 0 || o.stage.now()-o.settled > settleInterval {
		if err := o.settle(ctx, open); err != nil {
			return err
		}
	}
	for _, f := range finished {
		o.endFlow(f)
	}
	return nil
}

func (o *observer) drainMocks(ctx context.Context, open []*flow) error {
	for name, instances := range o.stage.Mocks {
		for i, instance := range instances {
			hits, err := instance.Drain(ctx, o.stage.epoch)
			if err == nil {
				err = o.takeSpans(ctx, instance)
			}
			if err != nil {
				return err
			}
			// What came before the first traffic belongs to the warm-up or to another scenario.
			hits = slices.DeleteFunc(hits, func(hit record.Hit) bool {
				return len(o.flows) == 0 || hit.Traffic != 0 && !slices.ContainsFunc(o.flows, func(f *flow) bool { return f.ID == hit.Traffic })
			})
			if len(hits) == 0 {
				continue
			}
			calls := hits
			if slices.ContainsFunc(hits, isTelemetry) {
				calls = slices.DeleteFunc(slices.Clone(hits), isTelemetry)
			}
			for _, f := range open {
				f.evidence.AddHits(name, i+1, calls)
				for _, hit := range calls {
					if hit.Traffic == f.ID || hit.Traffic == 0 {
						f.heard = max(f.heard, hit.At)
					}
				}
			}
			o.write(record.Hits{Scenario: o.id, Service: name, Instance: i + 1, Items: hits})
		}
	}
	return nil
}

func isTelemetry(hit record.Hit) bool { return hit.Traffic == 0 && span.IsTelemetry(hit.Path) }

// takeNews takes the name of an app or a replica, as takeEvents does.
func (o *observer) takeNews(from string, news source.News, open []*flow) {
	app := replica.App(from)
	for _, transition := range news.Transitions {
		transition.Scenario, transition.At = o.id, max(transition.At, o.began)
		o.write(transition)
	}
	for _, refusal := range news.Refusals {
		refusal.Scenario, refusal.App, o.refused = o.id, o.stage.shownName(app), appendNew(o.refused, refusal.Address)
		o.write(refusal)
	}
	for _, f := range open {
		if f.app != app {
			continue
		}
		f.evidence.Watched = o.stage.sources[from].Slate().SeesErrorPages
		for _, request := range news.ErrorPages {
			if request.Traffic == f.ID {
				f.evidence.AddErrorPage(request.Seq)
			}
		}
	}
	o.takeEvents(from, news.Events, open)
}

func (o *observer) takeEvents(from string, events []record.BreakerEvent, open []*flow) {
	if len(events) == 0 {
		return
	}
	o.write(record.BreakerEvents{Scenario: o.id, App: from, Items: events})
	// A request may have gone to any replica, so the events of all may explain it.
	app := replica.App(from)
	byTime, signs := o.events[app], o.stage.subjects[app].Signs()
	uncertainty := o.stage.clockUncertainty(app)
	for _, raw := range events {
		if !attribution.EndsCall(raw.Type) {
			continue
		}
		o.defect = cmp.Or(o.defect, subject.Defect(raw))
		i := slices.IndexFunc(open, func(f *flow) bool { return f.ID == raw.Traffic && f.app == app })
		switch {
		case i >= 0 && open[i].evidence.Route(raw.Seq).Opaque:
			open[i].evidence.AddEvent(signs.Read(raw))
		case i >= 0 || raw.Traffic == 0:
			event := signs.Read(raw)
			event.Uncertainty, byTime[raw.Breaker] = uncertainty, append(byTime[raw.Breaker], event)
		}
	}
	for _, list := range byTime {
		slices.SortStableFunc(list, func(a, b *attribution.Event) int { return cmp.Compare(a.At, b.At) })
	}
}

// attribute records the ended requests that the hits explain. The others wait for settle.
func (o *observer) attribute(f *flow) {
	sources := o.stage.sourcesOf(f.app)
	o.keep(f, f.evidence.AddEnded(f.ended, o.outages, func(name string, from, to time.Duration) bool {
		for _, one := range sources {
			if breaker := o.stage.sources[one].Known()[name]; breaker == nil || !breaker.OpenThroughout(from, to) {
				return false
			}
		}
		return len(sources) > 0
	}))
	f.ended = nil
	if len(sources) == 0 && !o.stage.Owned {
		o.keep(f, f.evidence.GiveUp())
	}
}

// settle explains the waiting requests by their breakers' events.
func (o *observer) settle(ctx context.Context, open []*flow) error {
	o.settled = o.stage.now()
	horizon := o.settled
	for _, f := range open {
		for _, one := range o.stage.sourcesOf(f.app) {
			for _, name := range f.evidence.Awaited() {
				events, err := o.stage.sources[one].Events(ctx, name)
				if err != nil {
					return fmt.Errorf("%s: %w", o.stage.App(one).Title, err)
				}
				o.takeEvents(one, events, open)
			}
		}
		o.keep(f, f.evidence.Settle(o.events[f.app]))
		horizon = min(horizon, max(f.At, f.evidence.Horizon()))
	}
	for _, events := range o.events {
		events.Forget(horizon)
	}
	return nil
}

func (o *observer) keep(f *flow, requests []record.Request) {
	if len(requests) == 0 {
		return
	}
	for i := range requests {
		f.summary.Add(&requests[i])
		o.sampleRequest(f, &requests[i])
		f.lastSent = max(f.lastSent, requests[i].Due+requests[i].Lag)
		if f.listener != nil {
			f.listener(&requests[i])
		}
	}
	f.heard = max(f.heard, f.lastSent)
	o.write(record.Requests{Scenario: o.id, Traffic: f.ID, Items: requests})
}

func (o *observer) endFlow(f *flow) {
	f.over, f.end = true, f.attack.End()
	f.cancel()
	o.write(f.end)
}

// salvage records the requests of a scenario that was cut short, with what is known of them.
func (o *observer) salvage() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, f := range o.flows {
		if !f.over {
			f.ended = append(f.ended, f.attack.Take()...)
			o.attribute(f)
			o.keep(f, f.evidence.GiveUp())
			o.endFlow(f)
		}
	}
}
