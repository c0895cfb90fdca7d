package judge

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/breakertest/breakertest/reports/record"
)

const ms = time.Millisecond

func withStatuses(statuses ...int) Requests {
	var requests []record.Request
	for i, status := range statuses {
		requests = append(requests, record.Request{Seq: int64(i), Status: status})
	}
	slices.Reverse(requests)
	return slices.Values(requests)
}

type unmasked struct{}

func (unmasked) Masked(text string) string           { return text }
func (unmasked) MaskedHeader(_, value string) string { return value }

func these(requests ...record.Request) Requests { return slices.Values(requests) }

func wantVerdict(t *testing.T, name string, f Finding, want record.Verdict) {
	t.Helper()
	if f.Verdict != want {
		t.Errorf("%s: %s, want %s: %+v", name, f.Verdict, want, f)
	}
}

func TestCountAtItsEdges(t *testing.T) {
	requests := withStatuses(200, 200, 200, 503)
	for name, c := range map[string]struct {
		q    Quantifier
		want record.Verdict
	}{
		"every":          {Every, record.Failed},
		"none":           {None, record.Failed},
		"last":           {Quantifier{Last: true}, record.Failed},
		"exactly 3":      {Quantifier{Bound: NewBound("exactly", 3)}, record.Passed},
		"at least 3":     {Quantifier{Bound: NewBound("at least", 3)}, record.Passed},
		"at least 4":     {Quantifier{Bound: NewBound("at least", 4)}, record.Failed},
		"at most 2":      {Quantifier{Bound: NewBound("at most", 2)}, record.Failed},
		"at least 75%":   {Quantifier{Bound: NewBound("at least", 75), Percent: true}, record.Passed},
		"at least 75.1%": {Quantifier{Bound: NewBound("at least", 75.1), Percent: true}, record.Failed},
		"at most 75%":    {Quantifier{Bound: NewBound("at most", 75), Percent: true}, record.Passed},
	} {
		wantVerdict(t, name, Count(requests, c.q, HasStatus("2xx"), ""), c.want)
	}
	if f := Count(requests, Every, HasStatus("200"), ""); !strings.Contains(f.Observed, "1 of 4 requests did not") || !strings.Contains(f.Observed, "1 × status 503") {
		t.Errorf("observed %q does not show the exception", f.Observed)
	}
}

func TestNothingPassesOverNoRequests(t *testing.T) {
	none := these()
	for name, f := range map[string]Finding{
		"every":      Count(none, Every, HasStatus("200"), ""),
		"none":       Count(none, None, HasStatus("500"), ""),
		"last":       Count(none, Quantifier{Last: true}, HasStatus("200"), ""),
		"at most":    Count(none, Quantifier{Bound: NewBound("at most", 5)}, HasStatus("500"), ""),
		"percentile": Latency{Percentile: 99, Below: true, Limit: time.Second, Status: "200"}.Judge(withStatuses(503), nil, ""),
		"statuses":   Statuses(none, nil, true),
		"header":     ReceivedHeader(slices.Values([]record.Hit{}), "X", nil, unmasked{}),
	} {
		wantVerdict(t, name, f, record.Failed)
	}
}

func TestMissingEvidenceDecidesOnlyWhenItCould(t *testing.T) {
	limiter, upstream, unexplained := record.Request{Status: 503, EndedBy: record.ByTimeLimiter}, record.Request{Status: 200, EndedBy: record.ByUpstream}, record.Request{Status: 503}
	claim := EndedBy(record.ByTimeLimiter)
	wantVerdict(t, "every", Count(these(limiter, unexplained), Every, claim, ""), record.Inconclusive)
	wantVerdict(t, "none", Count(these(upstream, unexplained), None, claim, ""), record.Inconclusive)
	wantVerdict(t, "already refuted", Count(these(upstream, unexplained), Every, claim, ""), record.Failed)
	wantVerdict(t, "already shown", Count(these(limiter, unexplained), Quantifier{Bound: NewBound("at least", 1)}, claim, ""), record.Passed)
	left := these(record.Request{Break: record.BreakHangUp, Latency: 200 * ms})
	wantVerdict(t, "a hang-up is no fast response", Latency{Percentile: 99, Below: true, Limit: time.Second, Status: ""}.Judge(left, nil, ""), record.Inconclusive)
	wantVerdict(t, "nor proof that none was slow", Count(left, None, Took(time.Second, Forever, nil), ""), record.Inconclusive)
	wantVerdict(t, "nor a slow one", Count(left, Every, Took(100*ms, Forever, nil), ""), record.Inconclusive)
	wantVerdict(t, "abandoned", Count(these(record.Request{Break: record.BreakGaveUp}), None, HasStatus("500"), ""), record.Inconclusive)
}

func TestHarnessDelayIsBlamedOnNobody(t *testing.T) {
	late := record.Request{Status: 200, Due: time.Second, Lag: 80 * ms, Latency: 120 * ms}
	slow := record.Request{Status: 200, Due: time.Second, Latency: 120 * ms}
	stalls := Stalls{{At: 0, Length: 500 * ms}, {At: 1010 * ms, Length: 50 * ms}}
	wantVerdict(t, "lag", Latency{Percentile: 99, Below: true, Limit: 100 * ms, Status: ""}.Judge(these(late), nil, ""), record.Inconclusive)
	wantVerdict(t, "lag cannot prove slowness", Latency{Percentile: 99, Below: false, Limit: 100 * ms, Status: ""}.Judge(these(late), nil, ""), record.Inconclusive)
	wantVerdict(t, "slow even without lag", Latency{Percentile: 99, Below: true, Limit: 30 * ms, Status: ""}.Judge(these(late), nil, ""), record.Failed)
	wantVerdict(t, "slow target", Latency{Percentile: 99, Below: true, Limit: 100 * ms, Status: ""}.Judge(these(slow), stalls[:1], ""), record.Failed)
	wantVerdict(t, "stall", Latency{Percentile: 99, Below: true, Limit: 100 * ms, Status: ""}.Judge(these(slow), stalls, ""), record.Inconclusive)
	atLeast := func(stall record.Stall) Finding {
		return Count(these(slow), Every, Took(110*ms, Forever, Stalls{stall}), "")
	}
	wantVerdict(t, "a stall in the middle", atLeast(record.Stall{At: 1010 * ms, Length: 50 * ms, Own: true}), record.Passed)
	wantVerdict(t, "noticed late", atLeast(record.Stall{At: 1100 * ms, Length: 50 * ms, Own: true}), record.Inconclusive)
	wantVerdict(t, "sent late", atLeast(record.Stall{At: 990 * ms, Length: 50 * ms, Own: true}), record.Inconclusive)
	wantVerdict(t, "fast despite it", Count(these(late), Every, Took(0, 200*ms, stalls), ""), record.Passed)
}

func TestPercentileVerdictIsThatOfNearestRank(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		latencies := rapid.SliceOfN(rapid.IntRange(1, 20), 1, 300).Draw(t, "latencies")
		tenths := rapid.IntRange(1, 1000).Draw(t, "tenths of a percent")
		limit := rapid.IntRange(1, 20).Draw(t, "limit")
		var requests []record.Request
		for _, latency := range latencies {
			requests = append(requests, record.Request{Status: 200, Latency: time.Duration(latency) * ms})
		}
		slices.Sort(latencies)
		exact := latencies[int(math.Ceil(float64(tenths*len(latencies))/1000))-1]
		for below, want := range map[bool]bool{true: exact < limit, false: exact > limit} {
			f := Latency{Percentile: float64(tenths) / 10, Below: below, Limit: time.Duration(limit) * ms, Status: ""}.Judge(these(requests...), nil, "")
			if f.Verdict != That(want, "", "").Verdict {
				t.Fatalf("below=%v with a percentile of %d: %+v", below, exact, f)
			}
		}
	})
}

func TestBodyClaims(t *testing.T) {
	whole := func(body string) Requests {
		return these(record.Request{Status: 200, Body: body, BodySize: int64(len(body))})
	}
	cutAt := func(start, end string) Requests {
		return these(record.Request{Status: 200, Body: start + end, BodySize: 1 << 20})
	}
	encoded := func(encoding string) Requests {
		return these(record.Request{Status: 200, Header: "content-encoding: " + encoding + "\n", Body: "\x1f\x8b", BodySize: 2})
	}
	for name, c := range map[string]struct {
		requests Requests
		claim    Predicate
		want     record.Verdict
	}{
		"text":               {whole(`{"a":"서비스"}`), HasJSON(JSONPath{"a", "a"}, new("서비스"), unmasked{}), record.Passed},
		"number":             {whole(`{"a":[{"b":12}]}`), HasJSON(JSONPath{"a.0.b", "a.0.b"}, new("12"), unmasked{}), record.Passed},
		"other value":        {whole(`{"a":"x"}`), HasJSON(JSONPath{"a", "a"}, new("y"), unmasked{}), record.Failed},
		"absent is not \"\"": {whole(`{}`), HasJSON(JSONPath{"a", "a"}, new(""), unmasked{}), record.Failed},
		"not JSON":           {whole(`<p>{"a":"x"}`), HasJSON(JSONPath{"a", "a"}, new("x"), unmasked{}), record.Failed},
		"early in cut":       {cutAt(`{"a":"x",`, ""), HasJSON(JSONPath{"a", "a"}, new("x"), unmasked{}), record.Passed},
		"cut in the value":   {cutAt(`{"a":`, "12"), HasJSON(JSONPath{"a", "a"}, new("12"), unmasked{}), record.Inconclusive},
		"compressed text":    {encoded("gzip"), HasBodyContaining("x", unmasked{}), record.Inconclusive},
		"compressed JSON":    {encoded("br"), HasJSON(JSONPath{"a", "a"}, nil, unmasked{}), record.Inconclusive},
		"not compressed":     {encoded("identity"), HasBodyContaining("x", unmasked{}), record.Failed},
		"perhaps later":      {cutAt("", ""), HasBodyContaining("x", unmasked{}), record.Inconclusive},
	} {
		wantVerdict(t, name, Count(c.requests, Every, c.claim, ""), c.want)
	}
}

func TestStatusesFollowTheOrderSent(t *testing.T) {
	wantVerdict(t, "same", Statuses(withStatuses(200, 503, 503), []int{200, 503, 503}, true), record.Passed)
	wantVerdict(t, "prefix", Statuses(withStatuses(200, 503, 503), []int{200, 503}, true), record.Failed)
	if f := Statuses(withStatuses(200, 503, 503), []int{503, 503, 200}, true); f.Verdict != record.Failed || f.Observed != "200, 2 x 503" {
		t.Errorf("%+v", f)
	}
}
