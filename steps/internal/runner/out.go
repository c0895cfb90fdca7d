package runner

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/breakertest/breakertest/reports"
)

// claimOut takes the out folder for this run, or a folder inside it when another run has it.
// It removes the last run's reports, which could otherwise pass for those of a run that is killed.
func (r *run) claimOut() (release func(), err error) {
	lock, err := lockFolder(r.Out)
	if err == nil && lock == nil {
		taken := r.Out
		if r.Out, err = os.MkdirTemp(taken, "run-"); err == nil {
			r.progress.Note(fmt.Sprintf("another run is writing to %s, so this one writes to %s", taken, r.Out))
			lock, err = lockFolder(r.Out)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the out folder cannot be written: %w; name another with --out", err)
	}
	release = func() { _ = lock.Close() }
	if err := reports.Clear(r.Out); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// lockFolder returns nil when another run holds the folder.
func lockFolder(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return lock, nil
}
