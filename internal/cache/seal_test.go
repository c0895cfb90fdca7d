package cache

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
)

func TestAnyDamageShowsAndInstallingAgainMendsIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app")
	jar := filepath.Join(path, "a.jar")
	for name, damage := range map[string]func() error{
		"cut short": func() error { return os.Truncate(jar, 2) },
		"altered":   func() error { return os.WriteFile(jar, []byte("claSses"), 0o600) },
		"removed":   func() error { return os.Remove(jar) },
		"renamed":   func() error { return os.Rename(jar, jar+".old") },
	} {
		made := t.TempDir()
		testenv.Check(t, os.WriteFile(filepath.Join(made, "a.jar"), []byte("classes"), 0o600))
		testenv.Check(t, Install(made, path))
		intact := Intact(path)
		if testenv.Check(t, damage()); !intact || Intact(path) {
			t.Errorf("%s: intact before %v, and after %v", name, intact, Intact(path))
		}
	}
}
