// Package lint finds the traps in a Spring config: settings that don't do what they seem to.
package lint

import (
	"cmp"
	"slices"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// Severity says how much a finding matters. Warnings and errors fail a run of lint.
type Severity string

// The severities, named as in SARIF.
const (
	// Note is advice, or a warning that something unknown may void.
	Note Severity = "note"
	// Warning is a setting that behaves otherwise in production than it reads.
	Warning Severity = "warning"
	// Error stops the application from starting.
	Error Severity = "error"
)

// Finding is one trap at one place.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	// Message says what will happen. Fix holds the lines to write, and comments that start with "#".
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// Route and Breaker are what the finding is about, where that is one route or one breaker.
	Route   string `json:"route,omitempty"`
	Breaker string `json:"breaker,omitempty"`

	// doubt is why the finding may be void.
	doubt string
}

// Fails reports whether the finding is a warning or worse.
func (f Finding) Fails() bool { return f.Severity != Note }

// Place is such as "application.yml:12".
func (f Finding) Place() string { return springconfig.Origin{File: f.File, Line: f.Line}.Place() }

// Rule is one kind of trap.
type Rule struct {
	ID string
	// Severity is that of the rule's usual findings.
	Severity Severity
	// Summary is a line, and Doc is Markdown.
	Summary, Doc string
	// Static is set for a rule that is not about run-time behaviour, and so has no feature to show it.
	Static bool

	check func(*springconfig.Config) []Finding
}

// Rules lists every rule.
func Rules() []Rule {
	return []Rule{
		invalidValue, ignoredKey, bareDuration, metadataTimeoutIgnored,
		defaultTimeLimit, timeoutOrder, slowCallUnreachable,
		statusNotCounted, failureNotRecorded, minimumCalls,
		unusedInstance, configInheritance, sharedBreaker,
		retryAmplification, defaultBulkhead,
		failureHidden, clientErrorCounted, missingInstance, doubtfulUnit,
	}
}

// Check runs every rule, and returns the findings that no comment silences in the order of their places.
func Check(config *springconfig.Config) []Finding {
	silenced, findings := findSilencers(config.Files)
	// A default filter brings the same finding up on every route.
	seen := map[Finding]int{}
	for _, rule := range Rules() {
		for _, f := range rule.check(config) {
			f.Rule, f.Severity = rule.ID, cmp.Or(f.Severity, rule.Severity)
			if f.doubt != "" {
				f.Severity, f.Message = Note, f.Message+" (not certain: "+f.doubt+")"
			}
			if silenced.covers(f) {
				continue
			}
			same := f
			same.Route, same.Breaker = "", ""
			if at, again := seen[same]; again {
				findings[at].Route, findings[at].Breaker = common(findings[at].Route, f.Route), common(findings[at].Breaker, f.Breaker)
				continue
			}
			seen[same], findings = len(findings), append(findings, f)
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
	return findings
}

func common(a, b string) string {
	if a != b {
		return ""
	}
	return a
}
