//go:build linux

package clustertest

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const (
	longLoad  = "Scenario: Long\n* I send 300 requests per second for 2m to \"GET /a\"\n* every response has status 200\n"
	shortLoad = "Scenario: Short\n* I send 300 requests per second for 1s to \"GET /a\"\n* every response has status 200\n"
)

func TestSentServedAndRecordedAreEqualAtTheRate(t *testing.T) {
	const rate, seconds, users = 6000, 10, 1000
	r := newRig(t)
	csv := "id\n"
	for id := range users {
		csv += fmt.Sprintln(id)
	}
	r.write("users.csv", csv)
	r.start(fmt.Sprintf(`Scenario: A mix
* users from "users.csv"
* the traffic mix is:
  | share | request |
  | 80%%  | GET /users/{id} |
  | 20%%  | GET /search |
* I send %d requests per second for %ds to the mix
* every response has status 200
`, rate, seconds), nil)

	r.awaitLoad()
	content, _ := base64.StdEncoding.DecodeString(r.kubectl("get", "secrets", "-o", `jsonpath={.items[0].data.sender\.json}`))
	if encoded := base64.StdEncoding.EncodeToString([]byte(token)); gjson.GetBytes(content, "Tokens.0").String() != encoded {
		t.Error("the Secret lacks the token")
	}
	if strings.Contains(r.kubectl("get", "jobs,pods", "-o", "json"), token) {
		t.Error("the token is in a spec")
	}
	if logs := r.kubectl("logs", "--selector", "app.kubernetes.io/name=breakertest"); logs != "" {
		t.Errorf("the pods logged: %s", logs)
	}
	r.ends(0)

	served, byPath := r.served(), map[string]int{}
	for _, s := range served {
		if byPath[s.path]++; s.token != token {
			t.Fatalf("request %d came without the token", s.seq)
		}
	}
	if sent, recorded := r.counts(); sent != rate*seconds || len(served) != sent || recorded != sent {
		t.Fatalf("asked for %d: sent %d, served %d, recorded %d", rate*seconds, sent, len(served), recorded)
	}
	for id := range users {
		if got, want := byPath[fmt.Sprint("/users/", id)], rate*seconds*8/10/users; got != want {
			t.Fatalf("user %d sent %d requests, want %d", id, got, want)
		}
	}
	got := float64(len(served)-1) / (served[len(served)-1].at - served[0].at)
	if t.Logf("nginx served %d at %.1f a second: %s", len(served), got, r.summary("scenarios.0.steps.2.senders|@ugly")); math.Abs(got/rate-1) > 0.01 {
		t.Errorf("the rate is not within 1%% of %d", rate)
	}
	if count := r.summary("scenarios.0.steps.2.senders.#").Int(); count != 3 {
		t.Errorf("the summary has %d senders", count)
	}
	files, _ := filepath.Glob(filepath.Join(r.dir, "out", "*.*"))
	for _, name := range files {
		if text, _ := os.ReadFile(name); bytes.Contains(text, []byte(token)) {
			t.Errorf("the token is in %s", name)
		}
	}
}

func TestNothingIsLostFlatOut(t *testing.T) {
	const count = 500_000
	r := newRig(t)
	r.start(fmt.Sprintf("Scenario: Flat out\n* I send %d requests from 96 clients to \"GET /plain\"\n* every response has status 200\n", count), nil)
	r.ends(0)
	if sent, recorded := r.counts(); sent != count || len(r.served()) != count || recorded != count {
		t.Errorf("sent %d, served %d, recorded %d", sent, len(r.served()), recorded)
	}
	spent := r.run.ProcessState.UserTime() + r.run.ProcessState.SystemTime()
	t.Logf("the coordinator took %s of CPU in all, which is %.0f results per CPU second", spent, count/spent.Seconds())
}

func TestEveryKindOfLoad(t *testing.T) {
	r := newRig(t)
	r.write("users.csv", "id\n1\n2\n3\n4\n5\n")
	r.start(`Scenario: Counts and stages
* users from "users.csv"
* each user first sends "POST /login/{id}" and keeps JSON "echo"
* I send 4 requests to "GET /a/{echo}"
* I send 31 requests at once to "GET /a"
* I send 1000 requests from 7 clients to "GET /a"
* I send "GET /a" in stages:
  | to rate | over |
  | 600     | 1s   |
  | 0       | 1s   |
* no request failed in the whole scenario
Scenario: Background
* background load of 500 requests per second to "GET /a"
* I wait 1s
* requests carry header "Authorization" with value "another"
* I wait 1s
* no request failed
* the load stops
* at least 1 response has a body containing "another"
Scenario: Capacity
* I raise the rate to "GET /a" until p99 is above 2s, up to 100 per second, holding each rate for 1s
* the rate reached is at least 100 per second
`, nil)
	r.ends(0)
	if sent, recorded := r.counts(); len(r.served()) != sent || recorded != sent {
		t.Errorf("sent %d, served %d, recorded %d", sent, len(r.served()), recorded)
	}
}

func TestPodsOnTheHostsNetwork(t *testing.T) {
	r := newRig(t)
	r.enforce("privileged")
	r.start(shortLoad, map[string]string{"host-network": "true", "url": "http://" + address})
	r.ends(0, "300 requests")
}

func TestAKilledPodIsInconclusiveAndTheNextScenarioGetsNewOnes(t *testing.T) {
	r := newRig(t)
	r.start(longLoad+shortLoad, nil)
	r.awaitLoad()
	pod := gjson.Parse(r.kubectl("get", "pods", "-o", "json")).Get("items.1")
	container := strings.TrimPrefix(pod.Get("status.containerStatuses.0.containerID").String(), "containerd://")
	r.must(exec.Command("ctr", "--namespace", "k8s.io", "tasks", "kill", "--signal", "SIGKILL", container).Run())
	r.ends(3, "Sender "+pod.Get("metadata.name").String()+" on node node was lost", "exit code 137")
	if verdicts := r.summary("scenarios.#.verdict|@ugly").Raw; verdicts != `["inconclusive","passed"]` {
		t.Errorf("the verdicts are %s", verdicts)
	}
	r.served()
}

func TestADeletedPodEndsBackgroundLoad(t *testing.T) {
	r := newRig(t)
	r.start("Scenario: Long\n* background load of 300 requests per second to \"GET /a\"\n* I wait 2m\n* no request failed\n", nil)
	r.awaitLoad()
	r.kubectl("delete", "pods", "--selector", "batch.kubernetes.io/job-completion-index=2", "--wait=false")
	r.ends(3, "was lost", "its pod was deleted")
	r.served()
}

func TestPodsThatCannotStart(t *testing.T) {
	for says, settings := range map[string]map[string]string{
		"never scheduled: 0/1 nodes are available: 1 Insufficient cpu": {"resources": "{requests: {cpu: 4000}}", "start-timeout": "3s"},
		"cannot pull its image":                   {"image": "localhost/missing"},
		"another version of breakertest, or none": {"image": "localhost/breakertest-pause"},
		`serviceaccount "missing" not found`:      {"service-account": "missing", "start-timeout": "3s"},
	} {
		t.Run(says[:12], func(t *testing.T) {
			r := newRig(t)
			r.start(shortLoad, settings)
			r.ends(3, says)
			if served := r.served(); len(served) > 0 {
				t.Errorf("%d requests were sent", len(served))
			}
		})
	}
}

func TestTheRightsHoldInOneNamespaceOnly(t *testing.T) {
	r := newRig(t)
	r.start(shortLoad, map[string]string{"namespace": "default"})
	r.ends(2, "cannot create the senders' Job in namespace default", "docs/kubernetes.md")
}

func TestAMissingRightToExecIsNamed(t *testing.T) {
	r := newRig(t)
	r.kubectl("patch", "role", "breakertest", "--type", "json", "--patch", `[{"op": "remove", "path": "/rules/3"}]`)
	r.start(shortLoad, nil)
	r.ends(2, "cannot reach the senders", "pods/exec")
}

func TestCtrlCLeavesNothing(t *testing.T) {
	r := newRig(t)
	r.start(longLoad, nil)
	r.awaitLoad()
	r.must(r.run.Process.Signal(os.Interrupt))
	r.ends(3, "interrupted")
	if sent, recorded := r.counts(); len(r.served()) > sent || recorded != sent {
		t.Errorf("sent %d, served %d, recorded %d", sent, len(r.served()), recorded)
	}
}

// A frozen coordinator keeps its connections open, as one does whose network has gone.
func TestWithoutItsCoordinatorTheLoadStopsAndTheJobExpires(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(strings.Fields(signal.String())[0], func(t *testing.T) {
			r := newRig(t)
			r.start(longLoad, nil)
			r.awaitLoad()
			gone := time.Now()
			r.must(r.run.Process.Signal(signal))
			r.await("the Job to expire", func() bool { return r.objects() == "" })
			served := r.served()
			after := time.UnixMilli(int64(served[len(served)-1].at * 1000)).Sub(gone)
			if t.Logf("the last request came after %s, and all was gone after %s", after, time.Since(gone)); after > 10*time.Second {
				t.Error("the load went on for too long")
			}
		})
	}
}

func TestAJobThatNeverRanExpiresToo(t *testing.T) {
	r := newRig(t)
	r.start(shortLoad, map[string]string{"node-selector": "{pool: none}", "start-timeout": "5s"})
	r.await("the Secret", func() bool { return strings.Contains(r.objects(), "secret/") })
	r.must(r.run.Process.Kill())
	r.await("the Job to expire", func() bool { return r.objects() == "" })
}
