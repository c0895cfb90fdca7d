package system_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// routedTo serves the actuator of a gateway with one route.
func routedTo(t *testing.T, uri string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `[{"route_id":"orders","uri":%q}]`, uri)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// freeURL stays free until the test ends, unless the test listens there.
func freeURL(t *testing.T) string {
	runtime := testenv.Must(stack.Open(t.Context(), stack.Options{Kind: stack.Process}))(t)
	t.Cleanup(func() { testenv.Check(t, runtime.Close()) })
	return "http://" + testenv.Must(testenv.Must(runtime.NewStack())(t).Reserve("", 0))(t).String()
}

func attach(t *testing.T, text string, files ...string) *system.Launcher {
	t.Helper()
	return launcher(t, system.Options{File: load(t, text, files...)})
}

func TestMockTakesTheUpstreamsPortBehindARunningGateway(t *testing.T) {
	t.Setenv("BREAKERTEST_CACHE", t.TempDir())
	upstream := freeURL(t)
	l := attach(t, fmt.Sprintf("gateway: {url: %q, actuator: {url: %[1]q}}\nmocks: {orders: {addresses: [%q]}}", routedTo(t, upstream), upstream))
	s := start(t, l, system.Setup{})
	if status, _ := fetch(t, upstream); status != http.StatusOK || s.Owned || s.Upstreams["orders"] != "orders" {
		t.Errorf("got status %d, owned %v and upstreams %v", status, s.Owned, s.Upstreams)
	}
	_, err := l.Start(t.Context(), system.Setup{})
	testenv.WantError(t, err, "one scenario at a time")
	_, err = l.Start(t.Context(), system.Setup{Apps: map[string]system.AppSetup{system.Gateway: {Profiles: []string{"quick"}}}})
	testenv.WantError(t, err, "given by url", "gateway.jar")

	testenv.Check(t, s.Close())
	start(t, l, system.Setup{})
}

func TestRunningGatewayIsRefusedWhereNoMockCanStandIn(t *testing.T) {
	t.Setenv("BREAKERTEST_CACHE", t.TempDir())
	taken := routedTo(t, "")
	for uri, want := range map[string]string{
		"lb://orders":                      "cannot be pointed elsewhere",
		"https" + freeURL(t)[len("http"):]: "no mock can take its place",
		taken:                              "stop what listens there",
	} {
		text := fmt.Sprintf("gateway: {url: %q, actuator: {url: %[1]q}}\nmocks: {orders: {addresses: [%q]}}", routedTo(t, uri), uri)
		_, err := attach(t, text).Start(t.Context(), system.Setup{})
		testenv.WantError(t, err, want)
	}
	_, err := attach(t, fmt.Sprintf("gateway: {url: %q}", freeURL(t))).Start(t.Context(), system.Setup{})
	testenv.WantError(t, err, "no gateway answers", "gateway.url")
}

func TestHTTPSGatewayNeedsItsAuthorityButNoActuator(t *testing.T) {
	t.Setenv("BREAKERTEST_CACHE", t.TempDir())
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("attaching sent %s %s", r.Method, r.URL)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := attach(t, fmt.Sprintf("gateway: {url: %q}", server.URL)).Start(t.Context(), system.Setup{})
	testenv.WantError(t, err, "gateway.ca")

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	s := start(t, attach(t, fmt.Sprintf("gateway: {url: %q, ca: ca.pem}", server.URL), "ca.pem", string(authority)), system.Setup{})
	if gateway := s.Apps[system.Gateway]; gateway.TLS == nil || gateway.Actuator != nil {
		t.Errorf("got %+v", gateway)
	}
}
