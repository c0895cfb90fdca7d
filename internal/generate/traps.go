package generate

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// retriedFallback stands among a scenario's rules for one of the findings of retry-amplification.
const retriedFallback = "retry-amplification of a fallback"

// markTraps tags the scenarios that show what lint warns of, and has them say why.
func (d *draft) markTraps(findings []lint.Finding) {
	for _, f := range findings {
		onBreaker := f.Breaker == "" || slices.ContainsFunc(d.guards, func(g *guard) bool { return g.Name == f.Breaker })
		if !f.Fails() || !onBreaker || f.Route != "" && f.Route != d.ID && !holdsOnEveryRoute(f) {
			continue
		}
		for i := range d.scenarios {
			if s := &d.scenarios[i]; s.shows(f) {
				s.findings, s.notes = append(s.findings, f), append(s.notes, fmt.Sprintf("Trap (%s): %s.", f.Rule, strings.TrimSuffix(f.Message, ".")))
			}
		}
	}
}

// holdsOnEveryRoute reports a finding that lint gives once for a breaker, though it holds on all its routes.
func holdsOnEveryRoute(f lint.Finding) bool {
	return f.Breaker != "" && (f.Rule == "default-time-limit" || f.Rule == "missing-instance" || f.Rule == "failure-not-recorded")
}

func (s scenario) shows(f lint.Finding) bool {
	switch {
	case f.Rule == "bare-duration" || f.Rule == "ignored-key" || f.Rule == "metadata-timeout-ignored":
		return slices.ContainsFunc(s.showsValues, func(o springconfig.Origin) bool { return o.Place() == f.Place() })
	case f.Rule == "retry-amplification" && strings.Contains(f.Message, "fallback"):
		return slices.Contains(s.showsRules, retriedFallback)
	case f.Rule == "retry-amplification" && strings.Contains(f.Message, "series") && !slices.Contains(s.statuses, "500"):
		return false
	case f.Rule == "retry-amplification" && s.method == http.MethodGet && (strings.Contains(f.Message, http.MethodPost) || strings.Contains(f.Message, http.MethodPatch)):
		return false
	}
	return slices.Contains(s.showsRules, f.Rule) && (s.breaker == "" || f.Breaker == "" || s.breaker == f.Breaker)
}
