//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

const (
	flatCount = 200_000
	flatTime  = 5 * time.Second
)

func flatStep(count int) string {
	return fmt.Sprintf("I send %d requests from %d clients", count, connections)
}

// flatOut lets the contenders take turns, so that a machine whose speed drifts treats them alike.
func (r *rig) flatOut(ctx context.Context) error {
	fmt.Printf("\nRequests per CPU second, flat out on %d connections: median (range) of %d rounds\n", connections, r.rounds)
	peers := installed()
	var ours []float64
	theirs, ratios := map[string][]float64{}, map[string][]float64{}
	for range r.rounds {
		result, err := r.runOursOnNginx(ctx, flatStep(flatCount))
		if err != nil {
			return err
		}
		ours = append(ours, result.perCPUSecond())
		for _, peer := range peers {
			used, err := r.runPeer(ctx, peer, 0, flatTime)
			if err != nil {
				return err
			}
			theirs[peer.name] = append(theirs[peer.name], used.perCPUSecond())
			ratios[peer.name] = append(ratios[peer.name], result.perCPUSecond()/used.perCPUSecond())
		}
	}
	fmt.Printf("  %-12s %s\n", "breakertest", spread("%.0f", ours))
	for _, peer := range peers {
		fmt.Printf("  %-12s %-24s breakertest does %s times that\n", peer.name, spread("%.0f", theirs[peer.name]), spread("%.2f", ratios[peer.name]))
	}
	return nil
}

func (r *rig) holdRate(ctx context.Context) error {
	const rate, duration = 20_000, 10 * time.Second
	fmt.Printf("\nRequests a second, when asked for %d for %s\n", rate, duration)
	for range r.rounds {
		result, err := r.runOursOnNginx(ctx, fmt.Sprintf("I send %d requests per second for %s", rate, duration))
		if err != nil {
			return err
		}
		fmt.Printf("  %-12s %.0f: %d of %d sent, %s of CPU, greatest lag %s, %s\n", "breakertest", result.perSecond(), result.Sent, result.Asked,
			result.cpu.Round(time.Millisecond), result.MaxLag.Round(time.Millisecond), result.verdict)
	}
	for _, peer := range installed() {
		if !peer.hasRate {
			continue
		}
		used, err := r.runPeer(ctx, peer, rate, duration)
		if err != nil {
			return err
		}
		fmt.Printf("  %-12s %.0f\n", peer.name, float64(used.served)/duration.Seconds())
	}
	return nil
}

func (r *rig) overload(ctx context.Context) error {
	const rate = 500_000
	fmt.Printf("\nRequests a second, when asked for %d for %s: median (range) of %d rounds\n", rate, flatTime, r.rounds)
	var sent, shares []float64
	for range r.rounds {
		best, err := r.runOursOnNginx(ctx, flatStep(flatCount))
		if err != nil {
			return err
		}
		over, err := r.runOursOnNginx(ctx, fmt.Sprintf("I send %d requests per second for %s", rate, flatTime))
		if err != nil {
			return err
		}
		if over.verdict != record.Inconclusive {
			return fmt.Errorf("the verdict is %s, with %d of %d requests sent", over.verdict, over.Sent, over.Asked)
		}
		sent, shares = append(sent, over.perSecond()), append(shares, 100*over.perSecond()/best.perSecond())
	}
	fmt.Printf("  %s, which is %s percent of flat out, and always inconclusive\n", spread("%.0f", sent), spread("%.0f", shares))
	return nil
}

func (r *rig) memory(ctx context.Context) error {
	fmt.Println("\nPeak memory, with the assertion and the report")
	for _, count := range []int{1_000_000, 10_000_000} {
		result, err := r.runOursOnNginx(ctx, flatStep(count))
		if err != nil {
			return err
		}
		fmt.Printf("  %8d requests: %.0f MB, %s\n", result.Sent, result.megabytes(), result.verdict)
	}
	return nil
}

func (r *rig) hang(ctx context.Context) error {
	const count = 10_000
	fmt.Printf("\n%d requests hanging at once\n", count)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	var held holder
	go held.serve(listener)
	result, err := r.runOurs(ctx, "http://"+listener.Addr().String(), "And clients hang up after 8s",
		fmt.Sprintf(`When I send %d requests at once to "GET /bench"`, count), "Then every request was ended by the client")
	if err != nil {
		return err
	}
	together, hungUp := held.beforeFirstLeft.Load(), result.breaks[record.BreakHangUp]
	fmt.Printf("  %d held together, %d recorded as hung up, %.0f MB, %s\n", together, hungUp, result.megabytes(), result.verdict)
	if together != count || hungUp != count {
		return fmt.Errorf("requests are unaccounted for\n%s", result.output)
	}
	return nil
}

// holder reads requests and never answers them.
type holder struct{ arrived, beforeFirstLeft atomic.Int64 }

func (h *holder) serve(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			in := bufio.NewReaderSize(conn, 256)
			if request, err := http.ReadRequest(in); err == nil && request.URL.Path == "/bench" {
				h.arrived.Add(1)
				_, _ = in.Peek(1)
				h.beforeFirstLeft.CompareAndSwap(0, h.arrived.Load())
			}
		}()
	}
}

func spread(format string, values []float64) string {
	sorted := slices.Sorted(slices.Values(values))
	median := (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
	return fmt.Sprintf(format+" ("+format+" to "+format+")", median, sorted[0], sorted[len(sorted)-1])
}
