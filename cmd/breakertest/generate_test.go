package main

import (
	"path/filepath"
	"testing"

	"github.com/breakertest/breakertest/fixtures/spring"
	"github.com/breakertest/breakertest/internal/testenv"
)

func TestGeneratedStepsAreAllInTheVocabulary(t *testing.T) {
	t.Setenv("BREAKERTEST_CACHE", t.TempDir())
	features := t.TempDir()
	for _, profile := range []string{"quick", "ladder", "traps"} {
		mustExecute(t, "generate", "--reference", "--from-files", "--profile", profile, "--out", features)
	}
	mustExecute(t, "run", "--reference", "--dry-run", features)
}

func TestGeneratedScenariosHoldOnTheRealGateway(t *testing.T) {
	testenv.Slow(t)
	testenv.Java(t)
	harnessFile, err := spring.Unpack(spring.Options{})
	if err != nil {
		t.Fatal(err)
	}
	const mixes = "testdata/filter-mixes.yml"
	base, features := filepath.Join(filepath.Dir(harnessFile), "gateway/src/main/resources"), t.TempDir()
	mustExecute(t, "generate", "--reference", "--out", features, base, mixes)
	mustExecute(t, "run", "--reference", "--runtime", "process", "--overlay", mixes, "--out", t.TempDir(), features)
}

func mustExecute(t *testing.T, args ...string) {
	t.Helper()
	if code := execute(args); code != 0 {
		t.Fatalf("breakertest %q exited with %d", args, code)
	}
}
