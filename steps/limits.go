package steps

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

func limitSteps(v *vocabulary) {
	v.Step(`^([^"]+ (?:response|request)s?) failed$`, failed, doc{
		later: true, example: `at most 2% of requests failed`,
		meaning: "A request has failed unless a whole response with a status under 400 came from the upstream or the service itself. A fallback's 200 is a failure.",
	})
	v.Step(`^at least ([\d.]+) requests? per second succeeded$`, succeededPerSecond, doc{
		later: true, example: `at least 150 requests per second succeeded`,
		meaning: "Those that did not fail, over the time that the load lasted, and any that the app then needed to catch up.",
	})
	v.Step(`^the mix meets:$`, mixMeets, doc{
		later: true, example: `the mix meets:`,
		table:   "| request          | p95   | failed | per second |\n| GET /api/users/1 | 100ms | 1%     | 150        |\n| all              | 500ms | 2%     |            |",
		meaning: "Limits for each request and for all: any percentile or max is below, failed is at most, and per second is at least. An empty cell sets no limit.",
	})
	v.Step(`^the rate reached is (at least|at most) ([\d.]+)(?: requests)? per second$`, rateReached, doc{
		later: true, unscoped: true, example: `the rate reached is at least 800 per second`,
		meaning: "The highest that held when the rate was raised. Also with at most. It is inconclusive if a higher one might have held on a machine with CPU to spare.",
	})
}

// aboutFailures is aboutRequests for an assertion that tells successes from failures.
func (w *words) aboutFailures(assertion func(*runner.Session, judge.Requests) judge.Finding) runner.Action {
	w.needsTraffic().BrokenBodies = true
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		return s.JudgeClaim(ctx, s.Vouching(func(requests judge.Requests) judge.Finding { return assertion(s, requests) }))
	}
}

func failed(w *words) runner.Action {
	q := w.quantifier()
	w.Intent.ExpectsStop = w.Intent.ExpectsStop || !q.Bound.Holds(0) || q.Last
	return ofOneHop(q, true, w.aboutFailures(func(_ *runner.Session, requests judge.Requests) judge.Finding {
		return judge.Count(requests, q, judge.Failed(), w.step.Text)
	}))
}

func (w *words) leastRate(rate float64) float64 {
	if rate == 0 {
		w.refuse("at least 0 per second is always true, so this could never fail; ask for more")
	}
	return rate
}

func succeededPerSecond(w *words) runner.Action {
	least := w.leastRate(w.number())
	return w.aboutFailures(func(s *runner.Session, requests judge.Requests) judge.Finding {
		return judge.Over(requests, judge.Throughput{Least: least, Span: s.Span()}.Tally(s.Stalls(), w.step.Text))
	})
}

const wholeMix = "all"

// limit is one cell of a table of limits.
type limit struct {
	request, column string
	tally           func(*runner.Session, judge.Stalls) judge.Tally
}

var percentileColumn = regexp.MustCompile(`^(?:p\d[\d.]*|max)$`)

func limitColumn(heading string) string {
	if name := strings.TrimSuffix(plainUnits(strings.ToLower(heading)), " latency"); percentileColumn.MatchString(name) {
		return name
	}
	return synonyms([]string{"request", "name"}, []string{"failed", "errors", "error rate"}, []string{"per second", "rate", "rps"})(heading)
}

func mixMeets(w *words) runner.Action {
	w.needsTraffic()
	if w.Scope.Request != "" {
		w.refuse("each row names its own request; leave out the for")
	}
	var limits []limit
	w.eachRow("request, failed, per second, max, and any percentile such as p95", limitColumn, []string{"request"}, func(row cells) {
		request, before := strings.Trim(row["request"], `"`), len(limits)
		if request != wholeMix {
			w.needsRequest(request)
		}
		for _, heading := range w.Table[0].Cells {
			if column := limitColumn(strings.Join(strings.Fields(heading), " ")); column != "request" && row[column] != "" {
				limits = append(limits, w.limit(request, column, row))
			}
		}
		if len(limits) == before {
			w.refuse("this row sets no limit, so it could never fail; fill in a cell, or remove the row")
		}
	})
	return ofOneHop(judge.None, slices.ContainsFunc(limits, func(l limit) bool { return l.column == "failed" }),
		w.aboutFailures(func(s *runner.Session, requests judge.Requests) judge.Finding {
			return judgeLimits(s, requests, limits)
		}))
}

func (w *words) limit(request, column string, row cells) limit {
	l, cell := limit{request: request, column: column}, row[column]
	switch column {
	case "failed":
		share, isShare := strings.CutSuffix(cell, "%")
		if !isShare && cell != "0" {
			w.refuse("%q is not a share of the requests; write it with its sign, such as 1%%", cell)
		}
		q := judge.Quantifier{Bound: judge.NewBound("at most", w.parsePercent(strings.TrimSpace(share))), Percent: true}
		if q.Bound.Holds(100) || !q.Bound.Holds(0) {
			w.refuse("a limit of %s could never fail, or never hold; write from 0%% to below 100%%", cell)
		}
		l.tally = func(*runner.Session, judge.Stalls) judge.Tally {
			return judge.Failed().Tally(q, "at most "+cell+" failed")
		}
	case "per second":
		least := w.leastRate(w.cellRate(cell))
		l.tally = func(s *runner.Session, stalls judge.Stalls) judge.Tally {
			return judge.Throughput{Least: least, Span: s.Span()}.Tally(stalls, "at least "+judge.Number(least)+" per second")
		}
	default:
		claim := judge.Latency{Percentile: w.percentile(column), Below: true, Limit: w.aboveZero(w.cellDuration(cell)), OfSuccesses: row["failed"] == ""}
		l.tally = func(_ *runner.Session, stalls judge.Stalls) judge.Tally {
			return claim.Tally(stalls, fmt.Sprintf("%s below %s", column, claim.Limit))
		}
	}
	return l
}

// judgeLimits reads the requests once, however many limits there are.
func judgeLimits(s *runner.Session, requests judge.Requests, limits []limit) judge.Finding {
	stalls, tallies, byRequest := s.Stalls(), make([]judge.Tally, len(limits)), map[string][]judge.Tally{}
	for i, l := range limits {
		tallies[i] = l.tally(s, stalls)
		byRequest[l.request] = append(byRequest[l.request], tallies[i])
	}
	ofAll := byRequest[wholeMix]
	for r := range requests {
		name, target := s.NamesOf(r)
		for _, tally := range ofAll {
			tally.Add(r)
		}
		for _, tally := range byRequest[target] {
			tally.Add(r)
		}
		if name != target {
			for _, tally := range byRequest[name] {
				tally.Add(r)
			}
		}
	}
	findings := make([]judge.Finding, len(limits))
	for i, l := range limits {
		findings[i] = tallies[i].Finding()
		if findings[i].Expected = l.request + ": " + findings[i].Expected; l.column != "failed" && l.column != "per second" {
			findings[i].Observed = l.column + " was " + findings[i].Observed
		} else if l.column == "failed" {
			findings[i].Observed = strings.Replace(findings[i].Observed, " did", " failed", 1)
		}
		findings[i].Observed = l.request + ": " + findings[i].Observed
	}
	return worstOf(findings)
}

// worstOf tells of every finding that has the worst verdict.
func worstOf(findings []judge.Finding) judge.Finding {
	order := []record.Verdict{record.Passed, record.Inconclusive, record.Failed}
	worst := slices.MaxFunc(findings, func(a, b judge.Finding) int { return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict) })
	var expected, observed []string
	for _, f := range findings {
		if f.Verdict == worst.Verdict {
			expected, observed, worst.Warning = append(expected, f.Expected), append(observed, f.Observed), cmp.Or(worst.Warning, f.Warning)
		}
	}
	worst.Expected, worst.Observed = strings.Join(expected, "; "), strings.Join(observed, "\n")
	return worst
}
