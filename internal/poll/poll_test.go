package poll_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/breakertest/breakertest/internal/poll"
)

func TestUntil(t *testing.T) {
	broken := errors.New("broken")
	for name, test := range map[string]struct {
		check func(ctx context.Context, call int) error
		want  string
	}{
		"success": {want: "<nil>", check: func(_ context.Context, call int) error {
			if call < 3 {
				return broken
			}
			return nil
		}},
		"stop": {want: "broken", check: func(context.Context, int) error { return poll.Stop(broken) }},
		"the limit reports the last whole check": {want: "after 1m0s, saw 2", check: func(ctx context.Context, call int) error {
			if call < 3 {
				return fmt.Errorf("saw %d", call)
			}
			<-ctx.Done()
			return ctx.Err()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				calls := 0
				err := poll.Until(t.Context(), time.Minute, func(ctx context.Context) error { calls++; return test.check(ctx, calls) })
				if fmt.Sprint(err) != test.want {
					t.Errorf("got %v, want %s", err, test.want)
				}
			})
		})
	}
}

func TestCancellingIsNoTimeout(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := poll.Until(ctx, time.Minute, func(context.Context) error { cancel(); return errors.New("not yet") })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
