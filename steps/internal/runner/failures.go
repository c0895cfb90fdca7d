package runner

import (
	"math"
	"net/http"
	"slices"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
)

// Vouching has an assertion on failures take a response whose writer is unknown for a success, where nothing
// went wrong that could have led to a fallback. If nothing would have shown that, a pass gets a warning.
func (s *Session) Vouching(assertion func(judge.Requests) judge.Finding) func(judge.Requests) judge.Finding {
	return func(requests judge.Requests) judge.Finding {
		var err error
		// doubted says for each flow how many more of its responses may be a fallback's.
		doubted, blind := map[*flow]*int64{}, false
		finding := assertion(func(yield func(record.Request) bool) {
			for r := range requests {
				if judge.OnlyItsSourceIsOpen(r) {
					f, seq := s.locate(r.Seq)
					if doubted[f] == nil {
						doubted[f] = new(s.mishaps(&err, f))
					}
					r.Source = s.vouch(f, seq, r.Attempts, doubted[f])
					blind = blind || r.Source == record.FromUpstream && !s.stage.subjects[f.app].Probed()
				}
				if !yield(r) {
					return
				}
			}
		})
		if err != nil {
			return finding.Undecided(err.Error())
		}
		if blind && finding.Verdict == record.Passed && finding.Warning == "" {
			finding.Warning = "without the probe, a fallback's 200 may pass for the upstream's; let the harness start the app, or assert on statuses and bodies"
		}
		return finding
	}
}

func (s *Session) vouch(f *flow, seq int64, attempts int, doubted *int64) record.Source {
	s.mu.Lock()
	way, joined := f.evidence.Route(seq), !f.evidence.Unjoined
	s.mu.Unlock()
	switch {
	case way.Mocked && !way.Opaque && joined && attempts == 0:
		return record.FromGateway
	case *doubted > 0:
		*doubted--
		return record.FromUnknown
	}
	return record.FromUpstream
}

// mishaps counts what could have sent one of a flow's requests to a fallback.
func (s *Session) mishaps(err *error, f *flow) (count int64) {
	s.mu.Lock()
	end := judge.Forever
	if f.over {
		end = f.end.At
	}
	s.mu.Unlock()
	if slices.ContainsFunc(s.proof.faults, func(fault *plannedFault) bool {
		return fault.answers == nil && fault.from <= end && fault.until >= f.At
	}) {
		return math.MaxInt64
	}
	for batch := range until(err, s.run.record.BreakerEvents(s.scenario.id)) {
		for _, event := range batch.Items {
			if f.At <= event.At && event.At <= end && (event.Type == "ERROR" || event.Type == "IGNORED_ERROR" || event.Type == "NOT_PERMITTED") {
				count++
			}
		}
	}
	for batch := range until(err, s.run.record.Hits(s.scenario.id)) {
		for _, hit := range batch.Items {
			// A breaker books an exception that is not on its list as a success, and falls back all the same.
			if f.At <= hit.At && hit.At <= end && (hit.Status == 0 || hit.Status >= http.StatusBadRequest || hit.Reply == record.ReplyCutBody || hit.Delay > ordinaryDelay) {
				count++
			}
		}
	}
	return count
}
