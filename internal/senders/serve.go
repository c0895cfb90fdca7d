package senders

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/load"
)

const (
	reportInterval = 50 * time.Millisecond
	// A sender that is told to start later than this sends nothing, since catching up would be a burst that nobody asked for.
	lateLimit = time.Second
	// mostUnreported bounds the results that wait for a slow stream.
	mostUnreported = 500_000
	// stallNotice is how long it takes to notice a stall that has ended.
	stallNotice = 20 * time.Millisecond
	// queuedCommands is more than come while a report is being written.
	queuedCommands = 1024
)

var (
	errReleased = errors.New("the coordinator closed the stream")
	errOrphaned = fmt.Errorf("it heard nothing from the coordinator for %s", silenceLimit)
	errBacklog  = errors.New("its results came faster than the stream to the coordinator took them; lower the rate, or run breakertest nearer to the cluster")
)

// sender carries out one coordinator's commands. Its fields belong to the goroutine of run.
type sender struct {
	secret secret
	clock  clock
	tls    *tls.Config
	users  *users.Table

	prepared map[int]load.Plan
	running  map[int]*running
	// ends are those of loads that never began.
	ends []record.TrafficEnd
	// epoch is the zero of the run's clock, as of the latest start.
	epoch time.Duration

	// ended wakes run when a load has, and stalls are on the sender's clock.
	ended  chan struct{}
	stalls chan record.Stall
}

type running struct {
	*load.Attack
	abort context.CancelFunc
	// over is closed when the load has ended, and any stall in it has been noticed.
	over chan struct{}
}

// Serve sends what the coordinator on the stream asks for, until that closes the stream or falls silent, or ctx ends.
func Serve(ctx context.Context, stream io.ReadWriteCloser, secretJSON []byte) error {
	defer stream.Close()
	// The greeting comes first, since another version's secret may be unreadable.
	if _, err := fmt.Fprintln(stream, greeting()); err != nil {
		return err
	}
	s := &sender{
		clock: newClock(), prepared: map[int]load.Plan{}, running: map[int]*running{},
		ended: make(chan struct{}, 1), stalls: make(chan record.Stall, queuedCommands),
	}
	if json.Unmarshal(secretJSON, &s.secret) != nil {
		return errors.New("the secret is not one that breakertest wrote")
	}
	if len(s.secret.CA) > 0 {
		s.tls = &tls.Config{RootCAs: x509.NewCertPool()}
		s.tls.RootCAs.AppendCertsFromPEM(s.secret.CA)
	}
	channel, err := newChannel(stream, s.secret.Key)
	if err != nil {
		return err
	}

	var helpers sync.WaitGroup
	defer helpers.Wait()
	sending, leave := context.WithCancelCause(context.WithoutCancel(ctx))
	defer leave(nil)
	defer context.AfterFunc(ctx, func() { leave(errors.New("it was told to stop")) })()
	commands := make(chan command, queuedCommands)
	go func() { leave(receive(sending, channel, commands)) }()
	helpers.Go(func() { load.WatchStalls(sending, s.clock.made, s.noteStall) })
	helpers.Go(func() {
		if channel.fallsSilent(sending) {
			leave(errOrphaned)
		}
		// A last report gets this long, should the stream be stuck.
		time.AfterFunc(time.Second, func() { stream.Close() })
	})
	if err := s.run(sending, commands, gob.NewEncoder(channel)); !errors.Is(context.Cause(sending), errReleased) {
		return err
	}
	return nil
}

func receive(ctx context.Context, from io.Reader, commands chan<- command) error {
	for decoder := gob.NewDecoder(from); ; {
		var c command
		if err := decoder.Decode(&c); errors.Is(err, io.EOF) {
			return errReleased
		} else if err != nil {
			return err
		}
		select {
		case commands <- c:
		case <-ctx.Done():
			return nil
		}
	}
}

// noteStall leaves out the node's pressure, which other pods may cause without delaying this one.
func (s *sender) noteStall(stall record.Stall) {
	if stall.At += s.clock.at(s.clock.made); stall.Own && len(s.stalls) < cap(s.stalls) {
		s.stalls <- stall
	}
}

func (s *sender) run(ctx context.Context, commands <-chan command, out *gob.Encoder) error {
	ticker := time.NewTicker(reportInterval)
	defer ticker.Stop()
	for {
		var r report
		var leaving error
		select {
		case c := <-commands:
			if r = s.obey(ctx, c); c.Verb != ping {
				leaving = s.gather(&r)
			}
		case <-ticker.C:
			leaving = s.gather(&r)
		case <-s.ended:
			leaving = s.gather(&r)
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			leaving = context.Cause(ctx)
		}
		if leaving != nil {
			s.giveUp(&r, leaving)
		}
		if err := out.Encode(r); leaving != nil {
			return leaving
		} else if err != nil {
			return err
		}
	}
}

func (s *sender) obey(ctx context.Context, c command) report {
	r := report{Answers: c.ID, Clock: s.clock.now()}
	var err error
	switch attack := s.running[c.Traffic]; {
	case c.Verb == prepare:
		s.prepared[c.Traffic] = s.unpack(c)
	case c.Verb == start:
		if err := s.start(ctx, c); err != nil {
			s.ends = append(s.ends, record.TrafficEnd{Traffic: c.Traffic, Shortfall: err.Error()})
		}
	case c.Verb == amend:
		if plan := s.unpack(c); attack != nil {
			r.From, err = attack.Amend(plan)
		}
	case c.Verb == stop && attack != nil:
		attack.StopAt(c.At)
	case c.Verb == abort && attack != nil:
		attack.abort()
	}
	if err != nil {
		r.Refusal = err.Error()
	}
	return r
}

func (s *sender) unpack(c command) load.Plan {
	if c.Order.SameUsers {
		c.Order.Users = s.users
	}
	s.users = c.Order.Users
	return c.Order.plan(c.Traffic, s.secret)
}

func (s *sender) start(ctx context.Context, c command) error {
	plan := s.prepared[c.Traffic]
	delete(s.prepared, c.Traffic)
	s.epoch, plan.Epoch, plan.StartAt, plan.TLS = c.Epoch, s.clock.time(c.Epoch), s.clock.time(c.Epoch+c.At), s.tls
	if late := time.Since(plan.StartAt); late > lateLimit {
		return fmt.Errorf("it was %s late for the common start, and so sent nothing", judge.Brief(late))
	}
	ctx, cancel := context.WithCancel(ctx)
	attack, err := load.Start(ctx, plan)
	if err != nil {
		cancel()
		return err
	}
	over := make(chan struct{})
	s.running[c.Traffic] = &running{attack, cancel, over}
	go func() {
		defer cancel()
		<-attack.Done()
		time.Sleep(stallNotice)
		close(over)
		select {
		case s.ended <- struct{}{}:
		default:
		}
	}()
	return nil
}

func (s *sender) gather(r *report) (err error) {
	loaded := len(s.running) > 0
	r.Ends, s.ends = append(r.Ends, s.ends...), nil
	for traffic, attack := range s.running {
		select {
		case <-attack.over:
			r.Ends = append(r.Ends, attack.End())
			delete(s.running, traffic)
		default:
		}
		if results := attack.Take(); len(results) > 0 {
			r.Results = append(r.Results, record.Requests{Traffic: traffic, Items: results})
			if len(results) > mostUnreported {
				err = errBacklog
			}
		}
	}
	for len(s.stalls) > 0 {
		if stall := <-s.stalls; loaded {
			stall.At -= s.epoch
			r.Stalls = append(r.Stalls, stall)
		}
	}
	return err
}

// giveUp reports what is known, but no end, by which a load that was cut off would look whole.
func (s *sender) giveUp(r *report, why error) {
	for _, attack := range s.running {
		attack.abort()
		<-attack.Done()
	}
	_ = s.gather(r)
	r.Answers, r.Ends, r.Leaving = 0, nil, why.Error()
}
