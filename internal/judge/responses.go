package judge

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/latency"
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

func (q Quantifier) decide(low, high, total int64) record.Verdict {
	if !q.Percent {
		return q.Bound.decide(float64(low), float64(high))
	}
	return q.Bound.decide(float64(100*low)/float64(total), float64(100*high)/float64(total))
}

func nothingToJudge(expected, observed string) Finding {
	return That(false, expected, observed).Because("An assertion over no requests never passes.")
}

// Count judges a claim over the requests of a traffic step.
func Count(requests Requests, q Quantifier, p Predicate, expected string) Finding {
	if q.Last {
		requests, q = lastOf(requests), Every
	}
	var counts [unknown + 1]int64
	var shown [unknown + 1]tally
	var total int64
	fastest, slowest := Forever, time.Duration(0)
	for r := range requests {
		answer := p.of(r)
		counts[answer]++
		total++
		if !Abandoned(r) {
			fastest, slowest = min(fastest, r.Latency), max(slowest, r.Latency)
		}
		if answer != yes || !p.timed {
			shown[answer].add(p.show(r))
		}
	}
	if total == 0 {
		return nothingToJudge(expected, "no request has ended yet")
	}

	f := Finding{Verdict: q.decide(counts[yes], counts[yes]+counts[unknown], total), Expected: expected}
	f.Observed = fmt.Sprintf("true of %d of %s", counts[yes], Plural(total, "request"))
	if q.Percent && counts[yes] != total && counts[yes] != 0 {
		f.Observed += fmt.Sprintf(" (%.4g%%)", float64(100*counts[yes])/float64(total))
	}
	if p.timed && fastest <= slowest {
		f.Observed += fmt.Sprintf(", which took %s to %s", Brief(fastest), Brief(slowest))
	}
	if counts[no] > 0 {
		f.Observed += "; not of " + shown[no].String()
	}
	if counts[unknown] > 0 {
		f.Observed += "; undecided for " + shown[unknown].String()
	}
	if f.Verdict == record.Inconclusive {
		f.Cause = cmp.Or(p.doubt, "The harness gave up on some requests before they ended.")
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

// Where keeps the requests of which a claim holds, or may hold.
func Where(requests Requests, p Predicate) Requests {
	return func(yield func(record.Request) bool) {
		for r := range requests {
			if p.of(r) != no && !yield(r) {
				return
			}
		}
	}
}

// Percentile judges whether a nearest-rank percentile is below a limit, or else above it. It
// counts the requests on each side, so the verdict is exact for a sample of any size.
func Percentile(requests Requests, percentile float64, below bool, limit time.Duration, stalls Stalls, expected string) Finding {
	p := Took(limit+1, Forever, stalls)
	if below {
		p = Took(0, limit-1, stalls)
	}
	var measured, least latency.Sample
	var counts [unknown + 1]int64
	for r := range requests {
		counts[p.of(r)]++
		if !Abandoned(r) {
			measured.Add(r.Latency)
			least.Add(stalls.least(r))
		}
	}
	total := counts[yes] + counts[no] + counts[unknown]
	if total == 0 {
		return nothingToJudge(expected, "no such response")
	}

	// The epsilon keeps 99.9% of 1000 at 999.
	rank := max(1, math.Ceil(percentile*float64(total)/100-1e-9))
	bound := NewBound("at least", float64(total)-rank+1)
	if below {
		bound = NewBound("at least", rank)
	}
	f := Finding{
		Verdict:  bound.decide(float64(counts[yes]), float64(counts[yes]+counts[unknown])),
		Expected: expected,
		Observed: fmt.Sprintf("%s over %s (median %s, max %s)", Brief(measured.Percentile(percentile)),
			Plural(total, "request"), Brief(measured.Percentile(50)), Brief(measured.Max())),
	}
	if f.Verdict == record.Inconclusive {
		f.Cause = fmt.Sprintf("Without the harness's own delays it could be %s. %s", Brief(least.Percentile(percentile)), p.doubt)
	}
	return f
}

// Statuses judges the status of every request, in the order sent.
func Statuses(requests Requests, want []int) Finding {
	type answer struct {
		seq    int64
		status int
	}
	var answers []answer
	abandoned := false
	for r := range requests {
		answers = append(answers, answer{r.Seq, r.Status})
		abandoned = abandoned || Abandoned(r)
	}
	if len(answers) == 0 {
		return nothingToJudge(showStatuses(want), "no request has ended yet")
	}
	slices.SortFunc(answers, func(a, b answer) int { return cmp.Compare(a.seq, b.seq) })
	got := make([]int, len(answers))
	for i, a := range answers {
		got[i] = a.status
	}
	f := That(slices.Equal(got, want), showStatuses(want), showStatuses(got))
	if abandoned {
		return f.Undecided("The harness gave up on some requests before they ended.")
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
