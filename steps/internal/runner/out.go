package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/breakertest/breakertest/internal/version"
	"github.com/breakertest/breakertest/reports"
	"github.com/breakertest/breakertest/reports/record"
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
		removed := os.Remove(lock.Path()) == nil
		if release(); !removed { // Windows removes no open file.
			_ = os.Remove(lock.Path())
		}
		return nil, err
	}
	return release, nil
}

// draw names the record, since a folder stands for the runs below it too.
func draw(ctx context.Context, out string) (reports.Summary, error) {
	return reports.Draw(ctx, reports.Options{Runs: []string{filepath.Join(out, record.FileName)}, Out: out, OwnShard: true})
}

// previousRecord is where the last run's record goes when the next one cannot start.
const previousRecord = "previous.record"

// Refuse leaves word in the out folder that a run could not start, if the last run's verdict is there to be taken for its own.
func Refuse(out, shard string, problem error) error {
	if _, err := os.Stat(filepath.Join(out, record.FileName)); err != nil {
		return nil
	}
	lock, err := lockFolder(out)
	if lock == nil {
		return err
	}
	defer lock.Close()
	return supersede(out, shard, problem)
}

func supersede(out, shard string, problem error) error {
	path := filepath.Join(out, record.FileName)
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	if worthKeeping(path) {
		if err := os.Rename(path, filepath.Join(out, previousRecord)); err != nil {
			return err
		}
	}
	writer, err := record.Create(out)
	if err != nil {
		return err
	}
	_ = writer.Write(record.Run{Started: time.Now(), Version: version.String(), Shard: shard})
	_ = writer.Write(record.RunEnd{Problem: problem.Error()})
	if err := writer.Close(); err != nil {
		return err
	}
	_, err = draw(context.Background(), out)
	return err
}

// worthKeeping holds for a record with a scenario, and for one that cannot be read, which may be a later release's.
func worthKeeping(path string) bool {
	for entry, unreadable := range record.Read(path) {
		if _, ran := entry.(record.Scenario); ran || unreadable != nil {
			return true
		}
	}
	return false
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
