package generate

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// Summary tells what was written, skipped and assumed. The changes are those of Plan.
func (r Result) Summary(changes []Change) string {
	var lines, assumptions []string
	add := func(word, text string) { lines = append(lines, fmt.Sprintf("%-9s  %s", word, text)) }
	var total Feature
	for i, change := range changes {
		line := change.Path
		if i < len(r.Features) {
			feature := r.Features[i]
			line += ": " + feature.counts()
			total.Scenarios, total.Slow, total.Traps = total.Scenarios+feature.Scenarios, total.Slow+feature.Slow, total.Traps+feature.Traps
			assumptions = append(assumptions, feature.Assumptions...)
		}
		add(string(change.Action), line)
	}
	for _, feature := range r.Features {
		for _, failing := range feature.Failing {
			add("will fail", failing)
		}
	}
	for _, override := range r.config.Overrides() {
		add("in force", override.String())
	}
	for _, flaw := range r.config.Flaws {
		if !flaw.Harmless {
			add("misread", flaw.Origin.Place()+": "+flaw.Message)
		}
	}
	for _, skip := range r.merged() {
		switch {
		case skip.Blocked:
			add("blocked", skip.Entry+": "+skip.Reason)
		case len(skip.Topics) == 0:
			add("skipped", skip.Entry+": "+skip.Reason)
		default:
			add("skipped", skip.What()+" on "+skip.Entry+": "+skip.Reason)
		}
	}
	for _, skip := range r.Unopened {
		add("unopened", "breaker "+skip.Breaker+onlyIf(skip.Entry != "", " on "+skip.Entry)+": "+skip.Reason)
	}
	for _, address := range r.refused {
		add("refused", "the app tried to connect to "+address+", for which nothing stands in")
	}
	slices.Sort(assumptions)
	for _, assumption := range slices.Compact(assumptions) {
		add("assumed", assumption)
	}
	for _, unknown := range r.config.Unknowns {
		add("unknown", fmt.Sprintf("%s (%s)", unknown.What, unknown.Origin.Place()))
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

// merged says once what is the same for several entry points.
func (r Result) merged() []Skip {
	var merged []Skip
	for _, skip := range r.Skips {
		i := slices.IndexFunc(merged, func(other Skip) bool {
			turnedAway := skip.status == http.StatusUnauthorized || skip.status == http.StatusForbidden || skip.status == http.StatusFound
			return other.Reason == skip.Reason && other.What() == skip.What() || turnedAway && other.status == skip.status
		})
		if i < 0 {
			merged = append(merged, skip)
		} else {
			merged[i].Entry += ", " + skip.Entry
		}
	}
	return merged
}

// whyNone explains a result without features.
func whyNone(options Options, skips []Skip) string {
	switch {
	case slices.ContainsFunc(skips, func(skip Skip) bool { return skip.Blocked }):
		return "no healthy request got through to a breaker; the remedy is above"
	case len(skips) > 0:
		return "every entry point was skipped, for the reasons above"
	case options.Survey != nil:
		return "no route or endpoint of the app called a breaker"
	case options.IsService:
		return "only the running service shows which endpoints call its breakers; build its jar, and generate without --from-files"
	}
	return "the config has no routes under " + options.Config.Prefix + "; if they are written in Java, build the jar so that the gateway can be asked, and otherwise see breakertest lint"
}
