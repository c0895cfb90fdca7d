package judge

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

func TestAQueueLowersThroughputAndASpreadOfLatencyDoesNot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		latency func(due time.Duration) time.Duration
		want    record.Verdict
	}{
		"slow":                 {func(time.Duration) time.Duration { return 5 * time.Second }, record.Passed},
		"spread":               {func(time.Duration) time.Duration { return 10*ms + time.Duration(random.Int64N(int64(290*ms))) }, record.Passed},
		"able to take only 90": {func(due time.Duration) time.Duration { return ms + due/9 }, record.Failed},
	} {
		tally := Throughput{Least: 95, Span: 2 * time.Second}.Tally(nil, "")
		for due := time.Duration(0); due < 2*time.Second; due += 10 * ms {
			tally.Add(record.Request{Due: due, Latency: c.latency(due), Status: 200, Source: record.FromUpstream})
		}
		wantVerdict(t, name, tally.Finding(), c.want)
	}
}

func TestOnlyAWholeSuccessOfTheUpstreamOrTheServiceHasNotFailed(t *testing.T) {
	for r, want := range map[record.Request]truth{
		{Status: 302, EndedBy: record.ByUpstream, Source: record.FromUpstream}:    no,
		{Status: 200, EndedBy: record.ByGateway, Source: record.FromGateway}:      no,
		{Status: 200, Source: record.FromGateway}:                                 yes,
		{Status: 200, EndedBy: record.ByUpstream, Source: record.FromFallback}:    yes,
		{Status: 200, EndedBy: record.ByOpenBreaker}:                              yes,
		{Status: 404, Source: record.FromUpstream}:                                yes,
		{Status: 200, Source: record.FromUpstream, Break: record.BreakConnection}: yes,
		{Break: record.BreakHangUp}:                                               yes,
		{Break: record.BreakGaveUp}:                                               unknown,
		{Status: 200}:                                                             unknown,
	} {
		if got := Failed().of(r); got != want {
			t.Errorf("%+v: %d, want %d", r, got, want)
		}
	}
}
