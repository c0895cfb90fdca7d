package runner

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// checkProfiles refuses a profile that no config file names. Spring would take it without a
// word, and the scenario would test the default config.
func checkProfiles(setup system.Setup, configs map[string]*springconfig.Config) error {
	for app, config := range configs {
		if config == nil {
			continue
		}
		for _, profile := range setup.Apps[app].Profiles {
			word := regexp.MustCompile(`(?:^|[^\w-]|^(?:application|bootstrap)-)` + regexp.QuoteMeta(strings.ToValidUTF8(profile, "?")) + `(?:$|[^\w-])`)
			if !slices.ContainsFunc(config.Files, func(file springconfig.File) bool {
				return word.MatchString(filepath.Base(file.Name)) || word.MatchString(file.Text)
			}) {
				return fmt.Errorf("no config file of %q names the profile %q (they name: %s); if only Java code uses it, name it in a comment there",
					app, profile, cmp.Or(strings.Join(config.InactiveProfiles, ", "), "none"))
			}
		}
	}
	return nil
}
