// Package control carries commands to the process that keeps a system up, over a socket that only its owner can reach.
package control

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/breakertest/breakertest/internal/cache"
)

const socketName = "socket"

// What Claim and Call may find in a project folder.
var (
	ErrTaken  = errors.New("a system is already up in this folder; use it, or stop it with: breakertest down")
	ErrNone   = errors.New("no system is up in this folder")
	ErrKilled = fmt.Errorf("%w, as `breakertest up` was killed", ErrNone)
)

// folder is in the cache, and belongs to one user's project folder. The process that serves it holds its lock,
// which the kernel releases however that process ends.
type folder string

func folderOf(project string) (folder, error) {
	project, err := filepath.Abs(project)
	if err == nil {
		project, err = filepath.EvalSymlinks(project)
	}
	if err != nil {
		return "", err
	}
	root, err := cache.Dir("up")
	digest := sha256.Sum256(fmt.Appendf(nil, "%d %s", os.Getuid(), project))
	return folder(filepath.Join(root, fmt.Sprintf("%x", digest[:8]))), err
}

func (f folder) lock() *flock.Flock { return flock.New(filepath.Join(string(f), "lock")) }

// alone keeps others from making or removing a folder meanwhile, since a lock on a removed file holds nobody off.
func (f folder) alone(do func() error) error {
	guard := flock.New(filepath.Join(filepath.Dir(string(f)), fmt.Sprintf("%d.lock", os.Getuid())))
	if err := guard.Lock(); err != nil {
		return err
	}
	defer guard.Close()
	return do()
}

// check returns nil if the folder is being served. It removes one that a killed process left.
func (f folder) check() error {
	info, err := os.Lstat(string(f))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ErrNone
	case err != nil:
		return err
	case !isPrivate(info):
		return fmt.Errorf("others can reach %s, so the socket in it is not trusted; stop `breakertest up` with Ctrl-C, and delete that folder", f)
	}
	lock := f.lock()
	if free, err := lock.TryLock(); !free {
		return err
	}
	if err := errors.Join(lock.Close(), os.RemoveAll(string(f))); err != nil {
		return err
	}
	return ErrKilled
}

// mostPathBytes is below the limit on a socket's path, which is 104 on macOS and 108 elsewhere.
const mostPathBytes = 100

// withAddress gives the socket's address, by way of a short-lived link if its own path is too long.
func (f folder) withAddress(use func(*net.UnixAddr) error) error {
	path := filepath.Join(string(f), socketName)
	if len(path) > mostPathBytes {
		short, err := os.MkdirTemp(shortTempDir, "breakertest-")
		if err == nil {
			defer os.RemoveAll(short)
			err = os.Symlink(string(f), filepath.Join(short, "up"))
		}
		if err != nil {
			return fmt.Errorf("%s is too long for a socket, and no link to it can be made: %w; set BREAKERTEST_CACHE to a shorter path", path, err)
		}
		path = filepath.Join(short, "up", socketName)
	}
	return use(&net.UnixAddr{Net: "unix", Name: path})
}
