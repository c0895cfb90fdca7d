package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// overrides has a finding for each piece of code that wins over the files.
func (p *Plan) overrides(results Results) (all []findings.Finding) {
	var causes []string
	byCause := map[string][]springconfig.Override{}
	overrides := p.config.Overrides()
	for _, o := range overrides {
		// An annotation on another method may be what uses a time limiter or a bulkhead of that name.
		if o.Breaker != "" && (o.Key == "timeout-duration" && o.InForce == "none" || o.Key == "max-concurrent-calls" && o.InForce == "0") {
			continue
		}
		causes, byCause[o.Code] = appendNew(causes, o.Code), append(byCause[o.Code], o)
	}
	for _, code := range causes {
		f := findings.Finding{
			ID: lint.SettingOverridden, Severity: string(lint.Note), Proved: true, Shows: "the running app reports these settings",
			Message: describeOverrides(byCause[code]), Fix: "# keep each setting in one place; something in code wins over the file",
		}
		if code != "" {
			f.Fix = "# keep each setting in one place; the code at " + p.sources.withoutFolders(code) + " wins over the file"
		}
		for _, o := range byCause[code] {
			f.Places = appendNew(f.Places, findings.Place{File: o.InFiles.File, Line: o.InFiles.Line})
			if !p.reachesAnother(o, overrides) {
				f.Severity = string(lint.Warning)
			}
			if o.Breaker == "" {
				continue
			}
			f.Breakers = appendNew(f.Breakers, o.Breaker)
			if r := results.opener(o.Breaker); f.Scenario == 0 && r.passed() && slices.Contains(decidesOpening, o.Key) {
				f.Scenario, f.Shows = r.id, r.shows()
			}
		}
		all = append(all, f)
	}
	return all
}

var decidesOpening = []string{"sliding-window-type", "sliding-window-size", "minimum-number-of-calls", "failure-rate-threshold"}

func describeOverrides(overrides []springconfig.Override) string {
	var owners, texts []string
	changes, sharers := map[string][]string{}, map[string][]string{}
	for _, o := range overrides {
		owner := cmp.Or(o.Breaker, o.Route, "the HTTP client")
		owners, changes[owner] = appendNew(owners, owner), append(changes[owner], fmt.Sprintf("%s is %s, not %s", o.Key, o.InForce, o.InFiles.Value))
	}
	for _, owner := range owners {
		text := strings.Join(changes[owner], "; ")
		texts, sharers[text] = appendNew(texts, text), append(sharers[text], owner)
	}
	for i, text := range texts {
		texts[i] = "for " + lint.InWords(sharers[text]) + ": " + text
	}
	return "the file's settings are not in force " + strings.Join(texts, "; and ")
}

// reachesAnother reports whether some other breaker does run with the line that is overridden here.
func (p *Plan) reachesAnother(o springconfig.Override, overrides []springconfig.Override) bool {
	source := func(breaker string) *springconfig.Block {
		for _, module := range springconfig.Modules() {
			for _, block := range p.config.Lineage(module, breaker) {
				if slices.Contains(block.Keys(), o.Key) {
					return block
				}
			}
		}
		return nil
	}
	return o.Breaker != "" && slices.ContainsFunc(p.called(), func(other string) bool {
		return source(other) == source(o.Breaker) &&
			!slices.ContainsFunc(overrides, func(each springconfig.Override) bool { return each.Breaker == other && each.Key == o.Key })
	})
}
