package load

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// client makes one attempt at each request. net/http and fasthttp both resend in some cases,
// which would falsify exact counts.
type client struct {
	ctx  context.Context
	pool *pool

	mu sync.Mutex
	// manners are in the order in which they began, and next is past every Seq that has taken one.
	manners []*manner
	next    int64
}

// manner is what requests carry and how long they wait, from one Seq on.
type manner struct {
	from     int64
	messages []message
	wait     time.Duration
	hangsUp  bool
}

func newClient(ctx context.Context, plan Plan) (*client, error) {
	messages, to, err := render(plan)
	if err != nil {
		return nil, err
	}
	c := &client{ctx: ctx, pool: newPool(to, plan.TLS)}
	c.adopt(plan, messages)
	return c, nil
}

func (c *client) adopt(plan Plan, messages []message) (from int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.manners = append(c.manners, &manner{c.next, messages, cmp.Or(plan.HangUpAfter, plan.Timeout, defaultTimeout), plan.HangUpAfter > 0})
	return c.next
}

func (c *client) mannerOf(seq int64) *manner {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.next = max(c.next, seq+1)
	last := len(c.manners) - 1
	for c.manners[last].from > seq {
		last--
	}
	return c.manners[last]
}

// exchange sends the request with this Seq, fills in its outcome and returns when it ended.
func (c *client) exchange(request *record.Request, now time.Time) time.Time {
	m := c.mannerOf(request.Seq)
	deadline := now.Add(m.wait)
	conn, err := c.pool.get(c.ctx, now, deadline)
	if err != nil {
		request.Break, request.Error = c.explain(m, err, record.BreakConnect)
		return time.Now()
	}
	reusable, err := conn.exchange(&m.messages[request.Seq%int64(len(m.messages))], request, deadline)
	ended := time.Now()
	if err != nil {
		request.Break, request.Error = c.explain(m, err, record.BreakConnection)
	}
	if reusable {
		c.pool.put(conn, ended)
	} else {
		c.pool.discard(conn)
	}
	return ended
}

// explain leaves port numbers out, so that requests that failed alike read alike.
func (c *client) explain(m *manner, err error, otherwise record.Break) (record.Break, string) {
	timedOut := errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case c.ctx.Err() != nil:
		return record.BreakGaveUp, "the harness cancelled the request"
	case timedOut && m.hangsUp:
		return record.BreakHangUp, fmt.Sprintf("the client hung up after %s", m.wait)
	case timedOut && otherwise == record.BreakConnect:
		return record.BreakGaveUp, fmt.Sprintf("the harness gave up after %s with no connection", m.wait)
	case timedOut:
		return record.BreakGaveUp, fmt.Sprintf("the harness gave up after %s with no complete response", m.wait)
	case errors.Is(err, errEndlessBody), errors.Is(err, errEndlessHeader):
		return record.BreakGaveUp, err.Error()
	case outOfFiles(err):
		return record.BreakResources, "too many open files: each request in flight needs one, so raise the limit with ulimit -n"
	case errors.Is(err, syscall.EADDRNOTAVAIL), errors.Is(err, syscall.EADDRINUSE):
		return record.BreakResources, "no local port is free: send fewer requests that each need a new connection"
	case errors.Is(err, syscall.ENOBUFS), errors.Is(err, syscall.ENOMEM):
		return record.BreakResources, "the system has no memory for another connection"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return otherwise, "the connection was closed before the response was complete"
	case untrusted:
		return otherwise, err.Error() + "; if a private CA signed it, name that CA's file in the harness file"
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	return otherwise, err.Error()
}

func outOfFiles(err error) bool {
	// The resolver keeps only the text of its cause.
	return errors.Is(err, syscall.ENFILE) || strings.Contains(err.Error(), syscall.EMFILE.Error())
}
