package senders

import (
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/load"
)

// Order is a whole load. The plan's targets still have the users' {name}s in them.
type Order struct {
	Plan load.Plan
	// Users may be nil. FirstUser is where the targets begin among them.
	Users     *users.Table
	FirstUser int64
}

// parcel is one sender's share of an Order, as it travels.
type parcel struct {
	Tracing span.Tracing
	Targets []load.Target
	Round   []int
	Share   load.Share

	Count                                 int64
	Clients                               int
	Rate, EndRate                         float64
	Stages                                []record.Stage
	Pause, Duration, Timeout, HangUpAfter time.Duration

	// SameUsers stands for those of the parcel before, since they may take megabytes.
	Users     *users.Table
	SameUsers bool
	FirstUser int64
}

func (o Order) parcel(s secret) parcel {
	p := o.Plan
	targets := slices.Clone(p.Targets)
	for i := range targets {
		targets[i].Header = mapValues(targets[i].Header, s.toIndex)
	}
	return parcel{
		Tracing: p.Tracing, Targets: targets, Round: p.Order, Count: p.Count, Clients: p.Clients, Rate: p.Rate, EndRate: p.EndRate, Stages: p.Stages,
		Pause: p.Pause, Duration: p.Duration, Timeout: p.Timeout, HangUpAfter: p.HangUpAfter, Users: o.Users, FirstUser: o.FirstUser,
	}
}

func (p parcel) plan(traffic int, s secret) load.Plan {
	for i := range p.Targets {
		p.Targets[i].Header = mapValues(p.Targets[i].Header, s.fromIndex)
	}
	return p.Users.InTurn(load.Plan{
		Traffic: traffic, Share: p.Share,
		Tracing: p.Tracing, Targets: p.Targets, Order: p.Round, Count: p.Count, Clients: p.Clients, Rate: p.Rate, EndRate: p.EndRate, Stages: p.Stages,
		Pause: p.Pause, Duration: p.Duration, Timeout: p.Timeout, HangUpAfter: p.HangUpAfter,
	}, p.FirstUser)
}
