package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
)

// fromLint joins lint's findings that differ only in their breaker or line, and leaves out those that requests have shown already.
func (p *Plan) fromLint(results Results, live []findings.Finding) (all []findings.Finding) {
	byCause := map[string]int{}
	for _, l := range p.linted {
		if slices.ContainsFunc(live, func(f findings.Finding) bool {
			same := f.ID == l.Rule || f.ID == lint.BreakerNeverCalled && l.Rule == "unused-instance"
			return same && slices.Contains(f.Breakers, l.Breaker)
		}) {
			continue
		}
		cause := l.Rule + string(l.Severity) + l.Message
		if l.Breaker != "" {
			cause = l.Rule + string(l.Severity) + strings.ReplaceAll(l.Message, l.Breaker, "")
		}
		i, known := byCause[cause]
		if !known {
			i, byCause[cause] = len(all), len(all)
			all = append(all, findings.Finding{ID: l.Rule, Severity: string(l.Severity), Message: p.sources.withoutFolders(l.Message), Fix: l.Fix})
		}
		f := &all[i]
		names := []string{l.Breaker, l.Route}
		if l.Breaker+l.Route == "" && l.Rule == "default-bulkhead" {
			names = p.called()
		}
		f.Places = appendNew(f.Places, p.sources.origin(springconfig.Origin{File: l.File, Line: l.Line}, names...))
		if l.Breaker != "" {
			f.Breakers = appendNew(f.Breakers, l.Breaker)
		}
		if l.Route != "" {
			f.Entries = appendNew(f.Entries, l.Route)
		}
		if proof := p.proofOf(l, results); proof != nil && !f.Proved {
			f.Proved, f.Scenario, f.Shows = true, proof.id, proof.shows()
		}
	}
	for i, f := range all {
		if len(f.Breakers) > 1 && strings.Contains(f.Message, f.Breakers[0]) {
			all[i].Message += "; the same goes for " + lint.InWords(f.Breakers[1:])
		}
		if f.ID == "failure-hidden" && len(f.Breakers) > 0 {
			all[i].Breakers = appendNew(f.Breakers, lint.HiddenBy(p.config, f.Breakers[0])...)
		}
	}
	return all
}

func (p *Plan) proofOf(f lint.Finding, results Results) *result {
	for _, feature := range p.generated.Features {
		for _, written := range feature.Written {
			if r := results.at(spot{feature.FileName, written.Line}); slices.Contains(written.Shows, f) && r.passed() {
				return r
			}
		}
	}
	return nil
}

// failures has a finding for each cause of a failed scenario. Where none shows, it has one for each entry point, which has a file of its own.
func (p *Plan) failures(results Results) (all []findings.Finding) {
	byCause := map[string]int{}
	for _, r := range results {
		if r.verdict != record.Failed {
			continue
		}
		step := r.culprit
		cause := cmp.Or(step.Cause, r.file)
		i, known := byCause[cause]
		if !known {
			i, byCause[cause] = len(all), len(all)
			all = append(all, findings.Finding{
				ID: lint.ScenarioFailed, Severity: string(lint.Warning), Proved: true, Scenario: r.id,
				Message: "the app does not do what its settings say: " + r.name,
				Shows:   strings.TrimSpace("expected " + step.Expected + ", but observed " + step.Observed + ". " + step.Cause),
				Fix:     "# look for a filter or code that has a part in these calls; the page has the app's log",
			})
		}
		all[i].Places = append(all[i].Places, findings.Place{File: r.file, Line: r.line})
	}
	return all
}
