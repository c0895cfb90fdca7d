package runner

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/breakertest/breakertest/internal/bootjar"
	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// Place is where some YAML was written: its first line follows Line.
type Place struct {
	File string
	Line int
}

func (p Place) at(line int) string { return fmt.Sprintf("%s:%d", p.File, p.Line+line) }

// deadKey is a key that a scenario or a run lays over the config, and that changes nothing.
type deadKey struct {
	lint.Finding
	app string
	// overlay counts from 0 among the app's, and is past them for a route that a step changes or adds.
	overlay int
}

var deadKeyRules = []string{"ignored-key", "metadata-timeout-ignored", "unused-instance"}

func (b *binder) deadKeys(draft *Draft, configs map[string]*springconfig.Config) (dead []deadKey) {
	for _, app := range slices.Sorted(maps.Keys(configs)) {
		setup := draft.Setup.Apps[app]
		if configs[app] == nil || len(setup.Overlays)+len(setup.Routes) == 0 {
			continue
		}
		for _, f := range lint.Check(configs[app]) {
			number, laid := strings.CutPrefix(f.File, "overlay")
			overlay, _ := strconv.Atoi(strings.TrimSpace(number))
			if laid && !strings.Contains(number, ".") && slices.Contains(deadKeyRules, f.Rule) && (f.Fails() || f.Rule == "unused-instance") {
				dead = append(dead, deadKey{f, app, max(overlay-1, 0)})
			}
		}
	}
	// The routes are laid over as one list, with the flaws that the files gave them.
	inRoutes := func(key deadKey) bool { return key.overlay >= len(draft.Setup.Apps[key.app].Overlays) }
	if slices.ContainsFunc(dead, inRoutes) {
		unchanged, gateway := draft.Setup, draft.Setup.Apps[system.Gateway]
		gateway.Routes, unchanged.Apps = nil, maps.Clone(draft.Setup.Apps)
		unchanged.Apps[system.Gateway] = gateway
		before, _ := system.Resolve(draft.File, unchanged)
		dead = slices.DeleteFunc(dead, func(key deadKey) bool {
			return inRoutes(key) && (len(draft.Routes) == 0 || before[key.app] == nil ||
				slices.ContainsFunc(lint.Check(before[key.app]), func(f lint.Finding) bool { return f.Message == key.Message }))
		})
	}
	return dead
}

// Warnings are those that are known before anything starts.
func (s *BoundScenario) Warnings() (warnings []string) {
	for _, key := range s.draft.dead {
		if slices.Contains(s.draft.Intent.LintRules, key.Rule) {
			continue
		}
		var place string
		if overlays := s.draft.Overlays[key.app]; key.overlay < len(overlays) {
			place = overlays[key.overlay].at(key.Line)
		} else {
			place = s.draft.Routes[len(s.draft.Routes)-1].at(0)
		}
		warnings = append(warnings, fmt.Sprintf("%s: %s; %s", place, key.Message, strings.TrimPrefix(strings.Join(strings.Fields(key.Fix), " "), "# ")))
	}
	return warnings
}

// configWarnings adds the keys that are a slip away from one that the app's libraries declare, which only its jar tells.
func (s *Session) configWarnings() []string {
	warnings := s.scenario.Warnings()
	for _, app := range slices.Sorted(maps.Keys(s.scenario.draft.Overlays)) {
		for i, overlay := range s.scenario.draft.Setup.Apps[app].Overlays {
			properties, _ := springconfig.Flatten("overlay", overlay)
			for _, property := range properties {
				typed, meant, slipped := springconfig.Misspelt(property.Key, s.stage.declaredKeys(app))
				linted := slices.ContainsFunc(s.scenario.draft.dead, func(key deadKey) bool { return strings.Contains(key.Message, typed) })
				if slipped && !linted {
					warnings = append(warnings, fmt.Sprintf("%s: Spring ignores %s, in which %s looks like a misspelling of %s; rename it",
						s.scenario.draft.Overlays[app][i].at(property.Origin.Line), property.Key, typed, meant))
				}
			}
		}
	}
	return warnings
}

// declaredKeys is empty for an app that is given as an image.
func (s *stage) declaredKeys(name string) []string {
	if keys, read := s.keys[name]; read {
		return keys
	}
	s.keys[name] = nil
	if app, _ := s.file.App(name); app.Jar != "" {
		if jar, err := bootjar.Open(app.Jar); err == nil {
			defer jar.Close()
			s.keys[name] = jar.DeclaredKeys()
		}
	}
	return s.keys[name]
}
