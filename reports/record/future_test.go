package record

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// These tests write what a later release may, and read it with today's reader.

func frameOf(t *testing.T, k kind, payload []byte) []byte {
	t.Helper()
	frame, err := newFrame(k, payload)
	if err != nil {
		t.Fatal(err)
	}
	return frame
}

func readFrames(t *testing.T, frames ...[]byte) ([]Entry, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, FileName), append([]byte("breakertest record 2\n"), slices.Concat(frames...)...), 0o600); err != nil {
		t.Fatal(err)
	}
	var entries []Entry
	err := read(dir, func(entry Entry) bool {
		entries = append(entries, entry)
		return true
	})
	return entries, err
}

func TestAnUnknownKindIsSkippedUnlessItIsEssential(t *testing.T) {
	note := frameOf(t, kindNote, []byte(`{"text":"a"}`))
	got, err := readFrames(t, note, frameOf(t, 127, []byte("\x00spans")), note)
	if want := []Entry{Note{Text: "a"}, Note{Text: "a"}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("around an optional kind: read %+v, %v", got, err)
	}
	got, err = readFrames(t, note, frameOf(t, 128, nil), note)
	if len(got) != 1 || err == nil || !strings.Contains(err.Error(), "from a newer breakertest; upgrade") {
		t.Errorf("around an essential kind: read %+v, %v", got, err)
	}
}

func TestDamageInASkippedEntryIsReported(t *testing.T) {
	skipped := frameOf(t, 127, []byte("spans"))
	damaged := slices.Clone(skipped)
	damaged[len(damaged)-1]++
	if _, err := readFrames(t, skipped, damaged); err == nil || !strings.Contains(err.Error(), "damaged at byte 39") {
		t.Errorf("got %v", err)
	}
}

func TestUnknownFieldsAreIgnored(t *testing.T) {
	got, err := readFrames(t,
		frameOf(t, kindTraffic, []byte(`{"id":1,"senders":[{"pod":"a"}],"step":2}`)),
		frameOf(t, kindReading, []byte(`{"name":"a","unit":"s","values":{"b":1}}`)))
	want := []Entry{Traffic{ID: 1, Step: 2}, Reading{Name: "a", Values: map[string]float64{"b": 1}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestOptionalColumnsOfABatchAreSkipped(t *testing.T) {
	var queueTimes, senders packer
	queueTimes.numbers(1_500_000, 90)
	senders.text("pod-1", "")
	senders.text("pod-1", "pod-1")
	var columns packer
	for id, column := range []packer{queueTimes, senders} {
		columns.numbers(int64(id+100), int64(len(column.varints)), int64(len(column.texts)))
		columns.varints = slices.Concat(columns.varints, column.varints, column.texts)
	}

	for _, batch := range []Entry{
		Requests{Scenario: 1, Traffic: 2, Items: []Request{{Seq: 1, Status: 200, Body: "a"}, {Seq: 2, Status: 503, Body: "b"}}},
		Hits{Scenario: 1, Service: "ai", Items: []Hit{{At: 1, Path: "/a"}, {At: 2, Body: "b"}}},
		BreakerEvents{Scenario: 1, App: "gateway", Items: []BreakerEvent{{At: 1, Type: "SUCCESS"}, {At: 2, Error: "b"}}},
	} {
		frames, err := encode(batch)
		if err != nil {
			t.Fatal(err)
		}
		plain, err := decompressor().DecodeAll(frames[0][frameHeaderSize:], nil)
		if err != nil || int(binary.LittleEndian.Uint32(plain)) > len(plain) {
			t.Fatalf("%T is not laid out as documented: %v", batch, err)
		}
		later := frameOf(t, kind(frames[0][0]), compressor().EncodeAll(append(plain, columns.varints...), nil))
		if got, err := readFrames(t, later, frames[0]); err != nil || !reflect.DeepEqual(got, []Entry{batch, batch}) {
			t.Errorf("read %+v, %v", got, err)
		}
	}
}
