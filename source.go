// Package breakertest carries its own source, from which init --go-test makes a module that needs no clone.
// The Go API is in package steps.
package breakertest

import "embed"

// Source holds what it takes to build the steps and the command.
//
// Deprecated: only breakertest itself needs this. It keeps working.
//
//go:embed go.mod go.sum source.go cmd fixtures internal reports steps targets
//go:embed features/embed.go features/*.feature features/*.csv
var Source embed.FS
