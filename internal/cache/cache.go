// Package cache locates the folder that holds built jars and binaries between runs.
package cache

import (
	"fmt"
	"os"
	"path/filepath"
)

// Dir returns a folder inside the cache, creating it if need be.
func Dir(sub ...string) (string, error) {
	root := os.Getenv("BREAKERTEST_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache folder: %w; set BREAKERTEST_CACHE to a writable folder", err)
		}
		root = filepath.Join(user, "breakertest")
	}
	dir, err := filepath.Abs(filepath.Join(append([]string{root}, sub...)...))
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return "", fmt.Errorf("cannot use the cache folder: %w; set BREAKERTEST_CACHE to a writable folder", err)
	}
	return dir, nil
}
