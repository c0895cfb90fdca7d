package load

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"slices"
	"sort"
	"strconv"
	"sync"
	"time"

	"github.com/breakertest/breakertest/internal/span"
)

const (
	// maxIdle is below the keep-alive timeout of common servers, so that none closes a connection
	// just as a request is put on it. That request would fail, since it is never resent.
	maxIdle = time.Second
	// A connection rests between requests. When one follows an answer too closely, Reactor Netty can
	// stop reading the connection for good (https://github.com/reactor/reactor-netty/issues/4361).
	// At high rates the rest is cut short, so that it costs at most maxResting extra connections.
	minRest    = 50 * time.Millisecond
	maxResting = 32
	// A connection that has shown that its server keeps it open is not checked again so soon. A close in
	// that time could as well cross the request on the wire.
	justUsed = 2 * time.Millisecond
)

// pool holds the connections of one attack.
type pool struct {
	addr string
	tls  *tls.Config
	// attack is the same in every request, so it is spared the attacker's header maps.
	attack  string
	tracing span.Tracing

	mu sync.Mutex
	// idle has the longest idle first.
	idle []*conn
	// open is nil once the pool is closed.
	open map[*conn]struct{}
}

func newPool(to origin, config *tls.Config, traffic int) *pool {
	p := &pool{addr: to.addr, attack: strconv.Itoa(traffic), open: map[*conn]struct{}{}}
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
		if c.reused && now.Sub(c.idleSince) < justUsed || c.socket.quiet() {
			c.reused = true
			return c, nil
		}
		p.discard(c)
	}
	return p.dial(ctx, deadline)
}

// pop takes the youngest connection that has rested, so that those not needed grow old.
func (p *pool) pop(now time.Time) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	rested := sort.Search(len(p.idle), func(i int) bool { return now.Sub(p.idle[i].idleSince) < minRest })
	var chosen int
	switch {
	case rested > 0 && now.Sub(p.idle[rested-1].idleSince) < maxIdle:
		chosen = rested - 1
	case len(p.idle)-rested >= maxResting:
		chosen = rested
	default:
		return nil
	}
	c := p.idle[chosen]
	p.idle = slices.Delete(p.idle, chosen, chosen+1)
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

	c := newConn(socket, stream, p.attack, &p.tracing)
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
