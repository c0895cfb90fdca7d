package judge

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// claim is a step on responses, and the step that says the opposite.
type claim struct {
	name            string
	holds, opposite func(Requests) Finding
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomRequest(random *rand.Rand, seq int) record.Request {
	body := pick(random, `{"a":1}`, `{"a":2.0,"b":"leak"}`, `{"b":"x"}`, "leak", "")
	return record.Request{
		Seq: int64(seq), Due: time.Duration(seq) * time.Second, Latency: pick(random, 5*ms, 99*ms, 100*ms, 101*ms, 900*ms),
		Status: pick(random, 200, 200, 404, 503), Header: pick(random, "", "X-Mode: a\n", "X-Mode: b\n"), Body: body, BodySize: int64(len(body)),
		EndedBy: pick(random, record.ByUpstream, record.ByOpenBreaker), Source: pick(random, record.FromUpstream, record.FromFallback), Attempts: random.IntN(3),
	}
}

func randomClaim(random *rand.Rand, total int) claim {
	if random.IntN(4) == 0 {
		below := Latency{Percentile: pick(random, 50.0, 90, 100), Below: true, Limit: 100 * ms, Status: pick(random, "", "200")}
		above := below
		above.Below = false
		claims := []func(Requests) Finding{
			func(r Requests) Finding { return below.Judge(r, nil, "") }, func(r Requests) Finding { return above.Judge(r, nil, "") },
		}
		first := random.IntN(2)
		return claim{"latency", claims[first], claims[1-first]}
	}
	path, _ := ParseJSONPath("$.a")
	predicates := map[string]Predicate{
		"status": HasStatus("5xx").Wholly(), "JSON": HasJSON(path, new("2"), unmasked{}), "header": HasHeader("X-Mode", new("a"), unmasked{}),
		"body": HasBodyContaining("leak", unmasked{}), "source": CameFrom(record.FromFallback), "ender": EndedBy(record.ByOpenBreaker),
		"failed": Failed(), "attempts": Attempted(1), "fast": Took(0, 100*ms, nil), "slow": Took(100*ms, Forever, nil),
	}
	name, n := pick(random, slices.Sorted(maps.Keys(predicates))...), float64(random.IntN(total+1))
	pair := pick(random,
		[2]Quantifier{Every, None}, [2]Quantifier{None, {Bound: NewBound("at least", 1)}},
		[2]Quantifier{{Bound: NewBound("at most", n)}, {Bound: NewBound("at least", n+1)}},
		[2]Quantifier{{Bound: NewBound("exactly", n)}, {Bound: NewBound("exactly", n+1)}},
		[2]Quantifier{{Bound: NewBound("at most", 50), Percent: true}, {Bound: NewBound("at least", 50.1), Percent: true}},
		[2]Quantifier{{Last: true}, None},
	)
	random.Shuffle(2, func(i, j int) { pair[i], pair[j] = pair[j], pair[i] })
	count := func(q Quantifier) func(Requests) Finding {
		return func(r Requests) Finding { return Count(r, q, predicates[name], "") }
	}
	return claim{fmt.Sprintf("%s %+v", name, pair[0]), count(pair[0]), count(pair[1])}
}

// loss takes evidence away from a request. A response that never came may leave a pass, but only with a warning.
type loss struct {
	name    string
	of      func(r *record.Request)
	mayWarn bool
}

var losses = []loss{
	{name: "who ended it", of: func(r *record.Request) { r.EndedBy, r.Source = record.ByUnknown, record.FromUnknown }},
	{name: "the end of its body", of: func(r *record.Request) { r.Body = r.Body[:len(r.Body)*3/4] }},
	{name: "the text of its body", of: func(r *record.Request) {
		r.Header, r.Body = r.Header+"Content-Encoding: gzip\n", strings.Repeat("\x1f", len(r.Body))
	}},
	{name: "when it was sent", of: func(r *record.Request) { r.Lag = r.Latency }},
	{name: "its end", of: func(r *record.Request) { *r = record.Request{Seq: r.Seq, Break: record.BreakGaveUp} }},
	{name: "its response", mayWarn: true, of: func(r *record.Request) {
		*r = record.Request{Seq: r.Seq, Due: r.Due, Latency: r.Latency / 2, Break: record.BreakHangUp, EndedBy: record.ByClient, Attempts: r.Attempts}
	}},
}

func TestAClaimAndItsOppositeNeverBothPassAndLessEvidenceNeverHelps(t *testing.T) {
	passes := map[string]int{}
	for seed := range uint64(20_000) {
		random := rand.New(rand.NewPCG(seed, 0))
		requests := make([]record.Request, 1+random.IntN(6))
		for i := range requests {
			requests[i] = randomRequest(random, i)
		}
		c, lost := randomClaim(random, len(requests)), pick(random, losses...)
		if lost.mayWarn && strings.HasPrefix(c.name, "failed") {
			continue // To get no response is to fail.
		}
		before := c.holds(slices.Values(requests))
		for _, i := range random.Perm(len(requests)) {
			if c.holds(slices.Values(requests)).Verdict == record.Passed && c.opposite(slices.Values(requests)).Verdict == record.Passed {
				t.Fatalf("seed %d: %s and its opposite both pass over %+v", seed, c.name, requests)
			}
			lost.of(&requests[i])
			after := c.holds(slices.Values(requests))
			if before.Verdict != record.Passed && after.Verdict == record.Passed && (!lost.mayWarn || after.Warning == "") {
				t.Fatalf("seed %d: %s was %s, and passes once a request loses %s: %+v", seed, c.name, before.Verdict, lost.name, requests)
			}
		}
		if before.Verdict == record.Passed {
			passes[strings.Fields(c.name)[0]]++
		}
	}
	if len(passes) != 11 {
		t.Errorf("only these kinds of claim ever passed: %v", passes)
	}
}
