package load

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"
)

// maxIdle is below the keep-alive timeout of common servers, so that none closes a connection
// just as a request is put on it. That request would fail, since it is never resent.
const maxIdle = time.Second

// pool holds the connections of one attack.
type pool struct {
	addr string
	tls  *tls.Config

	mu sync.Mutex
	// idle is a stack, so the busiest connections are reused and the rest grow old at the bottom.
	idle []*conn
	// open is nil once the pool is closed.
	open map[*conn]struct{}
}

func newPool(to origin, config *tls.Config) *pool {
	p := &pool{addr: to.addr, open: map[*conn]struct{}{}}
	if to.secure {
		p.tls = cmp.Or(config, &tls.Config{}).Clone()
		p.tls.ServerName = cmp.Or(p.tls.ServerName, to.host)
		p.tls.NextProtos = []string{"http/1.1"}
		p.tls.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	}
	return p
}

func (p *pool) get(ctx context.Context, now, deadline time.Time) (*conn, error) {
	for c := p.pop(now); c != nil; c = p.pop(now) {
		if now.Sub(c.idleSince) < maxIdle && c.socket.quiet() {
			return c, nil
		}
		p.put(c, false)
	}
	return p.dial(ctx, deadline)
}

// pop prefers a connection that has grown too old, so that a burst's connections are let go.
func (p *pool) pop(now time.Time) (c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch last := len(p.idle) - 1; {
	case last < 0:
	case now.Sub(p.idle[0].idleSince) >= maxIdle:
		c, p.idle[0] = p.idle[0], nil
		p.idle = p.idle[1:]
	default:
		c, p.idle = p.idle[last], p.idle[:last]
	}
	return c
}

func (p *pool) put(c *conn, reusable bool) {
	c.idleSince = time.Now()
	p.mu.Lock()
	if reusable {
		p.idle = append(p.idle, c)
	} else {
		delete(p.open, c)
	}
	p.mu.Unlock()
	if !reusable {
		c.socket.Close()
	}
}

func (p *pool) dial(ctx context.Context, deadline time.Time) (*conn, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	dialer := net.Dialer{KeepAlive: -1}
	dialled, err := dialer.DialContext(ctx, "tcp", p.addr)
	if err != nil {
		return nil, err
	}
	socket, err := newSocket(dialled.(*net.TCPConn))
	var stream net.Conn = socket
	if err == nil && p.tls != nil {
		secured := tls.Client(socket, p.tls)
		stream, err = secured, secured.HandshakeContext(ctx)
	}
	if err != nil {
		dialled.Close()
		return nil, err
	}

	c := newConn(socket, stream)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		dialled.Close()
		return nil, net.ErrClosed
	}
	p.open[c] = struct{}{}
	return c, nil
}

// close also ends the requests in flight.
func (p *pool) close() {
	p.mu.Lock()
	open := p.open
	p.open, p.idle = nil, nil
	p.mu.Unlock()
	for c := range open {
		c.socket.Close()
	}
}
