package features_test

import (
	"io"
	"os"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/steps"
)

func TestFeatures(t *testing.T) {
	testenv.Java(t)
	t.Chdir("..")
	steps.Test(t, steps.Options{Reference: true, Boot: os.Getenv("BREAKERTEST_BOOT"), Tags: "not @slow", Parallel: 2, Strict: true})
}

func TestEveryStepIsDefined(t *testing.T) {
	for _, boot := range []string{"3", "4"} {
		steps.Test(t, steps.Options{Reference: true, Boot: boot, Paths: []string{"."}, DryRun: true, Output: io.Discard})
	}
}
