// Package testenv holds what the tests share. It skips those whose prerequisites are missing, except in CI,
// where that is a failure.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Java requires a JDK and Maven.
func Java(t testing.TB) {
	t.Helper()
	Program(t, "java")
	Program(t, "mvn")
}

// Engine requires a running container engine.
func Engine(t testing.TB) {
	t.Helper()
	if err := exec.CommandContext(t.Context(), Program(t, "docker"), "info").Run(); err != nil {
		missing(t, "a running container engine")
	}
}

// Program requires a program on PATH and returns its path.
func Program(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skipf("needs %s, which -short leaves out", name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, name)
	}
	return path
}

// Slow marks a test that takes too long for `make test`.
func Slow(t testing.TB) {
	t.Helper()
	if os.Getenv("BREAKERTEST_SLOW") == "" {
		t.Skip("slow: set BREAKERTEST_SLOW=1 to run it")
	}
}

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("needs %s, and CI skips nothing", what)
	}
	t.Skipf("needs %s", what)
}
