package judge

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

type truth uint8

const (
	no truth = iota
	yes
	unknown
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// Predicate is a claim about one request, which the evidence may leave open.
type Predicate struct {
	test func(record.Request) truth
	// show describes the side of a request that the claim is about.
	show func(record.Request) string
	// doubt says why test can answer unknown.
	doubt  string
	timed  bool
	wholly bool
	// quietlyFalse says that there is nothing to tell of a request of which the claim is false.
	quietlyFalse bool
	// ofItsEnd says that a response which broke off is evidence like any other.
	ofItsEnd bool
}

// Mask hides secrets. A claim is judged on what was received, and only what it shows of that is masked.
type Mask interface {
	Masked(text string) string
	MaskedHeader(name, value string) string
}

const cutBodyDoubt = "The record keeps only the start of a long body, and the answer may lie in the rest."

const unreadBodyDoubt = cutBodyDoubt + " Nor can a compressed body be searched; leave out any Accept-Encoding header."

// Holds reports whether the claim is certainly true of a request.
func (p Predicate) Holds(r record.Request) bool { return p.of(r) == yes }

// Wholly has a claim about a response's head warn when it holds of one whose body then broke off.
func (p Predicate) Wholly() Predicate {
	p.wholly = true
	return p
}

func (p Predicate) of(r record.Request) truth {
	if Abandoned(r) {
		return unknown
	}
	return p.test(r)
}

// Abandoned reports whether the harness, not the system under test, kept a request from ending.
func Abandoned(r record.Request) bool {
	return r.Break == record.BreakGaveUp || r.Break == record.BreakResources
}

// InFlight is the error of an abandoned request that stands for one that has not ended yet.
const InFlight = "still in flight"

// HasStatus takes a code, or a class such as 5xx.
func HasStatus(pattern string) Predicate {
	low, _ := strconv.Atoi(strings.ReplaceAll(pattern, "x", "0"))
	high, _ := strconv.Atoi(strings.ReplaceAll(pattern, "x", "9"))
	return Predicate{
		test: func(r record.Request) truth { return truthOf(low <= r.Status && r.Status <= high) },
		show: Outcome,
	}
}

// HasHeader claims a response header. A nil want accepts any value.
func HasHeader(name string, want *string, mask Mask) Predicate {
	return Predicate{
		test: func(r record.Request) truth { return truthOf(hasHeader(r.Header, name, want)) },
		show: func(r record.Request) string { return showHeader(r.Header, name, mask) },
	}
}

// HasBodyContaining claims a text anywhere in the body.
func HasBodyContaining(text string, mask Mask) Predicate {
	return Predicate{
		test: func(r record.Request) truth {
			found := strings.Contains(r.Body, text)
			if !found && (cut(r) || compressed(r)) {
				return unknown
			}
			return truthOf(found)
		},
		show:  func(r record.Request) string { return Response(r, mask) },
		doubt: unreadBodyDoubt,
	}
}

// HasBrokenBody claims that the headers arrived and the body broke off.
func HasBrokenBody() Predicate {
	return Predicate{
		test: func(r record.Request) truth { return truthOf(r.Status != 0 && r.Break == record.BreakConnection) },
		show: Outcome,
	}
}

var sourceNames = map[record.Source]string{
	record.FromUnknown: "an unknown source", record.FromUpstream: "the upstream",
	record.FromFallback: "the fallback", record.FromGateway: "the gateway",
}

// CameFrom claims who wrote the response.
func CameFrom(source record.Source) Predicate {
	return Predicate{
		test: func(r record.Request) truth {
			if r.Source == record.FromUnknown && r.Status != 0 {
				return unknown
			}
			return truthOf(r.Source == source)
		},
		show:  func(r record.Request) string { return Outcome(r) + " from " + sourceNames[r.Source] },
		doubt: "Neither the mocks' hits nor the breaker's events show who wrote these responses; assert on their status or body instead.",
	}
}

// EndedBy claims who decided how the request ended.
func EndedBy(ender record.Ender) Predicate {
	return Predicate{
		test: func(r record.Request) truth {
			if r.EndedBy == record.ByUnknown {
				return unknown
			}
			return truthOf(r.EndedBy == ender)
		},
		show:  func(r record.Request) string { return fmt.Sprintf("%s, ended by %s", Outcome(r), r.EndedBy) },
		doubt: "Neither the mocks' hits nor the breaker's events show who ended these requests; assert on their status and time instead.",
	}
}

// Attempted claims how many times the request reached the upstream.
func Attempted(times int) Predicate {
	return Predicate{
		test: func(r record.Request) truth { return truthOf(r.Attempts == times) },
		show: func(r record.Request) string { return Plural(r.Attempts, "attempt") },
	}
}

// Forever is the upper end of a range of durations that has none.
const Forever = time.Duration(math.MaxInt64)

// Took claims a latency from least to most, inclusive. Where the harness's own lateness could
// decide it, the claim is left open.
func Took(least, most time.Duration, stalls Stalls) Predicate {
	return Predicate{
		test: func(r record.Request) truth {
			switch {
			case r.Break == record.BreakHangUp && r.Latency <= most && (most != Forever || r.Latency < least):
				return unknown // The response would have come at some later time.
			case r.Latency < least || r.Latency > most && stalls.least(r) > most:
				return no
			case r.Latency > most || least > 0 && stalls.awaited(r) < least:
				return unknown
			}
			return yes
		},
		show: func(r record.Request) string {
			if r.Break == record.BreakHangUp || Abandoned(r) {
				return Outcome(r)
			}
			if own := r.Latency - stalls.least(r); own >= time.Millisecond {
				return fmt.Sprintf("%s, of which %s may be the harness's", Brief(r.Latency), Brief(own))
			}
			return Brief(r.Latency).String()
		},
		doubt: "The client left before some responses came, or the harness was late or starved of CPU by enough to decide this; free the machine, or widen the margin.",
		timed: true,
	}
}

// Outcome describes what the client got.
func Outcome(r record.Request) string {
	switch {
	case r.Break == record.BreakHangUp:
		return "no response (the client hung up)"
	case r.Status == 0:
		return fmt.Sprintf("no response (%s)", r.Error)
	case r.Break != record.Unbroken:
		return fmt.Sprintf("status %d with a broken body", r.Status)
	}
	return "status " + strconv.Itoa(r.Status)
}

// whole reports whether a response came, to its end.
func whole(r record.Request) bool { return r.Status != 0 && r.Break == record.Unbroken }

// cut reports whether more of a body came than was kept.
func cut(r record.Request) bool { return r.BodySize > int64(len(r.Body)) }

func compressed(r record.Request) bool {
	return r.BodySize > 0 && hasHeader(r.Header, "Content-Encoding", nil) && !hasHeader(r.Header, "Content-Encoding", new("identity"))
}

// Response describes what the client got, with the start of its body.
func Response(r record.Request, mask Mask) string {
	if compressed(r) {
		return fmt.Sprintf("status %d with a compressed body", r.Status)
	}
	if r.Status == 0 {
		return Outcome(r)
	}
	return fmt.Sprintf("status %d with body %s", r.Status, excerpt(mask.Masked(r.Body)))
}
