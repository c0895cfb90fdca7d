package load

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/breakertest/breakertest/reports/record"
)

const (
	// KeptBody is how many bytes of a response's body are recorded.
	KeptBody = 64 << 10
	// MaxResponseBody is how many bytes of a body are read before the harness gives up on it.
	MaxResponseBody = 32 << 20

	maxHeader     = 64 << 10
	longestRepeat = 1 << 10
	// A body that takes less came all at once.
	shortestStream = 100 * time.Microsecond
)

var (
	errEndlessBody   = fmt.Errorf("the harness stopped reading the response body at its limit of %d MB", MaxResponseBody>>20)
	errEndlessHeader = fmt.Errorf("the harness stopped reading the response header at its limit of %d KB", maxHeader>>10)
	errNotHTTP       = errors.New("the response is not valid HTTP")
)

// responseReader reads HTTP/1 responses straight into the record's form. Unlike net/http it builds
// no header map, and it allocates nothing for a response that repeats the one before.
type responseReader struct {
	in *bufio.Reader
	// text is the header or the body being read, and size is the whole length of that body.
	text []byte
	size int64
	// room is how many more bytes of header lines this response may have.
	room                 int
	lastHeader, lastBody string
	last                 head
	// firstByte is when the body began, unless it came in one piece.
	firstByte time.Time
}

// head is the start of a response as it came, and what it said.
type head struct {
	wire   []byte
	status int
	frame  framing
}

// framing is how a response says where it ends.
type framing struct {
	// length is -1 when it is not given.
	length          int64
	chunked, closes bool
}

// read fills in as much of the response as arrives.
func (r *responseReader) read(into *record.Request, headOnly bool) (reusable bool, err error) {
	r.room = maxHeader
	status, frame, err := r.readFinalHead()
	if err != nil {
		return false, err
	}
	into.Status, into.Header = status, r.lastHeader

	r.text, r.size, r.firstByte = r.text[:0], 0, time.Time{}
	switch {
	case status == http.StatusSwitchingProtocols:
		frame.closes = true
	case headOnly, status == http.StatusNoContent, status == http.StatusNotModified:
	case frame.chunked:
		err = r.readChunks()
	case frame.length >= 0:
		err = r.readBody(frame.length, false)
	default:
		frame.closes = true
		if err = r.readBody(math.MaxInt64, false); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	into.Body, into.BodySize = r.share(&r.lastBody), r.size
	if !r.firstByte.IsZero() {
		if streaming := time.Since(r.firstByte); streaming >= shortestStream {
			into.Streaming = streaming
		}
	}
	return err == nil && !frame.closes && r.in.Buffered() == 0, err
}

// readFinalHead passes over informational responses, and does not parse a head that repeats the one before.
func (r *responseReader) readFinalHead() (status int, frame framing, err error) {
	if _, err := r.in.Peek(1); err != nil {
		return 0, frame, err
	}
	arrived, _ := r.in.Peek(r.in.Buffered())
	if len(r.last.wire) > 0 && bytes.HasPrefix(arrived, r.last.wire) {
		_, _ = r.in.Discard(len(r.last.wire))
		return r.last.status, r.last.frame, nil
	}
	// Parsing rewrites the buffer, so the copy comes first.
	wire, room := append(r.last.wire[:0], arrived[:min(len(arrived), longestRepeat)]...), r.room
	r.last.wire = wire[:0]
	for status < http.StatusOK && status != http.StatusSwitchingProtocols {
		if status, frame, err = r.readHead(); err != nil {
			return 0, frame, err
		}
	}
	if size := room - r.room; size <= len(wire) {
		r.last = head{wire[:size], status, frame}
	}
	r.share(&r.lastHeader)
	return status, frame, nil
}

func (r *responseReader) share(last *string) string {
	if string(r.text) != *last {
		*last = string(r.text)
	}
	return *last
}

func (r *responseReader) readHead() (status int, frame framing, err error) {
	line, err := r.readLine()
	if err != nil {
		return 0, frame, err
	}
	version, rest, _ := bytes.Cut(line, []byte(" "))
	code, _, _ := bytes.Cut(rest, []byte(" "))
	old := string(version) == "HTTP/1.0"
	status, _ = strconv.Atoi(string(code))
	if !old && string(version) != "HTTP/1.1" || len(code) != 3 || status < http.StatusContinue {
		return 0, frame, errNotHTTP
	}

	r.text, frame = r.text[:0], framing{length: -1, closes: old}
	for {
		if line, err = r.readLine(); err != nil || len(line) == 0 {
			return status, frame, err
		}
		name, value, found := bytes.Cut(line, []byte(":"))
		if !found || !canonicalize(name) {
			return 0, frame, errNotHTTP
		}
		value = trimBlanks(value)
		if !frame.note(name, value) {
			return 0, frame, errNotHTTP
		}
		r.text = append(append(append(append(r.text, name...), ": "...), value...), '\n')
	}
}

// note reports whether the header is consistent with those before it.
func (f *framing) note(name, value []byte) bool {
	switch string(name) {
	case "Content-Length":
		length, err := strconv.ParseUint(string(value), 10, 63)
		agrees := f.length < 0 || f.length == int64(length)
		f.length = int64(length)
		return err == nil && agrees
	case "Transfer-Encoding":
		f.chunked = bytes.EqualFold(value, []byte("chunked"))
		return f.chunked
	case "Connection":
		f.closes = f.closes || string(value) != "keep-alive" && httpguts.HeaderValuesContainsToken([]string{string(value)}, "close")
	}
	return true
}

// canonicalize rewrites a header name in place as net/http spells it, and reports whether it is valid.
func canonicalize(name []byte) bool {
	const toLower = 'a' - 'A'
	startsWord := true
	for i, c := range name {
		switch {
		case 'a' <= c && c <= 'z':
			if startsWord {
				name[i] -= toLower
			}
		case 'A' <= c && c <= 'Z':
			if !startsWord {
				name[i] += toLower
			}
		case !httpguts.IsTokenRune(rune(c)):
			return false
		}
		startsWord = c == '-'
	}
	return len(name) > 0
}

func trimBlanks(text []byte) []byte { return bytes.Trim(text, " \t") }

// readLine returns a line without its ending, valid until the next read.
func (r *responseReader) readLine() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	for errors.Is(err, bufio.ErrBufferFull) && len(line) <= r.room {
		start := bytes.Clone(line)
		line, err = r.in.ReadSlice('\n')
		line = append(start, line...)
	}
	if r.room -= len(line); r.room < 0 {
		return nil, errEndlessHeader
	}
	if err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(line[:len(line)-1], []byte("\r")), nil
}

// readBody takes more to mean that this is not the last part of the body.
func (r *responseReader) readBody(length int64, more bool) error {
	for length > 0 {
		if _, err := r.in.Peek(1); err != nil {
			return err
		}
		if r.size == MaxResponseBody {
			return errEndlessBody
		}
		part, _ := r.in.Peek(int(min(int64(r.in.Buffered()), length, MaxResponseBody-r.size)))
		r.text = append(r.text, part[:min(len(part), KeptBody-len(r.text))]...)
		if r.size == 0 && (more || int64(len(part)) < length) {
			r.firstByte = time.Now()
		}
		r.size += int64(len(part))
		length -= int64(len(part))
		_, _ = r.in.Discard(len(part))
	}
	return nil
}

func (r *responseReader) readChunks() error {
	for {
		r.room = maxHeader
		line, err := r.readLine()
		if err != nil {
			return err
		}
		digits, _, _ := bytes.Cut(line, []byte(";"))
		length, err := strconv.ParseUint(string(trimBlanks(digits)), 16, 63)
		if err != nil {
			return errNotHTTP
		}
		if length == 0 {
			return r.skipTrailer()
		}
		if err := r.readBody(int64(length), true); err != nil {
			return err
		}
		if line, err = r.readLine(); err != nil {
			return err
		}
		if len(line) > 0 {
			return errNotHTTP
		}
	}
}

func (r *responseReader) skipTrailer() error {
	for {
		if line, err := r.readLine(); err != nil || len(line) == 0 {
			return err
		}
	}
}
