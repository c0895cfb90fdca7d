package lint

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// A fixture is an archive with a folder for each case. "# want SEVERITY TEXT" marks the line of a
// finding, or stands on the line above it.
var want = regexp.MustCompile(`(?m)^(.*)# want (\w+) (.*)$`)

func fixture(t testing.TB, rule Rule) (fsys fstest.MapFS, cases []string) {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", rule.ID+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	fsys = fstest.MapFS{}
	for _, file := range archive.Files {
		fsys[file.Name] = &fstest.MapFile{Data: file.Data}
		cases = append(cases, strings.Split(file.Name, "/")[0])
	}
	return fsys, slices.Compact(cases)
}

func load(t testing.TB, fsys fs.FS, path string, overlays ...string) *springconfig.Config {
	t.Helper()
	config, err := springconfig.Load(springconfig.Options{FS: fsys, Paths: []string{path}, Overlays: overlays})
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func loadText(t testing.TB, name, text string) *springconfig.Config {
	t.Helper()
	return load(t, fstest.MapFS{name: {Data: []byte(text)}}, name)
}

func findingsOf(rule Rule, config *springconfig.Config) []Finding {
	return slices.DeleteFunc(Check(config), func(f Finding) bool { return f.Rule != rule.ID })
}

func wantsOf(config *springconfig.Config) map[string]string {
	wants := map[string]string{}
	for _, file := range config.Files {
		for i, line := range strings.Split(file.Text, "\n") {
			if match := want.FindStringSubmatch(line); match != nil {
				if match[1] == "" {
					i++
				}
				wants[fmt.Sprintf("%s:%d %s", file.Name, i+1, match[2])] = match[3]
			}
		}
	}
	return wants
}

func TestRulesFireOnlyWhereFixturesWant(t *testing.T) {
	for _, rule := range Rules() {
		t.Run(rule.ID, func(t *testing.T) {
			fsys, cases := fixture(t, rule)
			firing := 0
			for _, name := range cases {
				config := load(t, fsys, name)
				wants := wantsOf(config)
				firing += min(len(wants), 1)
				for _, f := range findingsOf(rule, config) {
					key := f.Place() + " " + string(f.Severity)
					if text, ok := wants[key]; !ok || !strings.Contains(f.Message, text) || f.Fix == "" {
						t.Errorf("unwanted or without a fix: %s", f)
					}
					delete(wants, key)
				}
				for _, key := range slices.Sorted(maps.Keys(wants)) {
					t.Errorf("missing: %s: %s", key, wants[key])
				}
			}
			if firing == 0 || firing == len(cases) {
				t.Errorf("%d of %d cases fire; a rule needs one that does and one that doesn't", firing, len(cases))
			}
		})
	}
}

func TestCommentsSilenceOneRuleAtOnePlace(t *testing.T) {
	const wait = "resilience4j.circuitbreaker.instances.%s.wait-duration-in-open-state: 10"
	a, b := fmt.Sprintf(wait, "a"), fmt.Sprintf(wait, "b")
	for text, lines := range map[string][]int{
		a + "\n" + b: {1, 2},
		a + " # breakertest:ignore bare-duration on purpose\n" + b:                    {2},
		"# breakertest:ignore minimum-calls, bare-duration\n\n# why\n" + a + "\n" + b: {5},
		a + " # breakertest:ignore minimum-calls\n" + b:                               {1, 2},
		a + "\n" + b + "\n# breakertest:ignore-file bare-duration":                    nil,
	} {
		var got []int
		for _, f := range Check(loadText(t, "a.yml", text)) {
			got = append(got, f.Line)
		}
		if !slices.Equal(got, lines) {
			t.Errorf("findings on lines %v, want %v:\n%s", got, lines, text)
		}
	}
}

func TestReferenceGatewayEarnsOnlyNotes(t *testing.T) {
	var got []string
	for _, f := range Check(load(t, os.DirFS("../../fixtures/spring/system"), "gateway")) {
		got = append(got, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Breaker))
	}
	want := []string{"note missing-instance placeCB", "note slow-call-unreachable userCB", "note slow-call-unreachable placeCB", "note slow-call-unreachable seoulDataCB"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
