// Package features holds the scenarios that prove how the reference system behaves.
//
// Deprecated: only breakertest itself needs this. It keeps working.
package features

import "embed"

// Files are the feature files, from which `breakertest demo` takes those tagged @headline.
//
//go:embed *.feature *.csv
var Files embed.FS
