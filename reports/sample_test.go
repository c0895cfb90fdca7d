package reports

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

const ms = time.Millisecond

// sample writes made-up records whose every figure a test knows beforehand.
type sample struct {
	t       testing.TB
	dir     string
	writer  *record.Writer
	now     time.Duration
	id      int
	traffic int
}

func newSample(t testing.TB, shard string) *sample {
	t.Helper()
	return newShard(t, shard, "", 0)
}

func newShard(t testing.TB, shard, suite string, size int) *sample {
	t.Helper()
	s := &sample{t: t, dir: t.TempDir()}
	var err error
	if s.writer, err = record.Create(s.dir); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.writer.Close() })
	s.write(record.Run{Started: time.Now(), Version: "test", Machine: "linux/amd64", Runtime: "process", Seed: rand.Int64N(1e9), Shard: shard, Suite: suite, SuiteSize: size})
	return s
}

func (s *sample) write(entries ...record.Entry) {
	s.t.Helper()
	for _, entry := range entries {
		if err := s.writer.Write(entry); err != nil {
			s.t.Fatal(err)
		}
	}
}

// end finishes the run and returns its folder.
func (s *sample) end() string {
	s.write(record.RunEnd{At: s.now})
	return s.dir
}

func (s *sample) plan(name string, tags []string, steps ...string) *sample {
	s.id++
	line := 10 * s.id
	scenario := record.Scenario{ID: s.id, Feature: "aiCB", Name: name, File: "ai.feature", Line: line, Tags: tags, Rerun: fmt.Sprint("breakertest run ai.feature:", line)}
	for i, text := range steps {
		scenario.Steps = append(scenario.Steps, record.Step{Keyword: "Then ", Text: text, Line: line + i + 1})
	}
	s.write(scenario)
	return s
}

// begin starts the scenario planned last, and returns its time.
func (s *sample) begin() time.Duration {
	s.now += time.Second
	s.write(record.ScenarioStart{Scenario: s.id, At: s.now, Versions: map[string]string{"Spring Boot": "3.5.16"}}, s.transition(s.now, "", "CLOSED"))
	return s.now
}

func (s *sample) transition(at time.Duration, from, to string) record.Transition {
	return record.Transition{Scenario: s.id, At: at, App: "gateway", Breaker: "aiCB", From: from, To: to}
}

func (s *sample) step(index int, length time.Duration, end record.StepEnd) {
	s.write(record.StepStart{Scenario: s.id, Step: index, At: s.now})
	s.now += length
	end.Scenario, end.Step, end.At = s.id, index, s.now
	s.write(end)
}

func (s *sample) load(step int, rate float64, length time.Duration) {
	s.traffic++
	s.write(record.Traffic{
		ID: s.traffic, Scenario: s.id, Step: step, At: s.now, Targets: []string{"GET /api/ai/chat"}, BaseURL: "http://127.0.0.1:1",
		Rate: rate, EndRate: rate, Duration: length, Services: []string{"ai-service"}, Breakers: []string{"aiCB"},
	})
}

// send writes requests, with a breaker event for each and a hit for each attempt.
func (s *sample) send(requests ...record.Request) {
	hits := record.Hits{Scenario: s.id, Service: "ai-service", Instance: 1}
	events := record.BreakerEvents{Scenario: s.id, App: "gateway"}
	for _, r := range requests {
		events.Items = append(events.Items, record.BreakerEvent{At: r.Due + r.Latency, Took: r.Latency, Breaker: "aiCB", Type: "SUCCESS", Traffic: s.traffic, Seq: r.Seq})
		for range r.Attempts {
			hits.Items = append(hits.Items, record.Hit{At: r.Due, Traffic: s.traffic, Seq: r.Seq, Method: "GET", Path: "/chat", Status: r.Status})
		}
	}
	s.write(record.Requests{Scenario: s.id, Traffic: s.traffic, Items: requests}, hits, events)
}

var passed = record.StepEnd{Verdict: record.Passed}

// steady adds a scenario of equal requests, one after another.
func (s *sample) steady(name string, verdict record.Verdict, count int, latency time.Duration, tags ...string) *sample {
	s.plan(name, tags, "I send requests", `breaker "aiCB" is OPEN`).begin()
	s.load(0, 0, 0)
	var requests []record.Request
	for seq := range count {
		requests = append(requests, record.Request{
			Seq: int64(seq), Due: s.now + time.Duration(seq)*latency, Latency: latency, Status: 200, Body: "hello", EndedBy: record.ByUpstream, Attempts: 1,
		})
	}
	s.send(requests...)
	s.step(0, time.Duration(count)*latency, passed)
	s.write(record.TrafficEnd{Traffic: s.traffic, At: s.now, Asked: int64(count), Sent: int64(count)})
	s.step(1, ms, record.StepEnd{Verdict: verdict, Expected: "aiCB is OPEN", Observed: "aiCB is CLOSED", Cause: "500 is not counted"})
	s.write(record.ScenarioEnd{Scenario: s.id, At: s.now, Verdict: verdict})
	return s
}

// probe adds five requests that open the breaker, a wait of 30s, and a sixth that closes it.
func (s *sample) probe() *sample {
	start := s.plan("a probe closes it", nil, "I send 5 requests", "I wait 30s", "I send 1 request").begin()
	s.write(record.Fault{Scenario: s.id, At: start, Service: "ai-service", Text: "answers in turn: 200, 200, 200, 500, 500, 200"})
	s.load(0, 0, 0)
	for seq, status := range []int{200, 200, 200, 500, 500} {
		s.send(record.Request{
			Seq: int64(seq), Due: start + time.Duration(seq+1)*20*ms, Latency: time.Duration(seq+5) * ms, Status: status, Body: fmt.Sprint("body ", seq), EndedBy: record.ByUpstream, Attempts: 1,
		})
	}
	s.step(0, 110*ms, passed)
	s.write(s.transition(s.now, "CLOSED", "OPEN"))
	s.step(1, 30*time.Second, passed)
	s.load(2, 0, 0)
	s.send(record.Request{Due: s.now, Latency: 12 * ms, Status: 200, EndedBy: record.ByUpstream, Attempts: 1})
	s.write(s.transition(s.now, "OPEN", "HALF_OPEN"), s.transition(s.now+12*ms, "HALF_OPEN", "CLOSED"))
	s.step(2, 20*ms, passed)
	s.write(record.ScenarioEnd{Scenario: s.id, At: s.now, Verdict: record.Passed})
	return s
}

// The outage lasts 20s. The service fails from 5s to 12s, each call to it is then tried twice, and
// the breaker is open from 5s + toOpen until 15s. Three requests stand out.
const (
	outageLength = 20 * time.Second
	slowest      = 9 * time.Second
	fastest      = 20 * time.Microsecond
	rareStatus   = 418
)

func (s *sample) outage(rate int, toOpen time.Duration) *sample {
	start := s.plan("an outage", []string{"@headline"}, "background load", `"ai-service" answers 500`, `"ai-service" is healthy`).begin()
	fault, healed, closed := start+5*time.Second, start+12*time.Second, start+15*time.Second
	s.load(0, float64(rate), 0)
	random := rand.New(rand.NewPCG(1, 2))
	count := rate * int(outageLength/time.Second)
	var batch []record.Request
	for seq := range count {
		r := record.Request{Seq: int64(seq), Due: start + time.Duration(seq)*time.Second/time.Duration(rate), Header: "Content-Type: application/json\n"}
		r.Latency = time.Duration(math.Exp(random.NormFloat64()/2) * float64(2*ms))
		r.Body = fmt.Sprintf(`{"message":"AI 서비스를 일시적으로 사용할 수 없습니다.","timestamp":"2026-01-02T03:04:05.%d"}`, r.Due)
		switch {
		case r.Due < fault || r.Due >= closed:
			r.Status, r.EndedBy, r.Attempts, r.Latency = 200, record.ByUpstream, 1, r.Latency*10
		case r.Due < fault+toOpen:
			r.Status, r.EndedBy, r.Attempts, r.Source, r.Latency = 503, record.ByUpstream, 2, record.FromFallback, r.Latency*3
		default:
			r.Status, r.EndedBy, r.Source = 503, record.ByOpenBreaker, record.FromFallback
		}
		switch seq {
		case count / 10:
			r.Latency = slowest
		case count / 9:
			r.Latency = fastest
		case count / 8:
			r.Status = rareStatus
		}
		if batch = append(batch, r); len(batch) == 2500 || seq == count-1 {
			s.send(batch...)
			batch = batch[:0]
		}
	}
	s.step(0, 5*time.Second, passed)
	s.step(1, 7*time.Second, passed)
	s.step(2, 9*time.Second, passed)
	// These come after the requests that they explain, as they may in a real record.
	s.write(
		record.Fault{Scenario: s.id, At: fault, Service: "ai-service", Text: "answers 500"},
		record.Fault{Scenario: s.id, At: healed, Service: "ai-service", Text: "is healthy", Healthy: true},
		s.transition(closed, "HALF_OPEN", "CLOSED"), s.transition(fault+toOpen, "CLOSED", "OPEN"), s.transition(closed-20*ms, "OPEN", "HALF_OPEN"),
		record.Limit{Scenario: s.id, Label: "time limit", Value: 30 * time.Second},
		record.Limit{Scenario: s.id, Label: "p99", Value: 250 * ms, Asserted: true},
		record.TrafficEnd{Traffic: s.traffic, At: s.now, Asked: int64(count), Sent: int64(count)},
		record.ScenarioEnd{Scenario: s.id, At: s.now, Verdict: record.Passed},
	)
	return s
}

func draw(t testing.TB, runs ...string) Summary {
	t.Helper()
	summary, err := Draw(t.Context(), Options{Runs: runs, Out: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return summary
}
