package record

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
)

// A batch is cut into frames of about this size before compression, which bounds a reader's memory.
const batchFrameSize = 512 << 10

const numbersPerRequest, numbersPerHit, numbersPerEvent = 13, 10, 7

var errMalformed = errors.New("a batch is malformed")

// The options are constants that the library accepts, so neither constructor can fail.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(batchFrameSize))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxFrameSize))
		return decoder
	})
)

func encodeRequests(batch Requests) ([][]byte, error) {
	head := func(p *packer) { p.numbers(int64(batch.Scenario), int64(batch.Traffic)) }
	return pack(kindRequests, batch.Items, head, func(p *packer, r, last *Request) {
		p.numbers(r.Seq-last.Seq, int64(r.Due-last.Due), int64(r.Lag), int64(r.Latency), int64(r.Status),
			int64(r.Break), r.BodySize, int64(r.EndedBy), int64(r.Attempts), int64(r.Source))
		p.text(r.Error, last.Error)
		p.text(r.Header, last.Header)
		p.text(r.Body, last.Body)
		p.column = binary.AppendVarint(p.column, int64(r.Streaming))
	})
}

func decodeRequests(payload []byte) (Entry, error) {
	u := newUnpacker(payload)
	batch := Requests{Scenario: int(u.number()), Traffic: int(u.number())}
	batch.Items = unpack(u, numbersPerRequest, func(last *Request) Request {
		return Request{
			Seq: last.Seq + u.number(), Due: last.Due + u.duration(), Lag: u.duration(), Latency: u.duration(),
			Status: int(u.number()), Break: Break(u.number()), BodySize: u.number(), EndedBy: Ender(u.number()),
			Attempts: int(u.number()), Source: Source(u.number()),
			Error: u.text(last.Error), Header: u.text(last.Header), Body: u.text(last.Body),
		}
	})
	if u.openColumn(streamingColumn) {
		for i := range batch.Items {
			batch.Items[i].Streaming = u.duration()
		}
	}
	return batch, u.err
}

func encodeHits(batch Hits) ([][]byte, error) {
	head := func(p *packer) {
		p.numbers(int64(batch.Scenario), int64(batch.Instance))
		p.text(batch.Service, "")
	}
	return pack(kindHits, batch.Items, head, func(p *packer, h, last *Hit) {
		p.numbers(int64(h.At-last.At), int64(h.Traffic), h.Seq-last.Seq, int64(h.Reply), int64(h.Status), int64(h.Delay))
		p.text(h.Method, last.Method)
		p.text(h.Path, last.Path)
		p.text(h.Header, last.Header)
		p.text(h.Body, last.Body)
	})
}

func decodeHits(payload []byte) (Entry, error) {
	u := newUnpacker(payload)
	batch := Hits{Scenario: int(u.number()), Instance: int(u.number()), Service: u.text("")}
	batch.Items = unpack(u, numbersPerHit, func(last *Hit) Hit {
		return Hit{
			At: last.At + u.duration(), Traffic: int(u.number()), Seq: last.Seq + u.number(),
			Reply: Reply(u.number()), Status: int(u.number()), Delay: u.duration(),
			Method: u.text(last.Method), Path: u.text(last.Path), Header: u.text(last.Header), Body: u.text(last.Body),
		}
	})
	return batch, u.err
}

func encodeBreakerEvents(batch BreakerEvents) ([][]byte, error) {
	head := func(p *packer) {
		p.numbers(int64(batch.Scenario))
		p.text(batch.App, "")
	}
	return pack(kindBreakerEvents, batch.Items, head, func(p *packer, e, last *BreakerEvent) {
		p.numbers(int64(e.At-last.At), int64(e.Took), int64(e.Traffic), e.Seq-last.Seq)
		p.text(e.Breaker, last.Breaker)
		p.text(e.Type, last.Type)
		p.text(e.Error, last.Error)
	})
}

func decodeBreakerEvents(payload []byte) (Entry, error) {
	u := newUnpacker(payload)
	batch := BreakerEvents{Scenario: int(u.number()), App: u.text("")}
	batch.Items = unpack(u, numbersPerEvent, func(last *BreakerEvent) BreakerEvent {
		return BreakerEvent{
			At: last.At + u.duration(), Took: u.duration(), Traffic: int(u.number()), Seq: last.Seq + u.number(),
			Breaker: u.text(last.Breaker), Type: u.text(last.Type), Error: u.text(last.Error),
		}
	})
	return batch, u.err
}

// packer keeps numbers and text apart, since each compresses better among its own kind.
type packer struct{ varints, texts, column []byte }

// streamingColumn is the id of the optional column of a batch of requests. One that is all zeros is left out.
const streamingColumn = 1

func (p *packer) numbers(values ...int64) {
	for _, v := range values {
		p.varints = binary.AppendVarint(p.varints, v)
	}
}

const sameAsLast = -1

func (p *packer) text(s, last string) {
	if s == last {
		p.numbers(sameAsLast)
		return
	}
	p.numbers(int64(len(s)))
	p.texts = append(p.texts, s...)
}

func pack[T Request | Hit | BreakerEvent](k kind, items []T, head func(*packer), item func(p *packer, this, last *T)) ([][]byte, error) {
	var frames [][]byte
	var p packer
	for len(items) > 0 {
		p = packer{p.varints[:0], p.texts[:0], p.column[:0]}
		head(&p)
		for last := new(T); len(items) > 0 && len(p.varints)+len(p.texts) < batchFrameSize; items = items[1:] {
			item(&p, &items[0], last)
			last = &items[0]
		}
		plain := make([]byte, 0, 4+len(p.varints)+len(p.texts))
		plain = binary.LittleEndian.AppendUint32(plain, uint32(len(p.varints)))
		plain = append(append(plain, p.varints...), p.texts...)
		if slices.ContainsFunc(p.column, func(b byte) bool { return b != 0 }) {
			var head packer
			head.numbers(streamingColumn, int64(len(p.column)), 0)
			plain = append(append(plain, head.varints...), p.column...)
		}
		if len(plain) > maxFrameSize {
			return nil, errors.New("an item of a batch is too large to record")
		}
		frame, err := newFrame(k, compressor().EncodeAll(plain, nil))
		if err != nil {
			return nil, err
		}
		frames = append(frames, frame)
	}
	return frames, nil
}

// unpacker gives zeros after its first error. It moves offsets, not slices, which would cost a
// write barrier for every number.
type unpacker struct {
	varints          []byte
	texts            string
	varintAt, textAt int
	err              error
}

func newUnpacker(payload []byte) *unpacker {
	plain, err := decompressor().DecodeAll(payload, nil)
	if err != nil || len(plain) < 4 {
		return &unpacker{err: errMalformed}
	}
	split, rest := int64(binary.LittleEndian.Uint32(plain)), plain[4:]
	if split > int64(len(rest)) || split > 2*batchFrameSize {
		return &unpacker{err: errMalformed}
	}
	return &unpacker{varints: rest[:split], texts: string(rest[split:])}
}

func (u *unpacker) number() int64 {
	value, size := binary.Varint(u.varints[u.varintAt:])
	if size <= 0 {
		*u = unpacker{err: errMalformed}
		return 0
	}
	u.varintAt += size
	return value
}

func (u *unpacker) duration() time.Duration { return time.Duration(u.number()) }

func (u *unpacker) text(last string) string {
	size := u.number()
	if size == sameAsLast {
		return last
	}
	if size < 0 || size > int64(len(u.texts)-u.textAt) {
		*u = unpacker{err: errMalformed}
		return ""
	}
	u.textAt += int(size)
	return u.texts[u.textAt-int(size) : u.textAt]
}

// openColumn has number read from the column with this id, if there is one.
func (u *unpacker) openColumn(id int64) bool {
	for rest := []byte(u.texts[u.textAt:]); len(rest) > 0; {
		head := unpacker{varints: rest}
		found, varints, texts := head.number(), head.number(), head.number()
		if rest = rest[head.varintAt:]; head.err != nil || varints < 0 || texts < 0 || varints > int64(len(rest))-texts {
			u.err = errMalformed
			return false
		}
		if found == id {
			u.varints, u.varintAt = rest[:varints], 0
			return true
		}
		rest = rest[varints+texts:]
	}
	return false
}

// unpack leaves unread whatever follows the last item's text. That is the place of optional
// columns, which give each item further fields.
func unpack[T Request | Hit | BreakerEvent](u *unpacker, numbersPerItem int, item func(last *T) T) []T {
	// Each varint has one byte below 0x80, its last.
	numbers := 0
	for _, b := range u.varints {
		numbers += int(^b >> 7)
	}
	items := make([]T, 0, numbers/numbersPerItem)
	for last := new(T); u.varintAt < len(u.varints); last = &items[len(items)-1] {
		items = append(items, item(last))
	}
	return items
}
