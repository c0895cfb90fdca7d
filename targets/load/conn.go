package load

import (
	"bufio"
	"net"
	"strconv"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// maxJoinedBody is the largest request body that is copied, to leave in one write with its header.
const maxJoinedBody = 4 << 10

// conn carries one request at a time.
type conn struct {
	socket *socket
	// stream is the socket, or TLS over it.
	stream    net.Conn
	out       []byte
	responses responseReader
	idleSince time.Time
}

func newConn(socket *socket, stream net.Conn) *conn {
	return &conn{socket: socket, stream: stream, responses: responseReader{in: bufio.NewReader(stream)}}
}

func (c *conn) exchange(m *message, request *record.Request, deadline time.Time) (reusable bool, err error) {
	if err := c.socket.SetDeadline(deadline); err != nil {
		return false, err
	}
	// A server may answer and close without reading the whole request, so a failed write is not
	// the outcome yet. If no answer came, the read fails too.
	writeErr := c.write(m, request.Seq)
	reusable, err = c.responses.read(request, m.headOnly)
	return reusable && writeErr == nil && !m.closes, err
}

func (c *conn) write(m *message, seq int64) error {
	c.out = append(strconv.AppendInt(append(c.out[:0], m.head...), seq, 10), "\r\n\r\n"...)
	if len(m.body) <= maxJoinedBody {
		c.out = append(c.out, m.body...)
	}
	_, err := c.stream.Write(c.out)
	if err == nil && len(m.body) > maxJoinedBody {
		_, err = c.stream.Write(m.body)
	}
	return err
}
