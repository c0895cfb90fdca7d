package lint

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// asProperties rewrites a case's config as one .properties file, in which a fix is applied by adding its lines.
func asProperties(t *testing.T, fsys fstest.MapFS, name string) (rewritten fstest.MapFS, file string) {
	config := load(t, fsys, name)
	if len(config.Files) != 1 || strings.Contains(config.Files[0].Text, "\n---") {
		return nil, ""
	}
	rewritten, file = maps.Clone(fsys), config.Files[0].Name
	if path.Ext(file) == ".properties" {
		return rewritten, file
	}
	flat, err := springconfig.Flatten(file, config.Files[0].Text)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, property := range flat {
		fmt.Fprintf(&text, "%s=%s\n", property.Key, property.Value)
	}
	delete(rewritten, file)
	file = strings.TrimSuffix(file, path.Ext(file)) + ".properties"
	rewritten[file] = &fstest.MapFile{Data: []byte(text.String())}
	return rewritten, file
}

func applyFix(text string, f Finding) (fixed string, applies bool) {
	lines := strings.Split(text, "\n")
	added := slices.DeleteFunc(strings.Split(f.Fix, "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
	if strings.HasPrefix(f.Fix, "# in place of") {
		entry, _, _ := strings.Cut(added[0], ".name=")
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, entry) })
	}
	return strings.Join(append(lines, added...), "\n"), len(added) > 0
}

func TestEveryFixClearsItsFindingAndRaisesNoOther(t *testing.T) {
	applied := map[string]bool{}
	for _, rule := range Rules() {
		fixtures, cases := fixture(t, rule)
		for _, name := range cases {
			fsys, file := asProperties(t, fixtures, name)
			if fsys == nil {
				continue
			}
			text, before := string(fsys[file].Data), Check(load(t, fsys, name))
			for _, f := range before {
				fixed, applies := applyFix(text, f)
				if !applies {
					continue
				}
				applied[f.Rule], fsys[file] = true, &fstest.MapFile{Data: []byte(fixed)}
				after := Check(load(t, fsys, name))
				same := func(other Finding) bool { return other.Message == f.Message && other.Severity == f.Severity }
				if len(slices.DeleteFunc(slices.Clone(after), same))+len(before) <= len(slices.DeleteFunc(slices.Clone(before), same))+len(after) {
					t.Errorf("%s/%s: after %q, still: %s", rule.ID, name, f.Fix, f)
				}
				// A value that could not be read hid what rests on it.
				revealing := f.Severity == Error || f.Rule == ignoredKey.ID || f.Rule == bareDuration.ID || f.Rule == metadataTimeoutIgnored.ID || f.Rule == doubtfulUnit.ID
				for _, raised := range after {
					known := slices.ContainsFunc(before, func(old Finding) bool { return old.Rule == raised.Rule })
					if !known && raised.Fails() && (!revealing || raised.Severity == Error || raised.Rule == ignoredKey.ID) {
						t.Errorf("%s/%s: %q raises: %s", rule.ID, name, f.Fix, raised)
					}
				}
			}
		}
	}
	for _, rule := range Rules() {
		// The others' fixes move or rename something, and are words.
		inWords := slices.Contains([]string{sharedBreaker.ID, unusedInstance.ID, failureHidden.ID}, rule.ID)
		if applied[rule.ID] == inWords {
			t.Errorf("%s: a fix was applied: %v", rule.ID, applied[rule.ID])
		}
	}
}
