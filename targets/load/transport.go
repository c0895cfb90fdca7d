package load

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// exchange is what the harness knows of a request, and vegeta's result does not.
type exchange struct {
	seq    int64
	due    time.Duration
	manner *manner
	// got has the header's lines in order, the length of a body that was not all kept, and how a response broke.
	got record.Request

	response http.Response
	body     keptBody
}

type keptBody struct{ strings.Reader }

func (*keptBody) Close() error { return nil }

// transport makes one attempt at each request. net/http and fasthttp both resend in some cases,
// which would falsify exact counts.
type transport struct {
	ctx  context.Context
	pool *pool
	// find gives the exchange of a Seq.
	find func(seq int64) *exchange
}

var errBroken = errors.New("no response came")

// RoundTrip reads the body too, so that a response keeps its status when the body breaks.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	seq, err := strconv.ParseInt(request.Header[seqHeader][0], 10, 64)
	if err != nil {
		return nil, err
	}
	x := t.find(seq)
	if x.seq != seq {
		// The attacker counts only its own share of the requests.
		request.Header[seqHeader][0] = strconv.FormatInt(x.seq, 10)
	}
	if t.send(request, x, time.Now()); x.got.Status == 0 {
		return nil, errBroken
	}
	x.body.Reset(x.got.Body)
	x.response.StatusCode, x.response.Body, x.response.ContentLength, x.response.Request = x.got.Status, &x.body, int64(len(x.got.Body)), request
	return &x.response, nil
}

// send returns when the request ended.
func (t *transport) send(request *http.Request, x *exchange, now time.Time) time.Time {
	deadline := now.Add(x.manner.wait)
	conn, err := t.pool.get(t.ctx, now, deadline)
	if err != nil {
		x.got.Break, x.got.Error = t.explain(x.manner, err, record.BreakConnect)
		return time.Now()
	}
	reusable, err := conn.exchange(request, x.seq, &x.got, deadline)
	ended := time.Now()
	if x.response.Header = conn.header(x.got.Header); err != nil {
		x.got.Break, x.got.Error = t.explain(x.manner, err, record.BreakConnection)
	}
	if reusable {
		t.pool.put(conn, ended)
	} else {
		t.pool.discard(conn)
	}
	return ended
}

// explain leaves port numbers out, so that requests that failed alike read alike.
func (t *transport) explain(m *manner, err error, otherwise record.Break) (record.Break, string) {
	timedOut := errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case t.ctx.Err() != nil:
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
	case errors.Is(err, errNoAddress), errors.Is(err, errAddressInUse):
		return record.BreakResources, "no local port is free: send fewer requests that each need a new connection"
	case errors.Is(err, errNoBuffers), errors.Is(err, syscall.ENOMEM):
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
