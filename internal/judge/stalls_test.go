package judge

import (
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

func TestOnlyADisturbanceThatCouldDecideWithdrawsAFailure(t *testing.T) {
	const ms = time.Millisecond
	standstill := Stalls{{At: 1200 * ms, Length: 400 * ms, Own: true}}
	var busy Stalls
	for at := time.Second; at < 3*time.Second; at += 50 * ms {
		busy = append(busy, record.Stall{At: at, Length: 40 * ms, Own: true})
	}
	for name, c := range map[string]struct {
		stalls           Stalls
		from, to         time.Duration
		needlessTimeouts int
		want             record.Verdict
	}{
		"a standstill":                       {standstill, time.Second, 3 * time.Second, 0, record.Inconclusive},
		"a standstill before the traffic":    {standstill, 1500 * ms, 3 * time.Second, 0, record.Failed},
		"a standstill in a long scenario":    {standstill, time.Second, time.Minute, 0, record.Failed},
		"a busy machine":                     {busy, time.Second, 3 * time.Second, 0, record.Failed},
		"a busy machine and a stray timeout": {busy, time.Second, 3 * time.Second, 1, record.Inconclusive},
		"a stray timeout on an idle machine": {nil, time.Second, 3 * time.Second, 1, record.Failed},
	} {
		if got := That(false, "", "").UnlessDisturbed(c.stalls, c.from, c.to, c.needlessTimeouts); got.Verdict != c.want {
			t.Errorf("%s: %+v, want %s", name, got, c.want)
		}
	}
}

func TestStallsOfSeveralMachinesCountOnce(t *testing.T) {
	merged := Stalls{{At: 10, Length: 10}}.With([]record.Stall{{At: 40, Length: 5}, {At: 15, Length: 10}, {At: 12, Length: 1}})
	if len(merged) != 2 || merged.Within(0, 100) != 20 {
		t.Errorf("they add up to %v", merged)
	}
}
