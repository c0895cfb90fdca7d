package check

import (
	"fmt"
	"slices"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
)

// suspectBookings finds the failures that a breaker in code takes for successes. For a WebFlux route, lint does.
func (p *Plan) suspectBookings() {
	byCause := map[[2]string]int{}
	for _, entry := range p.seen.Entries {
		for _, mock := range entry.Upstreams {
			for depth, breaker := range entry.Guards[mock] {
				m, found := p.miscount(entry, mock, breaker, entry.Guards[mock][depth+1:])
				if !found {
					continue
				}
				i, known := byCause[[2]string{m.id, m.cause}]
				if !known {
					claims := slices.Concat(p.booked(breaker, m.trial), []string{wasReached(mock)})
					shows := breaker + " booked a success"
					proof := proofOn(entry, mock, m.trial.Fault, fmt.Sprintf("When %s %s, %s books a success", mock, m.trial.Fault, breaker), claims...)
					i, byCause[[2]string{m.id, m.cause}] = len(p.suspects), len(p.suspects)
					p.suspects = append(p.suspects, suspect{findings.Finding{ID: m.id, Severity: string(lint.Warning), Fix: m.fix, Shows: shows}, p.prove(entry.Name, proof)})
				}
				s := &p.suspects[i]
				s.Breakers, s.Entries, s.Places = appendNew(s.Breakers, breaker), appendNew(s.Entries, entry.Name), appendNew(s.Places, m.place)
				s.Message = m.message(s.Breakers)
			}
		}
	}
}

// miscount is a trial that a breaker took for a success. Those with one id and cause make one finding.
type miscount struct {
	id, cause, fix string
	trial          survey.Trial
	place          findings.Place
	message        func(breakers []string) string
}

func (p *Plan) miscount(entry survey.Entry, mock, breaker string, inner []string) (m miscount, found bool) {
	missed := func(fault survey.Fault) bool {
		trial, tried := trialOf(entry, mock, fault)
		m.trial = trial
		return tried && trial.Booked[breaker].Failures == 0 && trial.Booked[breaker].Successes > 0
	}
	settings := p.config.Breaker(breaker)
	selective := len(settings.RecordExceptions.Value) > 0 || settings.Book(springconfig.NoInstance) != springconfig.BookedFailure
	m.place = p.sources.literal(breaker)
	switch {
	case missed(survey.IsDown) && missed(survey.Resets):
		hider := "a fallback or a catch"
		if i := slices.IndexFunc(inner, func(name string) bool { return m.trial.Booked[name].Failures > 0 }); i >= 0 && !selective {
			hider, m.place = "the fallback of "+inner[i], p.sources.literal(inner[i], breaker)
		}
		m.id, m.cause, m.fix = "failure-hidden", hider, "# let the exception through, and give only the outermost breaker a fallback"
		m.message = func(breakers []string) string { return lint.HiddenFailure(hider, breakers) }
		if selective {
			m.id, m.place, m.fix = "failure-not-recorded", p.sources.origin(settings.RecordExceptions.Origin, breaker), "# remove record-exceptions, or add what the client throws"
			m.message = func(breakers []string) string {
				return "a reset or refused connection is booked as a success by " + lint.InWords(breakers) + ", as what the client throws is not among the exceptions to record"
			}
		}
	case missed(survey.Answers503) && missed(survey.Answers500):
		m.id, m.fix = "status-not-counted", "# give the filter status codes: setStatusCodes(\"500\", \"502\", \"503\", \"504\") in code, or statusCodes in its args"
		if entry.Endpoint {
			m.cause, m.fix = "client", "# have the client throw on a 5xx, and keep that exception among those to record"
		} else if route, _ := p.config.Route(entry.Name); !route.Opaque {
			// Its filters are in the files, so lint has the line.
			m.place = p.sources.origin(route.Origin, breaker)
		}
		m.message = func(breakers []string) string {
			return "an upstream 5xx is booked as a success by " + lint.InWords(breakers) + ", so a service that answers only 500 is never cut off"
		}
	default:
		return m, false
	}
	return m, true
}
