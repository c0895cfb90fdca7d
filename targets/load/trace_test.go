package load

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/internal/testenv"
)

func TestEachRequestHasItsOwnTraceIDUnlessItBringsOne(t *testing.T) {
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header["Traceparent"], r.Header["B3"])
	})[0]
	own := func(name string) Target {
		return Target{Method: echo.Method, URL: echo.URL, Header: http.Header{name: {"mine"}}}
	}
	tracing := span.NewTracing()
	requests, _ := finish(t, start(t, t.Context(), Plan{
		Targets: []Target{echo, own("traceparent"), own("b3"), own("X-B3-TraceId")}, Count: 40, Clients: 4, Tracing: tracing,
	}))
	for _, r := range requests {
		ours := fmt.Sprintf("[00-%s-%s-01] [%[1]s-%[2]s-1]", tracing.ID(r.Seq), span.ClientID)
		if want := []string{ours, "[mine] []", "[] [mine]", "[] []"}[r.Seq%4]; r.Body != want {
			t.Errorf("request %d carried %s, want %s", r.Seq, r.Body, want)
		}
	}
}

func BenchmarkHead(b *testing.B) {
	request := testenv.Must(Target{Method: http.MethodGet, URL: "http://localhost/api/users/1", Header: http.Header{"Accept": {"*/*"}}}.request())(b)
	for name, tracing := range map[string]span.Tracing{"plain": {}, "traced": span.NewTracing().Thinned(20_000, 0)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var out []byte
			for seq := int64(0); b.Loop(); seq++ {
				out = appendHead(out[:0], request, "1", &tracing, seq)
			}
		})
	}
}
