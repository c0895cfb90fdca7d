package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/reports/record"
)

// Part is a finding on one of several things, such as replicas.
type Part struct {
	Name string
	Finding
}

// OfEvery passes if all parts do, and fails if one does. There must be at least one.
func OfEvery(parts []Part) Finding {
	return join(parts, record.Failed, record.Inconclusive, record.Passed)
}

// OfAny passes if one part does, and fails if all do. There must be at least one.
func OfAny(parts []Part) Finding {
	f := join(parts, record.Passed, record.Inconclusive, record.Failed)
	if slices.ContainsFunc(parts, func(p Part) bool { return p.Verdict == record.Passed && p.Warning == "" }) {
		f.Warning = ""
	}
	return f
}

// join takes the first verdict in the order that some part has. It shows what was observed of all, and the causes of those that decided.
func join(parts []Part, order ...record.Verdict) Finding {
	rank := func(p Part) int { return slices.Index(order, p.Verdict) }
	first := slices.MinFunc(parts, func(a, b Part) int { return cmp.Compare(rank(a), rank(b)) })
	deciding := slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p.Verdict != first.Verdict })
	return Finding{
		Verdict: first.Verdict, Expected: first.Expected,
		Observed: byName(parts, func(p Part) string { return p.Observed }),
		Cause:    byName(deciding, func(p Part) string { return p.Cause }),
		Warning:  byName(deciding, func(p Part) string { return p.Warning }),
	}
}

// byName gives each text a line, after the names of the parts that have it.
func byName(parts []Part, textOf func(Part) string) string {
	var lines []string
	names := map[string][]string{}
	for _, part := range parts {
		if text := textOf(part); text != "" {
			if names[text] = append(names[text], part.Name); len(names[text]) == 1 {
				lines = append(lines, text)
			}
		}
	}
	for i, text := range lines {
		lines[i] = strings.Join(names[text], ", ") + ": " + text
	}
	return strings.Join(lines, "\n")
}
