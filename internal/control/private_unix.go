//go:build unix

package control

import (
	"io/fs"
	"os"
	"syscall"
)

// shortTempDir is not TMPDIR, which may be as long as the path that it is to shorten.
const shortTempDir = "/tmp"

func isPrivate(folder fs.FileInfo) bool {
	stat, ok := folder.Sys().(*syscall.Stat_t)
	return ok && folder.IsDir() && int(stat.Uid) == os.Getuid() && folder.Mode().Perm()&0o077 == 0
}
