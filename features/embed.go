// Package features holds the scenarios that prove how the reference system behaves.
package features

import "embed"

// Files are the feature files, from which `breakertest demo` takes those tagged @headline.
//
//go:embed *.feature
var Files embed.FS
