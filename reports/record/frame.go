package record

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// FileName is the name of the record in a run's out folder.
const FileName = "run.record"

// A record is the line "breakertest record VERSION", then frames. docs/reports.md has the layout.
const (
	signature = "breakertest record "
	version   = 2

	frameHeaderSize = 13
	maxFrameSize    = 64 << 20
)

type kind uint8

// The values are stored, so new ones go at the end.
const (
	kindRun kind = iota + 1
	kindRunEnd
	kindScenario
	kindScenarioStart
	kindScenarioEnd
	kindStepStart
	kindStepEnd
	kindFault
	kindTransition
	kindLimit
	kindStall
	kindTraffic
	kindTrafficEnd
	kindRequests
	kindHits
	kindBreakerEvents
	kindReading
	kindRefusal
	kindNote
	kindClock
	kindCheck
	kindCapacity
	kindTraces
	kindSenders
)

// firstEssentialKind starts the kinds without which a record would be misread. A reader skips
// an unknown kind below it, and stops at one from here on.
const firstEssentialKind kind = 128

var (
	errChecksum    = errors.New("a checksum does not match")
	errUnknownKind = errors.New("unknown kind of entry")
)

// newFrame wraps a payload. The header has a checksum of its own, so that a damaged length is
// never taken for a frame that a kill cut short.
func newFrame(k kind, payload []byte) ([]byte, error) {
	if len(payload) > maxFrameSize {
		return nil, fmt.Errorf("an entry of %d bytes is past the limit of %d MB", len(payload), maxFrameSize>>20)
	}
	frame := append(make([]byte, 0, frameHeaderSize+len(payload)), byte(k))
	frame = binary.LittleEndian.AppendUint32(frame, uint32(len(payload)))
	frame = binary.LittleEndian.AppendUint32(frame, crc32.ChecksumIEEE(payload))
	frame = binary.LittleEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
	return append(frame, payload...), nil
}

// readFrame returns the next entry and its size on disk. The error is io.EOF at the end of the
// input, even in the middle of a frame. The entry is nil if it is of a kind to skip.
func readFrame(r io.Reader) (Entry, int64, error) {
	var header [frameHeaderSize]byte
	if err := readFull(r, header[:]); err != nil {
		return nil, 0, err
	}
	size := binary.LittleEndian.Uint32(header[1:])
	if crc32.ChecksumIEEE(header[:9]) != binary.LittleEndian.Uint32(header[9:]) || size > maxFrameSize {
		return nil, 0, errChecksum
	}
	payload := make([]byte, size)
	if err := readFull(r, payload); err != nil {
		return nil, 0, err
	}
	if crc32.ChecksumIEEE(payload) != binary.LittleEndian.Uint32(header[5:]) {
		return nil, 0, errChecksum
	}
	entry, err := decode(kind(header[0]), payload)
	return entry, frameHeaderSize + int64(size), err
}

func readFull(r io.Reader, into []byte) error {
	_, err := io.ReadFull(r, into)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return io.EOF
	}
	return err
}

// encode gives an entry's frames: one, or several for a large batch.
func encode(entry Entry) ([][]byte, error) {
	var k kind
	switch e := entry.(type) {
	case Requests:
		return encodeRequests(e)
	case Hits:
		return encodeHits(e)
	case BreakerEvents:
		return encodeBreakerEvents(e)
	case Traces:
		return encodeTraces(e)
	case Run:
		k = kindRun
	case RunEnd:
		k = kindRunEnd
	case Scenario:
		k = kindScenario
	case ScenarioStart:
		k = kindScenarioStart
	case ScenarioEnd:
		k = kindScenarioEnd
	case StepStart:
		k = kindStepStart
	case StepEnd:
		k = kindStepEnd
	case Fault:
		k = kindFault
	case Transition:
		k = kindTransition
	case Limit:
		k = kindLimit
	case Stall:
		k = kindStall
	case Traffic:
		k = kindTraffic
	case TrafficEnd:
		k = kindTrafficEnd
	case Reading:
		k = kindReading
	case Refusal:
		k = kindRefusal
	case Note:
		k = kindNote
	case Clock:
		k = kindClock
	case Check:
		k = kindCheck
	case Capacity:
		k = kindCapacity
	case Senders:
		k = kindSenders
	default:
		return nil, fmt.Errorf("%w: %T", errUnknownKind, entry)
	}
	payload, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	frame, err := newFrame(k, payload)
	return [][]byte{frame}, err
}

func decode(k kind, payload []byte) (Entry, error) {
	switch k {
	case kindRequests:
		return decodeRequests(payload)
	case kindHits:
		return decodeHits(payload)
	case kindBreakerEvents:
		return decodeBreakerEvents(payload)
	case kindTraces:
		return decodeTraces(payload)
	case kindRun:
		return decodeJSON[Run](payload)
	case kindRunEnd:
		return decodeJSON[RunEnd](payload)
	case kindScenario:
		return decodeJSON[Scenario](payload)
	case kindScenarioStart:
		return decodeJSON[ScenarioStart](payload)
	case kindScenarioEnd:
		return decodeJSON[ScenarioEnd](payload)
	case kindStepStart:
		return decodeJSON[StepStart](payload)
	case kindStepEnd:
		return decodeJSON[StepEnd](payload)
	case kindFault:
		return decodeJSON[Fault](payload)
	case kindTransition:
		return decodeJSON[Transition](payload)
	case kindLimit:
		return decodeJSON[Limit](payload)
	case kindStall:
		return decodeJSON[Stall](payload)
	case kindTraffic:
		return decodeJSON[Traffic](payload)
	case kindTrafficEnd:
		return decodeJSON[TrafficEnd](payload)
	case kindReading:
		return decodeJSON[Reading](payload)
	case kindRefusal:
		return decodeJSON[Refusal](payload)
	case kindNote:
		return decodeJSON[Note](payload)
	case kindClock:
		return decodeJSON[Clock](payload)
	case kindCheck:
		return decodeJSON[Check](payload)
	case kindCapacity:
		return decodeJSON[Capacity](payload)
	case kindSenders:
		return decodeJSON[Senders](payload)
	}
	if k < firstEssentialKind {
		return nil, nil
	}
	return nil, errUnknownKind
}

func decodeJSON[E Entry](payload []byte) (Entry, error) {
	var entry E
	err := json.Unmarshal(payload, &entry)
	return entry, err
}
