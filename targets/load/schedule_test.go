package load

import (
	"strings"
	"testing"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"
)

func TestScheduleCounts(t *testing.T) {
	t.Parallel()
	for want, plan := range map[int64]Plan{
		1:    {Rate: 0.1, Duration: time.Second},
		3:    {Rate: 0.1, Duration: 30 * time.Second},
		110:  {Rate: 100, Duration: 1100 * time.Millisecond},
		500:  {EndRate: 100, Duration: 10 * time.Second},
		1010: {Rate: 100, EndRate: 1, Duration: 20 * time.Second},
		5100: {Rate: 10, EndRate: 500, Duration: 20 * time.Second},
	} {
		s := plan.schedule()
		if got := s.DueBefore(plan.Duration); got != want || s.Due(want-1) >= plan.Duration {
			t.Errorf("%+v makes %d requests, want %d, the last due at %s", plan, got, want, s.Due(want-1))
		}
	}
}

func TestScheduleKeepsStepWithVegetasPacer(t *testing.T) {
	t.Parallel()
	for _, endRate := range []float64{10, 100, 5000} {
		ours := Plan{Rate: 100, EndRate: endRate, Duration: 10 * time.Second}.schedule()
		theirs := vegeta.LinearPacer{StartAt: vegeta.Rate{Freq: 100, Per: time.Second}, Slope: (endRate - 100) / 10}
		// Asked at any moment, vegeta says how long it is until one more request is due.
		for seq := int64(2); seq < ours.DueBefore(10*time.Second); seq++ {
			justBefore := ours.Due(seq) - 50*time.Microsecond
			if wait, _ := theirs.Pace(justBefore, uint64(seq-1)); (wait - 50*time.Microsecond).Abs() > time.Microsecond {
				t.Fatalf("to %g a second, request %d is due 50µs after %s, and vegeta waits %s", endRate, seq, justBefore, wait)
			}
		}
	}
}

func TestShortfallTellsOverloadFromAHiccup(t *testing.T) {
	t.Parallel()
	const ms = time.Millisecond
	// A request is due each millisecond for 3s. Sending one takes cost, and none is sent in the pause.
	for name, test := range map[string]struct {
		cost, pauseAt, pause time.Duration
		open                 int64
		want                 string
	}{
		"keeps up":               {cost: ms / 10},
		"hiccup":                 {cost: ms / 10, pauseAt: time.Second, pause: 500 * ms},
		"hiccup across the end":  {cost: ms / 10, pauseAt: 2900 * ms, pause: 500 * ms},
		"long pause":             {cost: ms / 10, pauseAt: 500 * ms, pause: 1500 * ms, want: "ran behind the asked rate for 1.6"},
		"a little too slow":      {cost: ms * 105 / 100, want: "averaged 953 a second"},
		"too many in flight":     {cost: ms / 10, pauseAt: 500 * ms, pause: 1500 * ms, open: MaxClients, want: "at most 20000 unanswered"},
		"many in flight":         {cost: ms * 105 / 100, open: 5000, want: "left up to 5000 unanswered"},
		"too slow near the end":  {cost: 2 * ms, pauseAt: 2700 * ms, want: "ever further behind"},
		"never gets to the last": {cost: 2 * ms, want: "sent 2001 of the 3000"},
	} {
		var b backlog
		var now time.Duration
		var sent int64
		for ; sent < 3000; sent++ {
			due := time.Duration(sent) * ms
			if now = max(now, due); due == test.pauseAt {
				now += test.pause
			}
			if now > 3*time.Second+patience {
				break
			}
			b.observe(due, now, test.open)
			if due >= test.pauseAt {
				now += test.cost
			}
		}
		if got := b.shortfall(3000, sent); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
