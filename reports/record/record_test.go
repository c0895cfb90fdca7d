package record_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// everyKind is the content of testdata/version-1. Do not change it: add to a later version's.
func everyKind() []record.Entry {
	const ms = time.Millisecond
	return []record.Entry{
		record.Run{Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Version: "v1", Machine: "linux/amd64", Runtime: "process", Seed: 7, Shard: "1/1"},
		record.Scenario{ID: 1, Feature: "aiCB", Name: "opens", Description: "차단기", File: "a.feature", Line: 3, Tags: []string{"@trap"}, Rerun: "breakertest run a.feature:3",
			Steps: []record.Step{{Keyword: "When", Text: "I send 2 requests", DocString: "a: b", Line: 4}}},
		record.ScenarioStart{Scenario: 1, At: ms, Profiles: []string{"quick"}, Overlays: []string{"a: b"}, Versions: map[string]string{"Java": "17"}},
		record.Transition{Scenario: 1, At: ms, App: "gateway", Breaker: "aiCB", To: "CLOSED"},
		record.StepStart{Scenario: 1, At: 2 * ms},
		record.Fault{Scenario: 1, At: 3 * ms, Service: "ai", Instance: 2, Path: "/**", Text: "answers 500"},
		record.Limit{Scenario: 1, Label: "p99", Value: time.Second, Asserted: true},
		record.Traffic{ID: 1, Scenario: 1, At: 4 * ms, Targets: []string{"GET /a"}, BaseURL: "http://127.0.0.1:1", Rate: 1, EndRate: 2.5, Duration: time.Second, Services: []string{"ai"}, Breakers: []string{"aiCB"}},
		record.Hits{Scenario: 1, Service: "ai", Instance: 2, Items: []record.Hit{
			{At: 6 * ms, Traffic: 1, Seq: 1, Method: "GET", Path: "/a?b", Header: "Accept: */*\n", Body: "hi", Reply: record.ReplyCutBody, Status: 500, Delay: ms},
			{At: 5 * ms, Method: "GET", Reply: record.ReplyHang},
		}},
		record.Requests{Scenario: 1, Traffic: 1, Items: []record.Request{
			{Seq: 1, Due: 5 * ms, Lag: 9, Latency: 3 * ms, Status: 503, Header: "A: b\n", Body: "\xff\x00", BodySize: 70, EndedBy: record.ByUpstream, Attempts: 2, Source: record.FromFallback},
			{Due: 4 * ms, Latency: 8 * ms, Break: record.BreakHangUp, Error: "hung up", Header: "A: b\n", EndedBy: record.ByClient},
		}},
		record.Stall{At: 9 * ms, Length: ms},
		record.Transition{Scenario: 1, At: 10 * ms, App: "gateway", Breaker: "aiCB", From: "CLOSED", To: "OPEN", Inferred: true},
		record.TrafficEnd{Traffic: 1, At: 12 * ms, Asked: 3, Sent: 2, MaxLag: 9, Shortfall: "fell behind"},
		record.StepEnd{Scenario: 1, At: 13 * ms, Verdict: record.Failed, Expected: "e", Observed: "o", Cause: "c"},
		record.ScenarioEnd{Scenario: 1, At: 14 * ms, Verdict: record.Failed, Problem: "p", Logs: map[string]string{"gateway": "log"}},
		record.RunEnd{At: 15 * ms, Interrupted: true, Problem: "stopped"},
	}
}

// addedInVersion2 has each kind of entry that version 1 lacks. Do not change it either.
func addedInVersion2() []record.Entry {
	const ms = time.Millisecond
	return []record.Entry{
		record.Clock{App: "gateway", Offset: -3 * ms, Uncertainty: ms},
		record.Note{At: ms, Text: "Netty's native transport was switched off"},
		record.Refusal{Scenario: 1, At: 2 * ms, App: "gateway", Address: "auth-token:8080", Count: 3},
		record.BreakerEvents{Scenario: 1, App: "gateway", Items: []record.BreakerEvent{
			{At: 8 * ms, Took: 3 * ms, Breaker: "aiCB", Type: "ERROR", Error: "java.io.IOException: reset", Traffic: 1, Seq: 1},
			{At: 7 * ms, Breaker: "aiCB", Type: "NOT_PERMITTED"},
		}},
		record.Reading{Scenario: 1, At: 9 * ms, App: "gateway", Source: "actuator", Name: "breaker aiCB", Text: "OPEN",
			Values: map[string]float64{"failure rate": 62.5, "limit": math.Inf(1)}},
		record.Reading{Scenario: 1, Source: "log", Name: "log", Text: "a line"},
	}
}

// version2 is the content of testdata/version-2.
func version2() []record.Entry {
	all := everyKind()
	return slices.Insert(all, len(all)-3, addedInVersion2()...)
}

func create(t testing.TB, entries ...record.Entry) (*record.Writer, string) {
	t.Helper()
	dir := t.TempDir()
	w, err := record.Create(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	write(t, w, entries...)
	return w, dir
}

func write(t testing.TB, w *record.Writer, entries ...record.Entry) {
	t.Helper()
	for _, entry := range entries {
		if err := w.Write(entry); err != nil {
			t.Error(err)
		}
	}
}

func readAll(dir string) ([]record.Entry, error) {
	entries := []record.Entry{}
	for entry, err := range record.Read(dir) {
		if err != nil {
			return entries, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func stored(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "version-2", record.FileName))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readBytes(t *testing.T, dir string, data []byte) ([]record.Entry, error) {
	t.Helper()
	path := filepath.Join(dir, record.FileName)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	// Some file systems wait for the disk when a file is overwritten.
	defer os.Remove(path)
	return readAll(dir)
}

func TestEveryEntryIsReadableBeforeTheWriterCloses(t *testing.T) {
	all := version2()
	_, dir := create(t, all...)
	if got, err := readAll(dir); err != nil || !reflect.DeepEqual(got, all) {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestARecordOfEachVersionOpensWhole(t *testing.T) {
	for dir, want := range map[string][]record.Entry{"testdata/version-1": everyKind(), "testdata/version-2": version2()} {
		if got, err := readAll(dir); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: read %+v, %v", dir, got, err)
		}
	}
}

func TestARecordCutAnywhereGivesTheEntriesBeforeTheCut(t *testing.T) {
	data, dir, all := stored(t), t.TempDir(), version2()
	for size := len("breakertest record 2\n"); size < len(data); size += 3 {
		got, err := readBytes(t, dir, data[:size])
		if err != nil || len(got) == len(all) || !reflect.DeepEqual(got, all[:len(got)]) {
			t.Fatalf("cut at %d: %d entries, %v", size, len(got), err)
		}
	}
}

func TestAnyDamagedByteIsReported(t *testing.T) {
	data, dir := stored(t), t.TempDir()
	for at := range data {
		damaged := slices.Clone(data)
		damaged[at] ^= 0x10
		if _, err := readBytes(t, dir, damaged); err == nil {
			t.Fatalf("damage at byte %d went unnoticed", at)
		}
	}
}

func TestOtherFilesGetAClearError(t *testing.T) {
	for content, want := range map[string]string{
		"":                         "is not a breakertest record",
		"<html>\n":                 "is not a breakertest record",
		"breakertest record 3\n":   "is a version 3 record, and this breakertest reads up to version 2; upgrade",
		"breakertest record 1\r\n": "line ends were converted",
		"breakertest record 1\n" + strings.Repeat("x", 20): "is damaged at byte 21",
	} {
		if _, err := readBytes(t, t.TempDir(), []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", content, err, want)
		}
	}
	if _, err := readAll(t.TempDir()); err == nil || !strings.Contains(err.Error(), "holds no run.record") {
		t.Errorf("empty folder: %v", err)
	}
}

func TestEachTrafficReadsBackWhileOthersWrite(t *testing.T) {
	w, _ := create(t)
	var group sync.WaitGroup
	for id := 1; id <= 3; id++ {
		group.Go(func() {
			var want []record.Request
			for range 3 {
				// Large enough to be cut into several frames.
				batch := requests(id, len(want), 4000)
				want = append(want, batch.Items...)
				write(t, w, batch, record.Hits{Scenario: id, Items: []record.Hit{{Traffic: id}}})
				var got []record.Request
				for request, err := range w.Requests(id) {
					if err != nil {
						t.Error(err)
					}
					got = append(got, request)
				}
				if !slices.Equal(got, want) {
					t.Errorf("traffic %d: read back %d requests that differ from the %d written", id, len(got), len(want))
				}
			}
			hits := 0
			for batch, err := range w.Hits(id) {
				if err == nil && batch.Items[0].Traffic == id {
					hits++
				}
			}
			if hits != 3 {
				t.Errorf("scenario %d: %d hits, want 3", id, hits)
			}
		})
	}
	group.Wait()
}

func TestBreakerEventsReadBackByScenario(t *testing.T) {
	// Large enough to be cut into several frames.
	want := make([]record.BreakerEvent, 100_000)
	for i := range want {
		want[i] = record.BreakerEvent{At: time.Duration(i * 20_000), Took: time.Duration(i), Breaker: "aiCB", Type: "SUCCESS", Traffic: 1, Seq: int64(i)}
	}
	w, _ := create(t, record.BreakerEvents{Scenario: 1, App: "other", Items: want[:1]}, record.BreakerEvents{Scenario: 2, App: "gateway", Items: want})
	var got []record.BreakerEvent
	for batch, err := range w.BreakerEvents(2) {
		if err != nil || batch.App != "gateway" {
			t.Fatalf("a batch of %q, %v", batch.App, err)
		}
		got = append(got, batch.Items...)
	}
	if !slices.Equal(got, want) {
		t.Errorf("read back %d events that differ from the %d written", len(got), len(want))
	}
}

func TestAMetricThatIsNotANumberIsStored(t *testing.T) {
	_, dir := create(t, record.Reading{Values: map[string]float64{"mean": math.NaN()}})
	if got, err := readAll(dir); err != nil || len(got) != 1 || !math.IsNaN(got[0].(record.Reading).Values["mean"]) {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestALostEntryFailsEveryLaterReadAndWrite(t *testing.T) {
	w, _ := create(t, requests(1, 0, 1))
	if w.Write(&record.Stall{}) == nil || w.Write(record.Stall{}) == nil || w.Err() == nil {
		t.Error("the error did not stick")
	}
	var last error
	for _, last = range w.Requests(1) {
	}
	if last == nil || w.Close() == nil {
		t.Error("incomplete evidence was read back, or closed, with no error")
	}
}

// requests are like a fallback's answers: the same header, and a body with a timestamp.
func requests(traffic, first, count int) record.Requests {
	batch := record.Requests{Scenario: traffic, Traffic: traffic}
	for seq := int64(first); seq < int64(first+count); seq++ {
		body := fmt.Sprintf(`{"error":"AI Service Unavailable","message":"AI 서비스를 일시적으로 사용할 수 없습니다.","timestamp":"2026-01-02T03:04:05.%09d"}`, seq*20011)
		batch.Items = append(batch.Items, record.Request{
			Seq: seq, Due: time.Duration(seq * 20_000), Lag: time.Duration(seq * 7919 % 90_001), Latency: time.Duration(seq * 104729 % 3_000_017), Status: 503,
			Header: "Content-Type: application/json\nContent-Length: 151\n", Body: body, BodySize: int64(len(body)), EndedBy: record.ByOpenBreaker,
		})
	}
	return batch
}

// BenchmarkWrite stores one second of load at 50,000 requests a second, so that its time per
// operation is the share of a core that recording takes.
func BenchmarkWrite(b *testing.B) {
	w, dir := create(b)
	w.Mask("a-secret-to-look-for")
	var second []record.Entry
	for i := range 20 {
		second = append(second, requests(1, i*2500, 2500))
	}
	for b.Loop() {
		write(b, w, second...)
	}
	info, err := os.Stat(filepath.Join(dir, record.FileName))
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(info.Size())/float64(b.N*50_000), "disk-B/request")
}
