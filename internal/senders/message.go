package senders

import (
	"time"

	"github.com/breakertest/breakertest/internal/version"
	"github.com/breakertest/breakertest/reports/record"
)

// greeting is a sender's first line, and the only one in plain text. The number goes up with any
// change to the messages, since builds from source may have no version.
func greeting() string { return "breakertest " + version.String() + " (sender protocol 1)" }

type verb uint8

const (
	// ping asks for the sender's clock, and flush for all that it has yet to report.
	ping verb = iota
	flush
	// prepare hands over an order, which start then carries out.
	prepare
	start
	amend
	// stop lets the requests in flight end, and abort does not.
	stop
	abort
)

// command goes from the coordinator to a sender.
type command struct {
	Verb verb
	// ID is 0 if nobody waits for the answer.
	ID      int64
	Traffic int
	Order   *parcel
	// At is when to start or stop, on the run's clock, and Epoch that clock's zero on the sender's.
	At, Epoch time.Duration
}

// report goes from a sender to the coordinator. Its times are on the run's clock, except for Clock.
type report struct {
	// Answers is the ID of a command, which was received at Clock.
	Answers int64
	Clock   time.Duration
	// Refusal says why it could not be carried out, and From is the first Seq that follows an amendment.
	Refusal string
	From    int64

	Results []record.Requests
	Ends    []record.TrafficEnd
	Stalls  []record.Stall
	// Leaving says why this is the last report.
	Leaving string
}
