package story

import (
	"fmt"
	"regexp"
	"strings"
)

var notInAnchor = regexp.MustCompile(`[^\pL\pN]+`)

// nameAnchors goes by names, so that a link finds its scenario in a later run's page too.
func (s *Story) nameAnchors() {
	slug := func(text string, most int) string {
		runes := []rune(notInAnchor.ReplaceAllString(strings.ToLower(text), "-"))
		return strings.Trim(string(runes[:min(len(runes), most)]), "-")
	}
	taken := map[string]int{}
	for _, scenario := range s.Scenarios {
		// No slug has two dashes in a row, nor has any other id on the page.
		scenario.Anchor = slug(scenario.Feature, 40) + "--" + slug(scenario.Name, 80)
		taken[scenario.Anchor]++
		if count := taken[scenario.Anchor]; count > 1 {
			scenario.Anchor += fmt.Sprint("--", count)
		}
	}
}
