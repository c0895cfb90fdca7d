package load

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

func serve(t *testing.T, handler http.HandlerFunc) []Target {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return []Target{{Method: http.MethodGet, URL: server.URL + "/"}}
}

func answerOK(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") }
func hang(_ http.ResponseWriter, r *http.Request)     { <-r.Context().Done() }

func start(t *testing.T, ctx context.Context, plan Plan) *Attack {
	t.Helper()
	attack, err := Start(ctx, plan)
	if err != nil {
		t.Fatal(err)
	}
	return attack
}

// finish returns the requests by Seq, having checked what holds for every attack.
func finish(t *testing.T, attack *Attack) ([]record.Request, record.TrafficEnd) {
	t.Helper()
	end := attack.End()
	requests := attack.Take()
	slices.SortFunc(requests, func(a, b record.Request) int { return cmp.Compare(a.Seq, b.Seq) })
	if int64(len(requests)) != end.Sent || attack.InFlight() != 0 || attack.Take() != nil {
		t.Fatalf("%d requests taken and %d in flight after %+v", len(requests), attack.InFlight(), end)
	}
	for i, r := range requests {
		if r.Seq != int64(i) || r.Lag < 0 || r.Lag > end.MaxLag || r.Latency < r.Lag || r.Due+r.Latency > end.At {
			t.Fatalf("request %d is %+v, in %+v", i, r, end)
		}
	}
	return requests, end
}

func run(t *testing.T, plan Plan) ([]record.Request, record.TrafficEnd) {
	t.Helper()
	return finish(t, start(t, t.Context(), plan))
}

func wantAll(t *testing.T, requests []record.Request, count, status int, broke record.Break) {
	t.Helper()
	if len(requests) != count {
		t.Fatalf("got %d requests, want %d", len(requests), count)
	}
	for _, r := range requests {
		if r.Status != status || r.Break != broke {
			t.Fatalf("request %d has status %d and break %d (%s), want %d and %d", r.Seq, r.Status, r.Break, r.Error, status, broke)
		}
	}
}

func await(t *testing.T, what string, met func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !met(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}

func TestOneAfterAnother(t *testing.T) {
	t.Parallel()
	const pause = 5 * time.Millisecond
	var arrived atomic.Int64
	targets := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if want := strconv.FormatInt(arrived.Add(1)-1, 10); r.Header.Get(seqHeader) != want || r.Header.Get(attackHeader) != "7" {
			t.Errorf("request %s has the header %v", want, r.Header)
		}
		_, _ = io.WriteString(w, r.URL.Path)
	})
	targets = append(targets, Target{URL: targets[0].URL + "b"})

	requests, end := run(t, Plan{Traffic: 7, Epoch: time.Now().Add(-time.Hour), Targets: targets, Count: 20, Pause: pause})

	wantAll(t, requests, 20, 200, record.Unbroken)
	if end.Traffic != 7 || end.Asked != 20 || end.Shortfall != "" || requests[0].Due < time.Hour {
		t.Errorf("got %+v, with the first request due at %s", end, requests[0].Due)
	}
	for i, r := range requests[1:] {
		if last := requests[i]; r.Due != last.Due+last.Latency+pause || r.Body != []string{"/b", "/"}[i%2] {
			t.Errorf("%+v follows %+v", r, last)
		}
	}
}

func TestClientsOverlapExactly(t *testing.T) {
	t.Parallel()
	for _, plan := range []Plan{{Count: 50, Clients: 50}, {Count: 40, Clients: 4}} {
		var arrived, active atomic.Int64
		together := make(chan struct{})
		plan.Targets = serve(t, func(http.ResponseWriter, *http.Request) {
			defer active.Add(-1)
			if active.Add(1) > int64(plan.Clients) {
				t.Errorf("more than %d requests at once", plan.Clients)
			}
			if arrived.Add(1) == int64(plan.Clients) {
				close(together)
			}
			<-together
		})
		requests, _ := run(t, plan)
		wantAll(t, requests, int(plan.Count), 200, record.Unbroken)
		if first, last := requests[0], requests[plan.Clients-1]; plan.Count == 50 && first.Due != last.Due {
			t.Errorf("requests sent at once were due at %s and %s", first.Due, last.Due)
		}
	}
}

func TestRateSendsEveryRequestOnItsSchedule(t *testing.T) {
	t.Parallel()
	var arrived atomic.Int64
	targets := serve(t, func(http.ResponseWriter, *http.Request) { arrived.Add(1) })

	requests, end := run(t, Plan{Targets: targets, Rate: 200, Duration: 500 * time.Millisecond})

	wantAll(t, requests, 100, 200, record.Unbroken)
	if end.Asked != 100 || arrived.Load() != 100 || end.At < 500*time.Millisecond {
		t.Errorf("%d arrived of %+v", arrived.Load(), end)
	}
	for i, r := range requests {
		if want := time.Duration(i) * 5 * time.Millisecond; r.Due != want {
			t.Fatalf("request %d was due at %s, want %s", i, r.Due, want)
		}
	}
}

func TestFrozenTargetShowsInLatencyAndIsNoShortfall(t *testing.T) {
	t.Parallel()
	var freeze sync.RWMutex
	var frozen, thawed time.Duration
	epoch := time.Now()
	targets := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get(seqHeader) == "50" {
			freeze.Lock()
			frozen = time.Since(epoch)
			time.Sleep(time.Second)
			thawed = time.Since(epoch)
			freeze.Unlock()
		}
		freeze.RLock()
		defer freeze.RUnlock()
	})

	requests, end := run(t, Plan{Epoch: epoch, Targets: targets, Rate: 200, Duration: 2 * time.Second})

	wantAll(t, requests, 400, 200, record.Unbroken)
	if end.Shortfall != "" {
		t.Errorf("the harness took the blame: %s", end.Shortfall)
	}
	freeze.RLock()
	defer freeze.RUnlock()
	sentInFreeze := 0
	for _, r := range requests {
		if r.Due > frozen && r.Due+r.Latency < thawed {
			t.Errorf("the latency of %+v hides a freeze from %s to %s", r, frozen, thawed)
		}
		if r.Due > frozen && r.Due+r.Lag < thawed {
			sentInFreeze++
		}
	}
	if sentInFreeze < 50 {
		t.Errorf("only %d of about 200 requests were sent during the freeze", sentInFreeze)
	}
}

func TestTooHighARateIsAShortfall(t *testing.T) {
	requests, end := run(t, Plan{Targets: serve(t, answerOK), Rate: MaxRate, Duration: time.Second})
	if end.Asked != MaxRate || end.Sent >= end.Asked || end.Shortfall == "" || end.MaxLag < patience/2 || len(requests) == 0 {
		t.Errorf("got %+v", end)
	}
}

func TestStopWaitsForRequestsInFlight(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	attack := start(t, t.Context(), Plan{Targets: serve(t, func(http.ResponseWriter, *http.Request) { <-release }), Rate: 200})
	await(t, "requests in flight", func() bool { return attack.InFlight() >= 5 })

	attack.Stop()
	select {
	case <-attack.Done():
		t.Error("done with requests in flight")
	case <-time.After(50 * time.Millisecond):
	}
	close(release)

	requests, end := finish(t, attack)
	wantAll(t, requests, int(end.Asked), 200, record.Unbroken)
}

func TestStopInterruptsALongWait(t *testing.T) {
	t.Parallel()
	for _, plan := range []Plan{{Rate: 0.001}, {Rate: 0.001, Duration: 15 * time.Minute}, {Count: 5, Pause: time.Hour}} {
		var arrived atomic.Bool
		plan.Targets = serve(t, func(http.ResponseWriter, *http.Request) { arrived.Store(true) })
		attack := start(t, t.Context(), plan)
		await(t, "the first request", arrived.Load)
		attack.Stop()
		if _, end := finish(t, attack); end.Asked != 1 || end.Sent != 1 || end.Shortfall != "" {
			t.Errorf("got %+v", end)
		}
	}
}

func TestCancelAbortsRequestsInFlight(t *testing.T) {
	t.Parallel()
	for _, plan := range []Plan{{Rate: 200}, {Count: 100, Clients: 10}} {
		ctx, cancel := context.WithCancel(t.Context())
		plan.Targets, plan.Timeout = serve(t, hang), time.Hour
		attack := start(t, ctx, plan)
		await(t, "requests in flight", func() bool { return attack.InFlight() >= 10 })
		cancel()
		requests, end := finish(t, attack)
		wantAll(t, requests, int(end.Sent), 0, record.BreakGaveUp)
		if end.Shortfall != "" {
			t.Errorf("a cancellation is called a shortfall: %s", end.Shortfall)
		}
	}
}
