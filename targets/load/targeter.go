package load

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"
)

// manner is what requests carry and how long they wait.
type manner struct {
	targets []Target
	// turns is one round of the targets, and uses counts each target's turns in it.
	turns   []turn
	uses    []int64
	vary    func(target int, use int64) Target
	wait    time.Duration
	hangsUp bool
}

// turn is a target, and how often it has come up earlier in the round.
type turn struct {
	target int
	nth    int64
}

func newManner(plan Plan) (*manner, origin, error) {
	if len(plan.Targets) == 0 {
		return nil, origin{}, errors.New("there is no target to send requests to")
	}
	m := &manner{
		uses: make([]int64, len(plan.Targets)), vary: plan.Vary,
		wait: cmp.Or(plan.HangUpAfter, plan.Timeout, defaultTimeout), hangsUp: plan.HangUpAfter > 0,
	}
	var first origin
	for _, target := range plan.Targets {
		request, err := target.request()
		if err != nil {
			return nil, origin{}, err
		}
		to, err := originOf(request.URL)
		if err != nil {
			return nil, origin{}, err
		}
		if first = cmp.Or(first, to); to != first {
			return nil, origin{}, fmt.Errorf("targets must share one scheme and address, but there are both %s and %s", first.addr, to.addr)
		}
		target.Method, target.Header = request.Method, request.Header
		m.targets = append(m.targets, target)
	}
	for _, i := range plan.Round() {
		m.turns = append(m.turns, turn{i, m.uses[i]})
		m.uses[i]++
	}
	return m, first, nil
}

func (m *manner) target(seq int64) vegeta.Target {
	round, turn := seq/int64(len(m.turns)), m.turns[seq%int64(len(m.turns))]
	t := m.targets[turn.target]
	if m.vary != nil {
		t = m.vary(turn.target, round*m.uses[turn.target]+turn.nth)
	}
	return vegeta.Target{Method: t.Method, URL: t.URL, Header: t.Header, Body: t.Body}
}

// target is the attacker's Targeter. The attacker does not tell it the Seq, so Pace lets no request go
// until the one before has its target, and counting gives the same number.
func (a *Attack) target(into *vegeta.Target) error {
	x := &exchange{}
	a.mu.Lock()
	seq := a.share.seq(a.targeted)
	x.seq, x.due, x.manner, a.open[a.targeted] = seq, a.pacer.claim(seq), a.manner, x
	a.targeted++
	a.mu.Unlock()
	a.claimed <- struct{}{}
	*into = x.manner.target(seq)
	return nil
}

// inOrder is the pacer as the attacker sees it.
type inOrder struct {
	pacer
	claimed <-chan struct{}
}

func (p inOrder) Pace(elapsed time.Duration, hits uint64) (time.Duration, bool) {
	if hits > 0 {
		<-p.claimed
	}
	return p.pacer.Pace(elapsed, hits)
}
