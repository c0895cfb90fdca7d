package runner

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/system"
)

const (
	tick = 100 * time.Millisecond
	// eventInterval spaces out the reading of whole event buffers, which costs the gateway CPU.
	eventInterval = time.Second
)

// observe collects evidence in the background, and aborts the scenario if it cannot.
func (s *Session) observe(ctx context.Context) {
	stop := make(chan struct{})
	var observer sync.WaitGroup
	observer.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(tick):
			}
			if err := s.collect(ctx, false); err != nil {
				s.abort(err)
				return
			}
		}
	})
	s.stopObserving = func() {
		close(stop)
		observer.Wait()
	}
}

// Sync puts everything that has happened so far into the record.
func (s *Session) Sync(ctx context.Context) error { return s.collect(ctx, true) }

// collect takes the requests that have ended, and only then the hits and the breakers' states,
// so that all the evidence about those requests is at hand. Named are further breakers to follow.
func (s *Session) collect(ctx context.Context, everything bool, named ...string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.stage.died(); err != nil {
		return deathError{err}
	}

	urgent := everything || len(named) > 0
	var open, finished []*flow
	calls := 0
	for _, f := range s.flows {
		if f.over {
			continue
		}
		if f.done() {
			finished = append(finished, f)
		}
		f.ended = append(f.ended, f.attack.Take()...)
		open, named, calls = append(open, f), append(named, f.Breakers...), calls+len(f.ended)
	}
	if err := s.drainMocks(ctx, open); err != nil {
		return err
	}
	for app, watch := range s.stage.watches {
		transitions, err := watch.poll(ctx, named, calls, urgent)
		if err != nil {
			return fmt.Errorf("%s: %w", app, err)
		}
		for _, transition := range transitions {
			transition.Scenario, transition.At = s.scenario.id, max(transition.At, s.began)
			s.run.write(transition)
		}
	}
	for _, f := range open {
		s.attribute(f)
	}
	if everything || len(finished) > 0 || s.Now()-s.eventsRead > eventInterval {
		if err := s.settle(ctx, open); err != nil {
			return err
		}
	}
	for _, f := range finished {
		s.endFlow(f)
	}
	return nil
}

func (s *Session) drainMocks(ctx context.Context, open []*flow) error {
	for name, instances := range s.stage.Mocks {
		for i, instance := range instances {
			hits, err := instance.Drain(ctx, s.run.epoch)
			if err != nil {
				return err
			}
			// What came before the scenario began belongs to the warm-up or to another scenario.
			hits = slices.DeleteFunc(hits, func(hit record.Hit) bool {
				return len(s.flows) == 0 || hit.Traffic != 0 && !slices.ContainsFunc(s.flows, func(f *flow) bool { return f.ID == hit.Traffic })
			})
			if len(hits) == 0 {
				continue
			}
			for _, f := range open {
				f.join(name, i+1, hits)
			}
			s.run.write(record.Hits{Scenario: s.scenario.id, Service: name, Instance: i + 1, Items: hits})
		}
	}
	return nil
}

// join counts a mock's hits as attempts. Behind a Spring service, any mock's hits are.
func (f *flow) join(service string, instance int, hits []record.Hit) {
	for i := range hits {
		hit := &hits[i]
		if hit.Traffic != f.ID {
			if hit.Traffic == 0 && slices.Contains(f.Services, service) {
				f.unjoined = true
			}
			continue
		}
		if route := f.route(hit.Seq); route.Known && route.Mocked && route.Upstream != service {
			continue
		}
		seen := f.attempts[hit.Seq]
		if seen.count++; hit.At >= seen.last.At {
			seen.instance = instance
			seen.last = judge.Attempt{At: hit.At, Delay: hit.Delay, Reply: hit.Reply, Status: hit.Status}
		}
		f.attempts[hit.Seq] = seen
	}
}

// attribute records the ended requests that it can explain, and sets the others aside.
func (s *Session) attribute(f *flow) {
	settled := f.ended[:0]
	for i := range f.ended {
		request := &f.ended[i]
		seen := f.attempts[request.Seq]
		delete(f.attempts, request.Seq)
		request.Attempts = seen.count
		call := judge.Call{Request: request, Route: f.route(request.Seq), LastHit: seen.last, Writer: judge.Writer(request, mock.NameHeader)}
		if f.unjoined && call.Route.Mocked {
			// A filter removes the headers that join hits to requests, so no hit says nothing.
			opaque := *call.Route
			opaque.Mocked, call.Route = false, &opaque
		}
		from, to := request.Due+request.Lag, request.Due+request.Latency
		call.Refusing = s.refusing(call.Route.Upstream, from, to)
		call.Dropped = seen.count > 0 && s.dropped(call.Route.Upstream, seen, to)
		if request.Status == http.StatusNotFound && !call.Route.Known && seen.count == 0 && call.Writer == "" && s.stage.Owned {
			f.unrouted = f.Targets[request.Seq%int64(len(f.Targets))]
		}
		gateway := s.stage.watches[system.Gateway]
		if gateway != nil && call.Route.Known {
			call.Open = slices.ContainsFunc(call.Route.Breakers, func(name string) bool {
				breaker := gateway.breakers[name]
				return breaker != nil && breaker.OpenThroughout(from, to)
			})
		}
		if judge.Attribute(call) || gateway == nil && !s.stage.Owned {
			settled = append(settled, *request)
		} else {
			call.Request = new(*request)
			f.unsettled = append(f.unsettled, call)
		}
	}
	f.ended = nil
	s.keep(f, settled)
}

// settle explains the calls that were set aside, by their breakers' events.
func (s *Session) settle(ctx context.Context, open []*flow) error {
	gateway := s.stage.watches[system.Gateway]
	events := map[string][]*judge.Event{}
	for _, f := range open {
		for _, call := range f.unsettled {
			for _, name := range call.Route.Breakers {
				if _, read := events[name]; read || gateway == nil {
					continue
				}
				var err error
				if events[name], err = gateway.events(ctx, name); err != nil {
					return err
				}
				s.eventsRead = s.Now()
			}
		}
		judge.AttributeByEvents(f.unsettled, events)
		s.keepUnsettled(f)
	}
	for name := range events {
		gateway.keepClaims(name, events[name])
	}
	return nil
}

func (s *Session) keepUnsettled(f *flow) {
	requests := make([]record.Request, len(f.unsettled))
	for i, call := range f.unsettled {
		requests[i] = *call.Request
		if call.Unprovoked() {
			s.unprovoked++
		}
	}
	f.unsettled = nil
	s.keep(f, requests)
}

func (s *Session) keep(f *flow, requests []record.Request) {
	if len(requests) == 0 {
		return
	}
	for i := range requests {
		f.summary.Add(&requests[i])
		if f.listener != nil {
			f.listener(&requests[i])
		}
	}
	s.run.write(record.Requests{Scenario: s.scenario.id, Traffic: f.ID, Items: requests})
}

func (s *Session) endFlow(f *flow) {
	f.over, f.end, f.attempts = true, f.attack.End(), nil
	f.cancel()
	s.run.write(f.end)
}

// salvage records the requests of a scenario that was cut short, with what is known of them.
func (s *Session) salvage() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.flows {
		if !f.over {
			f.ended = append(f.ended, f.attack.Take()...)
			s.attribute(f)
			s.keepUnsettled(f)
			s.endFlow(f)
		}
	}
}
