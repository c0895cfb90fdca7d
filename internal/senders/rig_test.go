package senders

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"testing"
)

// LocalCluster runs senders in this process, each behind a socket of its own.
type LocalCluster struct {
	// Serve takes the place of the real one, if set.
	Serve func(ctx context.Context, index int, stream net.Conn, secret []byte)
	// Refusal is the error of every Start, if set.
	Refusal error
	// OnClose, if set, is called as a group is removed.
	OnClose func()

	mu     sync.Mutex
	Groups []*LocalGroup
}

type LocalGroup struct {
	Secret []byte
	Closed bool

	cluster *LocalCluster
	pods    []Pod
	ends    []net.Conn
	stops   []context.CancelFunc
	running sync.WaitGroup
}

func (c *LocalCluster) Start(_ context.Context, count int, secret []byte) (Group, error) {
	if c.Refusal != nil {
		return nil, c.Refusal
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	g := &LocalGroup{cluster: c, Secret: secret}
	for i := range count {
		ours, dialErr := net.Dial("tcp", listener.Addr().String())
		theirs, acceptErr := listener.Accept()
		if err := errors.Join(dialErr, acceptErr); err != nil {
			return nil, err
		}
		ctx, stop := context.WithCancel(context.Background())
		g.pods, g.ends, g.stops = append(g.pods, Pod{fmt.Sprint("pod-", i), "here", ours}), append(g.ends, theirs), append(g.stops, stop)
		g.running.Go(func() {
			if c.Serve != nil {
				c.Serve(ctx, i, theirs, secret)
			} else {
				_ = Serve(ctx, theirs, secret)
			}
		})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Groups = append(c.Groups, g)
	return g, nil
}

// Kill cuts off a sender of the first group, and Evict tells it to stop.
func (c *LocalCluster) Kill(index int)  { c.first().ends[index].Close() }
func (c *LocalCluster) Evict(index int) { c.first().stops[index]() }

func (c *LocalCluster) first() *LocalGroup {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Groups[0]
}

func (g *LocalGroup) Pods() []Pod     { return g.pods }
func (g *LocalGroup) Fate(Pod) string { return "its pod is gone" }

func (g *LocalGroup) Close() error {
	if g.cluster.OnClose != nil {
		g.cluster.OnClose()
	}
	g.running.Wait()
	g.Closed = true
	return nil
}

// greet begins a made-up sender.
func greet(t testing.TB, stream io.ReadWriter, key []byte) *channel {
	fmt.Fprintln(stream, greeting())
	c, err := newChannel(stream, key)
	if err != nil {
		t.Error(err)
	}
	return c
}
