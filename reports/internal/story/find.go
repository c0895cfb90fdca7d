package story

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/reports/record"
)

// Find gives the runs in and below each folder, so that none is passed over. It leaves a folder that is named
// itself to that name, and those among except out from below a run. A folder with no run stays, and gets its error when it is read.
func Find(dirs []string, except ...string) []string {
	var found []string
	for _, dir := range dirs {
		skipped := dirs
		if holdsRecord(dir) {
			skipped = slices.Concat(dirs, except)
		}
		var seen []os.FileInfo
		for _, other := range skipped {
			if info, err := os.Stat(other); err == nil {
				seen = append(seen, info)
			}
		}
		runs := runsIn(dir, seen)
		if len(runs) == 0 {
			runs = []string{dir}
		}
		found = append(found, runs...)
	}
	return found
}

func holdsRecord(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, record.FileName))
	return err == nil
}

// runsIn follows links, but enters no folder that is hidden or among those seen.
func runsIn(dir string, seen []os.FileInfo) (runs []string) {
	if holdsRecord(dir) {
		runs = append(runs, dir)
	}
	children, _ := os.ReadDir(dir)
	for _, child := range children {
		if child.Type().IsRegular() || strings.HasPrefix(child.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, child.Name())
		info, err := os.Stat(path)
		if err == nil && info.IsDir() && !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			runs = append(runs, runsIn(path, append(slices.Clip(seen), info))...)
		}
	}
	return runs
}
