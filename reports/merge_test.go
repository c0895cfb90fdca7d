package reports

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

func TestShardsMustProveThatTheyAreOneSuite(t *testing.T) {
	shard := func(name, suite string, size int) string {
		return newShard(t, name, suite, size).steady("green", record.Passed, 1, ms).end()
	}
	for name, c := range map[string]struct {
		runs []string
		want record.Verdict
		says string
	}{
		"whole":            {[]string{shard("2/2", "a", 2), shard("1/2", "a", 2)}, record.Passed, "2 passed"},
		"two whole suites": {[]string{shard("1/2", "a", 2), shard("1/2", "b", 2), shard("2/2", "a", 2), shard("2/2", "b", 2)}, record.Passed, "4 passed"},
		"different suites": {[]string{shard("1/2", "a", 2), shard("2/2", "b", 2)}, record.Inconclusive, "cut from different suites"},
		"one has no proof": {[]string{shard("1/2", "a", 2), shard("2/2", "", 0)}, record.Inconclusive, "cut from different suites"},
		"part of a shard":  {[]string{shard("1/2", "a", 3), shard("2/2", "a", 3)}, record.Inconclusive, "hold 2 of their suite's 3 scenarios"},
		"older records":    {[]string{shard("1/2", "", 0), shard("2/2", "", 0)}, record.Passed, "2 passed"},
	} {
		summary := draw(t, c.runs...)
		if summary.Verdict != c.want {
			t.Errorf("%s: %s, want %s", name, summary.Verdict, c.want)
		}
		wantAll(t, name, summary.text(t), c.says)
	}
}

func TestEveryRunBelowAFolderIsReadOnce(t *testing.T) {
	out := greenRun(t, "").end()
	below := filepath.Join(out, "jobs", "2")
	testenv.Check(t, os.CopyFS(below, os.DirFS(newSample(t, "").steady("red", record.Failed, 1, ms).end())))
	testenv.Check(t, os.Symlink(out, filepath.Join(out, "loop")))
	for _, dirs := range [][]string{{out}, {out, below}} {
		if summary := draw(t, dirs...); summary.Failed != 1 || summary.Passed != 1 {
			t.Errorf("%v: %+v", dirs, summary)
		}
	}
}

func TestOnlyOurOwnReportsAreOverwritten(t *testing.T) {
	run := []string{greenRun(t, "").end()}
	for _, output := range outputs() {
		out := t.TempDir()
		for range 2 {
			testenv.Must(Draw(t.Context(), Options{Runs: run, Out: out}))(t)
		}
		path := filepath.Join(out, output.name)
		testenv.Check(t, os.WriteFile(path, []byte("my notes"), 0o600))
		if _, err := Draw(t.Context(), Options{Runs: run, Out: out}); err == nil || string(testenv.Must(os.ReadFile(path))(t)) != "my notes" {
			t.Errorf("%s was overwritten: %v", output.name, err)
		}
	}
}
