//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

const connections = 64

// peer is another load tool. A rate of 0 is flat out.
type peer struct {
	name    string
	hasRate bool
	command func(r *rig, rate int, d time.Duration) ([]string, error)
}

var peers = []peer{{"wrk", false, wrk}, {"vegeta", true, vegeta}, {"k6", true, k6}}

// installed leaves out the peers that are not on PATH, and says so.
func installed() (found []peer) {
	for _, peer := range peers {
		if _, err := exec.LookPath(peer.name); err != nil {
			fmt.Printf("%s is not on PATH, so it is left out.\n", peer.name)
			continue
		}
		found = append(found, peer)
	}
	return found
}

func wrk(r *rig, _ int, d time.Duration) ([]string, error) {
	return []string{"wrk", "-t1", "-c", strconv.Itoa(connections), "-d", d.String(), r.url + "/bench"}, nil
}

func vegeta(r *rig, rate int, d time.Duration) ([]string, error) {
	args := []string{"vegeta", "attack", "-targets=targets.txt", "-output=results.bin", "-rate", strconv.Itoa(rate), "-duration", d.String()}
	// Its default of unbounded workers collapses on one core, so it gets the same bound as k6.
	return append(args, "-max-workers", strconv.Itoa(connections)), r.write("targets.txt", "GET "+r.url+"/bench\n")
}

func k6(r *rig, rate int, d time.Duration) ([]string, error) {
	scenario := fmt.Sprintf(`executor: "constant-vus", vus: %d`, connections)
	if rate > 0 {
		scenario = fmt.Sprintf(`executor: "constant-arrival-rate", rate: %d, preAllocatedVUs: %d`, rate, connections)
	}
	script := fmt.Sprintf(`import http from "k6/http";
export const options = { scenarios: { bench: { %s, duration: %q } } };
export default function () { http.get(%q); }
`, scenario, d, r.url+"/bench")
	return []string{"k6", "run", "--quiet", "--no-usage-report", "--address=", "script.js"}, r.write("script.js", script)
}

func (r *rig) runPeer(ctx context.Context, peer peer, rate int, d time.Duration) (usage, error) {
	args, err := peer.command(r, rate, d)
	if err != nil {
		return usage{}, err
	}
	used, err := r.measure(ctx, args...)
	if err == nil && (used.exitCode != 0 || used.served == 0) {
		err = fmt.Errorf("%s sent %d requests and exited with %d:\n%s", peer.name, used.served, used.exitCode, used.output)
	}
	return used, err
}

// outcome is a run of breakertest, with what its record holds.
type outcome struct {
	usage
	record.TrafficEnd
	verdict  record.Verdict
	took     time.Duration
	recorded int64
	reached  float64
	breaks   map[record.Break]int64
}

func (o outcome) perSecond() float64 { return float64(o.Sent) / o.took.Seconds() }

// runOurs runs one scenario against url. It fails unless the record holds every request sent.
func (r *rig) runOurs(ctx context.Context, url string, steps ...string) (outcome, error) {
	feature := "Feature: bench\nScenario: bench\nGiven the gateway is running\n" + strings.Join(steps, "\n") + "\n"
	if err := r.write("bench.feature", feature); err != nil {
		return outcome{}, err
	}
	if err := r.write("breakertest.yaml", "gateway:\n  url: "+url+"\n"); err != nil {
		return outcome{}, err
	}
	out := filepath.Join(r.dir, "out")
	defer os.RemoveAll(out)
	used, err := r.measure(ctx, r.binary, "run", "--out", out, "bench.feature")
	if err != nil {
		return outcome{}, err
	}
	result, err := readOutcome(out)
	result.usage = used
	if err == nil && (result.Sent == 0 || result.recorded != result.Sent) {
		err = fmt.Errorf("%d requests were sent and %d recorded", result.Sent, result.recorded)
	}
	if err != nil {
		return outcome{}, fmt.Errorf("%w\n%s", err, used.output)
	}
	return result, nil
}

// runOursOnNginx also fails unless nginx served exactly the requests sent, all of them whole.
func (r *rig) runOursOnNginx(ctx context.Context, traffic string) (outcome, error) {
	return r.runStepsOnNginx(ctx, "When "+traffic+` to "GET /bench"`, "Then every response has status 200")
}

func (r *rig) runStepsOnNginx(ctx context.Context, steps ...string) (outcome, error) {
	result, err := r.runOurs(ctx, r.url, steps...)
	if err == nil && (result.served != result.Sent || result.breaks[record.Unbroken] != result.Sent) {
		err = fmt.Errorf("of %d requests sent, nginx served %d and %d were answered\n%s", result.Sent, result.served, result.breaks[record.Unbroken], result.output)
	}
	return result, err
}

func readOutcome(dir string) (outcome, error) {
	result := outcome{breaks: map[record.Break]int64{}}
	var began time.Duration
	var sent int64
	for entry, err := range record.Read(dir) {
		if err != nil {
			return result, err
		}
		switch entry := entry.(type) {
		case record.Traffic:
			began = entry.At
		case record.TrafficEnd:
			result.TrafficEnd, result.took, sent = entry, entry.At-began, sent+entry.Sent
			result.Sent = sent
		case record.Capacity:
			result.reached = entry.Reached
		case record.ScenarioEnd:
			result.verdict = entry.Verdict
		case record.Requests:
			for _, request := range entry.Items {
				result.recorded++
				result.breaks[request.Break]++
			}
		}
	}
	return result, nil
}
