package properties

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Spring activates any profile without a word, so a mistyped one leaves the default config under test.

const javaOnlyRemedy = "if only Java code uses it, name it in a comment in a config file"

// RequireProfiles refuses a profile that no config file names.
func (s *Set) RequireProfiles(profiles []string) error {
	unnamed := s.unnamed(profiles)
	if len(unnamed) == 0 {
		return nil
	}
	others := "no other"
	if len(s.InactiveProfiles) > 0 {
		others = strings.Join(s.InactiveProfiles, ", ")
	}
	return fmt.Errorf("no config file names the profile %q (they name %s); %s", unnamed[0], others, javaOnlyRemedy)
}

// ProfileDoubts has a line for each active profile that no config file names.
func (s *Set) ProfileDoubts() []string {
	var doubts []string
	for _, profile := range s.unnamed(s.Profiles) {
		doubts = append(doubts, fmt.Sprintf("No config file names the profile %q, so it changes nothing in them; check its spelling.", profile))
	}
	return doubts
}

// refuseSlips is the milder check: it refuses an unnamed profile only if it looks like an inactive one.
func (s *Set) refuseSlips(profiles []string) error {
	for _, profile := range s.unnamed(profiles) {
		if i := slices.IndexFunc(s.InactiveProfiles, func(other string) bool { return isSlip(profile, other) }); i >= 0 {
			return fmt.Errorf("no config file names the profile %q; write %q, or %s", profile, s.InactiveProfiles[i], javaOnlyRemedy)
		}
	}
	return nil
}

func (s *Set) unnamed(profiles []string) []string {
	return slices.DeleteFunc(SplitCommas(strings.Join(profiles, ",")), func(profile string) bool {
		word := regexp.MustCompile(`(?:^|[^\w-])` + regexp.QuoteMeta(strings.ToValidUTF8(profile, "?")) + `(?:$|[^\w-])`)
		return profile == "default" || slices.ContainsFunc(s.Files, func(file File) bool {
			return strings.HasSuffix(strings.TrimSuffix(file.Name, filepath.Ext(file.Name)), "-"+profile) || word.MatchString(file.Text)
		})
	})
}

// isSlip covers one wrong letter, swapped letters, another case, and prod for production.
// Short names such as qa and qb, and numbered ones such as eu1 and eu2, differ that little on purpose.
func isSlip(typed, meant string) bool {
	typed, meant = strings.ToLower(typed), strings.ToLower(meant)
	if min(len(typed), len(meant)) < 3 || strings.ContainsAny(typed+meant, "0123456789") {
		return typed == meant
	}
	letters := func(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
	return strings.HasPrefix(typed, meant) || strings.HasPrefix(meant, typed) ||
		levenshtein.ComputeDistance(typed, meant) == 1 || slices.Equal(letters(typed), letters(meant))
}
