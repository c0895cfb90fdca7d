package runner

import (
	"slices"
	"testing"

	"github.com/breakertest/breakertest/internal/probe"
)

func TestAShapeServesEveryValueOfAVariable(t *testing.T) {
	for _, c := range []struct{ path, sent, entry, want string }{
		{"/owners/1", "/api/owners/1", "GET /api/owners/{id}", "/owners/*"},
		{"/owners/ann/pets?full=true", "/api/owners/ann", "GET /api/owners/{name}", "/owners/*/pets"},
		{"/stock/red", "/find?colour=red", "GET /find", "/stock/*"},
		{"/rates", "/rates", "GET /rates", "/rates"},
	} {
		if got := template(c.path, c.sent, c.entry); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestTheAppsOwnShapesAreTriedLikeliestFirst(t *testing.T) {
	own := []probe.Body{{Type: "Receipt", JSON: "receipt"}, {Type: "CustomerCard", JSON: "card"}, {Type: "List<Owner>", JSON: "owners"}}
	if got := likeliest(own, call{"customers-service", "GET /owners/*"}); !slices.Equal(got, []string{"owners", "card", "receipt"}) {
		t.Errorf("got %q", got)
	}
}
