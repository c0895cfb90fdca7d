// Package spanformat reads spans in Zipkin's v2 JSON and in OTLP, and sends them to a Zipkin server.
package spanformat

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/span"
)

const (
	maxUnpacked = 16 << 20
	mostTags    = 32
	longestText = 2 << 10
	// longestSpan keeps sums of times far from overflowing.
	longestSpan = 1000 * time.Hour
)

// Received is a span with the id of its trace.
type Received struct {
	Trace string
	span.Span
}

// Decode reads the body of a request to a collector's path. Times are counted from epoch, on the sender's clock.
func Decode(path, contentType string, body []byte, epoch time.Time) ([]Received, error) {
	body, err := unpacked(body)
	switch {
	case err != nil:
		return nil, err
	case strings.HasSuffix(path, "/v1/traces"):
		return fromOTLP(body, strings.Contains(contentType, "json"), epoch)
	}
	return fromZipkin(body, epoch)
}

// unpacked goes by gzip's first bytes, with which neither format can start.
func unpacked(body []byte) ([]byte, error) {
	if !bytes.HasPrefix(body, []byte{0x1f, 0x8b}) {
		return body, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body, err = io.ReadAll(io.LimitReader(reader, maxUnpacked+1)); len(body) > maxUnpacked {
		return nil, fmt.Errorf("a batch unpacks to more than the limit of %d MB", maxUnpacked>>20)
	}
	return body, err
}

// bounded leaves a long text out whole, since a secret that is cut short can no longer be masked.
func bounded(text string) string {
	if len(text) > longestText {
		return fmt.Sprintf("(%d bytes left out)", len(text))
	}
	return text
}

// add leaves out a span that has no place in time.
func add(spans []Received, trace string, s span.Span) []Received {
	if s.At.Abs() > longestSpan || s.Took < 0 || s.Took > longestSpan {
		return spans
	}
	s.ID, s.Parent, s.Kind = bounded(s.ID), bounded(s.Parent), bounded(s.Kind)
	s.Service, s.Peer, s.Name = bounded(s.Service), bounded(s.Peer), bounded(s.Name)
	tags := s.Tags
	s.Tags = nil
	for _, tag := range tags[:min(len(tags), mostTags)] {
		s.Tags = append(s.Tags, span.Tag{Name: bounded(tag.Name), Value: bounded(tag.Value)})
	}
	return append(spans, Received{trace, s})
}
