package runner

import (
	"net/http"
	"testing"

	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/actuator"
)

func TestRoutesAreMatchedByTheirDescription(t *testing.T) {
	s := &stage{System: &system.System{Routes: []actuator.Route{
		{ID: "write", Predicate: "(Paths: [/items/{id}], match trailing slash: true && Methods: [POST, PUT])"},
		{ID: "read", Predicate: "Paths: [/items/**, /a.b/*.json], match trailing slash: true"},
		{ID: "by-header", Predicate: "(Paths: [/h/**], match trailing slash: true && Header: X regexp=y)"},
		{ID: "rest", Predicate: "Paths: [/**], match trailing slash: true"},
	}}}
	for _, c := range []struct{ method, path, want string }{
		{"PUT", "/items/7?x=/y", "write"},
		{"PUT", "/items/7/parts", "read"},
		{"GET", "/items", "read"},
		{"GET", "/a.b/c.json", "read"},
		// Whether by-header takes these first is more than its description can tell.
		{"GET", "/itemsx", ""},
		{"GET", "/aXb/c.json", ""},
	} {
		if id, known := s.describedMatch(routematch.Request{Method: c.method, Path: c.path}); id != c.want || known != (c.want != "") {
			t.Errorf("%s %s went to %q (known: %v), want %q", c.method, c.path, id, known, c.want)
		}
	}
	if request, ok := describedRequest(s.Routes[0].Predicate); !ok || request.Method != http.MethodPost || request.Path != "/items/1" {
		t.Errorf("derived %+v", request)
	}
}
