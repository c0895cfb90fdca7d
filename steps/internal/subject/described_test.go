package subject

import (
	"net/http"
	"testing"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/actuator"
)

func TestRoutesAreMatchedByTheirDescription(t *testing.T) {
	s := New(&harness.File{}, &system.System{Apps: map[string]*system.App{system.Gateway: {}}, Routes: []actuator.Route{
		{ID: "write", Predicate: "(Paths: [/items/{id}], match trailing slash: true && Methods: [POST, PUT])"},
		{ID: "read", Predicate: "Paths: [/items/**, /a.b/*.json], match trailing slash: true"},
		{ID: "by-header", Predicate: "(Paths: [/h/**], match trailing slash: true && Header: X regexp=y)"},
		{ID: "rest", Predicate: "Paths: [/**], match trailing slash: true"},
	}}, system.Gateway, nil)
	for _, c := range []struct{ method, path, want string }{
		{"PUT", "/items/7?x=/y", "write"},
		{"PUT", "/items/7/parts", "read"},
		{"GET", "/items", "read"},
		{"GET", "/a.b/c.json", "read"},
		{"GET", "/itemsx", "rest"},
		{"GET", "/aXb/c.json", "rest"},
		// Whether by-header takes this is more than its description can tell.
		{"GET", "/h/1", ""},
	} {
		if way := s.Way(routematch.Request{Method: c.method, Path: c.path}); way.ID != c.want || way.Known != (c.want != "") {
			t.Errorf("%s %s went to %q (known: %v), want %q", c.method, c.path, way.ID, way.Known, c.want)
		}
	}
	if entry := s.Entries(nil)[0]; entry.Obstacle != nil || entry.Request.Method != http.MethodPost || entry.Request.Path != "/items/probe" {
		t.Errorf("derived %+v", entry)
	}
}
