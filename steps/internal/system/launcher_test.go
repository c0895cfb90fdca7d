package system_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/steps/internal/system"
)

func property(t *testing.T, s *system.System, key string) string {
	t.Helper()
	_, value := fetch(t, s.Apps[system.Gateway].URL+"/properties/"+key)
	return value
}

func wantJVMGone(t *testing.T) {
	t.Helper()
	if pid := fakeJavaPID(); pid == 0 || syscall.Kill(pid, 0) == nil {
		t.Errorf("want a JVM that has come and gone, got process %d", pid)
	}
}

func TestResetUndoesWhatAScenarioDid(t *testing.T) {
	s := start(t, fakeGateway(t, "", fmt.Sprintf(`
services:
  store: {command: [%q], env: {LISTEN: "{host}:{port}"}, properties: {store.url: "{url}"}}
  docs: {real: true}
`, testenv.Must(os.Executable())(t))), system.Setup{Instances: map[string]int{"orders": 2}})
	if s.Upstreams["orders"] != "orders" || len(s.Mocks["orders"]) != 2 || s.Versions["Spring Boot"] != "3.5.1" {
		t.Errorf("got upstreams %v, mocks %v and versions %v", s.Upstreams, s.Mocks, s.Versions)
	}
	store, orders := property(t, s, "store.url"), property(t, s, "spring.cloud.gateway.server.webflux.routes[0].uri")
	testenv.Check(t, s.StopService(t.Context(), "store"))
	testenv.Check(t, s.Mocks["orders"][0].Down(t.Context()))
	if status, _ := fetch(t, store); status != 0 {
		t.Errorf("the stopped service answered %d", status)
	}

	testenv.Check(t, s.Reset(t.Context()))
	if status, body := fetch(t, store); status != http.StatusNotFound {
		t.Errorf("the service gave %d %s", status, body)
	}
	if _, body := fetch(t, orders+"/self"); body != orders {
		t.Errorf("the mock at %s gave %q as its fixed answer", orders, body)
	}
	testenv.WantError(t, s.StopService(t.Context(), "docs"), `"docs" is real`)
	testenv.WantError(t, s.StartService(t.Context(), "stor"), `no service "stor"`, "docs, store")
	_, err := s.Listed(t.Context(), "orders")
	testenv.WantError(t, err, "Eureka is not running")
}

func TestDeathIsReportedWithTheLastWords(t *testing.T) {
	s := start(t, fakeGateway(t, "", ""), system.Setup{})
	gateway := s.Apps[system.Gateway]
	testenv.Check(t, gateway.Died())
	fetch(t, gateway.URL+"/exit")
	testenv.Check(t, poll.Until(t.Context(), time.Minute, func(context.Context) error {
		if gateway.Died() == nil {
			return errors.New("it lives")
		}
		return nil
	}))
	testenv.WantError(t, s.Reset(t.Context()), "the gateway died (exit status 3)", "out of memory")
}

func TestFailedStartNamesItsCauseAndLeavesNothing(t *testing.T) {
	for act, want := range map[string]string{
		"linger after failing": "the gateway did not start: Spring gave up. Its log says:\n    Description:\n    A bean is missing.",
		"fail in a runner":     "Its log says:\n    IllegalStateException: runner\n    Caused by: IOException: no key",
		"lack an actuator":     "add spring-boot-starter-actuator",
		"ignore our uri":       `route "orders" still goes to http://localhost:9001`,
	} {
		t.Run(act, func(t *testing.T) {
			_, err := fakeGateway(t, act, "").Start(t.Context(), system.Setup{})
			testenv.WantError(t, err, want)
			wantJVMGone(t)
		})
	}
}

func TestServiceThatEndsAtOnceIsQuoted(t *testing.T) {
	l := fakeGateway(t, "", `services: {store: {command: [sh, -c, "echo bad flag; exit 1", "{port}"]}}`)
	_, err := l.Start(t.Context(), system.Setup{})
	testenv.WantError(t, err, `the service "store" did not start: it ended with exit status 1`, "bad flag")
}

func TestCancelledStartLeavesNothing(t *testing.T) {
	l := fakeGateway(t, "never listen", "")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for fakeJavaPID() == 0 && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	if _, err := l.Start(ctx, system.Setup{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantJVMGone(t)
}

func TestMissingJarSaysHowToBuildIt(t *testing.T) {
	_, err := system.NewLauncher(t.Context(), system.Options{File: load(t, "gateway: {jar: target/gateway.jar}")})
	testenv.WantError(t, err, "target/gateway.jar", "mvn package")
}

func TestResolveRefusesWhatCannotBeStarted(t *testing.T) {
	file := load(t, "gateway: {jar: a.jar}\napps: {orders: {jar: b.jar}}\nmocks: {orders: , users: }")
	running := map[string]system.AppSetup{"orders": {}}
	for want, setup := range map[string]system.Setup{
		`no app "order"; the harness file has orders`:        {Apps: map[string]system.AppSetup{"order": {}}},
		`no mock "user"; the harness file has orders, users`: {Instances: map[string]int{"user": 1}},
		"cannot have 0 instances":                            {Instances: map[string]int{"users": 0}},
		"cannot have 21 instances":                           {Instances: map[string]int{"users": 21}},
		"runs as a real app":                                 {Apps: running, Instances: map[string]int{"orders": 2}},
		"as apps.eureka":                                     {Registered: []string{"users"}},
	} {
		_, err := system.Resolve(file, setup)
		testenv.WantError(t, err, want)
	}
}

func TestKeyIsEqualOnlyForTheSameSystem(t *testing.T) {
	plain := system.Setup{Registered: []string{"a", "b"}}
	verbose := system.Setup{
		Apps:       map[string]system.AppSetup{system.Gateway: {Profiles: []string{}}, system.Eureka: {}},
		Instances:  map[string]int{"a": 1},
		Registered: []string{"b", "a", "b"},
	}
	if plain.Key() != verbose.Key() {
		t.Errorf("%s differs from %s", plain.Key(), verbose.Key())
	}
	verbose.Apps[system.Gateway] = system.AppSetup{Overlays: []string{"marker: 1"}}
	if !strings.Contains(verbose.Key(), "marker") {
		t.Errorf("%s ignores an overlay", verbose.Key())
	}
}
