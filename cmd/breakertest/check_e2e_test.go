package main_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/fixtures/spring"
	"github.com/breakertest/breakertest/internal/testenv"
)

// found is a finding that must be proved: its id, the file of its place, and a part of its message.
type found struct{ id, file, says string }

// checks has check leave the project as it was, and find just these warnings and notes.
func (p project) checks(flags []string, wanted []found, unopened ...string) {
	p.t.Helper()
	before, out := filesIn(p.t, p.dir), p.t.TempDir()
	run := p.breakertest(append([]string{"check", "--out", out}, flags...)...)
	run.wantExit(1, "Coverage", "breakertest init .")
	run.wantNothingLeft(p.runtime)
	if after := filesIn(p.t, p.dir); !slices.Equal(before, after) {
		p.t.Errorf("the project's files went from %v to %v", before, after)
	}

	summary := gjson.ParseBytes(testenv.Must(os.ReadFile(filepath.Join(out, "summary.json")))(p.t))
	for _, f := range summary.Get("findings").Array() {
		i := slices.IndexFunc(wanted, func(want found) bool {
			return f.Get("id").Str == want.id && filepath.Base(f.Get("file").Str) == want.file && strings.Contains(f.Get("message").Str, want.says)
		})
		switch {
		case i >= 0 && f.Get("proved").Bool() && f.Get("line").Int() > 0:
			wanted = slices.Delete(slices.Clone(wanted), i, i+1)
		case f.Get("proved").Bool() || f.Get("severity").Str != "note":
			p.t.Errorf("unwanted: %s", f)
		}
	}
	if len(wanted) > 0 {
		p.t.Errorf("not proved: %v\n%s", wanted, run.output())
	}
	breakers := summary.Get("coverage.breakers").Map()
	maps.DeleteFunc(breakers, func(_ string, b gjson.Result) bool { return b.Get("opened").Bool() })
	if got := slices.Sorted(maps.Keys(breakers)); !slices.Equal(got, unopened) {
		p.t.Errorf("%v were not opened, want %v: %v", got, unopened, breakers)
	}
}

func filesIn(t *testing.T, dir string) (names []string) {
	testenv.Check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		names = append(names, path)
		return err
	}))
	return names
}

func (p project) checksAFlawedGateway() {
	p.checks([]string{"--profile", "flawed"}, []found{
		{"fallback-method", "Flaws.java", "takes only GET, so during an outage a POST, PUT, PATCH or DELETE on route get-only or get-only-too gets 405"},
		{"fallback-missing", "application-flawed.yml", "nothing serves the fallback /demolished"},
		{"failure-hidden", "application-flawed.yml", "the fallback of inner lies inside outer"},
		{"unguarded-call", "application-flawed.yml", "guards books when called from bare,"},
		{"setting-overridden", "application.yml", "sliding-window-size is 4, not 20"},
		{"status-not-counted", "LibraryGateway.java", "reviews"},
		{"fallback-success", "Flaws.java", "get-only"},
		{"scenario-failed", "swallowed.generated.feature", "swallowed opens at"},
	}, "swallowed")
}

func (p project) checksAFlawedService() {
	p.checks([]string{"--profile", "flawed"}, []found{
		{"breaker-never-called", "Flaws.java", "no request calls selfCalled"},
		{"unguarded-call", "Flaws.java", "guards stock when called from GET /flawed/self,"},
		{"unguarded-call", "Flaws.java", "calls through patient have no time limit"},
		{"failure-hidden", "Stock.java", "the fallback of stock lies inside outer"},
		{"setting-overridden", "application.yml", "payments"},
		{"fallback-success", "Stock.java", "GET /offers/{item}"},
	}, "outer", "selfCalled")
}

func (p project) checksAWebMVCGateway() {
	p.checks(nil, []found{
		{"setting-overridden", "application.yml", "flights"},
		{"status-not-counted", "TravelGateway.java", "by hotels,"},
	})
}

func TestCheckFindsNothingWrongWithTheReferenceGateway(t *testing.T) {
	needsRuntime(t, "process")
	referenceGateway(t)
	f := newFolder(t).withBuilds()
	system := filepath.Dir(testenv.Must(spring.Unpack(spring.Options{}))(t))
	f.start("breakertest", "check", system, "--runtime", "process", "--out", "out").wantExit(0, "5 of 5 breakers opened")
	for _, finding := range gjson.Get(f.read("out/summary.json"), "findings").Array() {
		if id := finding.Get("id").Str; id != "slow-call-unreachable" && id != "missing-instance" {
			t.Errorf("unwanted: %s", finding)
		}
	}
}
