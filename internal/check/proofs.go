package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/generate"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/routematch"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
)

// No entry point's file has a name that starts so.
const proofsFile = "+findings.generated.feature"

// proofs is the feature that repeats, in the record, what single requests showed.
type proofs struct {
	text  *strings.Builder
	count int
}

func newProofs(options Options) proofs {
	running := "the " + options.File.Key() + " is running"
	if len(options.Profiles) > 0 {
		running += " with profile " + generate.Quote(strings.Join(options.Profiles, ","))
	}
	p := proofs{text: &strings.Builder{}}
	fmt.Fprintf(p.text, "@generated\nFeature: Proofs of findings\n\n  Background:\n    Given %s\n", running)
	return p
}

// proof is a scenario in which one mock is at fault.
type proof struct {
	name    string
	request routematch.Request
	body    string
	mock    string
	fault   survey.Fault
	// atOnce requests are sent in place of one, and their clients leave after patience.
	atOnce   int
	patience time.Duration
	claims   []string
}

func proofOn(entry survey.Entry, mock string, fault survey.Fault, name string, claims ...string) proof {
	return proof{name: name, request: entry.Request, body: entry.Body, mock: mock, fault: fault, claims: claims}
}

// prove writes a scenario. The entry's rate limiter gets time to refill first.
func (p *Plan) prove(entry string, s proof) spot {
	text := p.proofs.text
	text.WriteString("\n")
	if s.patience == 0 {
		text.WriteString("  @trap\n")
	}
	title := spot{proofsFile, 1 + strings.Count(text.String(), "\n")}
	fmt.Fprintf(text, "  Scenario: %s\n    Given %s %s\n", springconfig.Printable(s.name), generate.Quote(s.mock), s.fault)
	for _, name := range slices.Sorted(maps.Keys(s.request.Header)) {
		fmt.Fprintf(text, "    And requests carry header %s with value %s\n", generate.Quote(name), generate.Quote(s.request.Header.Get(name)))
	}
	if s.body != "" {
		text.WriteString("    And requests carry body:\n")
		generate.WriteDocString(text, s.body)
	}
	if s.patience > 0 {
		fmt.Fprintf(text, "    And clients hang up after %s\n", s.patience)
	}
	if route, _ := p.config.Route(entry); routematch.Pace(route) > 0 {
		fmt.Fprintf(text, "    And I wait %s\n", routematch.Pace(route))
	}
	count := "1 request"
	if s.atOnce > 1 {
		count = fmt.Sprintf("%d requests at once", s.atOnce)
	}
	fmt.Fprintf(text, "    When I send %s to %s\n    Then %s\n", count, generate.Quote(s.request.String()), strings.Join(s.claims, "\n    And "))
	p.proofs.count++
	return title
}

func hasStatus(status int) string { return fmt.Sprint("every response has status ", status) }

func wasReached(mock string) string { return generate.Quote(mock) + " received at least 1 request" }

// booked claims what a breaker made of a trial. A window may be smaller than the calls of one request, and then there is no claim.
func (p *Plan) booked(breaker string, trial survey.Trial) []string {
	b := trial.Booked[breaker]
	calls := b.Successes + b.Failures
	if !generate.FitsInStep(breaker) || calls > p.config.Breaker(breaker).Minimum() {
		return nil
	}
	return []string{fmt.Sprintf("breaker %s has %s among %s in its window", generate.Quote(breaker), judge.Plural(b.Failures, "failure"), judge.Plural(calls, "call"))}
}

func trialOf(entry survey.Entry, mock string, fault survey.Fault) (survey.Trial, bool) {
	i := slices.IndexFunc(entry.Trials, func(t survey.Trial) bool { return t.Mock == mock && t.Fault == fault })
	if i < 0 {
		return survey.Trial{}, false
	}
	return entry.Trials[i], true
}
