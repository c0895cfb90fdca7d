package senders

import (
	"cmp"
	"slices"
	"time"
)

// clock gives the time since 1970 as of its making, and from then on is never set.
type clock struct{ made time.Time }

func newClock() clock { return clock{time.Now()} }

func (c clock) at(t time.Time) time.Duration { return time.Duration(c.made.UnixNano()) + t.Sub(c.made) }
func (c clock) now() time.Duration           { return c.at(time.Now()) }
func (c clock) time(at time.Duration) time.Time {
	return c.made.Add(at - time.Duration(c.made.UnixNano()))
}

// reading is one look at a sender's clock. The offset is wrong by half the round trip at most.
type reading struct{ offset, roundTrip time.Duration }

func newReading(asked, theirs, answered time.Duration) reading {
	roundTrip := answered - asked
	return reading{theirs - asked - roundTrip/2, roundTrip}
}

// readings are those of the last ten seconds or so, in which clocks do not drift apart by much.
type readings []reading

const keptReadings = 40

func (r readings) with(latest reading) readings {
	return append(r[max(len(r)+1-keptReadings, 0):], latest)
}

func (r readings) best() reading {
	return slices.MinFunc(r, func(a, b reading) int { return cmp.Compare(a.roundTrip, b.roundTrip) })
}
