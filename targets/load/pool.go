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
		if c.socket.quiet() {
			return c, nil
		}
		p.discard(c)
	}
	return p.dial(ctx, deadline)
}

func (p *pool) pop(now time.Time) (c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 && now.Sub(p.idle[last].idleSince) < maxIdle {
		c, p.idle = p.idle[last], p.idle[:last]
	}
	return c
}

// put also closes one connection that has grown too old. Closing those of a burst all together
// would hold up the requests in flight.
func (p *pool) put(c *conn, now time.Time) {
	c.idleSince = now
	p.mu.Lock()
	p.idle = append(p.idle, c)
	oldest := p.idle[0]
	expired := now.Sub(oldest.idleSince) >= maxIdle
	if expired {
		p.idle[0], p.idle = nil, p.idle[1:]
	}
	p.mu.Unlock()
	if expired {
		p.discard(oldest)
	}
}

func (p *pool) discard(c *conn) {
	p.mu.Lock()
	delete(p.open, c)
	p.mu.Unlock()
	c.socket.Close()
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
