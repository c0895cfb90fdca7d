// Package version tells which breakertest this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// String is the version of the breakertest module in this program.
func String() string {
	const module = "github.com/breakertest/breakertest"
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "unknown"
	}
	for _, dependency := range info.Deps {
		if dependency.Path == module {
			return dependency.Version
		}
	}
	return cmp.Or(info.Main.Version, "(devel)")
}
