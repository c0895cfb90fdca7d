package load

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/reports/record"
	"golang.org/x/net/http/httpguts"
)

// maxJoinedBody is the largest request body that is copied, to leave in one write with its header.
const maxJoinedBody = 4 << 10

// conn carries one request at a time.
type conn struct {
	socket *socket
	// stream is the socket, or TLS over it.
	stream    net.Conn
	attack    string
	tracing   *span.Tracing
	out       []byte
	responses responseReader
	idleSince time.Time
	reused    bool
	// fields is the last response's header, which lines spells out.
	fields http.Header
	lines  string
}

func newConn(socket *socket, stream net.Conn, attack string, tracing *span.Tracing) *conn {
	return &conn{socket: socket, stream: stream, attack: attack, tracing: tracing, responses: responseReader{in: bufio.NewReader(stream)}}
}

func (c *conn) exchange(request *http.Request, seq int64, into *record.Request, deadline time.Time) (reusable bool, err error) {
	if err := c.socket.SetDeadline(deadline); err != nil {
		return false, err
	}
	// A server may answer and close without reading the whole request, so a failed write is not
	// the outcome yet. If no answer came, the read fails too.
	writeErr := c.write(request, seq)
	reusable, err = c.responses.read(into, request.Method == http.MethodHead)
	return reusable && writeErr == nil && !httpguts.HeaderValuesContainsToken(request.Header["Connection"], "close"), err
}

func (c *conn) write(request *http.Request, seq int64) error {
	c.out = appendHead(c.out[:0], request, c.attack, c.tracing, seq)
	if size := int(request.ContentLength); size > 0 && size <= maxJoinedBody {
		head := len(c.out)
		c.out = slices.Grow(c.out, size)[:head+size]
		if _, err := io.ReadFull(request.Body, c.out[head:]); err != nil {
			return err
		}
	}
	_, err := c.stream.Write(c.out)
	if err == nil && request.ContentLength > maxJoinedBody {
		_, err = io.Copy(struct{ io.Writer }{c.stream}, request.Body)
	}
	return err
}

// header builds no new map for a header that repeats the one before.
func (c *conn) header(lines string) http.Header {
	if c.fields == nil || lines != c.lines {
		c.fields, c.lines = http.Header{}, lines
		for line := range strings.Lines(lines) {
			name, value, _ := strings.Cut(line[:len(line)-1], ": ")
			c.fields[name] = append(c.fields[name], value)
		}
	}
	return c.fields
}
