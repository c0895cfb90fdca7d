// Package poll waits for a condition, and reports what it last saw if that never comes.
package poll

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const firstPause, longestPause = 5 * time.Millisecond, 50 * time.Millisecond

type final struct{ error }

// Stop marks an error that waiting cannot mend. Until returns it at once.
func Stop(err error) error { return final{err} }

// Until calls check until it returns nil. check's error says what is still amiss, and its
// context ends with the limit.
func Until(ctx context.Context, limit time.Duration, check func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var last error
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := check(limited)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if stop, ok := errors.AsType[final](err); ok {
			return stop.error
		}
		// A check that the limit cut short has seen less than the one before it.
		if last == nil || limited.Err() == nil {
			last = err
		}
		select {
		case <-time.After(pause):
		case <-limited.Done():
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return fmt.Errorf("after %v, %w", limit, last)
		}
	}
}
