// Package load sends HTTP/1.1 requests through vegeta's attacker and accounts for each of them.
//
// Latency counts from when a request was due, so a stalled target cannot hide behind a waiting
// sender. No request is resent or redirected, and no proxy is used.
//
// Deprecated: only breakertest itself needs this. It keeps working.
package load

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/breakertest/breakertest/reports/record"
)

// Attack is a Plan under way. Its methods are safe for concurrent use.
type Attack struct {
	clock *clock
	// offset is the start of the attack on the record's clock.
	offset   time.Duration
	pacer    pacer
	client   *client
	stop     func()
	done     chan struct{}
	inFlight atomic.Int64

	mu    sync.Mutex
	ended []record.Request
	end   record.TrafficEnd
	// unsent counts the requests that ended in BreakResources, and lack is the error of the last.
	unsent int64
	lack   string
}

// ballast makes the collector run a few times a second under load, and not dozens of times, as it
// does for a heap this small. Raising GOGC would instead multiply the memory of hanging requests.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 16<<20) })

// Start begins to send. Cancelling ctx stops the attack and aborts the requests in flight.
func Start(ctx context.Context, plan Plan) (*Attack, error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	client, err := newClient(ctx, plan)
	if err != nil {
		return nil, err
	}
	ballast()
	a := &Attack{client: client, clock: newClock(), done: make(chan struct{}), end: record.TrafficEnd{Traffic: plan.Traffic}}
	if !plan.Epoch.IsZero() {
		a.offset = a.clock.began.Sub(plan.Epoch)
	}
	workers := MaxClients
	if plan.paced() {
		a.pacer = newRatePacer(plan, a.clock)
	} else {
		workers = max(plan.Clients, 1)
		a.pacer = newClientPacer(plan, workers, a.clock)
	}
	a.stop = sync.OnceFunc(a.pacer.stop)
	go a.run(ctx, workers)
	return a, nil
}

// Take returns the requests that have ended since the last Take. They stay in memory until taken.
func (a *Attack) Take() []record.Request {
	a.mu.Lock()
	defer a.mu.Unlock()
	taken := a.ended
	if len(taken) == 0 {
		return nil
	}
	a.ended = make([]record.Request, 0, len(taken)+len(taken)/8)
	return taken
}

// Amend takes the targets and the timeouts of a plan that is otherwise the same. It returns the Seq
// of the first request that follows them.
func (a *Attack) Amend(plan Plan) (from int64, err error) {
	messages, _, err := render(plan)
	if err != nil {
		return 0, err
	}
	return a.client.adopt(plan, messages), nil
}

// Stop sends nothing that is not yet due. Requests in flight run to their end.
func (a *Attack) Stop() { a.stop() }

// Done is closed when the last request has ended and can be taken.
func (a *Attack) Done() <-chan struct{} { return a.done }

// InFlight counts the requests that were sent and have not ended.
func (a *Attack) InFlight() int { return int(a.inFlight.Load()) }

// End waits for Done and sums up. Sent is the number of requests that Take gives in all.
// What Stop or a cancellation cut off does not count as asked for.
func (a *Attack) End() record.TrafficEnd {
	<-a.done
	return a.end
}

func (a *Attack) run(ctx context.Context, workers int) {
	defer close(a.done)
	defer a.clock.alarm.close()
	defer a.client.pool.close()

	attacker := vegeta.NewAttacker(
		vegeta.Client(&http.Client{Transport: transport{a}}),
		vegeta.Workers(1),
		vegeta.MaxWorkers(uint64(workers)),
	)
	defer context.AfterFunc(ctx, func() {
		a.stop()
		attacker.Stop()
		a.client.pool.close()
	})()
	// The requests are rendered already, so all that the attacker's own must carry is the Seq.
	blank := func(*vegeta.Target) error { return nil }
	// A duration of 0 leaves the end to the pacer: the attacker would drop a backlog unseen.
	for range attacker.Attack(blank, a.pacer, 0, "") {
	}

	a.stop()
	a.end.At = a.offset + a.clock.now()
	a.end.Asked = a.end.Sent
	if ctx.Err() == nil {
		a.end.Asked, a.end.Shortfall = a.pacer.outcome(a.end.Sent)
	}
	if a.unsent > 0 {
		a.end.Shortfall = fmt.Sprintf("%d of %d requests never left the harness: %s", a.unsent, a.end.Sent, a.lack)
	}
}

func (a *Attack) send(seq int64) {
	a.inFlight.Add(1)
	due := a.pacer.claim(seq)
	sent := a.clock.now()
	request := record.Request{Seq: seq, Due: a.offset + due, Lag: max(sent-due, 0)}
	ended := a.client.exchange(&request, a.clock.began.Add(sent)).Sub(a.clock.began)
	request.Latency = ended - min(due, sent)

	a.mu.Lock()
	a.ended = append(a.ended, request)
	a.end.Sent++
	a.end.MaxLag = max(a.end.MaxLag, request.Lag)
	if request.Break == record.BreakResources {
		a.unsent++
		a.lack = request.Error
	}
	a.mu.Unlock()
	a.inFlight.Add(-1)
	a.pacer.ended(ended)
}

// transport is where the attacker's workers enter. Outcomes are recorded here and not taken from
// vegeta's results, which lose the status of a broken body and the kind of an error.
type transport struct{ attack *Attack }

var recorded = &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	seq, err := strconv.ParseInt(request.Header[seqHeader][0], 10, 64)
	if err != nil {
		return nil, err
	}
	t.attack.send(seq)
	return recorded, nil
}
