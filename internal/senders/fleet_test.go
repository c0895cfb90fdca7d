package senders

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/load"
)

func keyOf(t testing.TB, secretJSON []byte) []byte {
	var s secret
	if err := json.Unmarshal(secretJSON, &s); err != nil {
		t.Error(err)
	}
	return s.Key
}

// madeUp answers each command as told, by a clock that is so far ahead.
func madeUp(t *testing.T, ahead time.Duration, answer func(command, *report)) *LocalCluster {
	return &LocalCluster{Serve: func(_ context.Context, _ int, stream net.Conn, secret []byte) {
		channel, own := greet(t, stream, keyOf(t, secret)), newClock()
		in, out := gob.NewDecoder(channel), gob.NewEncoder(channel)
		for c := (command{}); in.Decode(&c) == nil; c = (command{}) {
			r := report{Answers: c.ID, Clock: own.now() + ahead}
			answer(c, &r)
			_ = out.Encode(r)
		}
	}}
}

func open(t *testing.T, cluster Cluster, epoch time.Time) *Fleet {
	fleet, err := Open(t.Context(), Options{Cluster: cluster, Count: 1, Epoch: epoch})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { fleet.Close() })
	return fleet
}

func prepared(t *testing.T, fleet *Fleet, url string) *Attack {
	attack, err := fleet.Prepare(t.Context(), Order{Plan: load.Plan{Traffic: 1, Count: 5, Targets: []load.Target{{Method: "GET", URL: url}}}})
	if err != nil {
		t.Fatal(err)
	}
	return attack
}

func TestTheStartIsGivenOnTheSendersOwnClock(t *testing.T) {
	epoch, told := time.Now(), make(chan time.Duration, 1)
	attack := prepared(t, open(t, madeUp(t, time.Hour, func(c command, r *report) {
		if c.Verb == start {
			told <- c.Epoch
			r.Ends = []record.TrafficEnd{{Traffic: 1}}
		}
	}), epoch), "/")
	attack.Start(t.Context())
	const slack = 5 * time.Second
	if ahead := <-told - time.Duration(epoch.UnixNano()); (ahead - time.Hour).Abs() > slack {
		t.Errorf("the epoch was moved by %s for a clock that is an hour ahead", ahead)
	}
	if offset := attack.Senders().Items[0].Offset; (offset - time.Hour).Abs() > slack {
		t.Errorf("the recorded offset is %s", offset)
	}
}

func TestTheQuickestRecentReadingCounts(t *testing.T) {
	all := readings{}.with(newReading(0, 505, 10))
	for range keptReadings - 1 {
		all = all.with(newReading(0, 990, 100))
	}
	if best := all.best(); best != (reading{500, 10}) {
		t.Errorf("the best is %v", best)
	}
	if best := all.with(newReading(0, 625, 50)).best(); best != (reading{600, 50}) {
		t.Errorf("once the quickest is old, the best is %v", best)
	}
}

func TestResultsThatNeverArriveAreAShortfall(t *testing.T) {
	attack := prepared(t, open(t, madeUp(t, 0, func(c command, r *report) {
		if c.Verb == start {
			r.Results, r.Ends = []record.Requests{{Traffic: 1, Items: make([]record.Request, 4)}}, []record.TrafficEnd{{Traffic: 1, Asked: 5, Sent: 5}}
		}
	}), time.Now()), "/")
	attack.Start(t.Context())
	if end := attack.End(); end.Sent != 4 || !strings.Contains(end.Shortfall, "it sent 5 requests, and the results of 4 arrived") {
		t.Errorf("the end is %+v", end)
	}
}

func TestALateSenderSendsNothing(t *testing.T) {
	app := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
	defer app.Close()
	fleet := open(t, &LocalCluster{}, time.Now())
	attack := prepared(t, fleet, app.URL)
	// By this reading, the start lies a minute back on the sender's clock.
	m := fleet.members[0]
	m.mu.Lock()
	m.readings = readings{{offset: -time.Minute}}
	m.mu.Unlock()
	attack.Start(t.Context())
	if end := attack.End(); end.Asked != 5 || end.Sent != 0 || !attack.CutShort() || !strings.Contains(end.Shortfall, "late for the common start") {
		t.Errorf("the end is %+v", end)
	}
}

func TestASenderOfAnotherVersionIsRefused(t *testing.T) {
	cluster := &LocalCluster{Serve: func(_ context.Context, _ int, stream net.Conn, _ []byte) {
		fmt.Fprintln(stream, "breakertest v0.0.1 (sender protocol 0)")
	}}
	_, err := Open(t.Context(), Options{Cluster: cluster, Count: 2})
	if err == nil || !strings.Contains(err.Error(), `is of another version: it runs "breakertest v0.0.1`) || !cluster.Groups[0].Closed {
		t.Errorf("the error is %v, and closed is %t", err, cluster.Groups[0].Closed)
	}
}

func TestEachSideGivesUpOnASilentOther(t *testing.T) {
	secretJSON, _ := json.Marshal(newSecret(nil, nil))
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, ours) }()
		began := time.Now()
		if err := Serve(t.Context(), theirs, secretJSON); !errors.Is(err, errOrphaned) || time.Since(began) > 10*time.Second {
			t.Errorf("the sender ended after %s with: %v", time.Since(began), err)
		}
	})
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		go fmt.Fprintln(theirs, greeting())
		if err := newMember(Pod{Stream: ours}, newClock()).converse(keyOf(t, secretJSON), func(report) {}); !errors.Is(err, errSilent) {
			t.Errorf("the coordinator ended with: %v", err)
		}
	})
}

func TestAnIdleSenderIsKept(t *testing.T) {
	secretJSON, _ := json.Marshal(newSecret(nil, nil))
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		go func() { _ = Serve(t.Context(), theirs, secretJSON) }()
		m, enough := newMember(Pod{Stream: ours}, newClock()), errors.New("enough")
		time.AfterFunc(2*silenceLimit, func() { m.drop(enough) })
		if err := m.converse(keyOf(t, secretJSON), func(report) {}); !errors.Is(err, enough) {
			t.Error(err)
		}
	})
}

func TestNothingTravelsInPlainText(t *testing.T) {
	const token, other = "Bearer in-the-secret", "from-a-log-in"
	s := newSecret([]string{token}, nil)
	order := Order{Plan: load.Plan{Targets: []load.Target{{Header: http.Header{"A": {token, other}}}}}}
	sent := order.parcel(s)
	if sent.Targets[0].Header.Get("A") == token || order.Plan.Targets[0].Header.Get("A") != token {
		t.Errorf("the parcel has %v, and the order %v", sent.Targets, order.Plan.Targets)
	}
	var wire bytes.Buffer
	channel, _ := newChannel(&wire, s.Key)
	if err := gob.NewEncoder(channel).Encode(sent); err != nil || bytes.Contains(wire.Bytes(), []byte(other)) {
		t.Fatalf("the wire has %q: %v", wire.Bytes(), err)
	}
	var got parcel
	if err := gob.NewDecoder(channel).Decode(&got); err != nil || fmt.Sprint(got.plan(1, s).Targets[0].Header) != fmt.Sprint(order.Plan.Targets[0].Header) {
		t.Errorf("the sender got %v: %v", got.Targets, err)
	}
}

func TestAPodServesOneCoordinatorOnly(t *testing.T) {
	dir, err := os.MkdirTemp("", "")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	socket, file := filepath.Join(dir, "s"), filepath.Join(dir, "secret")
	secretJSON, _ := json.Marshal(newSecret(nil, nil))
	if err := os.WriteFile(file, secretJSON, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Listen(t.Context(), socket, file, time.Millisecond); err == nil || !strings.Contains(err.Error(), "no coordinator came") {
		t.Errorf("alone, it ended with: %v", err)
	}

	ended := make(chan error)
	go func() { ended <- Listen(t.Context(), socket, file, time.Minute) }()
	ours, theirs := net.Pipe()
	go func() { _ = Relay(t.Context(), socket, theirs, theirs) }()
	m := newMember(Pod{Stream: ours}, newClock())
	go func() { _ = m.converse(keyOf(t, secretJSON), func(report) {}) }()
	if err := m.readClock(t.Context()); err != nil {
		t.Fatal(err)
	}
	if second, err := net.Dial("unix", socket); err == nil {
		second.Close()
		t.Error("a second connection was taken")
	}
	m.drop(io.EOF)
	t.Log("the pod ended with:", <-ended)
}

func TestALastReportClaimsNoEnd(t *testing.T) {
	r := report{Answers: 7, Ends: []record.TrafficEnd{{Traffic: 1}}}
	if new(sender).giveUp(&r, errOrphaned); r.Answers != 0 || r.Ends != nil || r.Leaving == "" {
		t.Errorf("the report is %+v", r)
	}
}
