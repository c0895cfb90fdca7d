package senders

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/breakertest/breakertest/internal/users"
)

const (
	greetingLimit = 30 * time.Second
	firstReadings = 8
)

var errSilent = fmt.Errorf("nothing was heard from it for %s", silenceLimit)

// member is the coordinator's side of one sender.
type member struct {
	Pod
	clock  clock
	outbox chan command
	// alive ends when the stream does, and its cause says how.
	alive context.Context
	drop  context.CancelCauseFunc

	mu       sync.Mutex
	lastID   int64
	waiting  map[int64]chan report
	readings readings
	// users are those that the sender holds.
	users *users.Table
}

func newMember(pod Pod, clock clock) *member {
	m := &member{Pod: pod, clock: clock, outbox: make(chan command, queuedCommands), waiting: map[int64]chan report{}}
	m.alive, m.drop = context.WithCancelCause(context.Background())
	context.AfterFunc(m.alive, func() { pod.Stream.Close() })
	return m
}

func (m *member) String() string { return fmt.Sprintf("%s on node %s", m.Name, m.Node) }

// otherVersion is the greeting of a sender that this coordinator cannot work with.
type otherVersion string

func (v otherVersion) Error() string {
	return fmt.Sprintf("it runs %.80q, and this is %q; build senders.image from this version", string(v), greeting())
}

// converse passes on each report until the stream ends, and returns why it did.
func (m *member) converse(key []byte, take func(report)) error {
	overdue := time.AfterFunc(greetingLimit, func() { m.drop(fmt.Errorf("it did not answer within %s", greetingLimit)) })
	in := bufio.NewReader(m.Stream)
	line, err := in.ReadSlice('\n')
	overdue.Stop()
	if said := strings.TrimSpace(string(line)); err == nil && said != greeting() {
		err = otherVersion(said)
	}
	if err == nil {
		err = m.exchange(in, key, take)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("its stream ended")
	}
	m.drop(err)
	return context.Cause(m.alive)
}

func (m *member) exchange(in io.Reader, key []byte, take func(report)) error {
	channel, err := newChannel(struct {
		io.Reader
		io.Writer
	}{in, m.Stream}, key)
	if err != nil {
		return err
	}
	go m.write(gob.NewEncoder(channel))
	go func() {
		if channel.fallsSilent(m.alive) {
			m.drop(errSilent)
		}
	}()
	for decoder := gob.NewDecoder(channel); ; {
		var r report
		if err := decoder.Decode(&r); err != nil {
			return err
		}
		if take(r); r.Leaving != "" {
			return errors.New(r.Leaving)
		}
		m.mu.Lock()
		if answer := m.waiting[r.Answers]; answer != nil {
			answer <- r
			delete(m.waiting, r.Answers)
		}
		m.mu.Unlock()
	}
}

// write leaves a broken stream to the reader, which may have results yet to read.
func (m *member) write(out *gob.Encoder) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case c := <-m.outbox:
			_ = out.Encode(c)
		case <-ticker.C:
			go func() { _ = m.readClock(m.alive) }()
		case <-m.alive.Done():
			return
		}
	}
}

func (m *member) post(c command) {
	select {
	case m.outbox <- c:
	case <-m.alive.Done():
	}
}

// ask returns once the answer, and all that was reported before it, has been taken.
func (m *member) ask(ctx context.Context, c command) (report, error) {
	answer := make(chan report, 1)
	m.mu.Lock()
	m.lastID++
	c.ID, m.waiting[m.lastID] = m.lastID, answer
	if c.Order != nil {
		held := m.users
		if m.users = c.Order.Users; held == m.users {
			c.Order.Users, c.Order.SameUsers = nil, true
		}
	}
	m.mu.Unlock()
	m.post(c)
	select {
	case r := <-answer:
		if r.Refusal != "" {
			return r, fmt.Errorf("sender %s: %s", m, r.Refusal)
		}
		return r, nil
	case <-m.alive.Done():
		return report{}, context.Cause(m.alive)
	case <-ctx.Done():
		return report{}, context.Cause(ctx)
	}
}

func (m *member) readClock(ctx context.Context) error {
	asked := m.clock.now()
	r, err := m.ask(ctx, command{Verb: ping})
	if err != nil {
		return err
	}
	latest := newReading(asked, r.Clock, m.clock.now())
	m.mu.Lock()
	defer m.mu.Unlock()
	m.readings = m.readings.with(latest)
	return nil
}

func (m *member) bestReading() reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.readings.best()
}
