package system_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/breakertest/breakertest/fixtures/spring"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/steps/internal/system"
)

func reference(t *testing.T, runtime string, adjust func(*harness.File)) *system.Launcher {
	t.Helper()
	testenv.Slow(t)
	testenv.Java(t)
	if runtime == "container" {
		testenv.Engine(t)
	}
	file := testenv.Must(harness.Load(testenv.Must(spring.Unpack(spring.Options{}))(t)))(t)
	if adjust != nil {
		adjust(file)
	}
	return launcher(t, system.Options{File: file, Runtime: runtime, Provide: func(ctx context.Context, app string) error {
		return spring.Build(ctx, spring.Options{}, app)
	}})
}

func TestResetRestoresWhatTheGatewayFindsThroughEureka(t *testing.T) {
	s := start(t, reference(t, "container", nil), system.Setup{
		Apps:       map[string]system.AppSetup{system.Gateway: {Profiles: []string{"discovery"}}},
		Instances:  map[string]int{"ai-service": 2},
		Registered: []string{"ai-service"},
	})
	if s.Upstreams["ai"] != "ai-service" || s.Versions["Resilience4j"] == "" {
		t.Errorf("got upstreams %v and versions %v", s.Upstreams, s.Versions)
	}
	// Eureka's client shuffles its list at each fetch, so one instance may get two turns running when
	// the balancer's cache expires between them. A list that lacks an instance gives the other every turn.
	bothInstancesServe := func() {
		t.Helper()
		const requests = 6
		began := time.Now()
		for range requests {
			if status, body := fetch(t, s.Apps[system.Gateway].URL+"/api/ai/chat"); status != http.StatusOK {
				t.Fatalf("got %d %s", status, body)
			}
		}
		for i, instance := range s.Mocks["ai-service"] {
			var arrivals []time.Duration
			for _, hit := range testenv.Must(instance.Drain(t.Context(), began))(t) {
				arrivals = append(arrivals, hit.At)
			}
			if got := len(arrivals); got < requests/2-1 || got > requests/2+1 {
				t.Errorf("instance %d received %d of %d requests, at %v", i+1, got, requests, arrivals)
			}
		}
	}
	bothInstancesServe()

	testenv.Check(t, s.Mocks["ai-service"][0].Deregister(t.Context()))
	testenv.Check(t, s.Mocks["ai-service"][1].Crash(t.Context()))
	testenv.Check(t, poll.Until(t.Context(), time.Minute, func(ctx context.Context) error {
		listed, err := s.Listed(ctx, "ai-service")
		if listed != 0 {
			return fmt.Errorf("Eureka lists %d", listed)
		}
		return err
	}))
	testenv.Check(t, s.Reset(t.Context()))
	bothInstancesServe()

	_, err := s.Listed(t.Context(), "al-service")
	testenv.WantError(t, err, `no mock "al-service"`, "ai-service")
	testenv.WantError(t, s.Register(t.Context(), "user-service", 0), "not found through Eureka")
}

func TestGatewayThatDiesAtStartGivesSpringsReasonAndNoSecret(t *testing.T) {
	l := reference(t, "process", func(file *harness.File) { file.Secrets = []string{"hunter2"} })
	_, err := l.Start(t.Context(), system.Setup{Apps: map[string]system.AppSetup{system.Gateway: {
		Overlays: []string{"spring.main.banner-mode: hunter2"},
	}}})
	testenv.WantError(t, err, "the gateway did not start", "spring.main.banner-mode", "***")
	if strings.Contains(fmt.Sprint(err), "hunter2") {
		t.Errorf("the secret is shown: %v", err)
	}
}
