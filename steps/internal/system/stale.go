package system

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/breakertest/breakertest/internal/bootjar"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// Stale names a config file that was edited after the jar was built with it, or is empty. Neither sign
// will do alone: a checkout changes times, and a build may fill tokens in.
func Stale(jarPath string, config *springconfig.Config) string {
	built, err := os.Stat(jarPath)
	if err != nil || config == nil {
		return ""
	}
	jar, err := bootjar.Open(jarPath)
	if err != nil {
		return ""
	}
	defer jar.Close()
	for _, file := range config.Files {
		if edited, err := os.Stat(file.Name); err != nil || !edited.ModTime().After(built.ModTime()) {
			continue
		}
		text, _ := os.ReadFile(file.Name)
		if packaged, err := fs.ReadFile(jar, path.Join(bootjar.ClassesDir, filepath.Base(file.Name))); err == nil && !bytes.Equal(packaged, text) {
			return fmt.Sprintf("%s has changed since the jar was built, and the app runs with the jar's copy; build it again.", file.Name)
		}
	}
	return ""
}
