package span_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/breakertest/breakertest/internal/span"
)

func TestATraceIDNamesItsRequest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tracing, seq := span.NewTracing(), rapid.Int64Range(0, 1<<40-1).Draw(t, "seq")
		id := tracing.ID(seq)
		if prefix, got, ok := span.SplitID(id); !ok || prefix != tracing.Prefix || got != seq || len(id) != 32 {
			t.Fatalf("%s is split into %s and %d", id, prefix, got)
		}
	})
}

func TestALargeLoadIsSampledAcrossItsTargets(t *testing.T) {
	tracing := span.NewTracing().Thinned(2000, 0)
	var byTarget [10]int
	for seq := range int64(200_000) {
		if tracing.Sampled(seq) {
			byTarget[seq%10]++
		} else if seq < 100 {
			t.Errorf("request %d is among the first, and is not sampled", seq)
		}
	}
	for target, count := range byTarget {
		if count < 1900 || count > 2100 {
			t.Errorf("target %d has %d sampled requests of 20,000, want a tenth", target, count)
		}
	}
	unsampled := int64(100)
	for tracing.Sampled(unsampled) {
		unsampled++
	}
	for seq, flag := range map[int64]int{0: 1, unsampled: 0} {
		want := fmt.Sprintf("traceparent: 00-%s-%s-0%d\r\nb3: %[1]s-%[2]s-%[3]d\r\n", tracing.ID(seq), span.ClientID, flag)
		if got := string(tracing.AppendHeaders(nil, seq)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheCallerIsFoundInEachForm(t *testing.T) {
	for _, header := range []string{"Traceparent: 00-abc-def-01\n", "B3: abc-def-1\n", "X-B3-Spanid: def\nX-B3-Traceid: abc\n"} {
		if trace, caller := span.CallerIn("Host: x\n" + header); trace != "abc" || caller != "def" {
			t.Errorf("%s gives %q and %q", strings.TrimSpace(header), trace, caller)
		}
	}
}
