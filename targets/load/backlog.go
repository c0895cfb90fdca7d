package load

import (
	"fmt"
	"time"
)

const (
	// tolerance is the lag up to which a request counts as on time.
	tolerance = 50 * time.Millisecond
	// patience is how long the sender may stay behind, and how long it may run over to catch up.
	patience = time.Second
	// crowd is the number of open requests from which making their connections is worth a mention.
	crowd = 1000
)

// backlog tells a sender that cannot hold its rate from one that had a hiccup. After a hiccup the
// lag jumps and then shrinks; under too high a rate it grows.
type backlog struct {
	// The current spell of late requests: when its first was due, and its first and latest lags.
	behind            bool
	since             time.Duration
	firstLag, lastLag time.Duration

	longest  time.Duration
	lastSend time.Duration
	// mostOpen is the most requests that were unanswered while the sender was behind.
	mostOpen int64
}

func (b *backlog) observe(due, now time.Duration, open int64) {
	lag := now - due
	b.lastSend, b.lastLag = now, lag
	if lag <= tolerance {
		b.behind = false
		return
	}
	if !b.behind {
		b.behind, b.since, b.firstLag = true, due, lag
	}
	b.longest, b.mostOpen = max(b.longest, now-b.since), max(b.mostOpen, open)
}

func (b *backlog) shortfall(asked, sent int64) string {
	var what string
	switch {
	case sent < asked:
		what = fmt.Sprintf("the harness sent %d of the %d requests asked for", sent, asked)
	case b.longest > patience:
		what = fmt.Sprintf("the harness ran behind the asked rate for %s", b.longest.Round(time.Millisecond))
	case b.behind && b.lastLag > b.firstLag+tolerance:
		what = fmt.Sprintf("the harness fell ever further behind the asked rate, to %s at the end", b.lastLag.Round(time.Millisecond))
	default:
		return ""
	}
	if b.mostOpen >= MaxClients {
		return fmt.Sprintf("%s, because it keeps at most %d unanswered requests open: lower the rate, or let clients hang up", what, MaxClients)
	}
	if b.lastSend > 0 {
		what += fmt.Sprintf(", and averaged %.0f a second", float64(sent)/b.lastSend.Seconds())
	}
	if b.mostOpen >= crowd {
		what += fmt.Sprintf(" while the target left up to %d unanswered, each on a connection of its own", b.mostOpen)
	}
	return what + ": lower the rate, or give it more CPU"
}
