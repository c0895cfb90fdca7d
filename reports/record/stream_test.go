package record_test

import (
	"slices"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

func TestTheTimeOfAStreamIsKeptAcrossFrames(t *testing.T) {
	w := testenv.Must(record.Create(t.TempDir()))(t)
	defer w.Close()
	want := make([]record.Request, 60_000)
	for i := range want {
		if want[i].Seq = int64(i); i > 50_000 {
			want[i].Streaming, want[i].Body = time.Duration(i%3)*time.Second, "ab"[i%2:]
		}
	}
	testenv.Check(t, w.Write(record.Requests{Scenario: 1, Traffic: 1, Items: want}))
	var got []record.Request
	for r, err := range w.Requests(1) {
		testenv.Check(t, err)
		got = append(got, r)
	}
	if !slices.Equal(got, want) {
		t.Error("the requests read back differ")
	}
}
