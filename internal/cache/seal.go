package cache

import (
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Install moves a finished file or folder to its place in the cache, with a checksum beside it.
func Install(made, path string) error {
	sum, err := checksum(made)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".sum", []byte(sum), 0o644); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	// Windows replaces no file that is open, as when another run has just installed the same one.
	if err := os.Rename(made, path); err != nil && !Intact(path) {
		return err
	}
	return nil
}

// Intact reports whether a file or folder is still as Install left it. A full disk, a cleaner or a CI
// server's cache can damage one, and it would then fail every run as if the app were at fault.
func Intact(path string) bool {
	want, _ := os.ReadFile(path + ".sum")
	sum, err := checksum(path)
	return err == nil && sum == string(want)
}

func checksum(root string) (string, error) {
	digest := crc32.NewIEEE()
	var size int64
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, _ = io.WriteString(digest, path[len(root):])
		n, err := io.Copy(digest, file)
		size += n
		return err
	})
	return fmt.Sprintf("%08x %d\n", digest.Sum32(), size), err
}
