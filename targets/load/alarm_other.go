//go:build !linux

package load

import "time"

type alarm struct{}

func newAlarm() *alarm { return &alarm{} }

// nap lasts long enough for the scheduler to run out of work and poll the network.
func (*alarm) nap(d time.Duration) { time.Sleep(max(d, shortestNap)) }

func (*alarm) close() {}
