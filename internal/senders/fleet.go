package senders

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/breakertest/breakertest/internal/printable"
	"github.com/breakertest/breakertest/reports/record"
)

// MaxCount bounds the senders of a run.
const MaxCount = 200

// Options describe a Fleet.
type Options struct {
	Cluster Cluster
	Count   int
	// Epoch is the zero of the run's clock.
	Epoch time.Time
	// Tokens are header values to put in the cluster's secret, and CA the authorities to trust, in PEM form.
	Tokens []string
	CA     []byte
}

// Fleet is a group of senders that are ready for orders. Once one is lost, it takes no more.
type Fleet struct {
	group   Group
	secret  secret
	clock   clock
	epoch   time.Time
	members []*member

	conversations sync.WaitGroup
	closing       atomic.Bool
	// Only the first loss is explained, since later ones may follow from it. whole ends with that explanation.
	firstLoss sync.Once
	whole     context.Context
	breakUp   context.CancelCauseFunc

	mu      sync.Mutex
	attacks map[int]*Attack
	stalls  []record.Stall
}

// Open starts the senders, and reads their clocks.
func Open(ctx context.Context, options Options) (*Fleet, error) {
	f := &Fleet{secret: newSecret(options.Tokens, options.CA), clock: newClock(), epoch: options.Epoch, attacks: map[int]*Attack{}}
	secretJSON, err := json.Marshal(f.secret)
	if err != nil {
		return nil, err
	}
	if f.group, err = options.Cluster.Start(ctx, options.Count, secretJSON); err != nil {
		return nil, err
	}
	f.whole, f.breakUp = context.WithCancelCause(context.Background())
	for _, pod := range f.group.Pods() {
		f.members = append(f.members, newMember(pod, f.clock))
	}
	for i, m := range f.members {
		f.conversations.Go(func() { f.lose(i, m.converse(f.secret.Key, func(r report) { f.take(i, r) })) })
	}
	err = f.each(ctx, len(f.members), func(ctx context.Context, _ int, m *member) (err error) {
		for i := 0; i < firstReadings && err == nil; i++ {
			err = m.readClock(ctx)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// each asks the first so many senders at once. If one is lost, the error explains that.
func (f *Fleet) each(ctx context.Context, count int, ask func(context.Context, int, *member) error) error {
	group, asking := errgroup.WithContext(ctx)
	for i, m := range f.members[:count] {
		group.Go(func() error { return ask(asking, i, m) })
	}
	if err := group.Wait(); !f.Broken() {
		return err
	}
	return f.Loss()
}

// Broken reports whether a sender has been lost.
func (f *Fleet) Broken() bool {
	return slices.ContainsFunc(f.members, func(m *member) bool { return m.alive.Err() != nil })
}

// Loss says which sender was lost and why, which may take a moment to find out. It is nil if none was.
func (f *Fleet) Loss() error {
	if !f.Broken() {
		return nil
	}
	<-f.whole.Done()
	return context.Cause(f.whole)
}

func (f *Fleet) take(from int, r report) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stalls = append(f.stalls, r.Stalls...)
	for _, batch := range r.Results {
		if a := f.attacks[batch.Traffic]; a != nil {
			a.add(from, batch.Items)
		}
	}
	for _, end := range r.Ends {
		if a := f.attacks[end.Traffic]; a != nil {
			a.endPart(from, end)
		}
	}
}

func (f *Fleet) lose(index int, cause error) {
	m, why := f.members[index], cause.Error()
	f.firstLoss.Do(func() {
		f.mu.Lock()
		for _, a := range f.attacks {
			a.cut()
		}
		f.mu.Unlock()
		if _, mendable := errors.AsType[SetupError](cause); mendable {
			f.breakUp(cause)
			return
		}
		what := "was lost"
		if _, other := errors.AsType[otherVersion](cause); other {
			what = "is of another version"
		} else if !f.closing.Load() {
			if fate := f.group.Fate(m.Pod); strings.Contains(fate, why) {
				why = fate
			} else if fate != "" {
				why += ", and " + fate
			}
		}
		f.breakUp(errors.New(printable.Text(fmt.Sprintf("Sender %s %s: %s.", m, what, why))))
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, a := range f.attacks {
		a.losePart(index, why)
	}
}

// Flush returns when every request that has ended by now can be taken, which also shows that no sender is lost.
func (f *Fleet) Flush(ctx context.Context) error {
	return f.each(ctx, len(f.members), func(ctx context.Context, _ int, m *member) error {
		_, err := m.ask(ctx, command{Verb: flush})
		return err
	})
}

// Stalls are the stretches in which some sender woke late under load. They may overlap.
func (f *Fleet) Stalls() []record.Stall {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clip(f.stalls)
}

// Close ends any load, and removes the senders.
func (f *Fleet) Close() error {
	f.closing.Store(true)
	for _, m := range f.members {
		m.drop(errors.New("the run ended"))
	}
	f.conversations.Wait()
	return f.group.Close()
}

func (f *Fleet) now() time.Duration { return time.Since(f.epoch) }
