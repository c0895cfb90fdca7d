package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/breakertest/breakertest/reports"
	"github.com/breakertest/breakertest/reports/record"
)

// withdrawShard sets aside the last run of a shard whose command line cannot be parsed, so that a merge misses it.
func withdrawShard(args []string) {
	if args[0] != "run" || flagValue(args, "--shard") == "" {
		return
	}
	out := cmp.Or(flagValue(args, "--out"), "out")
	last := filepath.Join(out, record.FileName)
	if _, err := os.Stat(last); err == nil {
		_ = reports.Clear(out)
		_ = os.Rename(last, filepath.Join(out, "previous.record"))
	}
}

func flagValue(args []string, flag string) string {
	for i, arg := range args {
		if value, found := strings.CutPrefix(arg, flag+"="); found {
			return value
		}
		if arg == flag && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}
