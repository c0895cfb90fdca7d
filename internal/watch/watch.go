// Package watch tells which files have been saved. It asks the file system again and again, which works alike for a
// write in place, a rename over the file, and a mounted folder that sends no events.
package watch

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/poll"
)

const interval = 50 * time.Millisecond

// Snapshot has the files that exist, by name.
type Snapshot map[string]fs.FileInfo

// Take looks at some files.
func Take(names []string) Snapshot {
	snapshot := Snapshot{}
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && !info.IsDir() {
			snapshot[name] = info
		}
	}
	return snapshot
}

// Changes lists the files that have been saved, made or deleted since an earlier snapshot.
func (s Snapshot) Changes(earlier Snapshot) (names []string) {
	both := Snapshot{}
	maps.Copy(both, earlier)
	maps.Copy(both, s)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		a, b := earlier[name], s[name]
		if a == nil || b == nil || !os.SameFile(a, b) || a.Size() != b.Size() || !a.ModTime().Equal(b.ModTime()) {
			names = append(names, name)
		}
	}
	return names
}

// Next waits until some of the files that list gives differ from a snapshot, and have then been left alone
// for as long as quiet asks, so that none is read half written.
func Next(ctx context.Context, earlier Snapshot, list func() []string, quiet func(changed []string) time.Duration) (now Snapshot, changed []string, err error) {
	last, stillSince := earlier, time.Now()
	for {
		if err := poll.Sleep(ctx, interval); err != nil {
			return nil, nil, err
		}
		if now = Take(list()); len(now.Changes(last)) > 0 {
			last, stillSince = now, time.Now()
		} else if changed = now.Changes(earlier); len(changed) > 0 && time.Since(stillSince) >= quiet(changed) {
			return now, changed, nil
		}
	}
}
