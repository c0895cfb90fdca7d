package load

import (
	"math"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestPlansThatAreRefused(t *testing.T) {
	t.Parallel()
	with := func(target Target) Plan { return Plan{Count: 1, Targets: []Target{target}} }
	for _, test := range []struct {
		plan Plan
		want string
	}{
		{Plan{}, "send nothing"},
		{Plan{Duration: time.Second}, "rate above 0"},
		{Plan{Count: -1}, "from 1 to 100000000"},
		{Plan{Count: MaxCount + 1}, "from 1 to 100000000"},
		{Plan{Count: 30_000, Clients: 30_000}, "the limit is 20000"},
		{Plan{Rate: MaxRate + 1}, "1000001 requests per second"},
		{Plan{Rate: math.NaN()}, "out of range"},
		{Plan{Rate: 1, EndRate: -1, Duration: time.Second}, "out of range"},
		{Plan{Rate: 1, EndRate: 2}, "needs a duration"},
		{Plan{Rate: 1, Count: 1}, "cannot be combined"},
		{Plan{Rate: 1, Duration: 25 * time.Hour}, "up to 24h"},
		{Plan{Rate: MaxRate, Duration: time.Hour}, "3600000000 requests"},
		{Plan{Count: 1, Pause: -1}, "out of range"},
		{with(Target{Method: "G T"}), "not an HTTP method"},
		{with(Target{URL: "/%zz?key=secret"}), "URL is not valid"},
		{with(Target{URL: "/a?key=secret%"}), "%25"},
		{with(Target{Header: http.Header{"A": {"secret\r\nB: c"}}}), "line break"},
		{with(Target{Header: http.Header{"A B": {"secret"}}}), "not a header name"},
		{with(Target{Header: http.Header{"Host": {"a b"}}}), "not a host name"},
		{with(Target{Header: http.Header{"x-vegeta-seq": {"1"}}}), "set by the harness"},
		{with(Target{Body: make([]byte, MaxRequestBody+1)}), "over the limit"},
	} {
		if err := test.plan.Check(); err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestStartNeedsOneOrigin(t *testing.T) {
	t.Parallel()
	for want, targets := range map[string][]Target{
		"no target":        nil,
		"http://":          {{URL: "/path"}},
		"share one scheme": {{URL: "http://127.0.0.1:1"}, {URL: "http://127.0.0.1:2"}},
	} {
		plan := Plan{Count: 1, Targets: targets}
		if err := plan.Check(); err != nil {
			t.Errorf("Check needs no address, yet it said %v", err)
		}
		if _, err := Start(t.Context(), plan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
