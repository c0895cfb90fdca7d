package load

import (
	"math"
	"sync/atomic"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/breakertest/breakertest/internal/schedule"
)

// maxBurst is how many overdue requests go out before the answers that have arrived are read.
// Without that break a sender that is behind finds every worker busy, opens a connection for each
// request, falls further behind and collapses.
const maxBurst = 64

// pacer decides when vegeta's attacker sends, and remembers when each request was due. It does its
// waiting inside Pace, because the attacker's own sleep cannot be interrupted.
// All its times count from the start of the attack.
type pacer interface {
	vegeta.Pacer
	// claim is called once for each request, before the next Pace, and returns when it was due.
	claim(seq int64) time.Duration
	// ended is called once for each request as it ends.
	ended(at time.Duration)
	// stop lets no request go that is due later than now.
	stop()
	// outcome is called when the attacker is done.
	outcome(sent int64) (asked int64, shortfall string)
}

// clientPacer is the closed loop: a request is due when a client is ready for it.
type clientPacer struct {
	clock *clock
	count int64
	pause time.Duration
	// ready holds when each idle client is next due, and released that of the one that Pace last let go.
	ready    chan time.Duration
	released time.Duration
}

func newClientPacer(plan Plan, clients int, clock *clock) *clientPacer {
	p := &clientPacer{clock: clock, count: plan.Share.Among(plan.Count), pause: plan.Pause, ready: make(chan time.Duration, clients)}
	for range clients {
		p.ready <- 0
	}
	return p
}

func (p *clientPacer) Pace(_ time.Duration, hits uint64) (time.Duration, bool) {
	if int64(hits) == p.count {
		return 0, true
	}
	select {
	case <-p.clock.interrupted:
		return 0, true
	case due := <-p.ready:
		// In a large first wave, the breaks let the harness's own delay show as lag.
		if due > 0 && p.pause > 0 || due == 0 && hits%maxBurst == maxBurst-1 {
			p.clock.sleepUntil(due)
		}
		p.released = due
		return 0, p.clock.isInterrupted()
	}
}

func (p *clientPacer) Rate(time.Duration) float64         { return 0 }
func (p *clientPacer) claim(int64) time.Duration          { return p.released }
func (p *clientPacer) ended(at time.Duration)             { p.ready <- at + p.pause }
func (p *clientPacer) stop()                              { p.clock.interrupt() }
func (p *clientPacer) outcome(sent int64) (int64, string) { return sent, "" }

// ratePacer is the open loop: requests are due on a schedule, whatever became of earlier ones.
type ratePacer struct {
	schedule.Schedule
	clock *clock
	share Share
	// end is the moment before which requests are due; stop brings it forward.
	end      atomic.Int64
	inFlight atomic.Int64
	burst    int
	backlog  backlog
}

func newRatePacer(plan Plan, clock *clock) *ratePacer {
	p := &ratePacer{Schedule: plan.schedule(), clock: clock, share: plan.Share}
	p.end.Store(int64(plan.Duration))
	if plan.Duration == 0 {
		p.end.Store(math.MaxInt64)
	}
	return p
}

func (p *ratePacer) Pace(_ time.Duration, hits uint64) (time.Duration, bool) {
	seq := p.share.seq(int64(hits))
	due, now := p.Due(seq), p.clock.now()
	if !p.wanted(seq) {
		// The load lasts as long as was asked, even when its last request leaves earlier.
		p.clock.sleepUntil(time.Duration(p.end.Load()))
		return 0, true
	}
	if p.burst++; due > now || p.burst == maxBurst {
		p.clock.sleepUntil(due)
		p.burst, now = 0, p.clock.now()
	}
	if !p.wanted(seq) || now-time.Duration(p.end.Load()) > patience {
		return 0, true
	}
	p.backlog.observe(due, now, p.inFlight.Add(1))
	return 0, false
}

func (p *ratePacer) wanted(seq int64) bool {
	end := p.end.Load()
	return end == math.MaxInt64 || seq < p.DueBefore(time.Duration(end))
}

func (p *ratePacer) claim(seq int64) time.Duration { return p.Due(seq) }
func (p *ratePacer) ended(time.Duration)           { p.inFlight.Add(-1) }

func (p *ratePacer) stop() {
	p.endBy(max(p.clock.now(), 0))
	p.clock.interrupt()
}

func (p *ratePacer) endBy(moment time.Duration) { p.end.Store(min(p.end.Load(), int64(moment))) }

func (p *ratePacer) outcome(sent int64) (int64, string) {
	asked := max(sent, p.share.Among(p.DueBefore(time.Duration(p.end.Load()))))
	return asked, p.backlog.shortfall(asked, sent)
}
