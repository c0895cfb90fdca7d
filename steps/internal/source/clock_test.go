package source

import (
	"context"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/testenv"
)

// Each check holds however slow the machine is, since the uncertainty then grows.
func TestEventsAreMovedOntoOurClock(t *testing.T) {
	for _, ahead := range []time.Duration{0, 5 * time.Millisecond, -400 * time.Millisecond, 90 * time.Second, -time.Hour} {
		for _, owned := range []bool{false, true} {
			fake, epoch := &fakeBreaker{state: closed, ahead: ahead}, time.Now()
			w := FromActuator("gateway", clientOf(t, fake), epoch, owned)
			testenv.Check(t, w.Reset(t.Context()))
			clock := w.Clock()
			if !clock.Measured || (clock.Offset-ahead).Abs() > clock.Uncertainty || clock.Uncertainty > 10*time.Second || fake.current() != closed {
				t.Fatalf("%s ahead: measured %+v, and left the breaker %s", ahead, clock, fake.current())
			}

			from := time.Since(epoch) - clock.Uncertainty
			fake.emit("STATE_TRANSITION", "CLOSED_TO_OPEN")
			to := time.Since(epoch) + clock.Uncertainty
			events := testenv.Must(w.Events(t.Context(), "b"))(t)
			if len(events) != 1 || events[0].At < from || events[0].At > to {
				t.Errorf("%s ahead: got %+v, want one event from %s to %s", ahead, events, from, to)
			}
			if news := testenv.Must(w.Poll(t.Context(), Interest{}))(t); len(news.Transitions) != 2 || news.Transitions[1].At < from {
				t.Errorf("%s ahead: got %+v, want the first sighting and an opening after %s", ahead, news.Transitions, from)
			}
		}
	}
}

func TestAClockThatIsSetIsMeasuredAgain(t *testing.T) {
	fake := &fakeBreaker{state: closed}
	w := newWatch("gateway", clientOf(t, fake), time.Now(), false)
	testenv.Check(t, w.Reset(t.Context()))
	fake.mu.Lock()
	fake.ahead, w.measuredAt = time.Hour, w.measuredAt.Add(-clockLife)
	fake.mu.Unlock()
	testenv.Check(t, w.Reset(t.Context()))
	if clock := w.Clock(); (clock.Offset - time.Hour).Abs() > clock.Uncertainty {
		t.Errorf("got %+v", clock)
	}
}

func TestAReadOnlyActuatorLeavesTheClockUnmeasured(t *testing.T) {
	w := FromActuator("gateway", clientOf(t, &fakeBreaker{state: closed, readOnly: true}), time.Now(), false)
	if err := w.Reset(t.Context()); err != nil || w.Clock().Measured {
		t.Errorf("got %+v, %v", w.Clock(), err)
	}
}

// skewedProbe has a wall clock that is behind ours, and no breakers.
type skewedProbe struct {
	probe.Client
	behind time.Duration
}

func (skewedProbe) Clock(context.Context) (probe.Clock, error) {
	return probe.Clock{Zero: time.Now()}, nil
}
func (skewedProbe) Reset(context.Context) (probe.Slate, error) { return probe.Slate{}, nil }
func (skewedProbe) Drain(context.Context) (probe.News, error)  { return probe.News{}, nil }

func (p skewedProbe) WallClock(context.Context) (probe.Clock, error) {
	return probe.Clock{Zero: time.Unix(0, 0).Add(p.behind), Uncertainty: time.Millisecond}, nil
}

func TestTheProbeTellsTheWallClockThatTimeWindowsCount(t *testing.T) {
	for behind, want := range map[time.Duration]time.Duration{400 * time.Millisecond: -400 * time.Millisecond, time.Microsecond: 0} {
		p := testenv.Must(FromProbe(t.Context(), "gateway", skewedProbe{behind: behind}, time.Now()))(t)
		if err := p.Reset(t.Context()); err != nil || p.Clock().Offset != want {
			t.Errorf("%s behind: got %+v, %v", behind, p.Clock(), err)
		}
	}
}
