// Package senders shares a load among processes on other machines, and gathers their results.
//
// The coordinator holds a Fleet, and each sender runs Serve. A sender takes orders over one stream
// and never over a second, so one that replaces a lost sender sends nothing.
package senders

import (
	"context"
	"io"

	"github.com/breakertest/breakertest/internal/harness"
)

// Cluster starts senders.
type Cluster interface {
	// Start returns when all are running, each with the secret. After an error, nothing is left.
	Start(ctx context.Context, count int, secret []byte) (Group, error)
}

// Connect finds the cluster that a harness file names.
type Connect func(harness.Senders) (Cluster, error)

// Group is the senders of one Start.
type Group interface {
	Pods() []Pod
	// Fate says what became of a pod whose stream broke, or nothing if that is not known.
	Fate(Pod) string
	// Close removes the pods and the secret.
	Close() error
}

// Pod is a running sender. Closing its Stream ends any Read or Write.
type Pod struct {
	Name, Node string
	Stream     io.ReadWriteCloser
}

// SetupError is one that the user must mend, such as a missing right, and not a pod's misfortune.
type SetupError struct{ Err error }

func (e SetupError) Error() string { return e.Err.Error() }
func (e SetupError) Unwrap() error { return e.Err }
