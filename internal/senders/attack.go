package senders

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/schedule"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/load"
)

const (
	// leastNotice, with two round trips, is how far ahead senders are told to start or stop.
	leastNotice = 100 * time.Millisecond
	// mostUntaken bounds the results that wait for the record.
	mostUntaken = 2_000_000
)

// Attack is a load that senders share. It is used as a load.Attack is.
type Attack struct {
	fleet *Fleet
	plan  load.Plan
	done  chan struct{}

	// The fleet's mutex guards the rest. parts go with the first of its members.
	parts      []part
	unfinished int
	began      time.Duration
	// until is when the load was stopped, or 0.
	until   time.Duration
	ended   [][]record.Request
	untaken int
	// overrun is set when too many were left untaken.
	overrun, cutShort bool
	end               record.TrafficEnd
}

type part struct {
	record.Sender
	share    load.Share
	lagTotal time.Duration
	asked    int64
	over     bool
	// lost is set if it never said how many requests were asked of it.
	lost bool
}

// Prepare hands each sender its share of an order. Nothing is sent before Start.
func (f *Fleet) Prepare(ctx context.Context, order Order) (*Attack, error) {
	if err := order.Users.InTurn(order.Plan, 0).Check(); err != nil {
		return nil, err
	}
	a := &Attack{fleet: f, plan: order.Plan, done: make(chan struct{})}
	for i, share := range order.Plan.Shares(len(f.members)) {
		a.parts = append(a.parts, part{Sender: record.Sender{Pod: f.members[i].Name, Node: f.members[i].Node}, share: share})
	}
	_, err := a.deliver(ctx, prepare, order)
	return a, err
}

func (a *Attack) deliver(ctx context.Context, verb verb, order Order) (from int64, err error) {
	whole, firsts := order.parcel(a.fleet.secret), make([]int64, len(a.parts))
	err = a.fleet.each(ctx, len(a.parts), func(ctx context.Context, i int, m *member) error {
		own := whole
		own.Share = a.parts[i].share
		answer, err := m.ask(ctx, command{Verb: verb, Traffic: a.plan.Traffic, Order: &own})
		firsts[i] = answer.From
		return err
	})
	return slices.Max(firsts), err
}

// Start returns at once with the moment, on the run's clock, at which all senders begin. Cancelling ctx aborts the load.
func (a *Attack) Start(ctx context.Context) (at time.Duration) {
	f := a.fleet
	at = a.soon()
	commands := make([]command, len(a.parts))
	f.mu.Lock()
	f.attacks[a.plan.Traffic], a.began, a.unfinished = a, at, len(a.parts)
	for i := range a.parts {
		best := f.members[i].bestReading()
		a.parts[i].Offset, a.parts[i].OffsetError = best.offset, best.roundTrip/2
		commands[i] = command{Verb: start, Traffic: a.plan.Traffic, At: at, Epoch: f.clock.at(f.epoch) + best.offset}
	}
	f.mu.Unlock()

	// A loss from before the attack was listed has not ended its parts.
	if loss := f.Loss(); loss != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		for i := range a.parts {
			a.losePart(i, "it was not started")
		}
		return at
	}
	for i, c := range commands {
		f.members[i].post(c)
	}
	go func() {
		select {
		case <-ctx.Done():
			a.abort()
		case <-f.whole.Done():
			// The abort that followed the loss may have overtaken the start.
			a.abort()
		case <-a.done:
		}
	}()
	return at
}

// soon is a moment of which every sender can hear in time.
func (a *Attack) soon() time.Duration {
	var slowest time.Duration
	for _, m := range a.fleet.members[:len(a.parts)] {
		slowest = max(slowest, m.bestReading().roundTrip)
	}
	return a.fleet.now() + leastNotice + 2*slowest
}

// Amend takes the targets, users and timeouts of an order that is otherwise the same. It returns the Seq
// from which every request follows them.
func (a *Attack) Amend(order Order) (from int64, err error) {
	return a.deliver(context.Background(), amend, order)
}

// Stop ends the schedule at one moment for all senders. Requests in flight run to their end.
func (a *Attack) Stop() {
	at := a.soon()
	a.fleet.mu.Lock()
	a.until = cmp.Or(a.until, at)
	a.fleet.mu.Unlock()
	a.tell(command{Verb: stop, At: at})
}

func (a *Attack) abort() { a.tell(command{Verb: abort}) }

func (a *Attack) tell(c command) {
	c.Traffic = a.plan.Traffic
	for _, m := range a.fleet.members[:len(a.parts)] {
		m.post(c)
	}
}

// Done is closed when every sender has reported its last request, or is lost.
func (a *Attack) Done() <-chan struct{} { return a.done }

// CutShort reports that the senders are being stopped because one could not do its part. End then says why.
func (a *Attack) CutShort() bool {
	a.fleet.mu.Lock()
	defer a.fleet.mu.Unlock()
	return a.cutShort
}

// cut stops the others, as what they would send alone is not the load that was asked for.
func (a *Attack) cut() {
	if !a.cutShort {
		a.cutShort = true
		go a.abort()
	}
}

// Take returns the requests that have been reported since the last Take.
func (a *Attack) Take() []record.Request {
	a.fleet.mu.Lock()
	batches := a.ended
	a.ended, a.untaken = nil, 0
	a.fleet.mu.Unlock()
	return slices.Concat(batches...)
}

// End waits for Done and sums up. Sent is the number of requests that Take gives in all.
func (a *Attack) End() record.TrafficEnd {
	<-a.done
	return a.end
}

// Senders waits for Done, and gives each sender's part.
func (a *Attack) Senders() record.Senders {
	<-a.done
	all := record.Senders{Traffic: a.plan.Traffic}
	for _, p := range a.parts {
		all.Items = append(all.Items, p.Sender)
	}
	return all
}

func (a *Attack) add(from int, results []record.Request) {
	p := &a.parts[from]
	for i := range results {
		p.lagTotal, p.MaxLag = p.lagTotal+results[i].Lag, max(p.MaxLag, results[i].Lag)
	}
	p.Recorded += int64(len(results))
	if a.ended, a.untaken = append(a.ended, results), a.untaken+len(results); a.untaken > mostUntaken {
		a.overrun = true
		a.cut()
	}
}

func (a *Attack) endPart(from int, end record.TrafficEnd) {
	p := &a.parts[from]
	if p.asked, p.Problem = end.Asked, end.Shortfall; end.Sent != p.Recorded {
		p.Problem = fmt.Sprintf("it sent %d requests, and the results of %d arrived", end.Sent, p.Recorded)
	}
	if neverBegan := end.Shortfall != "" && end.Asked == 0; neverBegan {
		p.lost = true
		a.cut()
	}
	a.end.At = max(a.end.At, end.At)
	a.finish(p)
}

func (a *Attack) losePart(index int, why string) {
	if index < len(a.parts) && !a.parts[index].over {
		p := &a.parts[index]
		p.Problem, p.lost, a.end.At = why, true, max(a.end.At, a.fleet.now())
		a.cut()
		a.finish(p)
	}
}

func (a *Attack) finish(p *part) {
	p.over, p.MeanLag = true, p.lagTotal/time.Duration(max(p.Recorded, 1))
	if a.unfinished--; a.unfinished == 0 {
		delete(a.fleet.attacks, a.plan.Traffic)
		go a.sumUp()
	}
}

// sumUp may have to wait for a loss to be explained, and so runs without the mutex.
func (a *Attack) sumUp() {
	defer close(a.done)
	loss := a.fleet.Loss()
	a.fleet.mu.Lock()
	defer a.fleet.mu.Unlock()
	a.end.Traffic, a.end.At = a.plan.Traffic, max(a.end.At, a.began)
	var short []string
	for i, p := range a.parts {
		if p.lost {
			p.asked = max(p.Recorded, p.share.Among(a.dueInAll()))
		}
		a.end.Asked, a.end.Sent, a.end.MaxLag = a.end.Asked+p.asked, a.end.Sent+p.Recorded, max(a.end.MaxLag, p.MaxLag)
		if p.Problem != "" {
			short = append(short, fmt.Sprintf("Sender %s: %s.", a.fleet.members[i], p.Problem))
		}
	}
	switch {
	case loss != nil:
		a.end.Shortfall = loss.Error() + " The other senders were stopped."
	case a.overrun:
		a.end.Shortfall = "Results came faster than this machine could record them, so the senders were stopped; lower the rate, or give it more CPU."
	case len(short) > 1:
		a.end.Shortfall = fmt.Sprintf("%s In all, %d of the %d senders fell short.", short[0], len(short), len(a.parts))
	case len(short) == 1:
		a.end.Shortfall = short[0]
	}
}

// dueInAll counts the requests that the plan asked for up to the attack's end.
func (a *Attack) dueInAll() int64 {
	p := a.plan
	if p.Count > 0 {
		return p.Count
	}
	length := min(a.end.At, cmp.Or(a.until, a.end.At)) - a.began
	return schedule.Of(record.Traffic{Rate: p.Rate, EndRate: p.EndRate, Duration: p.Duration, Stages: p.Stages}).DueBefore(min(length, cmp.Or(p.Duration, length)))
}
