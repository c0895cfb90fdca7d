package model

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
)

const ms = time.Millisecond

const gatewayConfig = `
spring.cloud.gateway.server.webflux.routes:
  - id: ai
    uri: lb://ai-service
    predicates: [Path=/ai]
    filters: [{name: CircuitBreaker, args: {name: aiCB, statusCodes: [500]}}]
  - id: open
    uri: lb://ai-service
    predicates: [Path=/open]
  - id: retried
    uri: lb://ai-service
    predicates: [Path=/retried]
    filters: [Retry=2, CircuitBreaker=aiCB]
  - id: stacked
    uri: lb://ai-service
    predicates: [Path=/stacked]
    filters: [CircuitBreaker=aiCB, CircuitBreaker=inner]
  - id: limited-outside
    uri: lb://ai-service
    predicates: [Path=/outside]
    filters: [RequestRateLimiter, CircuitBreaker=aiCB]
  - id: limited-inside
    uri: lb://ai-service
    predicates: [Path=/inside]
    filters: [CircuitBreaker=aiCB, RequestRateLimiter]
resilience4j.timelimiter.instances.aiCB.timeout-duration: 2s
resilience4j.circuitbreaker.instances.aiCB:
  sliding-window-size: 5
  minimum-number-of-calls: 5
  failure-rate-threshold: 40
  slow-call-duration-threshold: 500ms
  slow-call-rate-threshold: 80
  wait-duration-in-open-state: 3s
  permitted-number-of-calls-in-half-open-state: 2
`

// configWith changes some settings of aiCB, each given as "key: value".
func configWith(t testing.TB, changes ...string) *springconfig.Config {
	t.Helper()
	overlays := []string{gatewayConfig}
	for _, change := range changes {
		if !strings.Contains(change, "resilience4j.") {
			change = "resilience4j.circuitbreaker.instances.aiCB." + change
		}
		overlays = append(overlays, change)
	}
	config, err := springconfig.Load(springconfig.Options{Overlays: overlays, SpringCloud: "2026.0"})
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// arrival is a request that reaches the breaker, and what the mock would do with it.
type arrival struct {
	at, delay time.Duration
	status    int
}

// oneByOne spaces out calls: S succeeds, F fails, L is slow, T times out, and a dot is a second's pause.
func oneByOne(calls string) []arrival {
	var arrivals []arrival
	at := 100 * ms
	for _, call := range calls {
		a := arrival{at: at, status: 200}
		switch call {
		case '.':
			at += time.Second
			continue
		case 'F':
			a.status = 500
		case 'L':
			a.delay = 600 * ms
		case 'T':
			a.delay = time.Minute
		}
		arrivals, at = append(arrivals, a), at+min(a.delay, 2*time.Second)+20*ms
	}
	return arrivals
}

// recording is a History whose parts a test can still damage.
type recording struct {
	History
	requests []record.Request
	hits     []record.Hit
	told     []record.BreakerEvent
}

func (r *recording) replay(config *springconfig.Config) Result {
	h := r.History
	h.Config = config
	h.Requests = func(int) iter.Seq2[record.Request, error] { return values(r.requests...) }
	h.Hits = values(record.Hits{Service: "ai-service", Items: r.hits})
	return Replay(h)
}

func values[T any](items ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

// simulate records a gateway whose breaker is a Breaker. What the client and the mock see is up
// to blur away from the moments at which the breaker acts.
func simulate(t testing.TB, config *springconfig.Config, arrivals []arrival, blur time.Duration, random *rand.Rand) *recording {
	t.Helper()
	settings, err := SettingsOf(config.Breaker("aiCB"))
	if err != nil {
		t.Fatal(err)
	}
	limit, b := config.Breaker("aiCB").TimeLimit.Value, New(settings)
	r := &recording{requests: make([]record.Request, len(arrivals)), History: History{
		Breaker: "aiCB", Epoch: time.Unix(0, 0), Transitions: []record.Transition{{To: "CLOSED"}},
		Traffic: []Traffic{{record.Traffic{ID: 1, Step: 2, Targets: []string{"GET /ai"}, Services: []string{"ai-service"}}, []string{"ai"}}},
	}}
	jitter := func() time.Duration { return time.Duration(random.Int64N(int64(blur))) + 1 }
	note := func() {
		if last := r.Transitions[len(r.Transitions)-1].To; last != string(b.state) {
			r.Transitions = append(r.Transitions, record.Transition{At: b.now, From: last, To: string(b.state)})
		}
	}
	advance := func(to time.Duration) {
		for b.hasTimer() && b.entered+b.wait() <= to {
			b.Advance(b.entered + b.wait() - b.now)
			note()
		}
		b.Advance(to - b.now)
	}
	tell := func(eventType string, took time.Duration, exception string) {
		r.told = append(r.told, record.BreakerEvent{At: b.now, Took: took, Breaker: "aiCB", Type: eventType, Error: exception})
	}
	type action struct {
		at time.Duration
		do func()
	}
	var agenda []action
	schedule := func(at time.Duration, do func()) {
		i, _ := slices.BinarySearchFunc(agenda, at, func(a action, at time.Duration) int { return cmp.Compare(a.at, at) })
		agenda = slices.Insert(agenda, i, action{at, do})
	}
	for seq, a := range arrivals {
		request := &r.requests[seq]
		*request = record.Request{Seq: int64(seq), Due: a.at - jitter(), Status: 503, Source: record.FromFallback}
		end := func(by record.Ender) { request.EndedBy, request.Latency = by, b.now+jitter()-request.Due }
		schedule(a.at, func() {
			if !b.Admit() {
				end(record.ByOpenBreaker)
				tell("NOT_PERMITTED", 0, "")
				return
			}
			hit := record.Hit{At: a.at + jitter(), Traffic: 1, Seq: int64(seq), Status: a.status, Delay: a.delay}
			r.hits, request.Attempts = append(r.hits, hit), 1
			took := hit.At + a.delay + jitter() - a.at
			schedule(a.at+min(took, limit), func() {
				switch {
				case took > limit:
					b.TimeOut(Failure, limit)
					end(record.ByTimeLimiter)
					tell("ERROR", limit, "java.util.concurrent.TimeoutException")
				case a.status == 500:
					b.Complete(Failure, took)
					tell("ERROR", took, "500")
					end(record.ByUpstream)
				default:
					b.Complete(Success, took)
					tell("SUCCESS", took, "")
					end(record.ByUpstream)
					request.Status, request.Source = a.status, record.FromUpstream
				}
			})
		})
	}
	for len(agenda) > 0 {
		next := agenda[0]
		agenda = agenda[1:]
		advance(next.at)
		next.do()
		note()
	}
	advance(b.now + 2*blur)
	r.Final, r.ReadFrom, r.ReadTo = b.Read(), b.now-1, b.now+1
	return r
}

func randomChanges(random *rand.Rand) []string {
	changes := []string{
		fmt.Sprint("sliding-window-size: ", 1+random.IntN(12)),
		fmt.Sprint("minimum-number-of-calls: ", 1+random.IntN(12)),
		fmt.Sprint("failure-rate-threshold: ", 20+random.IntN(81)),
		fmt.Sprint("slow-call-rate-threshold: ", 20+random.IntN(81)),
		fmt.Sprint("wait-duration-in-open-state: ", 100+random.IntN(1500), "ms"),
		fmt.Sprint("permitted-number-of-calls-in-half-open-state: ", 1+random.IntN(5)),
	}
	for _, extra := range []string{
		"sliding-window-type: TIME_BASED", "automatic-transition-from-open-to-half-open-enabled: true",
		"max-wait-duration-in-half-open-state: 400ms", "enable-exponential-backoff: true",
	} {
		if random.IntN(3) == 0 {
			changes = append(changes, extra)
		}
	}
	return changes
}

func randomArrivals(random *rand.Rand, count int, gap time.Duration) []arrival {
	arrivals, at := make([]arrival, count), time.Second
	for i := range arrivals {
		at += time.Duration(random.ExpFloat64() * float64(gap))
		delays := []time.Duration{0, 0, 0, 30 * ms, 499 * ms, 700 * ms, time.Minute}
		arrivals[i] = arrival{at, delays[random.IntN(len(delays))], []int{200, 200, 500}[random.IntN(3)]}
	}
	return arrivals
}

func TestReplayAcceptsWhatTheBreakerDid(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		changes := randomChanges(random)
		config := configWith(t, changes...)
		gap := []time.Duration{3 * ms, 30 * ms, 300 * ms}[seed%3]
		r := simulate(t, config, randomArrivals(random, 80, gap), 5*ms, random)
		if result := r.replay(config); result.Verdict != record.Passed {
			t.Errorf("seed %d, %q: %+v", seed, changes, result)
		}
	}
}

// Calls made one after another leave one order, so whatever differs must be found.
func TestReplayRejectsEveryHistoryThatDiffers(t *testing.T) {
	differing := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		meant := randomChanges(random)[:6]
		meant[4] = "wait-duration-in-open-state: 900ms"
		running := append(slices.Clone(meant), randomChanges(random)[[]int{0, 1, 2, 3, 5}[seed%5]])
		calls := make([]byte, 30)
		for i := range calls {
			calls[i] = "SSSFFFLT.."[random.IntN(10)]
		}
		config, arrivals := configWith(t, meant...), oneByOne(string(calls))
		want, got := simulate(t, config, arrivals, 1000, random), simulate(t, configWith(t, running...), arrivals, 1000, random)
		alike := func(within time.Duration) bool {
			return want.Final.String() == got.Final.String() &&
				slices.EqualFunc(want.requests, got.requests, func(a, b record.Request) bool { return a.EndedBy == b.EndedBy }) &&
				slices.EqualFunc(want.Transitions, got.Transitions, func(a, b record.Transition) bool {
					return a.To == b.To && (a.At-b.At).Abs() < within
				})
		}
		verdict := record.Passed
		if !alike(stampError + ms) {
			verdict, differing = record.Failed, differing+1
		} else if !alike(ms) {
			continue
		}
		if result := got.replay(config); result.Verdict != verdict {
			t.Errorf("seed %d, %q, %s: want %s, got %+v", seed, running, calls, verdict, result)
		}
	}
	if differing < 100 {
		t.Errorf("only %d histories differed", differing)
	}
}

func BenchmarkReplay(b *testing.B) {
	for _, rate := range []int{100, 1000} {
		b.Run(fmt.Sprint(rate, " per second for 20s"), func(b *testing.B) {
			random, config := rand.New(rand.NewPCG(1, 2)), configWith(b)
			r := simulate(b, config, randomArrivals(random, 20*rate, time.Second/time.Duration(rate)), 3*ms, random)
			for b.Loop() {
				if result := r.replay(config); result.Verdict != record.Passed {
					b.Fatalf("%+v", result)
				}
			}
		})
	}
}
