package watch_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/internal/watch"
)

func TestEachWayOfSavingIsSeen(t *testing.T) {
	t.Chdir(t.TempDir())
	names, then := []string{"deleted", "new", "renamed over", "untouched", "written"}, time.Now().Add(-time.Hour)
	write := func(name string, at time.Time) {
		testenv.Check(t, os.WriteFile(name, []byte("same size"), 0o600))
		testenv.Check(t, os.Chtimes(name, at, at))
	}
	for _, name := range []string{"deleted", "renamed over", "untouched", "written", "temporary"} {
		write(name, then)
	}
	before := watch.Take(names)
	write("new", then)
	write("written", then.Add(time.Second))
	testenv.Check(t, os.Rename("temporary", "renamed over"))
	testenv.Check(t, os.Remove("deleted"))

	const quiet = 200 * time.Millisecond
	began := time.Now()
	_, changed, err := watch.Next(t.Context(), before, func() []string { return names }, func([]string) time.Duration { return quiet })
	if want := []string{"deleted", "new", "renamed over", "written"}; err != nil || !slices.Equal(changed, want) {
		t.Errorf("got %q, %v; want %q", changed, err, want)
	}
	if waited := time.Since(began); waited < quiet {
		t.Errorf("the files were left alone for only %s", waited)
	}
}
