package generate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// Summary tells what was written, skipped and assumed. The changes are those of Plan.
func (r Result) Summary(changes []Change) string {
	var lines, assumptions []string
	var total Feature
	for i, change := range changes {
		line := fmt.Sprintf("%-9s  %s", change.Action, change.Path)
		if i < len(r.Features) {
			feature := r.Features[i]
			line += ": " + feature.counts()
			total.Scenarios, total.Slow, total.Traps = total.Scenarios+feature.Scenarios, total.Slow+feature.Slow, total.Traps+feature.Traps
			assumptions = append(assumptions, feature.Assumptions...)
		}
		lines = append(lines, line)
	}
	for _, skip := range r.Skips {
		if len(skip.Topics) == 0 {
			lines = append(lines, fmt.Sprintf("%-9s  route %s: %s", "skipped", skip.Route, skip.Reason))
		} else {
			lines = append(lines, fmt.Sprintf("%-9s  %s on route %s: %s", "skipped", skip.What(), skip.Route, skip.Reason))
		}
	}
	slices.Sort(assumptions)
	for _, assumption := range slices.Compact(assumptions) {
		lines = append(lines, fmt.Sprintf("%-9s  %s", "assumed", assumption))
	}
	for _, unknown := range r.Unknowns {
		lines = append(lines, fmt.Sprintf("%-9s  %s (%s)", "unknown", unknown.What, unknown.Origin.Place()))
	}
	if len(r.Features) > 0 {
		lines = append(lines, "", fmt.Sprintf("%s: %s.", plural(len(r.Features), "feature"), total.counts()))
	}
	var out strings.Builder
	for _, line := range lines {
		fmt.Fprintln(&out, springconfig.Printable(line))
	}
	return out.String()
}

func (f Feature) counts() string {
	return plural(f.Scenarios, "scenario") + onlyIf(f.Slow > 0, fmt.Sprintf(", %d @slow", f.Slow)) + onlyIf(f.Traps > 0, fmt.Sprintf(", %d @trap", f.Traps))
}

// whyNone explains a result without features.
func whyNone(config *springconfig.Config) string {
	if len(config.Routes) > 0 {
		return "every route was skipped, for the reasons above"
	}
	return "the config has no routes under " + config.Prefix + "; if they are written in Java, declare them under gateway.routes in the harness file, and otherwise see breakertest lint"
}
