//go:build linux

package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

const mixUsers = 10_000

// mixRows have {id} and {name} where a user's values go.
var mixRows = []struct {
	share              int
	method, path, body string
}{
	{50, "GET", "/mix/users/{id}", ""},
	{20, "GET", "/mix/orders?user={id}", ""},
	{15, "POST", "/mix/orders", `{"user": "{name}"}`},
	{10, "GET", "/mix/search?q={name}", ""},
	{5, "PUT", "/mix/users/{id}", `{"name": "{name}"}`},
}

func mixSteps(count int) []string {
	mix, limits := "And the traffic mix is:\n| share | request | body |", "Then the mix meets:\n| request | p95 | failed |"
	for _, row := range mixRows {
		mix += fmt.Sprintf("\n| %d%% | %s %s | %s |", row.share, row.method, row.path, row.body)
		limits += fmt.Sprintf("\n| %s %s | 1s | 1%% |", row.method, row.path)
	}
	return []string{`And users from "users.csv"`, `And requests carry header "X-User" with value "{name}"`, mix, "When " + flatStep(count) + " to the mix", limits}
}

func k6Mix(r *rig, _ int, d time.Duration) ([]string, error) {
	var thresholds, branches strings.Builder
	fill, upTo := strings.NewReplacer("{id}", "${id}", "{name}", "${name}"), 0
	for i, row := range mixRows {
		upTo += row.share
		fmt.Fprintf(&thresholds, `"http_req_duration{name:r%d}": ["p(95)<1000"], "http_req_failed{name:r%[1]d}": ["rate<=0.01"], `, i)
		fmt.Fprintf(&branches, "if (turn < %d) return send(%q, `%s`, `%s`, name, \"r%d\");\n", upTo, row.method, r.url+fill.Replace(row.path), fill.Replace(row.body), i)
	}
	script := fmt.Sprintf(`import http from "k6/http";
import { SharedArray } from "k6/data";
const users = new SharedArray("users", () => open("users.csv").trim().split("\n").slice(1).map((line) => line.split(",")));
export const options = { vus: %d, duration: %q, thresholds: { %s} };
function send(method, url, body, name, tag) {
  http.request(method, url, body || null, { headers: body ? { "X-User": name, "Content-Type": "application/json" } : { "X-User": name }, tags: { name: tag } });
}
export default function () {
const [id, name] = users[Math.floor(Math.random() * users.length)], turn = Math.random() * 100;
%s}
`, connections, d, &thresholds, &branches)
	return []string{"k6", "run", "--quiet", "--no-usage-report", "--address=", "script.js"}, r.write("script.js", script)
}

func (r *rig) mix(ctx context.Context) error {
	fmt.Printf("\nA mix of %d with %d users and limits for each, per CPU second: median (range) of %d rounds\n", len(mixRows), mixUsers, r.rounds)
	users := []byte("id,name\n")
	for id := range mixUsers {
		users = fmt.Appendf(users, "%d,user-%[1]d\n", id)
	}
	if err := r.write("users.csv", string(users)); err != nil {
		return err
	}
	_, noK6 := exec.LookPath("k6")
	var ours, theirs, ratios []float64
	for range r.rounds {
		result, err := r.runMix(ctx, flatCount)
		if err != nil {
			return err
		}
		if ours = append(ours, result.perCPUSecond()); noK6 != nil {
			continue
		}
		used, err := r.runPeer(ctx, peer{"k6", false, k6Mix}, 0, flatTime)
		if err != nil {
			return err
		}
		theirs, ratios = append(theirs, used.perCPUSecond()), append(ratios, result.perCPUSecond()/used.perCPUSecond())
	}
	if fmt.Printf("  %-12s %s\n", "breakertest", spread("%.0f", ours)); noK6 == nil {
		fmt.Printf("  %-12s %-24s breakertest does %s times that\n", "k6", spread("%.0f", theirs), spread("%.2f", ratios))
	}
	result, err := r.runMix(ctx, 10_000_000)
	if err == nil {
		fmt.Printf("  %d requests: %.0f MB\n", result.Sent, result.megabytes())
	}
	return err
}

func (r *rig) runMix(ctx context.Context, count int) (outcome, error) {
	result, err := r.runStepsOnNginx(ctx, mixSteps(count)...)
	if err == nil && result.verdict != record.Passed {
		err = fmt.Errorf("the mix is %s\n%s", result.verdict, result.output)
	}
	return result, err
}

// knownLimit is the rate of limit_req in nginx.conf.
const knownLimit = 3000

func (r *rig) capacity(ctx context.Context) error {
	fmt.Printf("\nThe capacity of a location that nginx limits to %d a second\n", knownLimit)
	for range r.rounds {
		began := time.Now()
		result, err := r.runOurs(ctx, r.url, `When I raise the rate to "GET /limited" until 1% of requests fail`, "Then the rate reached is at least 1 per second")
		if err != nil {
			return err
		}
		fmt.Printf("  %.0f, which is off by %+.1f%%, in %.0fs, %s\n", result.reached, 100*(result.reached/knownLimit-1), time.Since(began).Seconds(), result.verdict)
	}
	return nil
}
