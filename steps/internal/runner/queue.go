package runner

import (
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// queue hands out scenarios so that each worker starts as few systems as it can.
type queue struct {
	mu      sync.Mutex
	groups  [][]*Scenario
	started int
}

const (
	unplaced = -1
	// worthAStart is how much work a group must have left for a second system to speed it up.
	worthAStart = 20 * time.Second
)

// next returns a scenario from the worker's own group, or moves the worker to another group.
func (q *queue) next(place *int) *Scenario {
	q.mu.Lock()
	defer q.mu.Unlock()
	if *place == unplaced || len(q.groups[*place]) == 0 {
		if *place = q.choose(); *place == unplaced {
			return nil
		}
	}
	scenario := q.groups[*place][0]
	q.groups[*place] = q.groups[*place][1:]
	return scenario
}

func (q *queue) choose() int {
	if q.started < len(q.groups) {
		q.started++
		return q.started - 1
	}
	chosen, most := unplaced, worthAStart
	for i, group := range q.groups {
		var left time.Duration
		for _, scenario := range group {
			left += scenario.Estimate()
		}
		if left > most {
			chosen, most = i, left
		}
	}
	return chosen
}

// machine shares out the processors, so that a starting JVM or a heavy load does not disturb
// the timings of a scenario on another system.
type machine struct {
	shares *semaphore.Weighted
	size   int64
}

const (
	sharesPerCore = 4
	// A scenario that mostly waits takes one share, and anything heavy takes two cores.
	lightShares = 1
	heavyShares = 2 * sharesPerCore
)

func newMachine() *machine {
	size := int64(runtime.GOMAXPROCS(0)) * sharesPerCore
	return &machine{semaphore.NewWeighted(size), size}
}

func (m *machine) take(ctx context.Context, heavy bool) (release func(), err error) {
	shares := int64(lightShares)
	if heavy {
		shares = min(heavyShares, m.size)
	}
	if err := m.shares.Acquire(ctx, shares); err != nil {
		return nil, err
	}
	return func() { m.shares.Release(shares) }, nil
}
