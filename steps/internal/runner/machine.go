package runner

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// machine shares out the processors, so that a starting JVM or a heavy load does not disturb
// the timings of a scenario on another system.
type machine struct {
	shares *semaphore.Weighted
	size   int64

	mu sync.Mutex
	// halfFull is the slot of a start that another may join.
	halfFull *startSlot
}

// startSlot is two cores on which up to two systems start. A start keeps little more than one busy,
// and nothing in it is timed.
type startSlot struct {
	take   func() (release func(), err error)
	starts int
}

const (
	sharesPerCore = 4
	// A scenario that mostly waits takes one share, and anything heavy takes two cores.
	lightShares = 1
	heavyShares = 2 * sharesPerCore
)

func newMachine(cores int) *machine {
	size := int64(cores) * sharesPerCore
	return &machine{shares: semaphore.NewWeighted(size), size: size}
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

func (m *machine) takeToStart(ctx context.Context) (release func(), err error) {
	m.mu.Lock()
	slot := m.halfFull
	m.halfFull = nil
	if slot == nil {
		slot = &startSlot{take: sync.OnceValues(func() (func(), error) { return m.take(ctx, true) })}
		if m.size >= heavyShares {
			m.halfFull = slot
		}
	}
	slot.starts++
	m.mu.Unlock()

	releaseSlot, err := slot.take()
	if err != nil {
		return nil, err
	}
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.halfFull == slot {
			m.halfFull = nil
		}
		if slot.starts--; slot.starts == 0 {
			releaseSlot()
		}
	}, nil
}
