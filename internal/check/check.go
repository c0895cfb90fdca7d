// Package check turns what a running app showed into findings. A Plan has the scenarios that would
// prove them, and concludes from the record of their run.
package check

import (
	"cmp"
	"slices"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/internal/generate"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
)

// Options say what to check.
type Options struct {
	File *harness.File
	// Profiles are switched on besides the harness file's.
	Profiles []string
	// Slow asks for every scenario, and for the long waits.
	Slow bool
	// Keep goes into the report.
	Keep string
}

// Plan is the scenarios of a check, and the findings that wait for them.
type Plan struct {
	Options
	seen      *survey.Survey
	config    *springconfig.Config
	sources   sources
	generated generate.Result
	proofs    proofs

	entries []findings.Entry
	linted  []lint.Finding
	// suspects are what single requests showed.
	suspects []suspect
	hangs    []hang
}

// suspect is a finding that stands only if its scenario passes. One with no scenario needs no proof.
type suspect struct {
	findings.Finding
	proof spot
}

// New plans the check of a surveyed app.
func New(options Options, seen *survey.Survey) *Plan {
	p := &Plan{Options: options, seen: seen, config: seen.Config, sources: readSources(seen.Config), linted: lint.Check(seen.Config)}
	scope := generate.Essential
	if options.Slow {
		scope = generate.Passing
	}
	p.generated = generate.Features(generate.Surveyed(options.File, options.Profiles, seen, scope))
	p.proofs = newProofs(options)
	for _, entry := range seen.Entries {
		p.entries = append(p.entries, p.describe(entry))
	}
	p.suspectFallbacks()
	p.suspectBookings()
	p.suspectUnguarded()
	p.planHangs()
	return p
}

// Features are the texts of the scenarios to run, by file name.
func (p *Plan) Features() map[string]string {
	features := map[string]string{}
	for _, feature := range p.generated.Features {
		features[feature.FileName] = feature.Text
	}
	if p.proofs.count > 0 {
		features[proofsFile] = p.proofs.text.String()
	}
	return features
}

// Conclude ranks the findings that the run bore out.
func (p *Plan) Conclude(results Results) findings.Report {
	breakers := p.breakers(results)
	live := slices.Concat(p.overrides(results), p.neverCalled(), p.endlessHangs(results), p.failures(results))
	for _, s := range p.suspects {
		if s.proof != (spot{}) {
			proof := results.at(s.proof)
			if !proof.passed() {
				continue
			}
			s.Proved, s.Scenario = true, proof.id
		}
		live = append(live, s.Finding)
	}
	silenced := lint.Silenced(p.config)
	live = slices.DeleteFunc(live, func(f findings.Finding) bool {
		return slices.ContainsFunc(f.Places, func(at findings.Place) bool { return silenced(lint.Finding{Rule: f.ID, File: at.File, Line: at.Line}) })
	})
	return findings.Report{Findings: ranked(append(live, p.fromLint(results, live)...)), Breakers: breakers, Entries: p.entries, Keep: p.Keep}
}

// Unstarted gives the findings of an app that would not start, if its files show why.
func Unstarted(options Options) (report findings.Report, explained bool) {
	app := options.File.Gateway
	config, err := springconfig.Load(springconfig.Options{
		Paths: slices.Concat(app.Config, app.ExternalConfig), Profiles: slices.Concat(app.Profiles, options.Profiles),
		Properties: app.Properties, Env: app.Env, SpringCloud: app.SpringCloud,
	})
	if err != nil {
		return report, false
	}
	p := &Plan{Options: options, config: config, sources: readSources(config), linted: lint.Check(config)}
	report.Findings = ranked(p.fromLint(nil, nil))
	return report, slices.ContainsFunc(p.linted, func(f lint.Finding) bool { return f.Severity == lint.Error })
}

// byHarm orders the findings of one severity: first what clients meet in an outage, then what keeps a breaker from
// opening, then settings that mislead. Any other comes after these.
var byHarm = []string{
	lint.ScenarioFailed, lint.FallbackMissing, lint.FallbackMethod, "failure-hidden", lint.BreakerNeverCalled, lint.SettingOverridden,
	"ignored-key", "shared-breaker", "default-time-limit", "failure-not-recorded", "status-not-counted", lint.UnguardedCall,
}

func ranked(all []findings.Finding) []findings.Finding {
	rank := func(f findings.Finding) []int {
		harm, unproved := slices.Index(byHarm, f.ID), 1
		if harm < 0 {
			harm = len(byHarm)
		}
		if f.Proved {
			unproved = 0
		}
		return []int{slices.Index([]lint.Severity{lint.Error, lint.Warning, lint.Note}, lint.Severity(f.Severity)), unproved, harm}
	}
	slices.SortStableFunc(all, func(a, b findings.Finding) int {
		return cmp.Or(slices.Compare(rank(a), rank(b)), cmp.Compare(a.ID, b.ID))
	})
	for _, f := range all {
		for i := range f.Places {
			f.Places[i].File = fromHere(f.Places[i].File)
		}
	}
	return all
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
