package kube

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/websocket"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/senders"
)

const running = `"spec": {"nodeName": "n1"}, "status": {"containerStatuses": [{"name": "sender", "state": {"running": {}}}]}`

func inState(state string) string { return strings.Replace(running, `"running": {}`, state, 1) }

// apiServer stands in for Kubernetes, with one pod whose exec echoes.
type apiServer struct {
	mu sync.Mutex
	// pod is its spec and status, or empty if there is none. forbidden is a resource.
	pod, forbidden string
	// bodies are by method and resource.
	bodies map[string]string
	onList func()
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, path, _ := strings.Cut(r.URL.Path, "/namespaces/team/")
	if strings.HasSuffix(path, "/exec") {
		websocket.Server{Handshake: func(*websocket.Config, *http.Request) error { return nil }, Handler: echo}.ServeHTTP(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	resource, _, _ := strings.Cut(path, "/")
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	call := r.Method + " " + resource
	switch s.bodies[call] = string(body); {
	case resource == s.forbidden:
		w.WriteHeader(http.StatusForbidden)
	case call == "POST jobs":
		fmt.Fprint(w, strings.Replace(string(body), `"metadata":{`, `"metadata":{"uid":"the-job",`, 1))
	case call == "GET jobs":
		w.WriteHeader(http.StatusNotFound)
	case call == "GET pods" && s.pod != "":
		if fmt.Fprintf(w, `{"items": [{"metadata": {"name": "p0"}, %s}]}`, s.pod); s.onList != nil {
			s.onList()
		}
	case call == "GET events":
		fmt.Fprint(w, `{"items": [{"message": "exceeded quota"}]}`)
	default:
		fmt.Fprint(w, "{}")
	}
}

// echo passes what comes on the standard input's channel to the standard output's.
func echo(conn *websocket.Conn) {
	const stdin, stdout = 0, 1
	for message := []byte{}; websocket.Message.Receive(conn, &message) == nil; {
		if message[0] == stdin {
			_ = websocket.Message.Send(conn, append([]byte{stdout}, message[1:]...))
		}
	}
}

func (s *apiServer) sent(call, path string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return gjson.Get(s.bodies[call], path+"|@ugly").String()
}

func (s *apiServer) connect(t *testing.T, settings string, timeout time.Duration) senders.Cluster {
	s.bodies = map[string]string{}
	server := httptest.NewTLSServer(s)
	t.Cleanup(server.Close)
	ca, _ := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	kubeconfig := filepath.Join(t.TempDir(), "config")
	t.Setenv("KUBECONFIG", kubeconfig)
	if err := os.WriteFile(kubeconfig, fmt.Appendf(nil, `
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: u, user: {token: t}}]
contexts: [{name: staging, context: {cluster: c, user: u, namespace: team}}]`, server.URL, ca), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := harness.Parse("breakertest.yaml", []byte("gateway: {url: 'http://localhost:1'}\nsenders:\n  context: staging\n  image: own/image\n"+settings))
	if err != nil {
		t.Fatal(err)
	}
	file.Senders.StartTimeout = timeout
	cluster, err := Connect(*file.Senders)
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func TestAJobFromStartToRemoval(t *testing.T) {
	api := &apiServer{pod: running}
	group, err := api.connect(t, `  pull-policy: never
  pull-secrets: registry
  service-account: load
  host-network: true
  node-selector: {pool: load}
  tolerations: ["dedicated=load:NoSchedule", spot]
  annotations: {sidecar.istio.io/inject: false}
  resources: {requests: {cpu: 500m}, limits: {memory: 1Gi}}
`, time.Minute).Start(t.Context(), 1, []byte("hush"))
	if err != nil {
		t.Fatal(err)
	}
	pod, heard := group.Pods()[0], make([]byte, 5)
	fmt.Fprint(pod.Stream, "hello")
	if _, err := io.ReadFull(pod.Stream, heard); string(heard) != "hello" || pod.Name != "p0" || pod.Node != "n1" {
		t.Errorf("%s on %s said %q: %v", pod.Name, pod.Node, heard, err)
	}
	for _, c := range [][2]string{
		{inState(`"terminated": {"reason": "OOMKilled", "exitCode": 137}`), "its pod ran out of memory"},
		{`"status": {"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]}`, "its pod was evicted (PreemptionByScheduler)"},
		{"", "its pod was deleted"},
	} {
		api.mu.Lock()
		api.pod = c[0]
		api.mu.Unlock()
		if fate := group.Fate(pod); !strings.HasPrefix(fate, c[1]) {
			t.Errorf("the fate is %q, want %q", fate, c[1])
		}
	}
	if err := group.Close(); err != nil {
		t.Error(err)
	}

	for _, c := range [][3]string{
		{"POST jobs", "spec.[completionMode,backoffLimitPerIndex,activeDeadlineSeconds,ttlSecondsAfterFinished]", `["Indexed",0,90,20]`},
		{"POST jobs", "spec.template.spec.[serviceAccountName,hostNetwork,nodeSelector.pool,imagePullSecrets.0.name]", `["load",true,"load","registry"]`},
		{"POST jobs", "spec.template.spec.tolerations", `[{"key":"dedicated","value":"load","effect":"NoSchedule"},{"key":"spot","operator":"Exists"}]`},
		{"POST jobs", "spec.template.metadata.annotations", `{"sidecar.istio.io/inject":"false"}`},
		{"POST jobs", "spec.template.spec.containers.0.[image,imagePullPolicy,resources.requests.cpu,resources.limits.memory]", `["own/image","Never","500m","1Gi"]`},
		{"POST secrets", `[metadata.ownerReferences.0.uid,data]`, `["the-job",{"sender.json":"aHVzaA=="}]`},
		{"PATCH jobs", "spec", `{"activeDeadlineSeconds":null}`},
		{"DELETE jobs", "propagationPolicy", "Foreground"},
	} {
		if got := api.sent(c[0], c[1]); got != c[2] {
			t.Errorf("%s has %s, want %s", c[0], got, c[2])
		}
	}
}

func TestAStartThatFailsSaysWhyAndLeavesNothing(t *testing.T) {
	for says, api := range map[string]*apiServer{
		"pod p0 cannot pull its image (ImagePullBackOff): not found": {pod: inState(`"waiting": {"reason": "ImagePullBackOff", "message": "not found"}`)},
		"pod p0 has another version of breakertest":                  {pod: inState(`"terminated": {"exitCode": 2, "message": "unexpected argument sender; see breakertest --help"}`)},
		"cannot create the senders' Secret in namespace team":        {forbidden: "secrets"},
		"lists the rights that --senders needs":                      {forbidden: "pods"},
	} {
		_, err := api.connect(t, "", time.Minute).Start(t.Context(), 1, nil)
		_, isSetup := errors.AsType[senders.SetupError](err)
		if !strings.Contains(fmt.Sprint(err), says) || isSetup != (api.forbidden != "") || api.sent("DELETE jobs", "propagationPolicy") == "" {
			t.Errorf("want %q and a deletion, got: %v", says, err)
		}
	}
}

func TestPodsThatNeverCome(t *testing.T) {
	_, err := (&apiServer{}).connect(t, "", 0).Start(t.Context(), 3, nil)
	if !strings.Contains(fmt.Sprint(err), "Only 0 of 3 senders started") {
		t.Error(err)
	}

	unscheduled := `"status": {"conditions": [{"type": "PodScheduled", "status": "False", "message": "Insufficient cpu."}]}`
	api := &apiServer{pod: unscheduled}
	j := &job{cluster: api.connect(t, "", time.Minute).(*cluster)}
	pods, err := j.list(t.Context())
	if why := j.lastWord(pods, 1, err); fmt.Sprint(why) != "pod p0 was never scheduled: Insufficient cpu" {
		t.Error(why)
	}
	if warning := j.warning(t.Context(), nil, errNoPod); warning != "; Kubernetes says: exceeded quota" {
		t.Errorf("the warning is %q", warning)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	api = &apiServer{pod: unscheduled, onList: interrupt}
	if _, err := api.connect(t, "", time.Minute).Start(ctx, 1, nil); !errors.Is(err, context.Canceled) || api.sent("DELETE jobs", "propagationPolicy") == "" {
		t.Errorf("an interrupted start must delete its Job, and gave: %v", err)
	}
}
