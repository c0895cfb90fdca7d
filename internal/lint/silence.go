package lint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

var silencer = regexp.MustCompile(`(?:^|\s)[#!]\s*breakertest:ignore(-file)?(?:\s+([\w-]+(?:\s*,\s*[\w-]+)*)|\s*$)`)

// silence is a rule at a line. Line 0 is the whole file.
type silence struct {
	file, rule string
	line       int
}

type silences map[silence]bool

func (s silences) covers(f Finding) bool {
	return s[silence{f.File, f.Rule, f.Line}] || s[silence{f.File, f.Rule, 0}]
}

// Silenced tells the findings of a running app that a comment covers. They may lie in code, so an
// ignore-file comment in any config file covers them.
func Silenced(config *springconfig.Config) func(Finding) bool {
	found, _ := findSilencers(config.Files)
	return func(f Finding) bool {
		return found.covers(f) || slices.ContainsFunc(config.Files, func(file springconfig.File) bool { return found[silence{file.Name, f.Rule, 0}] })
	}
}

// findSilencers reads the "breakertest:ignore" comments, and reports those that name no rule.
func findSilencers(files []springconfig.File) (silences, []Finding) {
	var ids []string
	for _, rule := range slices.Concat(Rules(), LiveRules()) {
		ids = append(ids, rule.ID)
	}
	found := silences{}
	var mistakes []Finding
	for _, file := range files {
		if !strings.Contains(file.Text, "breakertest:ignore") {
			continue
		}
		// waiting holds the rules of the comments since the last line with content.
		var waiting []string
		for i, line := range strings.Split(file.Text, "\n") {
			if match := silencer.FindStringSubmatch(line); match != nil {
				for id := range strings.SplitSeq(match[2], ",") {
					switch id = strings.TrimSpace(id); {
					case !slices.Contains(ids, id):
						mistakes = append(mistakes, unknownRule(file.Name, i+1, id, ids))
					case match[1] != "":
						found[silence{file.Name, id, 0}] = true
					default:
						waiting = append(waiting, id)
					}
				}
			}
			if content := strings.TrimSpace(line); content != "" && content[0] != '#' && content[0] != '!' {
				for _, id := range waiting {
					found[silence{file.Name, id, i + 1}] = true
				}
				waiting = nil
			}
		}
	}
	return found, mistakes
}

func unknownRule(file string, line int, id string, ids []string) Finding {
	nearest, ok := springconfig.Nearest(id, ids)
	if !ok {
		nearest = "RULE-ID"
	}
	return Finding{
		Rule: ignoredKey.ID, Severity: Note, File: file, Line: line,
		Message: "this comment names no rule, so it silences nothing", Fix: "# breakertest:ignore " + nearest,
	}
}
