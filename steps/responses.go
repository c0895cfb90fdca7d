package steps

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

func responseSteps(v *vocabulary) {
	v.Step(`^([^"]+ (?:response|request)s?) ha(?:s|ve) status (\S+)$`, hasStatus, doc{
		example: `every response has status 503`,
		meaning: "A status, or a class such as 5xx. These steps speak of the latest traffic step. In place of every response, write no response, the last response, exactly 2 responses, at least 5 responses or at most 1% of responses. " +
			`These steps, and those on limits and upstreams, may end or begin with for "GET /p", in stage 2, or in the whole scenario.`,
	})
	v.Step(`^the status(?:es were| was) (.+)$`, statusesWere, doc{
		example: `the statuses were 200, 200, 3 x 503`, meaning: "Every status, in the order sent.",
	})
	v.Step(`^([^"]+ (?:response|request)s?) ha(?:s|ve) JSON "([^"]+)"(?: equal to (".*"))?$`, hasJSON, doc{
		example: `every response has JSON "error" equal to "AI Service Unavailable"`,
		meaning: "A path such as items[0].name, $.items[0].name or items.0.name, or items.length() for a length. Numbers compare as numbers. Without equal to, any value will do.",
	})
	v.Step(`^([^"]+ (?:response|request)s?) ha(?:s|ve) header "([^"]+)"(?: with value (".*"))?$`, hasHeader, doc{
		example: `every response has header "Content-Type" with value "application/json"`,
		meaning: "Without with value, any value will do. A Content-Type may go on with a charset.",
	})
	v.Step(`^([^"]+ (?:response|request)s?) ha(?:s|ve) a body containing (".*")$`, hasBodyContaining, doc{
		example: `every response has a body containing "Unavailable"`, meaning: "Looks in the first 64 KB.",
	})
	v.Step(`^([^"]+ (?:response|request)s?) ha(?:s|ve) a broken body$`, hasBrokenBody, doc{
		example: `every response has a broken body`, meaning: "The headers arrived, and then the connection broke.",
	})
	v.Step(`^([^"]+ (?:response|request)s?) came from the (fallback|upstream|gateway|service)$`, cameFrom, doc{
		example: `every response came from the fallback`, meaning: "Or the upstream, or the gateway or the service for its own error page.",
	})
	v.Step(`^([^"]+ (?:response|request)s?) (?:was|were) ended by (?:the|a) (.+)$`, wasEndedBy, doc{
		example: `every request was ended by the time limiter`,
		meaning: "Who decided the outcome, even behind a fallback. Also: the response timeout, the open breaker, the bulkhead, the rate limiter, the upstream, a connection fault, the load balancer, the gateway, the client.",
	})
	v.Step(`^([^"]+ (?:response|request)s?) reached the upstream (\d+) times?$`, reachedUpstream, doc{
		example: `every request reached the upstream 3 times`, meaning: "Counts each request's attempts at the mocks.",
	})
	v.Step(`^([^"]+ (?:response|request)s?) took between (\S+) and (\S+)$`, tookBetween, doc{
		example: `every response took between 1s and 1500ms`, meaning: "Inconclusive where the harness's own lateness could decide it, as are the next two.",
	})
	v.Step(`^([^"]+ (?:response|request)s?) took (less|more) than (\S+)$`, tookLessOrMore, doc{
		example: `at least 95% of responses took less than 100ms`, meaning: "Or more than.",
	})
	v.Step(`^(p[\d.]+|max) latency(?: of responses with status (\S+))? is (below|above) (\S+)$`, latencyIs, doc{
		example: `p99 latency of responses with status 200 is below 250ms`,
		meaning: "Any percentile, or max; below or above. The status is optional. Percentiles are by nearest rank, and the verdict is exact.",
	})
	v.Step(`^(p[\d.]+|max) time to first byte is (below|above) (\S+)$`, firstByteIs, doc{
		later: true, example: `p95 time to first byte is below 300ms`, meaning: "From when a request was due to the first byte of its body, which is when a stream's reader sees something. With no body, it is the whole latency.",
	})
	v.Step(`^([^"]+ streams?) completed$`, completed, doc{
		later: true, example: `every stream completed`, meaning: "It did not fail, came as a stream, and had every event that its mock meant to send.",
	})
	v.Step(`^a new response has status (\S+) within (\S+)$`, newResponseWithin, doc{
		unscoped: true, example: `a new response has status 200 within 10s`, meaning: "Waits for a request of the background load that is sent from now on.",
	})
}

var quantifierWords = regexp.MustCompile(`^(?:(every|no|the last)|(?:(at least|at most|exactly|(?:more|less|fewer) than) )?(?:(\d+)|([\d.]+)% of(?: the)?)) (?:response|request|stream)s?$`)

func (w *words) quantifier() judge.Quantifier {
	text := w.next()
	parts := quantifierWords.FindStringSubmatch(text)
	switch {
	case parts == nil:
		w.refuse(`%q does not say how many; write "every response", "no response", "the last response", "at least 5 responses" or "at most 1%% of responses"`, text)
		return judge.None
	case parts[1] == "every":
		return judge.Every
	case parts[1] != "":
		return judge.Quantifier{Last: parts[1] == "the last"}
	case parts[3] != "":
		return judge.Quantifier{Bound: w.countBound(parts[2], w.parseCount(parts[3]))}
	}
	bound := judge.NewBound(parts[2], w.parsePercent(parts[4]))
	if bound.Holds(0) && bound.Holds(100) {
		w.refuse("%q is always true, so this step could never fail", text)
	}
	return judge.Quantifier{Bound: bound, Percent: true}
}

var statusPattern = regexp.MustCompile(`^[1-5](?:\d\d|xx)$`)

// status reads one that is asserted of a load.
func (w *words) status(of *runner.Load, text string) string {
	if !statusPattern.MatchString(text) {
		w.refuse("%q is not a status; write one from 100 to 599, or a class such as 5xx", text)
	}
	of.Statuses = append(of.Statuses, text)
	return text
}

// claim is the action of a step that counts the requests of which a predicate holds.
func (w *words) claim(q judge.Quantifier, predicate func(*runner.Session) judge.Predicate) runner.Action {
	return w.aboutRequests(func(s *runner.Session, requests judge.Requests) judge.Finding {
		return judge.Count(requests, q, predicate(s), w.step.Text)
	})
}

func (w *words) aboutRequests(assertion func(*runner.Session, judge.Requests) judge.Finding) runner.Action {
	w.needsTraffic()
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		return s.JudgeClaim(ctx, func(requests judge.Requests) judge.Finding { return assertion(s, requests) })
	}
}

func fixed(p judge.Predicate) func(*runner.Session) judge.Predicate {
	return func(*runner.Session) judge.Predicate { return p }
}

func hasStatus(w *words) runner.Action {
	q, traffic := w.quantifier(), w.needsTraffic()
	predicate := judge.HasStatus(w.status(traffic, w.next()))
	return w.claim(q, func(*runner.Session) judge.Predicate {
		if traffic.BrokenBodies {
			return predicate
		}
		return predicate.Wholly()
	})
}

func statusesWere(w *words) runner.Action {
	var want []int
	traffic := w.needsTraffic()
	for _, item := range w.list() {
		status, err := strconv.Atoi(w.status(traffic, item))
		if err != nil {
			w.refuse("%q is a class; this step takes each status in full", item)
		}
		want = append(want, status)
	}
	return w.aboutRequests(func(_ *runner.Session, requests judge.Requests) judge.Finding {
		return judge.Statuses(requests, want, !traffic.BrokenBodies)
	})
}

func hasJSON(w *words) runner.Action {
	q, written, want := w.quantifier(), w.next(), w.quoted()
	path, err := judge.ParseJSONPath(written)
	w.check(err)
	return w.claim(q, func(s *runner.Session) judge.Predicate { return judge.HasJSON(path, want, s.Mask()) })
}

func hasHeader(w *words) runner.Action {
	q, name, want := w.quantifier(), w.headerName(), w.quoted()
	return w.claim(q, func(s *runner.Session) judge.Predicate { return judge.HasHeader(name, want, s.Mask()) })
}

func hasBodyContaining(w *words) runner.Action {
	q, text := w.quantifier(), w.sought()
	return w.claim(q, func(s *runner.Session) judge.Predicate { return judge.HasBodyContaining(text, s.Mask()) })
}

func hasBrokenBody(w *words) runner.Action {
	w.needsTraffic().BrokenBodies = true
	return w.claim(w.quantifier(), fixed(judge.HasBrokenBody()))
}

func cameFrom(w *words) runner.Action {
	sources := map[string]record.Source{"fallback": record.FromFallback, "upstream": record.FromUpstream, "gateway": record.FromGateway, "service": record.FromGateway}
	q, source := w.quantifier(), sources[w.next()]
	w.Intent.ExpectsStop = w.Intent.ExpectsStop || source != record.FromUpstream
	return ofOneHop(q, source == record.FromFallback, w.claim(q, fixed(judge.CameFrom(source))))
}

// ofOneHop warns when a claim that some trouble is rare passes, and an app behind the first had trouble.
func ofOneHop(q judge.Quantifier, isTrouble bool, action runner.Action) runner.Action {
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		finding, err := action(ctx, s)
		if err == nil && finding.Verdict == record.Passed && finding.Warning == "" && isTrouble && !q.Last && q.Bound.Holds(0) {
			finding.Warning, err = s.InnerTrouble()
		}
		return finding, err
	}
}

func wasEndedBy(w *words) runner.Action {
	enders := map[string]record.Ender{}
	for ender := record.ByUpstream; ender <= record.ByGateway; ender++ {
		enders[ender.String()] = ender
	}
	enders["service"] = record.ByGateway
	q, ender := w.quantifier(), enders[w.oneOf("cause", w.next(), sortedKeys(enders))]
	w.Intent.ExpectsStop = w.Intent.ExpectsStop || ender != record.ByUpstream
	if ender == record.ByClient || ender == record.ByConnectionFault {
		w.needsTraffic().BrokenBodies = true
	}
	return ofOneHop(q, ender != record.ByUpstream, w.claim(q, func(s *runner.Session) judge.Predicate {
		if ender == record.ByOpenBreaker || ender == record.ByBulkhead || ender == record.ByRateLimiter {
			s.JudgesWhatLedHere()
		}
		return judge.EndedBy(ender)
	}))
}

func reachedUpstream(w *words) runner.Action {
	q, times := w.quantifier(), w.count()
	action := w.claim(q, fixed(judge.Attempted(int(times))))
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		finding, err := action(ctx, s)
		if doubt := s.AttemptsDoubt(); doubt != "" {
			finding = finding.Undecided(doubt)
		}
		return finding, err
	}
}

// latencyBound is a limit that a claim sets on latency, from above or from below.
type latencyBound struct {
	record.Limit
	upper bool
}

// marking records a claim's bounds for the page, with what was measured if that broke one.
func marking(action runner.Action, bounds ...latencyBound) runner.Action {
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		finding, err := action(ctx, s)
		if err != nil {
			return finding, err
		}
		for _, b := range bounds {
			if finding.Verdict == record.Failed && b.upper == (finding.Measured >= b.Value) {
				b.Measured = finding.Measured
			}
			s.MarkAsserted(b.Limit)
		}
		return finding, nil
	}
}

// took is a claim on each request's time. Its bounds are labelled with the step's own quantifier.
func (w *words) took(q judge.Quantifier, least, most time.Duration, bounds ...latencyBound) runner.Action {
	who, _, _ := strings.Cut(w.step.Text, " took ")
	for i := range bounds {
		bounds[i].Label = who + " " + bounds[i].Label
	}
	return marking(w.claim(q, func(s *runner.Session) judge.Predicate { return judge.Took(least, most, s.Stalls()) }), bounds...)
}

func tookBetween(w *words) runner.Action {
	q, least, most := w.quantifier(), w.duration(), w.duration()
	if least >= most {
		w.refuse("the range from %s to %s is empty; put the shorter time first", least, most)
	}
	return w.took(q, least, most, latencyBound{record.Limit{Label: "at least", Value: least}, false}, latencyBound{record.Limit{Label: "at most", Value: most}, true})
}

func tookLessOrMore(w *words) runner.Action {
	q, relation, limit := w.quantifier(), w.next(), w.span()
	if relation == "less" {
		return w.took(q, 0, limit-1, latencyBound{record.Limit{Label: "below", Value: limit}, true})
	}
	return w.took(q, limit+1, judge.Forever, latencyBound{record.Limit{Label: "above", Value: limit}, false})
}

func latencyIs(w *words) runner.Action {
	name, status, relation, limit := w.next(), w.next(), w.next(), w.span()
	percentile := w.percentile(name)
	label := name + " " + relation
	if status != "" {
		label = fmt.Sprintf("%s of status %s %s", name, w.status(w.needsTraffic(), status), relation)
	}
	expected := fmt.Sprintf("%s %s %s", name, relation, limit)
	return marking(w.aboutRequests(func(s *runner.Session, requests judge.Requests) judge.Finding {
		return judge.Latency{Percentile: percentile, Below: relation == "below", Limit: limit, Status: status}.Judge(requests, s.Stalls(), expected)
	}), latencyBound{record.Limit{Label: label, Value: limit, Status: status}, relation == "below"})
}

func firstByteIs(w *words) runner.Action {
	claim := judge.Latency{Percentile: w.percentile(w.next()), Below: w.next() == "below", Limit: w.span(), FirstByte: true, OfSuccesses: true}
	return w.aboutRequests(func(s *runner.Session, requests judge.Requests) judge.Finding {
		return claim.Judge(requests, s.Stalls(), w.step.Text)
	})
}

func completed(w *words) runner.Action {
	q := w.quantifier()
	return w.aboutFailures(func(_ *runner.Session, requests judge.Requests) judge.Finding {
		return judge.Count(requests, q, judge.Completed(), w.step.Text)
	})
}

func newResponseWithin(w *words) runner.Action {
	status, limit := w.status(w.needsBackground(), w.next()), w.span()
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		began := s.Now()
		after, found, err := s.AwaitResponse(ctx, limit, judge.HasStatus(status))
		observed := "none had that status"
		if found {
			observed = "one came after " + judge.Brief(after).String()
		}
		return judge.That(found, w.step.Text, observed).UnlessStarved(s.Stalls(), began, limit), err
	}
}
