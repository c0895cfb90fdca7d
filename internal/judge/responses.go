package judge

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Requests are the ended requests of one traffic step, in no particular order.
type Requests = iter.Seq[record.Request]

// Quantifier says of how many requests a claim must hold.
type Quantifier struct {
	Bound   Bound
	Percent bool
	// Last speaks of the request that was sent last, alone.
	Last bool
}

// Every and None are the quantifiers that leave no exception.
var (
	Every = Quantifier{Bound: Bound{100, 100}, Percent: true}
	None  = Quantifier{}
)

// share is a count in the quantifier's unit.
func (q Quantifier) share(count, total int64) float64 {
	if q.Percent {
		return float64(100*count) / float64(total)
	}
	return float64(count)
}

func (q Quantifier) decide(low, high, total int64) record.Verdict {
	return q.Bound.decide(q.share(low, total), q.share(high, total))
}

func nothingToJudge(expected, observed string) Finding {
	return That(false, expected, observed).Because("An assertion over no requests never passes.")
}

// Count judges a claim over the requests of a traffic step.
func Count(requests Requests, q Quantifier, p Predicate, expected string) Finding {
	if q.Last {
		requests, q = lastOf(requests), Every
	}
	return Over(requests, p.Tally(q, expected))
}

// Tally judges a claim one request at a time, so that several claims can share one reading of the record.
type Tally interface {
	Add(record.Request)
	Finding() Finding
}

// Over gives a tally all the requests.
func Over(requests Requests, t Tally) Finding {
	for r := range requests {
		t.Add(r)
	}
	return t.Finding()
}

// Tally starts to judge a claim on any number of requests but the last alone.
func (p Predicate) Tally(q Quantifier, expected string) Tally { return p.tally(q, expected) }

func (p Predicate) tally(q Quantifier, expected string) *countTally {
	return &countTally{q: q, p: p, expected: expected, capped: q != Every && !math.IsInf(q.Bound.Max, 1), fastest: Forever}
}

type countTally struct {
	q        Quantifier
	p        Predicate
	expected string
	capped   bool

	counts           [unknown + 1]int64
	shown            [unknown + 1]descriptions
	slowestOf        [unknown + 1]record.Request
	gaps             gaps
	fastest, slowest time.Duration
}

func (t *countTally) Add(r record.Request) {
	answer := t.p.of(r)
	if t.counts[answer]++; r.Latency >= t.slowestOf[answer].Latency {
		t.slowestOf[answer] = r
	}
	if t.p.ofItsEnd && r.Status != 0 && !Abandoned(r) {
		t.gaps.add(record.Request{Status: r.Status}, false)
	} else {
		t.gaps.add(r, answer == yes && !t.p.timed)
	}
	if !Abandoned(r) {
		t.fastest, t.slowest = min(t.fastest, r.Latency), max(t.slowest, r.Latency)
	}
	if answer == no && t.p.quietlyFalse {
		return
	}
	if answer != yes || t.capped && !t.p.timed {
		t.shown[answer].add(t.p.show(r))
	}
}

func (t *countTally) Finding() Finding {
	q, p, expected, counts, shown, gaps, total := t.q, t.p, t.expected, t.counts, t.shown, t.gaps, t.gaps.total
	if total == 0 {
		return nothingToJudge(expected, "no such request was sent, or has ended yet")
	}

	f := Finding{Verdict: q.decide(counts[yes], counts[yes]+counts[unknown], total), Expected: expected}
	// A claim that held too often is explained by the requests of which it did.
	excess := f.Verdict == record.Failed && q.share(counts[yes], total) > q.Bound.Max
	told, verb := yes, "did"
	if f.Verdict == record.Failed && !excess && counts[no] > 0 {
		told, verb = no, "did not"
	}
	f.Observed = fmt.Sprintf("%d of %s %s", counts[told], Plural(total, "request"), verb)
	if q.Percent && counts[told] != total && counts[told] != 0 {
		f.Observed += fmt.Sprintf(" (%.4g%%)", float64(100*counts[told])/float64(total))
	}
	switch {
	case p.quietlyFalse && (told == no || counts[yes] == 0 || !t.capped):
	case told == no || excess && !p.timed || p.quietlyFalse:
		f.Observed += ": " + shown[told].String()
	case counts[no] > 0 && !excess:
		f.Observed += "; the others: " + shown[no].String()
	}
	if p.timed && t.fastest <= t.slowest {
		f.Observed += fmt.Sprintf("; all took %s to %s", Brief(t.fastest), Brief(t.slowest))
	}
	if f.Verdict == record.Failed && counts[told] > 0 && (excess || told == no) {
		if f.Against = &t.slowestOf[told]; p.timed {
			f.Measured = f.Against.Latency
		}
	}
	if counts[unknown] > 0 {
		f.Observed += "; undecided for " + shown[unknown].String()
	}
	if f.Verdict == record.Inconclusive {
		f.Cause = cmp.Or(p.doubt, "The harness gave up on some requests before they ended.")
	}
	switch {
	case p.timed || q.Bound.Holds(0):
		return gaps.limit(f)
	case q.Bound.Max < q.share(total, total) && gaps.missing > 0:
		return gaps.warn(f)
	case p.wholly:
		return gaps.warnOfBrokenBodies(f)
	}
	return f
}

func lastOf(requests Requests) Requests {
	return func(yield func(record.Request) bool) {
		last := record.Request{Seq: -1}
		for r := range requests {
			if r.Seq > last.Seq {
				last = r
			}
		}
		if last.Seq >= 0 {
			yield(last)
		}
	}
}

// Statuses judges the status of every request, in the order sent. With wholly, it warns of broken bodies.
func Statuses(requests Requests, want []int, wholly bool) Finding {
	type answer struct {
		seq    int64
		status int
		ender  record.Ender
		source record.Source
	}
	var answers []answer
	var gaps gaps
	abandoned := false
	for r := range requests {
		answers = append(answers, answer{r.Seq, r.Status, r.EndedBy, r.Source})
		abandoned = abandoned || Abandoned(r)
		gaps.add(r, true)
	}
	if len(answers) == 0 {
		return nothingToJudge(showStatuses(want), "no such request was sent, or has ended yet")
	}
	slices.SortFunc(answers, func(a, b answer) int { return cmp.Compare(a.seq, b.seq) })
	got := make([]int, len(answers))
	for i, a := range answers {
		got[i] = a.status
	}
	f := That(slices.Equal(got, want), showStatuses(want), showStatuses(got))
	for i, a := range answers[:min(len(answers), len(want))] {
		if a.status != want[i] && f.Against == nil {
			f.Against = &record.Request{Seq: a.seq, Status: a.status, EndedBy: a.ender, Source: a.source}
		}
	}
	if abandoned {
		return f.Undecided("The harness gave up on some requests before they ended.")
	}
	if wholly {
		return gaps.warnOfBrokenBodies(f)
	}
	return f
}

func showStatuses(statuses []int) string {
	const mostRuns = 40
	var runs []string
	for len(statuses) > 0 && len(runs) < mostRuns {
		n := 1
		for n < len(statuses) && statuses[n] == statuses[0] {
			n++
		}
		run := "no response"
		if statuses[0] != 0 {
			run = fmt.Sprint(statuses[0])
		}
		if n > 1 {
			run = fmt.Sprintf("%d x %s", n, run)
		}
		runs, statuses = append(runs, run), statuses[n:]
	}
	if len(statuses) > 0 {
		runs = append(runs, fmt.Sprintf("and %d more", len(statuses)))
	}
	return strings.Join(runs, ", ")
}
