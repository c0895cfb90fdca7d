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
	"syscall"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// client makes one attempt at each request. net/http and fasthttp both resend in some cases,
// which would falsify exact counts.
type client struct {
	ctx      context.Context
	messages []message
	pool     *pool
	wait     time.Duration
	hangsUp  bool
}

func newClient(ctx context.Context, plan Plan) (*client, error) {
	messages, to, err := render(plan)
	if err != nil {
		return nil, err
	}
	return &client{
		ctx: ctx, messages: messages, pool: newPool(to, plan.TLS),
		wait: cmp.Or(plan.HangUpAfter, plan.Timeout, defaultTimeout), hangsUp: plan.HangUpAfter > 0,
	}, nil
}

// exchange sends the request with this Seq, fills in its outcome and returns when it ended.
func (c *client) exchange(request *record.Request, now time.Time) time.Time {
	deadline := now.Add(c.wait)
	conn, err := c.pool.get(c.ctx, now, deadline)
	if err != nil {
		request.Break, request.Error = c.explain(err, record.BreakConnect)
		return time.Now()
	}
	reusable, err := conn.exchange(&c.messages[request.Seq%int64(len(c.messages))], request, deadline)
	ended := time.Now()
	if err != nil {
		request.Break, request.Error = c.explain(err, record.BreakConnection)
	}
	if reusable {
		c.pool.put(conn, ended)
	} else {
		c.pool.discard(conn)
	}
	return ended
}

// explain leaves port numbers out, so that requests that failed alike read alike.
func (c *client) explain(err error, otherwise record.Break) (record.Break, string) {
	timedOut := errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case c.ctx.Err() != nil:
		return record.BreakGaveUp, "the harness cancelled the request"
	case timedOut && c.hangsUp:
		return record.BreakHangUp, fmt.Sprintf("the client hung up after %s", c.wait)
	case timedOut && otherwise == record.BreakConnect:
		return record.BreakGaveUp, fmt.Sprintf("the harness gave up after %s with no connection", c.wait)
	case timedOut:
		return record.BreakGaveUp, fmt.Sprintf("the harness gave up after %s with no complete response", c.wait)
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
