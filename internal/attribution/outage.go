package attribution

import (
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
)

// Outages are the stretches in which mocks took no connections, by mock.
type Outages map[string][]outage

type outage struct {
	instance int
	from, to time.Duration
}

// Begin notes that an instance is about to go down.
func (o Outages) Begin(mock string, instance int, at time.Duration) {
	o[mock] = append(o[mock], outage{instance, at, judge.Forever})
}

// End notes that it is up again.
func (o Outages) End(mock string, instance int, at time.Duration) {
	for i, stretch := range o[mock] {
		if stretch.instance == instance {
			o[mock][i].to = min(stretch.to, at)
		}
	}
}

// Silenced reports whether an instance, or with 0 any, took no connections at some time between two moments.
func (o Outages) Silenced(mock string, instance int, from, to time.Duration) bool {
	return slices.ContainsFunc(o[mock], func(stretch outage) bool {
		return (instance == 0 || stretch.instance == instance) && stretch.from <= to && from <= stretch.to
	})
}

// dropped reports whether a mock went down while it still held an attempt.
func (o Outages) dropped(held attempt, end time.Duration) bool {
	return slices.ContainsFunc(o[held.Mock], func(stretch outage) bool {
		holding := held.Reply == record.ReplyHang || held.At+held.Delay > stretch.from
		return stretch.instance == held.Instance && holding && held.At < stretch.to && stretch.from <= end
	})
}
