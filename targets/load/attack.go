// Package load sends HTTP/1.1 requests through vegeta's attacker and accounts for each of them.
//
// Latency counts from when a request was due, so a stalled target cannot hide behind a waiting
// sender. No request is resent or redirected, and no proxy is used.
//
// Deprecated: only breakertest itself needs this. It keeps working.
package load

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/breakertest/breakertest/reports/record"
)

// Attack is a Plan under way. Its methods are safe for concurrent use.
type Attack struct {
	clock *clock
	// offset is the start of the attack on the record's clock.
	offset time.Duration
	pacer  pacer
	pool   *pool
	share  Share
	stop   func()
	done   chan struct{}
	// claimed tells the pacer that a request has taken its Seq.
	claimed chan struct{}

	mu     sync.Mutex
	manner *manner
	// targeted counts the requests that have been given a target, and open has those of them that have not ended, by that count.
	targeted int64
	open     map[int64]*exchange
	ended    []record.Request
	lastBody string
	end      record.TrafficEnd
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
	manner, to, err := newManner(plan)
	if err != nil {
		return nil, err
	}
	ballast()
	a := &Attack{
		pool: newPool(to, plan.TLS, plan.Traffic), manner: manner, open: map[int64]*exchange{}, claimed: make(chan struct{}, 1),
		done: make(chan struct{}), end: record.TrafficEnd{Traffic: plan.Traffic}, clock: newClock(),
	}
	a.pool.tracing, a.share = plan.Tracing, plan.Share
	if !plan.StartAt.IsZero() {
		a.clock.began = plan.StartAt
	}
	if !plan.Epoch.IsZero() {
		a.offset = a.clock.began.Sub(plan.Epoch)
	}
	workers := MaxClients
	if plan.paced() {
		a.pacer = newRatePacer(plan, a.clock)
	} else {
		workers = cmp.Or(int(plan.Share.Size), max(plan.Clients, 1))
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
	manner, _, err := newManner(plan)
	if err != nil {
		return 0, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.manner = manner
	return a.share.seq(a.targeted), nil
}

// Stop sends nothing that is not yet due. Requests in flight run to their end.
func (a *Attack) Stop() { a.stop() }

// StopAt is Stop at a moment on the record's clock, so that all shares of a plan end alike.
func (a *Attack) StopAt(moment time.Duration) {
	if rate, paced := a.pacer.(*ratePacer); paced {
		rate.endBy(moment - a.offset)
	}
	time.AfterFunc(moment-a.offset-a.clock.now(), a.stop)
}

// Done is closed when the last request has ended and can be taken.
func (a *Attack) Done() <-chan struct{} { return a.done }

// InFlight counts the requests that were sent and have not ended.
func (a *Attack) InFlight() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.open)
}

// End waits for Done and sums up. Sent is the number of requests that Take gives in all.
// What Stop or a cancellation cut off does not count as asked for.
func (a *Attack) End() record.TrafficEnd {
	<-a.done
	return a.end
}

func (a *Attack) run(ctx context.Context, workers int) {
	defer close(a.done)
	defer a.clock.alarm.close()
	defer a.pool.close()

	attacker := vegeta.NewAttacker(
		vegeta.Client(&http.Client{Transport: &transport{ctx, a.pool, a.find}}),
		vegeta.Redirects(vegeta.NoFollow),
		vegeta.Workers(1),
		vegeta.MaxWorkers(uint64(workers)),
	)
	defer context.AfterFunc(ctx, func() {
		a.stop()
		attacker.Stop()
		a.pool.close()
	})()
	if a.clock.now() < 0 {
		a.clock.sleepUntil(0)
	}
	// A duration of 0 leaves the end to the pacer: the attacker would drop a backlog unseen.
	for result := range attacker.Attack(a.target, inOrder{a.pacer, a.claimed}, 0, "") {
		a.keep(result)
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

func (a *Attack) find(seq int64) *exchange {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.open[seq]
}

// keep makes a result into the record's form, whose clock starts when the request was due.
func (a *Attack) keep(result *vegeta.Result) {
	seq, sent := int64(result.Seq), result.Timestamp.Sub(a.clock.began)
	ended := sent + result.Latency

	a.mu.Lock()
	x := a.open[seq]
	delete(a.open, seq)
	// Most bodies repeat the one before, and need no memory of their own.
	if string(result.Body) != a.lastBody {
		a.lastBody = string(result.Body)
	}
	request := x.got
	request.Seq, request.Due, request.Lag, request.Latency = x.seq, a.offset+x.due, max(sent-x.due, 0), ended-min(x.due, sent)
	// net/http drops a redirect whose Location it cannot parse, and that is an answer all the same.
	if result.Code != 0 {
		request.Status, request.Body = int(result.Code), a.lastBody
	}
	if request.Status == 0 && request.Break == record.Unbroken {
		request.Break, request.Error = record.BreakResources, "a request could not be made from its target"
	}
	a.ended = append(a.ended, request)
	a.end.Sent++
	a.end.MaxLag = max(a.end.MaxLag, request.Lag)
	if request.Break == record.BreakResources {
		a.unsent++
		a.lack = request.Error
	}
	a.mu.Unlock()
	a.pacer.ended(ended)
}
