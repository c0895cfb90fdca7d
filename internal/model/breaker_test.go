package model

import (
	"strings"
	"testing"
	"time"
)

func base(change func(*Settings)) Settings {
	s := Settings{
		WindowSize: 10, MinimumCalls: 5, FailureRate: 50, SlowCallRate: 80, SlowAfter: 5 * time.Second,
		OpenWait: 10 * time.Second, Probes: 3,
	}
	if change != nil {
		change(&s)
	}
	return s
}

// play makes a call for each letter and returns the state's initial after each, or x for a rejection.
//
//	S success    F failure    I ignored    L success of 5001ms    E success of 5000ms
//	T time limit of 5000ms    H admitted and left hanging    s a hanging call succeeds
//	w the first open wait passes    . a second passes
func play(b *Breaker, calls string) string {
	var states strings.Builder
	for _, call := range calls {
		admitted := true
		switch call {
		case ' ':
			states.WriteByte(' ')
			continue
		case 'S':
			admitted = b.call(Success, 0)
		case 'F':
			admitted = b.call(Failure, 0)
		case 'I':
			admitted = b.call(Ignored, 0)
		case 'L':
			admitted = b.call(Success, 5001*time.Millisecond)
		case 'E':
			admitted = b.call(Success, 5*time.Second)
		case 'T':
			if admitted = b.Admit(); admitted {
				b.TimeOut(Failure, 5*time.Second)
			}
		case 'H':
			admitted = b.Admit()
		case 's':
			b.Complete(Success, 0)
		case 'w':
			b.Advance(b.settings.OpenWait + time.Millisecond)
		case '.':
			b.Advance(time.Second)
		}
		if admitted {
			states.WriteByte(b.Read().State[0])
		} else {
			states.WriteByte('x')
		}
	}
	return states.String()
}

type trace struct {
	name          string
	settings      Settings
	calls, states string
	final         Reading
}

func checkTraces(t *testing.T, traces []trace) {
	for _, trace := range traces {
		t.Run(trace.name, func(t *testing.T) {
			b := New(trace.settings)
			if states := play(b, trace.calls); states != trace.states {
				t.Errorf("%s gave %s, want %s", trace.calls, states, trace.states)
			}
			if final := b.Read(); final != trace.final {
				t.Errorf("final reading is %+v, want %+v", final, trace.final)
			}
		})
	}
}

// These traces were observed on Resilience4j 2.2.0, 2.3.0 and 2.4.0, which agree on all of them.
// An exception on neither list is a Success here.
func TestTracesOfResilience4j(t *testing.T) {
	ai := base(func(s *Settings) { s.WindowSize, s.FailureRate = 5, 40 })
	usual, empty := base(nil), Reading{Closed, 0, 0, 0, 0, -1, -1}
	checkTraces(t, []trace{
		{"cold window waits for the minimum", ai, "FFFFF", "CCCCO", Reading{Open, 5, 5, 0, 0, 100, 0}},
		{"opens on a success", ai, "FFSSS", "CCCCO", Reading{Open, 5, 2, 0, 0, 40, 0}},
		{"warm window", ai, "SSSSSFF", "CCCCCCO", Reading{Open, 5, 2, 0, 0, 40, 0}},
		{"all fail", usual, "FFFFF", "CCCCO", Reading{Open, 5, 5, 0, 0, 100, 0}},
		{"three of five", usual, "FFFSS", "CCCCO", Reading{Open, 5, 3, 0, 0, 60, 0}},
		{"three of six", usual, "SSSFFF", "CCCCCO", Reading{Open, 6, 3, 0, 0, 50, 0}},
		{"full window", usual, "SSSSSSSSSS FFFFF", "CCCCCCCCCC CCCCO", Reading{Open, 10, 5, 0, 0, 50, 0}},
		{"unrecorded exceptions", usual, "SSSSSS", "CCCCCC", Reading{Closed, 6, 0, 0, 0, 0, 0}},
		{"ignored exceptions", usual, "IIIIII", "CCCCCC", empty},
		{"slow successes", usual, "LLLLS", "CCCCO", Reading{Open, 5, 0, 4, 0, 0, 80}},
		{"at the slow threshold", usual, "EEEEE", "CCCCC", Reading{Closed, 5, 0, 0, 0, 0, 0}},
		{"timeouts at the slow threshold", usual, "TTTTT", "CCCCO", Reading{Open, 5, 5, 0, 0, 100, 0}},
		{"one failed probe", usual, "FFFFF w FSS", "CCCCO O HHC", empty},
		{"two failed probes", usual, "FFFFF w FFS", "CCCCO O HHO", Reading{Open, 3, 2, 0, 0, 66.666664, 0}},
		{"unrecorded probes", usual, "FFFFF w SSS", "CCCCO O HHC", empty},
		{"ignored probes", usual, "FFFFF w IIIIS", "CCCCO O HHHHH", Reading{HalfOpen, 1, 0, 0, 0, -1, -1}},
		{"permits run out", usual, "FFFFF SS w HHHS", "CCCCO xx O HHHx", Reading{HalfOpen, 0, 0, 0, 1, -1, -1}},
		{"a timeout returns its permit", usual, "FFFFF w THHHH", "CCCCO O HHHHx", Reading{HalfOpen, 1, 1, 0, 1, -1, -1}},
		{"minimum above the window", base(func(s *Settings) { s.MinimumCalls = 100 }), "FFFFFFFFFF", "CCCCCCCCCO", Reading{Open, 10, 10, 0, 0, 100, 0}},
		{"more probes than the minimum", base(func(s *Settings) { s.Probes = 10 }), "FFFFF w SSSSS", "CCCCO O HHHHC", empty},
		{"late successes", usual, "HH FFFFF S ss", "CC CCCCO x OO", Reading{Open, 7, 5, 0, 1, 71.42857, 0}},
	})
}

func TestTimeAndTimers(t *testing.T) {
	timed := base(func(s *Settings) { s.TimeBased, s.WindowSize = true, 3 })
	automatic := base(func(s *Settings) { s.Automatic = true })
	impatient := base(func(s *Settings) { s.MaxHalfOpenWait = 2 * time.Second })
	brief := base(func(s *Settings) { s.OpenWait, s.Probes = time.Second, 1 })
	backOff := base(func(s *Settings) { s.Probes, s.Multiplier = 1, 2 })
	checkTraces(t, []trace{
		{"a time window keeps its last second", timed, "FFFF .. F", "CCCC CC O", Reading{Open, 5, 5, 0, 0, 100, 0}},
		{"a time window forgets", timed, "FFFF ... F", "CCCC CCC C", Reading{Closed, 1, 1, 0, 0, -1, -1}},
		{"a time window drains while open", timed, "FFFFF ...", "CCCCO OOO", Reading{Open, 0, 0, 0, 0, -1, -1}},
		{"automatic half-open", automatic, "FFFFF w", "CCCCO H", Reading{HalfOpen, 0, 0, 0, 0, -1, -1}},
		{"half-open runs out", impatient, "FFFFF w S .. S", "CCCCO O H HO x", Reading{Open, 1, 0, 0, 1, -1, -1}},
		{"still open at the deadline", brief, "FFFFF . S", "CCCCO O x", Reading{Open, 5, 5, 0, 1, 100, 0}},
		{"a straggler decides for the probe", brief, "H FFFFF w H s", "C CCCCO O H C", Reading{Closed, 0, 0, 0, 0, -1, -1}},
		{"back-off grows until it closes", backOff, "FFFFF wF wS wS FFFFF wS", "CCCCO OO Ox OC CCCCO OC", Reading{Closed, 0, 0, 0, 0, -1, -1}},
	})
}

func TestWaitTruncatesEachStepAndThenCaps(t *testing.T) {
	s := Settings{OpenWait: 5 * time.Millisecond, Multiplier: 1.5, MaxOpenWait: 20 * time.Millisecond}
	for n, want := range map[int]time.Duration{1: 5, 2: 7, 3: 10, 4: 15, 5: 20, 5000: 20} {
		if got := s.Wait(n); got != want*time.Millisecond {
			t.Errorf("wait %d is %s, want %dms", n, got, want)
		}
	}
}

func TestCloneGoesItsOwnWay(t *testing.T) {
	b := New(base(func(s *Settings) { s.WindowSize, s.FailureRate = 5, 100 }))
	play(b, "SSSS")
	clone := b.Clone()
	play(b, "FFF")
	play(clone, "SSS")
	play(b, "SSSSS")
	if got := b.Read(); got.Failed != 0 || got.Calls != 5 || clone.Read().Failed != 0 {
		t.Errorf("after five successes the original reads %+v and the clone %+v", got, clone.Read())
	}
}

// call makes a whole call with no other beside it, and reports whether it was admitted.
func (b *Breaker) call(outcome Outcome, takes time.Duration) bool {
	if !b.Admit() {
		return false
	}
	b.Advance(takes)
	b.Complete(outcome, takes)
	return true
}
