package senders

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"io"
	"sync/atomic"
	"time"
)

const (
	// Each side speaks at least once in a heartbeat, and gives the other up after silenceLimit.
	heartbeat    = 250 * time.Millisecond
	silenceLimit = 6 * time.Second
	maxFrame     = 1 << 20
)

var errGarbled = errors.New("its stream is garbled")

// channel encrypts a stream, and notices when nothing comes over it. One goroutine may read, and one write.
type channel struct {
	stream io.ReadWriter
	cipher cipher.AEAD
	unread bytes.Reader
	heard  atomic.Bool
}

func newChannel(stream io.ReadWriter, key []byte) (*channel, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	c := &channel{stream: stream}
	c.cipher, err = cipher.NewGCMWithRandomNonce(block)
	return c, err
}

// Write sends frames that are small enough to show progress on a slow link.
func (c *channel) Write(plain []byte) (written int, err error) {
	for written < len(plain) {
		part := plain[written:min(written+maxFrame/16, len(plain))]
		size := len(part) + c.cipher.Overhead()
		frame := binary.BigEndian.AppendUint32(make([]byte, 0, 4+size), uint32(size))
		if _, err := c.stream.Write(c.cipher.Seal(frame, nil, part, nil)); err != nil {
			return written, err
		}
		written += len(part)
	}
	return written, nil
}

func (c *channel) Read(into []byte) (int, error) {
	for c.unread.Len() == 0 {
		var size uint32
		if err := binary.Read(c.stream, binary.BigEndian, &size); err != nil {
			return 0, err
		}
		if size > maxFrame {
			return 0, errGarbled
		}
		frame := make([]byte, size)
		if _, err := io.ReadFull(c.stream, frame); err != nil {
			return 0, err
		}
		plain, err := c.cipher.Open(frame[:0], nil, frame, nil)
		if err != nil {
			return 0, errGarbled
		}
		c.unread.Reset(plain)
		c.heard.Store(true)
	}
	return c.unread.Read(into)
}

// fallsSilent is false if ctx ends first. It counts heartbeats and not time, so that a pause of
// this process is not held against the other.
func (c *channel) fallsSilent(ctx context.Context) bool {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for silent := time.Duration(0); silent < silenceLimit; {
		select {
		case <-ctx.Done():
			return false
		case <-ticker.C:
		}
		if silent += heartbeat; c.heard.Swap(false) {
			silent = 0
		}
	}
	return true
}
